"""cl_khr_command_buffer_mutable_dispatch: changing and querying a recorded launch."""

from __future__ import annotations

from lanecl.driver import handles, info
from lanecl.driver.entry import Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.programs import arguments
from lanecl.runtime import cl
from lanecl.runtime.commands.command_buffer import CommandBuffer, Dispatch, MutableCommand
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.resource import address_of

_SIZES = {
    "global_work_offset": cl.MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR,
    "global_work_size": cl.MUTABLE_DISPATCH_GLOBAL_SIZE_KHR,
    "local_work_size": cl.MUTABLE_DISPATCH_LOCAL_SIZE_KHR,
}


def _sizes(index: int) -> object:
    return lambda command: command.dispatch.sizes[index] or [0] * command.dispatch.dimensions


MUTABLE_COMMAND_INFO = InfoTable[MutableCommand](
    {
        cl.MUTABLE_COMMAND_COMMAND_QUEUE_KHR: (info.handle, lambda command: command.queue),
        cl.MUTABLE_COMMAND_COMMAND_BUFFER_KHR: (info.handle, lambda command: command.owner()),
        cl.MUTABLE_COMMAND_COMMAND_TYPE_KHR: (info.cl_uint, cl.COMMAND_NDRANGE_KERNEL),
        cl.MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: (
            info.array(info.cl_ulong),
            lambda command: command.properties,
        ),
        cl.MUTABLE_DISPATCH_KERNEL_KHR: (info.handle, lambda command: command.kernel),
        cl.MUTABLE_DISPATCH_DIMENSIONS_KHR: (info.cl_uint, lambda each: each.dispatch.dimensions),
        cl.MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: (info.array(info.size_t), _sizes(0)),
        cl.MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: (info.array(info.size_t), _sizes(1)),
        cl.MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: (info.array(info.size_t), _sizes(2)),
    }
)


@entry_point
def clGetMutableCommandInfoKHR(command: MutableCommand, answer: Answer) -> None:
    MUTABLE_COMMAND_INFO.answer(command, answer)


def _listed(name: str, items: Pointer, count: int, is_mutable: object = True) -> list[Pointer]:
    require(is_mutable or not count, cl.INVALID_OPERATION, f"the command cannot take an {name}")
    require(bool(items) == bool(count), cl.INVALID_VALUE, f"{name} and its length disagree")
    return [items[index] for index in range(count)]


def _updated(command: MutableCommand, before: Dispatch, config: Pointer) -> Dispatch:
    dimensions, sizes, kernel = before.dimensions, before.sizes.copy(), before.kernel.clone()
    require(config.work_dim in (0, dimensions), cl.INVALID_OPERATION, "work_dim cannot change")
    for index, (name, field) in enumerate(_SIZES.items()):
        if given := getattr(config, name):
            require(command.fields & field, cl.INVALID_OPERATION, f"its {name} is not mutable")
            sizes[index] = list(given[0:dimensions])
    takes_arguments = bool(command.fields & cl.MUTABLE_DISPATCH_ARGUMENTS_KHR)
    takes_info = command.fields & cl.MUTABLE_DISPATCH_EXEC_INFO_KHR
    for each in _listed("arg_list", config.arg_list, config.num_args, takes_arguments):
        arguments.clSetKernelArg(kernel, each.arg_index, each.arg_size, each.arg_value)
    for each in _listed("arg_svm_list", config.arg_svm_list, config.num_svm_args, takes_arguments):
        arguments.clSetKernelArgSVMPointer(kernel, each.arg_index, address_of(each.arg_value))
    for each in _listed("exec_info_list", config.exec_info_list, config.num_exec_infos, takes_info):
        value = each.param_value_size, each.param_value
        arguments.clSetKernelExecInfo(kernel, each.param_name, *value)
    after = Dispatch(kernel, command.queue.device, dimensions, sizes, takes_arguments)
    is_alike = after.is_uniform() == before.is_uniform()
    require(is_alike, cl.INVALID_OPERATION, "the sizes change whether the work-groups are uniform")
    return after


@entry_point
def clUpdateMutableCommandsKHR(
    command_buffer: CommandBuffer, count: int, config_types: Pointer, configs: Pointer
) -> None:
    require(command_buffer.is_finalized, cl.INVALID_OPERATION, "command_buffer is not finalized")
    require(command_buffer.is_mutable, cl.INVALID_OPERATION, "command_buffer is not mutable")
    types = _listed("config_types", config_types, count)
    updates: dict[MutableCommand, Dispatch] = {}  # none is kept unless all succeed
    for index, pointer in enumerate(_listed("configs", configs, count)):
        is_known = types[index] == cl.STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
        require(is_known, cl.INVALID_VALUE, f"config_types[{index}] is unknown")
        require(pointer, cl.INVALID_VALUE, f"configs[{index}] is NULL")
        config = ffi.cast("cl_mutable_dispatch_config_khr *", pointer)
        name = f"configs[{index}].command"
        command = handles.look_up(config.command, MutableCommand, name)
        is_ours = command.owner() is command_buffer
        require(is_ours, cl.INVALID_MUTABLE_COMMAND_KHR, f"{name} is of another command buffer")
        updates[command] = _updated(command, updates.get(command, command.dispatch), config)
    for command, dispatch in updates.items():
        command.dispatch, command_buffer.steps[command.index] = dispatch, dispatch.step
    command_buffer.finalize()
