#include "runtime/devices/cuda/native/card.h"

#include "runtime/devices/cuda/native/exit.h"
#include "runtime/scheduler/native/thread.h"
#include <dlfcn.h>
#include <pthread.h>

struct cuda_functions cuda;
static void *library;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

const char *cuda_open(void)
{
    if (!(library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)))
        return dlerror();
#define CUDA_LOOK_UP(name, symbol, ...)                                                            \
    if (!(cuda.name = dlsym(library, #symbol)))                                                    \
        return "libcuda.so.1 is too old: it lacks " #symbol;
    CUDA_FUNCTIONS(CUDA_LOOK_UP)
    cuda.add_edges = dlsym(library, "cuGraphAddDependencies_v2");
    return NULL;
}

/* Under `opening`. A context takes time and memory, so a card that is only listed gets none. */
static int open_context(struct card *card)
{
    uintptr_t context;
    int result = card->context ? 0 : cuda.create_context(&context, 0, card->device);
    if (!card->context && !result) {
        cuda.pop_context(&context);
        __atomic_store_n(&card->context, context, __ATOMIC_RELEASE);
    }
    return result;
}

static void *prepare(void *card)
{
    /* A caller in a library's constructor holds the lock of dlopen, which libcuda may need. This
     * thread then waits here, and the caller makes the context itself. */
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!card_enter(card)) /* Whoever needs it tries again, and learns of a failure. */
        card_leave();
    return NULL;
}

void card_prepare(struct card *card)
{
    if (!__atomic_load_n(&card->context, __ATOMIC_RELAXED))
        thread_start(prepare, card);
}

void cards_reset_in_child(void)
{
    opening = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    exit_reset_in_child();
}

int card_enter(struct card *card)
{
    if (!library_enter())
        return CUDA_ERROR_DEINITIALIZED;
    int result = 0;
    if (!__atomic_load_n(&card->context, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&opening);
        result = open_context(card);
        pthread_mutex_unlock(&opening);
    }
    result = result ? result : cuda.push_context(card->context);
    if (result)
        library_leave();
    return result;
}

void card_unload(struct card *card, uintptr_t module)
{
    __atomic_add_fetch(&card->unloads, 1, __ATOMIC_RELAXED);
    if (!card_enter(card)) {
        cuda.unload(module);
        card_leave();
    }
}

void card_leave(void)
{
    uintptr_t ours;
    cuda.pop_context(&ours);
    library_leave();
}

int cuda_call(struct card *card, const char *name, const uintptr_t *a)
{
    /* The ABI gives each a word, and a function ignores those that it lacks. */
    typedef uintptr_t word;
    int (*function)(word, word, word, word, word, word, word, word) = dlsym(library, name);
    int result = !function ? CUDA_ERROR_NOT_FOUND : card ? card_enter(card) : 0;
    if (result)
        return result;
    result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    if (card)
        card_leave();
    return result;
}
