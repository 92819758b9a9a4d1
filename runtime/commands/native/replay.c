#include "runtime/commands/native/replay.h"

/* The first step, which shows the replay's event as running. */
struct opening {
    struct command command;
    struct command *replay;
};

static struct work open_replay(struct command *command)
{
    command_start(((struct opening *)command)->replay);
    return (struct work){0};
}

static struct command *step_for(struct command *original)
{
    if (!(original->flags & COMMAND_HAS_EPILOGUE))
        return command_repeat(original);
    command_retain(original);
    return original;
}

struct command *command_create_replay(struct command *const *originals, size_t count)
{
    static const struct command_class class = {.plan = open_replay};
    struct command *replay = command_create_empty(0);
    if (!replay)
        return NULL;
    struct command *last = replay->first_step = command_create(&class, sizeof(struct opening), 0);
    if (last)
        ((struct opening *)last)->replay = replay;
    for (size_t i = 0; last && i < count; i++) {
        last->later = step_for(originals[i]);
        last = last->later;
    }
    if (!last)
        command_release(replay);
    return last ? replay : NULL;
}
