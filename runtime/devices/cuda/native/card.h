/* libcuda, and a card's CUDA context. The context is current only for the length of a call of ours,
 * so that the one which the application has made current stays as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* python: begin */
struct card {
    int32_t device;
    uintptr_t context; /* 0 until it is first needed; release and acquire */
    uint64_t unloads;  /* of modules. Relaxed: the publication of later code orders it. */
    int32_t failure; /* the latest command's CUresult. Relaxed: that command's status orders it. */
    struct card_stream *spare_streams;
};

/* NULL, or why libcuda cannot be used. */
const char *cuda_open(void);
/* Calls a function of libcuda with up to eight integers or addresses. `card` may be NULL. */
int cuda_call(struct card *card, const char *name, const uintptr_t *arguments);
/* Has another thread make the context, which takes as long as building a program does. */
void card_prepare(struct card *card);
void card_unload(struct card *card, uintptr_t module);
/* python: end */

enum {
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_DISABLE_TIMING = 2,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_MEMORY_UNIFIED = 4,
    CUDA_LAUNCH_PROGRAMMATIC_SERIALISATION = 6,
    CUDA_PORT_PROGRAMMATIC = 1,
    CUDA_EDGE_PROGRAMMATIC = 1
};

/* CUDA_MEMCPY3D */
struct cuda_box_copy {
    struct cuda_place {
        size_t x, y, z, level;
        unsigned memory_type;
        void *host;
        uintptr_t address;
        void *array, *reserved;
        size_t row_pitch, rows_in_slice;
    } source, target;
    size_t bytes, rows, slices;
};

/* CUlaunchConfig */
struct cuda_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const struct cuda_launch_attribute {
        uint64_t id, value[8];
    } *attributes;
    unsigned attribute_count;
};

/* CUDA_KERNEL_NODE_PARAMS_v2 */
struct cuda_kernel_node {
    uintptr_t entry;
    unsigned grid[3], block[3], shared_bytes;
    const void **parameters;
    void *extra, *kernel, *context;
};

/* CUgraphEdgeData */
struct cuda_edge {
    uint8_t from_port, to_port, type, reserved[5];
};

/* The functions that commands need: our name, the symbol and the parameters. */
#define CUDA_FUNCTIONS(F)                                                                          \
    F(create_context, cuCtxCreate_v2, uintptr_t *, unsigned, int)                                  \
    F(unload, cuModuleUnload, uintptr_t)                                                           \
    F(create_graph, cuGraphCreate, void **, unsigned)                                              \
    F(add_node, cuGraphAddKernelNode_v2, void **, void *, void **, size_t,                         \
      const struct cuda_kernel_node *)                                                             \
    F(edit_node, cuGraphExecKernelNodeSetParams_v2, void *, void *,                                \
      const struct cuda_kernel_node *)                                                             \
    F(instantiate, cuGraphInstantiateWithFlags, void **, void *, uint64_t)                         \
    F(start_graph, cuGraphLaunch, void *, void *)                                                  \
    F(destroy_executable, cuGraphExecDestroy, void *)                                              \
    F(destroy_graph, cuGraphDestroy, void *)                                                       \
    F(push_context, cuCtxPushCurrent_v2, uintptr_t)                                                \
    F(pop_context, cuCtxPopCurrent_v2, uintptr_t *)                                                \
    F(create_stream, cuStreamCreate, void **, unsigned)                                            \
    F(query_stream, cuStreamQuery, void *)                                                         \
    F(create_event, cuEventCreate, void **, unsigned)                                              \
    F(record_event, cuEventRecord, void *, void *)                                                 \
    F(query_event, cuEventQuery, void *)                                                           \
    F(elapsed_ms, cuEventElapsedTime, float *, void *, void *)                                     \
    F(ask_pointer, cuPointerGetAttribute, void *, int, uintptr_t)                                  \
    F(copy, cuMemcpyAsync, uintptr_t, uintptr_t, size_t, void *)                                   \
    F(copy_box, cuMemcpy3DAsync_v2, const struct cuda_box_copy *, void *)                          \
    F(set_bytes, cuMemsetD8Async, uintptr_t, uint8_t, size_t, void *)                              \
    F(set_words, cuMemsetD32Async, uintptr_t, uint32_t, size_t, void *)                            \
    F(launch, cuLaunchKernelEx, const struct cuda_launch *, uintptr_t, const void **, void **)

#define CUDA_FIELD(name, symbol, ...) int (*name)(__VA_ARGS__);
extern struct cuda_functions {
    CUDA_FUNCTIONS(CUDA_FIELD)
    /* NULL before CUDA 12.3 */
    int (*add_edges)(void *graph, void **from, void **to, const struct cuda_edge *, size_t count);
} cuda;

/* Each card_enter that returns 0 needs a card_leave. */
int card_enter(struct card *card);
void card_leave(void);
void cards_reset_in_child(void);
