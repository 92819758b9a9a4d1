/* A child that has no exit signal is invisible to wait(), but execve gives it one. So a go-between
   that never calls execve starts the process, and exits to leave it to init. If orphans come to
   the application itself (it is process 1, or a subreaper), the go-between stays as the parent.

   The go-between shares our memory and the thread-local storage of a thread that only waits for
   it. It makes bare system calls where sanitizers would take its files for the application's. */
#include "runtime/native/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GO_BETWEEN_STACK_BYTES = 128 << 10, STREAMS = 3 };

/* glibc's other name for clone, which ThreadSanitizer does not mistake for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

struct request {
    char **arguments, **environment;
    int *streams;
    int result;
    sem_t answered;
};

struct go_between {
    struct request *request; /* NULL once it is answered */
    bool stays;
};

static void answer(struct go_between *self)
{
    struct request *request = self->request;
    self->request = NULL;
    if (request)
        sem_post(&request->answered);
}

/* Only the files that are open cost time, however high the limit is. */
static void close_other_files(void)
{
    if (syscall(436 /* close_range, since Linux 5.9 */, STREAMS, ~0u, 0) == 0)
        return;
    syscall(SYS_close, STREAMS); /* makes room, should the table be full */
    long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY), size;
    _Alignas(struct dirent64) char entries[4096];
    while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen) {
            int file = atoi(((struct dirent64 *)at)->d_name);
            if (file >= STREAMS && file != folder)
                syscall(SYS_close, file);
        }
    syscall(SYS_close, folder);
}

static int spawn(const struct request *request)
{
    for (int stream = 0; stream < STREAMS; stream++)
        syscall(SYS_dup3, request->streams[stream], stream, 0);
    close_other_files();
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* A group of its own is out of reach of the terminal's Ctrl-C, which the host may survive. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t process;
    int error = posix_spawn(&process, request->arguments[0], NULL, &attributes, request->arguments,
                            request->environment);
    for (int stream = 0; stream < STREAMS; stream++)
        syscall(SYS_close, stream);
    return error ? -error : process;
}

static int go_between(void *argument)
{
    struct go_between *self = argument;
    if (self->stays) {
        syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
        syscall(SYS_prctl, PR_SET_NAME, "lanecl", 0, 0, 0);
    }
    self->request->result = spawn(self->request);
    if (self->stays) {
        answer(self);
        while (syscall(SYS_wait4, -1, NULL, 0, NULL) > 0)
            continue;
    }
    /* To return would end only this thread, for which QEMU takes a lock that a fork can leave held. */
    return (int)syscall(SYS_exit_group, 0);
}

static void *run_go_between(void *request)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    struct go_between self = {request, .stays = is_subreaper || getpid() == 1};
    _Alignas(16) char stack[GO_BETWEEN_STACK_BYTES];
    int flags = CLONE_VM | (self.stays ? CLONE_UNTRACED : CLONE_VFORK);
    pid_t child = __clone(go_between, stack + sizeof stack, flags, &self);
    if (child < 0 && errno == EINVAL) { /* QEMU allows nothing but a fork */
        self.stays = false;
        child = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &self);
    }
    if (child < 0)
        self.request->result = -errno;
    else
        while (waitpid(child, NULL, __WALL) < 0 && errno == EINTR)
            continue;
    answer(&self);
    return NULL;
}

int process_start(char **arguments, char **environment, int *streams)
{
    struct request request = {.arguments = arguments, .environment = environment, .streams = streams};
    sem_init(&request.answered, 0, 0);
    /* The go-between has copies of the application's handlers, and none of them may run there. */
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run_go_between, &request);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    while (!error && sem_wait(&request.answered))
        continue;
    return error ? -error : request.result;
}
