#include "runtime/devices/cuda/native/exit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LIBRARY_WAIT_MS = 1000, /* a call may wait for a kernel that never ends */
    ASSEMBLER_WAIT_MS = 60000
};

/* Sequentially consistent: a thread that enters sees the gate closed, or is seen and waited for. */
struct gate {
    atomic_uint inside;
    _Atomic pthread_t closer; /* 0 while it is open */
};

static struct gate library, assembler;

int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *address_in_library);

static bool enter(struct gate *gate)
{
    gate->inside++;
    pthread_t closer = gate->closer;
    bool is_open = !closer || pthread_equal(closer, pthread_self());
    if (!is_open)
        gate->inside--;
    return is_open;
}

static void close_gate(struct gate *gate, int ms)
{
    if (!atomic_exchange(&gate->closer, pthread_self()))
        while (gate->inside && ms--)
            usleep(1000);
}

static void close_assembler(void)
{
    close_gate(&assembler, ASSEMBLER_WAIT_MS);
}

static void close_both(void)
{
    close_assembler();
    close_gate(&library, LIBRARY_WAIT_MS);
}

static void end_main_thread(void *unused)
{
    (void)unused;
    close_assembler();
}

/* Handlers run in the reverse order of their registration, so ours come before libcuda's. Its
 * assembler is loaded later, at any time. Only the exiting thread's destructors come before all. */
void exit_watch(void)
{
    atexit(close_both);
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(end_main_thread, NULL, &assembler);
}

bool assembler_enter(void)
{
    return enter(&assembler);
}

void assembler_leave(void)
{
    static atomic_flag is_watched;
    if (!atomic_flag_test_and_set(&is_watched)) /* for an exit by another thread */
        atexit(close_assembler);
    assembler.inside--;
}

bool library_enter(void)
{
    return enter(&library);
}

void library_leave(void)
{
    library.inside--;
}

void exit_reset_in_child(void)
{
    library.inside = assembler.inside = 0;
}
