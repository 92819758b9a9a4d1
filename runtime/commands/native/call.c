/* The command that calls a function of the application's: a native kernel, or an SVM free. */
#include "runtime/commands/native/command.h"

#include <string.h>

struct call {
    struct command command;
    /* The System V ABI lets a function ignore the arguments that it does not declare. */
    void (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    uintptr_t arguments[4];
};

static struct work plan(struct command *command)
{
    (void)command;
    return (struct work){.count = 1, .row = 1, .cost_ns = COST_UNKNOWN, .may_wait = true};
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    (void)first, (void)end;
    struct call *call = (struct call *)command;
    call->function(call->arguments[0], call->arguments[1], call->arguments[2], call->arguments[3]);
    return true;
}

struct command *command_create_call(uintptr_t function, const uintptr_t *arguments, uint32_t uses)
{
    /* A waiting thread may hold locks of the application's, and have little stack. */
    static const struct command_class class = {plan, run, .needs_pool_thread = true};
    struct call *call = command_create(&class, sizeof *call, uses);
    if (call) {
        call->function = (void (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))function;
        memcpy(call->arguments, arguments, sizeof call->arguments);
    }
    return (struct command *)call;
}
