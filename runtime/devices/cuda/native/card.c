#include "runtime/devices/cuda/native/card.h"

#include <dlfcn.h>

struct cuda_functions cuda;
static void *library;

const char *cuda_open(void)
{
    if (!(library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)))
        return dlerror();
#define CUDA_LOOK_UP(name, symbol, ...)                                                            \
    if (!(cuda.name = dlsym(library, #symbol)))                                                    \
        return "libcuda.so.1 is too old: it lacks " #symbol;
    CUDA_FUNCTIONS(CUDA_LOOK_UP)
    return NULL;
}

int card_enter(const struct card *card)
{
    return cuda.push_context(card->context);
}

void card_leave(void)
{
    uintptr_t ours;
    cuda.pop_context(&ours);
}

int cuda_call(const struct card *card, const char *name, const uintptr_t *a)
{
    /* The ABI passes six of these in registers, and a function ignores those that it lacks. */
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
        dlsym(library, name);
    int result = !function ? CUDA_ERROR_NOT_FOUND : card ? card_enter(card) : 0;
    if (result)
        return result;
    result = function(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (card)
        card_leave();
    return result;
}
