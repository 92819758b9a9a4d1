"""Creating kernel objects, and asking about them."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.protocol import STACK_BYTES, STACK_FOR_LIBRARIES, sub_group_size
from lanecl.driver import handles
from lanecl.driver.entry import Address, CLError, Pointer, alias, entry_point, require
from lanecl.driver.info import (
    Answer,
    InfoTable,
    array,
    bitfield,
    cl_uint,
    cl_ulong,
    handle,
    size_t,
    string,
)
from lanecl.driver.programs.programs import built_executables, kernel_names
from lanecl.hints import Mapping
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device, Executable
from lanecl.runtime.errors import Unavailable
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.program import Program

_ADDRESS_QUALIFIERS = {
    "global": cl.KERNEL_ARG_ADDRESS_GLOBAL,
    "image": cl.KERNEL_ARG_ADDRESS_GLOBAL,
    "pipe": cl.KERNEL_ARG_ADDRESS_GLOBAL,
    "constant": cl.KERNEL_ARG_ADDRESS_CONSTANT,
    "local": cl.KERNEL_ARG_ADDRESS_LOCAL,
    "value": cl.KERNEL_ARG_ADDRESS_PRIVATE,
    "sampler": cl.KERNEL_ARG_ADDRESS_PRIVATE,
    "queue": cl.KERNEL_ARG_ADDRESS_PRIVATE,
}
_ACCESS_QUALIFIERS = {
    "none": cl.KERNEL_ARG_ACCESS_NONE,
    "read_only": cl.KERNEL_ARG_ACCESS_READ_ONLY,
    "write_only": cl.KERNEL_ARG_ACCESS_WRITE_ONLY,
    "read_write": cl.KERNEL_ARG_ACCESS_READ_WRITE,
}
_TYPE_QUALIFIERS = {
    "const": cl.KERNEL_ARG_TYPE_CONST,
    "pipe": cl.KERNEL_ARG_TYPE_PIPE,
    "restrict": cl.KERNEL_ARG_TYPE_RESTRICT,
    "volatile": cl.KERNEL_ARG_TYPE_VOLATILE,
}


def _definition(signature: protocol.Kernel | None) -> object:
    """What must agree between devices, so that one set of arguments serves them all."""
    return signature and (
        [
            (each["kind"], each["offset"], each["size"], each["type_name"], each["access"])
            for each in signature["arguments"]
        ],
        signature["required_group_size"],
    )


def _has_one_definition(executables: Mapping[Device, Executable], name: str) -> bool:
    first, *others = [each.signatures.get(name) for each in executables.values()]
    return not others or all(_definition(other) == _definition(first) for other in others)


def _new_kernel(program: Program, executables: Mapping[Device, Executable], name: str) -> Kernel:
    return Kernel(program, {device: each.code(name) for device, each in executables.items()})


@entry_point
def clCreateKernel(program: Program, kernel_name: str | None) -> Kernel:
    executables = built_executables(program)
    if kernel_name is None:
        raise CLError(cl.INVALID_VALUE, "kernel_name is NULL")
    if not any([kernel_name in each.signatures for each in executables.values()]):
        raise CLError(cl.INVALID_KERNEL_NAME, f"the program has no kernel {kernel_name!r}")
    if not _has_one_definition(executables, kernel_name):
        message = f"the kernel {kernel_name!r} differs between the program's devices"
        raise CLError(cl.INVALID_KERNEL_DEFINITION, message)
    return _new_kernel(program, executables, kernel_name)


@entry_point
def clCreateKernelsInProgram(
    program: Program, num_kernels: int, kernels: Pointer, num_kernels_ret: Pointer
) -> None:
    executables = built_executables(program)
    names = [name for name in kernel_names(program) if _has_one_definition(executables, name)]
    if kernels:
        require(
            num_kernels >= len(names),
            cl.INVALID_VALUE,
            f"num_kernels is {num_kernels}, but the program has {len(names)}",
        )
        made = [_new_kernel(program, executables, name) for name in names]
        for index, kernel in enumerate(made):
            kernels[index] = handles.publish(kernel)
    if num_kernels_ret:
        num_kernels_ret[0] = len(names)


@entry_point
def clCloneKernel(source_kernel: Kernel) -> Kernel:
    return source_kernel.clone()


alias("clRetainKernel", handles.retain, Resource=Kernel)
alias("clReleaseKernel", handles.release, Resource=Kernel)


KERNEL_INFO = InfoTable[Kernel](
    {
        cl.KERNEL_FUNCTION_NAME: (string, lambda kernel: kernel.signature["name"]),
        cl.KERNEL_NUM_ARGS: (cl_uint, lambda kernel: len(kernel.signature["arguments"])),
        cl.KERNEL_REFERENCE_COUNT: (cl_uint, handles.reference_count),
        cl.KERNEL_CONTEXT: (handle, lambda kernel: kernel.context),
        cl.KERNEL_PROGRAM: (handle, lambda kernel: kernel.program),
        cl.KERNEL_ATTRIBUTES: (string, lambda kernel: kernel.signature["attributes"]),
    }
)


@entry_point
def clGetKernelInfo(kernel: Kernel, answer: Answer) -> None:
    KERNEL_INFO.answer(kernel, answer)


ARGUMENT_INFO: InfoTable[protocol.Argument] = InfoTable(
    {
        cl.KERNEL_ARG_ADDRESS_QUALIFIER: (cl_uint, lambda each: _ADDRESS_QUALIFIERS[each["kind"]]),
        cl.KERNEL_ARG_ACCESS_QUALIFIER: (cl_uint, lambda each: _ACCESS_QUALIFIERS[each["access"]]),
        cl.KERNEL_ARG_TYPE_NAME: (string, lambda each: each["type_name"]),
        cl.KERNEL_ARG_TYPE_QUALIFIER: (
            bitfield,
            lambda each: sum({_TYPE_QUALIFIERS[word] for word in each["qualifiers"]}),
        ),
        cl.KERNEL_ARG_NAME: (string, lambda each: each["name"]),
    }
)


@entry_point
def clGetKernelArgInfo(kernel: Kernel, arg_index: int, answer: Answer) -> None:
    arguments = kernel.signature["arguments"]
    require(
        arg_index < len(arguments),
        cl.INVALID_ARG_INDEX,
        f"arg_index is {arg_index}, but the kernel has {len(arguments)} arguments",
    )
    ARGUMENT_INFO.answer(arguments[arg_index], answer)


class _OnDevice:
    """The subject of a query that names a device, or NULL for the kernel's only one."""

    def __init__(self, kernel: Kernel, device: Device | None) -> None:
        if device is None:
            is_alone = len(kernel.program.builds) == 1
            require(is_alone, cl.INVALID_DEVICE, "device is NULL, but the kernel has several")
            device = next(iter(kernel.codes))
        require(device in kernel.codes, cl.INVALID_DEVICE, "the kernel is not built for device")
        self.kernel, self.device, self.signature = kernel, device, kernel.codes[device].signature


def _largest_group(signature: protocol.Kernel, limit: int) -> int:
    most = signature.get("required_sub_groups", 0) * sub_group_size(signature) or limit
    x, y, z = signature["required_group_size"] or (most, 1, 1)
    return min(x * y * z, limit)


def _spill_bytes(subject: _OnDevice) -> int:
    """The frames of its general code. A card does not tell, and 0 would promise no spills."""
    executable = subject.kernel.program.executables()[subject.device]
    stack_bytes = executable.general_variant(subject.signature["name"]).details["stack_bytes"]
    return stack_bytes - STACK_FOR_LIBRARIES if stack_bytes else STACK_BYTES


def _local_bytes(subject: _OnDevice) -> int:
    total = subject.signature["local_bytes"] + subject.kernel.local_argument_bytes()
    return min(total, (1 << 64) - 1)


def _largest_range(subject: _OnDevice) -> tuple[int, ...]:
    if subject.kernel.program.origin != "built-in":
        raise Unavailable(
            cl.INVALID_VALUE, "only a built-in kernel has a CL_KERNEL_GLOBAL_WORK_SIZE"
        )
    from lanecl.runtime.programs.built_in_kernels import MAX_GLOBAL_SIZE

    return MAX_GLOBAL_SIZE


GROUP_INFO = InfoTable[_OnDevice](
    {
        cl.KERNEL_WORK_GROUP_SIZE: (
            size_t,
            lambda on: _largest_group(on.signature, on.device.capabilities.max_group_size),
        ),
        cl.KERNEL_COMPILE_WORK_GROUP_SIZE: (
            array(size_t),
            lambda on: on.signature["required_group_size"] or (0, 0, 0),
        ),
        cl.KERNEL_LOCAL_MEM_SIZE: (cl_ulong, _local_bytes),
        cl.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: (
            size_t,
            lambda on: on.device.capabilities.group_size_multiple,
        ),
        cl.KERNEL_PRIVATE_MEM_SIZE: (cl_ulong, lambda on: on.signature["private_bytes"]),
        cl.KERNEL_SPILL_MEM_SIZE_INTEL: (cl_ulong, _spill_bytes),
        cl.KERNEL_GLOBAL_WORK_SIZE: (array(size_t), _largest_range),
    }
)


@entry_point
def clGetKernelWorkGroupInfo(kernel: Kernel, device: Device | None, answer: Answer) -> None:
    GROUP_INFO.answer(_OnDevice(kernel, device), answer)
    if answer.name != cl.KERNEL_LOCAL_MEM_SIZE:  # which follows the arguments
        answer.remember(kernel, device)


def _sub_group_count(signature: protocol.Kernel, items: int) -> int:
    return -(-items // sub_group_size(signature))


def _sizes(value: int, size: int) -> list[int]:
    require(value, cl.INVALID_VALUE, "input_value is NULL")
    require(
        size in (8, 16, 24), cl.INVALID_VALUE, f"input_value_size of {size} is not 1 to 3 sizes"
    )
    return list(ffi.cast("size_t *", value)[0 : size // 8])


def _group_items(value: int, size: int) -> int:
    x, y, z, *_ = *_sizes(value, size), 1, 1
    return min(x * y * z, 1 << 63)


def _group_with(
    signature: protocol.Kernel, sub_groups: int, dimensions: int, limit: int
) -> list[int]:
    """A local size that has that many sub-groups, or zeros."""
    sizes = signature["required_group_size"] or [sub_groups * sub_group_size(signature), 1, 1]
    items = sizes[0] * sizes[1] * sizes[2]
    fits = 0 < items <= limit and all(size == 1 for size in sizes[dimensions:])
    return (
        sizes[:dimensions]
        if fits and _sub_group_count(signature, items) == sub_groups
        else [0] * dimensions
    )


@entry_point
def clGetKernelSubGroupInfo(
    kernel: Kernel,
    device: Device | None,
    param_name: int,
    input_value_size: int,
    input_value: Address,
    param_value_size: int,
    param_value: Pointer,
    param_value_size_ret: Pointer,
) -> None:
    subject = _OnDevice(kernel, device)
    signature, limit = subject.signature, subject.device.capabilities.max_group_size

    def local_size(_: None) -> list[int]:
        require(input_value_size == 8, cl.INVALID_VALUE, "input_value_size is not that of a size_t")
        (count,) = _sizes(input_value, input_value_size)
        dimensions = min(max(param_value_size // 8, 1), 3) if param_value else 3
        return _group_with(signature, count, dimensions, limit)

    InfoTable[None](
        {
            cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: (
                size_t,
                lambda _: _sizes(input_value, input_value_size) and sub_group_size(signature),
            ),
            cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: (
                size_t,
                lambda _: _sub_group_count(signature, _group_items(input_value, input_value_size)),
            ),
            cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: (array(size_t), local_size),
            cl.KERNEL_MAX_NUM_SUB_GROUPS: (
                size_t,
                _sub_group_count(signature, _largest_group(signature, limit)),
            ),
            cl.KERNEL_COMPILE_NUM_SUB_GROUPS: (size_t, signature.get("required_sub_groups", 0)),
            cl.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: (
                size_t,
                signature.get("required_sub_group_size", 0),
            ),
        }
    ).answer(None, Answer(None, param_name, param_value_size, param_value, param_value_size_ret))


alias("clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo)
