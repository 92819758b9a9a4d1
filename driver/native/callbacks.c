#include "driver/native/callbacks.h"

#include "driver/native/enqueue.h"
#include "driver/native/handles.h"
#include "runtime/native/channel.h"
#include <stdlib.h>

typedef void (*notify)(uintptr_t event, int32_t status, uintptr_t data);

struct callback {
    notify function;
    uintptr_t event, data;
    struct command *command;
    int32_t status;
};

static void discard(struct callback *callback)
{
    event_release(callback->event);
    free(callback);
}

bool callback_add(uintptr_t event, int32_t status, uintptr_t function, uintptr_t data)
{
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return false;
    struct command *command = native_of(event, HANDLE_EVENT);
    *callback = (struct callback){(notify)function, event, data, command, status};
    handle_retain(event);
    bool added = command_watch(command, status, (uintptr_t)callback);
    if (!added)
        discard(callback);
    return added;
}

void callbacks_serve(void)
{
    for (;;) {
        struct callback *callback = (struct callback *)channel_receive(CHANNEL_WATCHERS);
        int32_t reached = command_status(callback->command);
        callback->function(callback->event, reached < 0 ? reached : callback->status,
                           callback->data);
        discard(callback);
    }
}
