#include "runtime/devices/cpu/native/stack.h"

#include <ucontext.h>

/* makecontext passes only ints. */
static __thread struct {
    void (*function)(void *);
    void *argument;
} pending;

static void start(void)
{
    pending.function(pending.argument);
}

void call_on_stack(void (*function)(void *), void *argument, char *stack, size_t size)
{
    ucontext_t caller, callee;
    pending.function = function;
    pending.argument = argument;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, start, 0);
    swapcontext(&caller, &callee);
}
