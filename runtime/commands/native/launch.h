/* A kernel's arguments, and the command that launches it. */
#pragma once

#include "lanecl_numbers.h"
#include "runtime/tuning/native/code.h"
#include "runtime/commands/native/command.h"
#include "runtime/memory/native/memory.h"

/* python: begin */
struct launch {
    uint64_t global_size[3], local_size[3], global_offset[3], group_count[3];
    uint64_t work_dim;
    uintptr_t program_data, printf_buffer, check_state;
};

enum argument_kind { ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL, ARGUMENT_OBJECT };

/* What an argument that is given as a pointer may lead into. */
enum pointer_kind { POINTER_NONE, POINTER_INTO_BLOCK, POINTER_ANYWHERE };

struct argument {
    enum argument_kind kind;
    uint32_t offset, size;
    bool is_set;
    enum pointer_kind pointer;
    struct memory *memory; /* not pinned, so it counts only while its serial is this one */
    uint64_t serial;
    uint64_t local_bytes;
    uint32_t alignment;  /* of a __local block */
    uint32_t image_kind; /* the latest that Python has accepted, or 0 */
    bool has_size_limit; /* Python checks it */
};

struct device_code {
    uintptr_t device;
    struct code *code;
};

struct kernel {
    struct resource resource;
    uintptr_t context;
    uint32_t argument_count, argument_bytes, code_count;
    struct argument *arguments;
    char *values;
    struct device_code *codes;
    uint64_t required_size[3]; /* 0 if there is none */
    uint64_t fewest_items, most_items; /* of a group with the required sub-groups, or 0 */
    uintptr_t *pointers;               /* those that it may follow besides its arguments */
    uint32_t pointer_count, sub_group_size;
    bool reaches_any_block;
    bool needs_uniform_groups;
    bool may_regroup; /* it runs on the host's threads, and cannot tell what its groups are */
    bool outlasts_launches; /* so they need not pin its code */
    bool needs_python; /* its launches get an epilogue or children */
};

enum launch_problem {
    LAUNCH_OK,
    LAUNCH_NO_CODE,
    LAUNCH_BAD_DIMENSIONS,
    LAUNCH_TOO_MANY_ITEMS,
    LAUNCH_OFFSET_OVERFLOWS,
    LAUNCH_EMPTY_GROUP,
    LAUNCH_GROUP_TOO_LONG,
    LAUNCH_GROUP_TOO_LARGE,
    LAUNCH_NOT_REQUIRED_SIZE,
    LAUNCH_NOT_REQUIRED_SUB_GROUPS,
    LAUNCH_NOT_UNIFORM,
    LAUNCH_ARGUMENT_UNSET,
    LAUNCH_ARGUMENT_RELEASED,
    LAUNCH_TOO_MUCH_LOCAL_MEMORY,
    LAUNCH_OUT_OF_MEMORY
};

/* `memory` may be NULL. It leaves the argument's bytes to the caller. */
void argument_bind(struct argument *argument, struct memory *memory);
void argument_point(const struct kernel *kernel, uint32_t index, uintptr_t address,
                    enum pointer_kind kind);

/* Checks the range and fills in its sizes. `offset` and `local` may be NULL. */
enum launch_problem launch_set_range(struct launch *launch, const struct kernel *kernel,
                                 uint32_t threads, uint32_t dimensions, const size_t *offset,
                                 const size_t *global, const size_t *local);
/* Takes a snapshot of the arguments. There is room for one more command_use. */
enum launch_problem command_create_launch(struct command **result, const struct kernel *kernel,
                                          uintptr_t device, const struct launch *range);
/* The launch, followed by its arguments. */
struct launch *command_launch(struct command *command);
uint32_t command_launch_traits(const struct command *command);
/* A launch may be submitted only if this is true. */
bool command_launch_has_variant(const struct command *command);
/* python: end */

struct launch_command {
    struct command command;
    struct code *code;
    struct pick pick;
    uint64_t sliced_ns, sliced_groups; /* relaxed: sums, which the end of the launch orders */
    bool was_cut_short;                /* relaxed likewise: a successor ran some groups */
    uint32_t traits;
    uint8_t admission; /* these three are a card's */
    bool is_reversed;
    uint64_t untimed_ns;
    uint64_t local_bytes;
    struct node *node; /* NULL unless it may enqueue. Kernels find it here, before the launch. */
    uint64_t words[]; /* a struct launch, then the arguments */
};

static inline uint64_t product(const uint64_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}
