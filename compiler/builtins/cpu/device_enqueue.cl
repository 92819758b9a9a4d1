/* Device-side enqueue, under the names that clang and compiler/frontend/blocks.py call.
 * runtime/devices/cpu/native/requests.c answers the requests, and has the same layouts. */
#include "families.h"
#include "primitives.h"

enum verb { ENQUEUE, MARK, QUERY, CREATE_EVENT, RETAIN, RELEASE, VALIDATE, SET_STATUS, CAPTURE };

typedef struct {
    ulong verb, handle; /* a queue, or an event */
    long number;        /* the flags, the query or the status */
    ulong block, event_count;
    const void *range, *events, *result, *arguments;
} Request;

typedef struct {
    global void *answer;
    ulong default_queue;
} Node;

PURE_PRIMITIVE global Node *const global *__lanecl_launch(void);
long lanecl_call_pointer(global void *function, global Node *node, private Request *request);

/* NULL in the constructors of program-scope variables. */
#define NODE __lanecl_launch()[-1]

__attribute__((noinline)) long __serial_ask(global Node *node, enum verb verb, ulong handle,
                                            long number, uint block, uint event_count,
                                            const void *range, const void *events,
                                            const void *result, const void *arguments) {
    Request request = {verb, handle, number, block, event_count, range, events, result, arguments};
    if (node)
        return lanecl_call_pointer(node->answer, node, &request);
    return verb <= MARK ? CLK_ENQUEUE_FAILURE : verb == CREATE_EVENT ? -1 : 0;
}

int __enqueue_block(ulong queue, int flags, const private ndrange_t *range, uint count,
                    const void *events, void *result, uint block, const private void *arguments) {
    return __serial_ask(NODE, ENQUEUE, queue, flags, block, count, range, events, result, arguments);
}

uint __query_block(uint which, const private ndrange_t *range, uint block) {
    return __serial_ask(NODE, QUERY, 0, which, block, 0, range, 0, 0, 0);
}

/* The descriptor lies among the parent's arguments, which do not last. */
void __capture_ocl_image(private void *slot, const private void *descriptor) {
    __builtin_memcpy(slot, descriptor, 64);
}

/* Clang's types for queues and events cannot be converted to numbers. */
#define NAMED(symbol, declaration) declaration __asm__(symbol); declaration
#define ABOUT(verb, event, number, result)                                                         \
    __serial_ask(NODE, verb, event, number, 0, 0, 0, 0, result, 0)
#define EVENT "12ocl_clkevent"

NAMED("_Z17get_default_queuev", ulong default_queue(void)) { return NODE ? NODE->default_queue : 0; }
NAMED("_Z14enqueue_marker9ocl_queuejPU3AS4K" EVENT "PU3AS4S0_",
      int mark(ulong queue, uint count, const void *events, void *result)) {
    return __serial_ask(NODE, MARK, queue, 0, 0, count, 0, events, result, 0);
}
NAMED("_Z17create_user_eventv", ulong create(void)) { return ABOUT(CREATE_EVENT, 0, 0, 0); }
NAMED("_Z12retain_event" EVENT, void retain(ulong event)) { ABOUT(RETAIN, event, 0, 0); }
NAMED("_Z13release_event" EVENT, void release(ulong event)) { ABOUT(RELEASE, event, 0, 0); }
NAMED("_Z14is_valid_event" EVENT, bool validate(ulong event)) {
    return ABOUT(VALIDATE, event, 0, 0);
}
NAMED("_Z21set_user_event_status" EVENT "i", void set_status(ulong event, int status)) {
    ABOUT(SET_STATUS, event, status, 0);
}
NAMED("_Z28capture_event_profiling_info" EVENT "iPU3AS1v",
      void capture(ulong event, int name, global void *times)) {
    if (name == CLK_PROFILING_COMMAND_EXEC_TIME)
        ABOUT(CAPTURE, event, 0, times);
}

/* A local size of 0 leaves the choice to the runtime. */
#define RANGE(N, ...) { return (ndrange_t){N, __VA_ARGS__}; }
#define RANGES(N, SIZES, ALL)                                                                      \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES size) RANGE(N, {0}, ALL(size), {0})                    \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES size, SIZES group)                                     \
        RANGE(N, {0}, ALL(size), ALL(group))                                                       \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES offset, SIZES size, SIZES group)                       \
        RANGE(N, ALL(offset), ALL(size), ALL(group))
#define ONE(x) {x}
#define TWO(x) {x[0], x[1]}
#define THREE(x) {x[0], x[1], x[2]}
RANGES(1, size_t, ONE)
RANGES(2, const private size_t *, TWO)
RANGES(3, const private size_t *, THREE)
