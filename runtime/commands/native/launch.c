#include "runtime/commands/native/launch.h"

#include "runtime/native/lock.h"
#include "runtime/memory/native/pointers.h"
#include <string.h>

#define AT(field, offset) (offsetof(struct launch, field) == LAUNCH_##offset)
_Static_assert(AT(global_size, GLOBAL_SIZE) && AT(local_size, LOCAL_SIZE) &&
                   AT(global_offset, GLOBAL_OFFSET) && AT(group_count, GROUP_COUNT) &&
                   AT(work_dim, WORK_DIM) && AT(program_data, PROGRAM_DATA) &&
                   AT(printf_buffer, PRINTF_BUFFER) && AT(check_state, CHECK_STATE) &&
                   sizeof(struct launch) == LAUNCH_ARGUMENTS,
               "the kernel ABI of compiler/protocol.py");

static uint64_t aligned(uint64_t size)
{
    return (size + MEMORY_ALIGNMENT - 1) & -(uint64_t)MEMORY_ALIGNMENT;
}

struct launch *command_launch(struct command *command)
{
    return (struct launch *)((struct launch_command *)command)->words;
}

uint32_t command_launch_traits(const struct command *command)
{
    return ((const struct launch_command *)command)->traits;
}

bool command_launch_has_variant(const struct command *command)
{
    const struct launch_command *self = (const struct launch_command *)command;
    const struct launch *launch = (const struct launch *)self->words;
    return !product(launch->group_count) || code_covers(self->code, self->words, self->traits);
}

void argument_bind(struct argument *argument, struct memory *memory)
{
    argument->is_set = true;
    argument->memory = memory;
    argument->serial = memory ? memory->serial : 0;
    argument->pointer = POINTER_NONE;
}

void argument_point(const struct kernel *kernel, uint32_t index, uintptr_t address,
                    enum pointer_kind kind)
{
    struct argument *argument = &kernel->arguments[index];
    memcpy(kernel->values + argument->offset, &address, sizeof address);
    argument_bind(argument, NULL);
    argument->pointer = address ? kind : POINTER_NONE;
}

/* Keeps alive what the launch's pointers lead into. Those into different allocations are disjoint:
 * the compiler minds any that a kernel finds in memory. */
static void take_pointers(struct launch_command *self, const struct kernel *kernel)
{
    struct resource *owner;
    runtime_lock();
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        if (!kernel->arguments[i].pointer)
            continue;
        uintptr_t address;
        memcpy(&address, kernel->values + kernel->arguments[i].offset, sizeof address);
        owner = pointers_pin(kernel->context, address);
        if (!owner || command_uses(&self->command, owner))
            self->traits &= ~TRAIT_DISJOINT;
        if (owner)
            command_use(&self->command, owner);
    }
    for (uint32_t i = 0; i < kernel->pointer_count; i++)
        if ((owner = pointers_pin(kernel->context, kernel->pointers[i])))
            command_use(&self->command, owner);
    runtime_unlock();
}

static bool overlaps_earlier(const struct kernel *kernel, const struct argument *argument)
{
    const struct memory *one = argument->memory;
    for (const struct argument *earlier = kernel->arguments; earlier < argument; earlier++) {
        const struct memory *other = earlier->memory;
        if (other && one->address < other->address + other->size &&
            other->address < one->address + one->size)
            return true;
    }
    return false;
}

static enum launch_problem take_arguments(struct launch_command *self, const struct kernel *kernel)
{
    char *values = (char *)self->words + LAUNCH_ARGUMENTS;
    memcpy(values, kernel->values, kernel->argument_bytes);
    uint64_t local_end = self->code->local_bytes, local_total = local_end;
    bool has_pointers = kernel->pointer_count;
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        struct memory *memory = argument->memory;
        if (!argument->is_set)
            return LAUNCH_ARGUMENT_UNSET;
        if (argument->kind == ARGUMENT_LOCAL) {
            if (argument->local_bytes > self->code->local_limit)
                return LAUNCH_TOO_MUCH_LOCAL_MEMORY;
            uint64_t step = argument->alignment, offset = (aligned(local_end) + step - 1) & -step;
            memcpy(values + argument->offset, &offset, sizeof offset);
            local_end = offset + argument->local_bytes;
            local_total += argument->local_bytes;
        } else if (memory) {
            if (!resource_try_pin(&memory->resource))
                return LAUNCH_ARGUMENT_RELEASED;
            command_use(&self->command, &memory->resource);
            if (memory->serial != argument->serial)
                return LAUNCH_ARGUMENT_RELEASED;
            memcpy(values + argument->offset, &memory->address, sizeof memory->address);
        }
        if (memory && (memory->is_shared || overlaps_earlier(kernel, argument)))
            self->traits &= ~TRAIT_DISJOINT;
        has_pointers |= argument->pointer;
        /* Little-endian, so the first byte tells. */
        if (argument->kind == ARGUMENT_BUFFER && values[argument->offset] & (WIDEST_LOAD - 1))
            self->traits &= ~TRAIT_ALIGNED;
    }
    if (has_pointers)
        take_pointers(self, kernel);
    if (kernel->reaches_any_block)
        self->command.flags |= COMMAND_USES_ANY_BLOCK;
    self->local_bytes = aligned(local_end);
    return local_total > self->code->local_limit ? LAUNCH_TOO_MUCH_LOCAL_MEMORY : LAUNCH_OK;
}

static uint32_t traits_of(const struct launch *range, const struct code *code)
{
    uint32_t traits = TRAIT_SMALL_IDS | TRAIT_UNIFORM_GROUPS | TRAIT_DISJOINT;
    for (int d = 0; d < 3; d++) {
        if (range->global_offset[d] + range->global_size[d] > SMALL_ID_LIMIT)
            traits &= ~TRAIT_SMALL_IDS;
        if (range->group_count[d] * range->local_size[d] != range->global_size[d])
            traits &= ~TRAIT_UNIFORM_GROUPS;
    }
    if (code->notes_alignment)
        traits |= TRAIT_ALIGNED;
    if (product(range->local_size) == 1 && product(range->global_size) < code->few_groups)
        traits |= TRAIT_FEW_GROUPS;
    else
        traits |= TRAIT_MANY_GROUPS;
    return product(range->global_size) <= code->few_items ? traits | TRAIT_FEW_ITEMS : traits;
}

enum launch_problem command_create_launch(struct command **result, const struct kernel *kernel,
                                          uintptr_t device, const struct launch *range)
{
    struct code *code = NULL;
    for (uint32_t i = 0; i < kernel->code_count; i++)
        if (kernel->codes[i].device == device)
            code = kernel->codes[i].code;
    if (!code)
        return LAUNCH_NO_CODE;
    if (range->group_count[0] && range->local_size[2] > code->group_depth_limit)
        return LAUNCH_GROUP_TOO_LONG;
    if (range->group_count[0] && product(range->local_size) > code->group_limit)
        return range->local_size[0] > code->group_limit || range->local_size[1] > code->group_limit
                   ? LAUNCH_GROUP_TOO_LONG
                   : LAUNCH_GROUP_TOO_LARGE;

    size_t size = sizeof(struct launch_command) + code->word_count * sizeof(uint64_t);
    uint32_t uses = kernel->argument_count + kernel->pointer_count + 2;
    struct launch_command *self = command_create(code->launch_class, size, uses);
    if (!self)
        return LAUNCH_OUT_OF_MEMORY;
    if (!kernel->outlasts_launches) {
        resource_pin(&code->resource); /* The kernel holds a pin already. */
        command_use(&self->command, &code->resource);
    }
    self->code = code;
    self->node = NULL;
    self->traits = traits_of(range, code);
    self->words[code->word_count - 1] = 0;
    memcpy(self->words, range, sizeof *range);
    memcpy((char *)self->words + offsetof(struct launch, program_data), &code->program_data,
           sizeof code->program_data);

    enum launch_problem problem = take_arguments(self, kernel);
    if (problem)
        command_release(&self->command);
    else
        *result = &self->command;
    return problem;
}
