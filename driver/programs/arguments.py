"""Setting a kernel's arguments."""

from __future__ import annotations

from lanecl.compiler.protocol import Argument
from lanecl.driver import handles
from lanecl.driver.entry import Address, CLError, Pointer, entry_point, require
from lanecl.hints import TypeVar
from lanecl.runtime import cl
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Buffer
from lanecl.runtime.memory.image import Image, Sampler
from lanecl.runtime.memory.pipe import Pipe
from lanecl.runtime.objects.device_queue import DeviceQueue
from lanecl.runtime.objects.kernel import Kernel

T = TypeVar("T", Buffer, Image, Pipe, Sampler)

_HANDLE_BYTES = 8
_IMAGE_TYPES = {
    f"{name.lower()}_t": getattr(cl, f"MEM_OBJECT_{name}")
    for name in (
        "IMAGE1D",
        "IMAGE1D_ARRAY",
        "IMAGE1D_BUFFER",
        "IMAGE2D",
        "IMAGE2D_ARRAY",
        "IMAGE3D",
    )
}
_DEPTH_TYPES = ("image2d_depth_t", "image2d_array_depth_t")
_USM, _DEVICE_ADDRESS = "cl_intel_unified_shared_memory", "cl_ext_buffer_device_address"
# The extension that each needs, and whether its value is a list of pointers or a cl_bool.
_EXEC_INFO = {
    cl.KERNEL_EXEC_INFO_SVM_PTRS: ("", True),
    cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM: ("", False),
    cl.KERNEL_EXEC_INFO_USM_PTRS_INTEL: (_USM, True),
    cl.KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: (_USM, False),
    cl.KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL: (_USM, False),
    cl.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: (_USM, False),
    cl.KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: (_DEVICE_ADDRESS, True),
}
_FORBIDDEN_FLAGS = {"read_only": cl.MEM_WRITE_ONLY, "write_only": cl.MEM_READ_ONLY}


def describe_argument(kernel: Kernel, index: int) -> str:
    signature = kernel.signature
    return f"argument {index} ({signature['arguments'][index]['name']}) of {signature['name']}"


def _argument(kernel: Kernel, index: int) -> Argument:
    arguments = kernel.signature["arguments"]
    if index >= len(arguments):
        name = kernel.signature["name"]
        message = f"arg_index is {index}, but {name} has {len(arguments)} arguments"
        raise CLError(cl.INVALID_ARG_INDEX, message)
    return arguments[index]


def _read_handle(value: Pointer) -> int:
    return int(ffi.cast("uintptr_t *", value)[0]) if value else 0


def _look_up(kernel: Kernel, name: str, value: Pointer, expected: type[T]) -> T:
    found = handles.look_up(_read_handle(value), expected, name)
    require(found.context is kernel.context, cl.INVALID_CONTEXT, f"{name} is of another context")
    return found


def _check_size_limit(argument: Argument, name: str, size: int) -> None:
    limit = argument.get("max_bytes", size)
    message = f"{name} is given {size} bytes, but its MaxByteOffset is {limit}"
    require(size <= limit, cl.MAX_SIZE_RESTRICTION_EXCEEDED, message)


@entry_point
def clSetKernelArg(kernel: Kernel, index: int, size: int, value: Pointer) -> None:
    argument = _argument(kernel, index)
    kind, name = argument["kind"], describe_argument(kernel, index)
    if kind == "local":
        require(not value, cl.INVALID_ARG_VALUE, f"{name} is __local, so arg_value must be NULL")
        _check_size_limit(argument, name, size)
        kernel.set_local_size(index, size)
        return

    require(value or kind != "value", cl.INVALID_ARG_VALUE, f"arg_value is NULL for {name}")
    wanted = argument["size"] if kind == "value" else _HANDLE_BYTES
    require(size == wanted, cl.INVALID_ARG_SIZE, f"arg_size is {size}, but {name} needs {wanted}")
    if kind == "value":
        kernel.set_bytes(index, value)
    elif kind == "sampler":
        sampler = _look_up(kernel, name, value, Sampler)
        kernel.set_bytes(index, sampler.bits.to_bytes(argument["size"], "little"))
    elif kind == "image":
        image = _look_up(kernel, name, value, Image)
        declared, access = argument.get("base_type", argument["type_name"]), argument["access"]
        fits = _IMAGE_TYPES.get(declared.replace("_depth", ""), image.type) == image.type
        fits &= declared not in _DEPTH_TYPES or image.format.order in (cl.DEPTH, cl.DEPTH_STENCIL)
        require(fits, cl.INVALID_MEM_OBJECT, f"{name} is an {declared}, but its image is not")
        forbidden = image.flags & _FORBIDDEN_FLAGS.get(access, 0)
        require(not forbidden, cl.INVALID_ARG_VALUE, f"{name} is {access}, but its image is not")
        kernel.set_bytes(index, image.descriptor, image)
        kernel.arguments[index].image_kind = image.native.image_kind
    elif kind == "queue":
        queue = handles.look_up(_read_handle(value), DeviceQueue, name, cl.INVALID_DEVICE_QUEUE)
        is_ours = queue.context is kernel.context
        require(is_ours, cl.INVALID_DEVICE_QUEUE, f"{name} is of another context")
        kernel.set_bytes(index, queue.identity.to_bytes(8, "little"))
    elif kind == "pipe":
        kernel.set_bytes(index, bytes(8), _look_up(kernel, name, value, Pipe))
    elif _read_handle(value):
        buffer = _look_up(kernel, name, value, Buffer)
        _check_size_limit(argument, name, buffer.size)
        kernel.set_bytes(index, bytes(8), buffer)
    else:
        kernel.set_bytes(index, bytes(8))


def _set_pointer(kernel: Kernel, index: int, address: int, kind: int, code: int) -> None:
    if _argument(kernel, index)["kind"] not in ("global", "constant"):
        message = f"{describe_argument(kernel, index)} is no __global or __constant pointer"
        raise CLError(code, message)
    lib.argument_point(kernel.native, index, address, kind)


def _require_extension(kernel: Kernel, name: str) -> None:
    require(kernel.context.has(name), cl.INVALID_OPERATION, f"no device of the context has {name}")


@entry_point
def clSetKernelArgSVMPointer(kernel: Kernel, index: int, address: Address) -> None:
    _set_pointer(kernel, index, address, lib.POINTER_ANYWHERE, cl.INVALID_ARG_VALUE)


@entry_point
def clSetKernelArgMemPointerINTEL(kernel: Kernel, index: int, address: Address) -> None:
    _set_pointer(kernel, index, address, lib.POINTER_INTO_BLOCK, cl.INVALID_ARG_VALUE)


@entry_point
def clSetKernelArgDevicePointerEXT(kernel: Kernel, index: int, address: int) -> None:
    _require_extension(kernel, _DEVICE_ADDRESS)
    _set_pointer(kernel, index, address, lib.POINTER_ANYWHERE, cl.INVALID_ARG_INDEX)


@entry_point
def clSetKernelExecInfo(kernel: Kernel, name: int, size: int, value: Pointer) -> None:
    """Kernels can reach all of the host's memory. This tells what their launches keep alive."""
    require(name in _EXEC_INFO, cl.INVALID_VALUE, f"param_name {name:#x} is unknown")
    extension, is_list = _EXEC_INFO[name]
    if extension:
        _require_extension(kernel, extension)
    if is_list:
        valid = size % 8 == 0 and (value or not size)
        require(valid, cl.INVALID_VALUE, "param_value is not an array of pointers")
        kernel.declare(name, ffi.unpack(ffi.cast("uintptr_t *", value), size // 8) if size else [])
    else:
        require(value and size == 4, cl.INVALID_VALUE, "param_value is not a cl_bool")
        kernel.declare(name, bool(ffi.cast("cl_bool *", value)[0]))
