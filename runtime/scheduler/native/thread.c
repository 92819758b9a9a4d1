#include "runtime/scheduler/native/thread.h"

#include "lanecl_numbers.h"
#include "runtime/native/channel.h"
#include <pthread.h>
#include <sys/mman.h>

enum {
    POOL_STACK_BYTES = 8 << 20,
    STACK_MARGIN = 32 << 10,
    SCRATCH_STEP = 64 << 10,
    KEPT_SCRATCH_BYTES = 256 << 20
};

/* Written once, before any other thread uses them. */
static cpu_set_t cpus;
static bool cpus_known;
static uint32_t cpu_count;
static uint16_t cpu_ranks[CPU_SETSIZE];
static pthread_key_t scratch_key;
static bool scratch_key_made;

static __thread struct {
    char *scratch;
    size_t scratch_bytes;
    char *stack_low, *stack_high;
    bool stack_known;
} self;

static void free_scratch(void *unused)
{
    (void)unused;
    if (self.scratch)
        munmap(self.scratch, self.scratch_bytes);
    self.scratch = NULL;
    self.scratch_bytes = 0;
}

void thread_configure(void)
{
    scratch_key_made = pthread_key_create(&scratch_key, free_scratch) == 0;
    cpus_known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    cpu_count = cpus_known ? (uint32_t)CPU_COUNT(&cpus) : UINT32_MAX;
    for (int cpu = 0, rank = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            cpu_ranks[cpu] = rank++;
}

bool thread_start(void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, POOL_STACK_BYTES);
    pthread_t thread;
    signals_block();
    bool started = pthread_create(&thread, &attributes, function, argument) == 0;
    signals_restore();
    pthread_attr_destroy(&attributes);
    if (started) {
        /* The caller may since have bound itself to one CPU, which the pool must not inherit. */
        if (cpus_known)
            pthread_setaffinity_np(thread, sizeof cpus, &cpus);
        pthread_setname_np(thread, "lanecl");
        pthread_detach(thread);
    }
    return started;
}

const cpu_set_t *thread_cpus(void)
{
    return &cpus;
}

uint32_t thread_cpu_count(void)
{
    return cpu_count;
}

uint32_t thread_cpu_rank(void)
{
    return cpu_ranks[(unsigned)sched_getcpu() % CPU_SETSIZE];
}

bool thread_has_stack_for_kernels(void)
{
    pthread_attr_t attributes;
    if (!self.stack_known && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size_t size;
        pthread_attr_getstack(&attributes, (void **)&self.stack_low, &size);
        pthread_attr_destroy(&attributes);
        self.stack_high = self.stack_low + size;
    }
    self.stack_known = true;
    /* A coroutine's stack is elsewhere, and of unknown size. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here < (uintptr_t)self.stack_high &&
           here > (uintptr_t)self.stack_low + STACK_BYTES + STACK_MARGIN;
}

char *thread_scratch(size_t size)
{
    if (size > self.scratch_bytes) {
        free_scratch(NULL);
        size = (size + SCRATCH_STEP - 1) & -(size_t)SCRATCH_STEP;
        void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return NULL;
        self.scratch = block;
        self.scratch_bytes = size;
        if (scratch_key_made)
            pthread_setspecific(scratch_key, block);
    }
    return self.scratch;
}

void thread_trim_scratch(void)
{
    if (self.scratch_bytes > KEPT_SCRATCH_BYTES)
        free_scratch(NULL);
}
