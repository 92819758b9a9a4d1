"""Creating programs, and asking about them."""

from __future__ import annotations

from lanecl.driver import handles
from lanecl.driver.entry import Address, CLError, Pointer, alias, entry_point, require
from lanecl.driver.info import (
    Answer,
    InfoTable,
    array,
    cl_int,
    cl_uint,
    handle,
    raw,
    size_t,
    string,
)
from lanecl.hints import Collection
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device, Executable
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.program import NO_BINARY, Binary, Build, Program
from lanecl.runtime.programs import builder


def chosen_devices(count: int, device_list: Pointer, allowed: Collection[Device]) -> list[Device]:
    """The listed devices, or all that are allowed if there is no list."""
    require(
        bool(count) == bool(device_list),
        cl.INVALID_VALUE,
        f"num_devices is {count}, but device_list is {'given' if device_list else 'NULL'}",
    )
    devices = handles.look_up_all(device_list, count, Device, "device_list")
    for index, device in enumerate(devices):
        require(device in allowed, cl.INVALID_DEVICE, f"device_list[{index}] belongs elsewhere")
    return devices or list(allowed)


def _read(pointer: Pointer, size: int) -> bytes:
    return bytes(ffi.buffer(ffi.cast("char *", pointer), size))


@entry_point
def clCreateProgramWithSource(
    context: Context, count: int, strings: Pointer, lengths: Pointer
) -> Program:
    require(count, cl.INVALID_VALUE, "count is 0")
    require(strings, cl.INVALID_VALUE, "strings is NULL")
    pieces = []
    for index in range(count):
        require(strings[index], cl.INVALID_VALUE, f"strings[{index}] is NULL")
        if lengths and lengths[index]:
            # Many applications count the terminator.
            pieces.append(_read(strings[index], lengths[index]).rstrip(b"\0"))
        else:
            pieces.append(ffi.string(strings[index]))
    return Program(context, "source", dict.fromkeys(context.devices, NO_BINARY), b"".join(pieces))


@entry_point
def clCreateProgramWithIL(context: Context, il: Address, length: int) -> Program:
    require(il, cl.INVALID_VALUE, "il is NULL")
    require(length, cl.INVALID_VALUE, "length is 0")
    code = _read(il, length)
    reply = builder.inspect("spirv", code)
    require(reply["status"] != "bad_input", cl.INVALID_VALUE, f"il: {reply['log'].strip()}")
    require(reply["status"] == "ok", cl.OUT_OF_RESOURCES, reply["log"].strip())
    program = Program(context, "spirv", dict.fromkeys(context.devices, NO_BINARY), code)
    program.spec_constant_sizes = reply["spec_constants"]
    return program


alias("clCreateProgramWithILKHR", clCreateProgramWithIL)


@entry_point
def clCreateProgramWithBinary(
    context: Context,
    num_devices: int,
    device_list: Pointer,
    lengths: Pointer,
    binaries: Pointer,
    binary_status: Pointer,
) -> Program:
    require(num_devices, cl.INVALID_VALUE, "num_devices is 0")
    devices = chosen_devices(num_devices, device_list, context.devices)
    require(lengths, cl.INVALID_VALUE, "lengths is NULL")
    require(binaries, cl.INVALID_VALUE, "binaries is NULL")
    loaded, errors = {}, []
    for index, device in enumerate(devices):
        status = cl.SUCCESS
        try:
            loaded[device] = _load_binary(binaries[index], lengths[index])
        except CLError as error:
            status = error.code
            errors.append((status, f"binaries[{index}]: {error}"))
        if binary_status:
            binary_status[index] = status
    if errors:
        raise CLError(*max(errors, key=lambda error: error[0] == cl.INVALID_VALUE))
    return Program(context, "binary", loaded)


def _load_binary(pointer: Pointer, length: int) -> Binary:
    from lanecl.runtime.programs import container

    require(pointer, cl.INVALID_VALUE, "it is NULL")
    require(length, cl.INVALID_VALUE, "its length is 0")
    data = _read(pointer, length)
    if data.startswith(container.SPIR_MAGIC):
        reply = builder.inspect("spir", data)
        require(reply["status"] == "ok", cl.INVALID_BINARY, reply["log"].strip())
        return Binary(cl.PROGRAM_BINARY_TYPE_INTERMEDIATE, None, data)
    try:
        return Binary(*container.unpack(data), data)
    except container.BadBinary as error:
        raise CLError(cl.INVALID_BINARY, str(error)) from None


@entry_point
def clCreateProgramWithBuiltInKernels(
    context: Context, num_devices: int, device_list: Pointer, kernel_names: str | None
) -> Program:
    from lanecl.runtime.programs import built_in_kernels

    require(num_devices, cl.INVALID_VALUE, "num_devices is 0")
    devices = chosen_devices(num_devices, device_list, context.devices)
    require(kernel_names is not None, cl.INVALID_VALUE, "kernel_names is NULL")
    names = [name.strip() for name in (kernel_names or "").strip("; ").split(";")]
    for name in names:
        known = name in built_in_kernels.VERSIONS
        require(known, cl.INVALID_VALUE, f"the device has no built-in kernel {name!r}")
    program = Program(context, "built-in", dict.fromkeys(devices, NO_BINARY))
    for device in devices:
        unit = built_in_kernels.unit(names, device.capabilities.vector_bytes)
        binary = Binary(cl.PROGRAM_BINARY_TYPE_EXECUTABLE, unit)
        program.builds[device] = Build.succeeded(device, binary, b"", "")
    return program


alias("clRetainProgram", handles.retain, Resource=Program)
alias("clReleaseProgram", handles.release, Resource=Program)


@entry_point
def clSetProgramSpecializationConstant(
    program: Program, spec_id: int, spec_size: int, spec_value: Address
) -> None:
    require(program.origin == "spirv", cl.INVALID_PROGRAM, "the program is not from SPIR-V")
    size = program.spec_constant_sizes.get(spec_id)
    require(size, cl.INVALID_SPEC_ID, f"the module has no specialisation constant {spec_id}")
    require(spec_size == size, cl.INVALID_VALUE, f"spec_size is {spec_size}, not {size}")
    require(spec_value, cl.INVALID_VALUE, "spec_value is NULL")
    program.spec_constants[spec_id] = _read(spec_value, spec_size)


def built_executables(program: Program) -> dict[Device, Executable]:
    executables = program.executables()
    require(executables, cl.INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
    return executables


def kernel_names(program: Program) -> list[str]:
    """Those of all the program's devices."""
    executables = built_executables(program).values()
    return list({name: None for executable in executables for name in executable.signatures})


def _false_once_built(program: Program) -> bool:
    built_executables(program)
    return False


def _binaries(program: Program) -> list[bytes]:
    return [build.binary.data() for build in program.builds.values()]


PROGRAM_INFO = InfoTable[Program](
    {
        cl.PROGRAM_REFERENCE_COUNT: (cl_uint, handles.reference_count),
        cl.PROGRAM_CONTEXT: (handle, lambda program: program.context),
        cl.PROGRAM_NUM_DEVICES: (cl_uint, lambda program: len(program.builds)),
        cl.PROGRAM_DEVICES: (array(handle), lambda program: program.builds),
        cl.PROGRAM_SOURCE: (
            string,
            lambda program: program.code if program.origin == "source" else b"",
        ),
        cl.PROGRAM_IL: (raw, lambda program: program.code if program.origin == "spirv" else b""),
        cl.PROGRAM_BINARY_SIZES: (array(size_t), lambda program: map(len, _binaries(program))),
        cl.PROGRAM_NUM_KERNELS: (size_t, lambda program: len(kernel_names(program))),
        cl.PROGRAM_KERNEL_NAMES: (string, lambda program: ";".join(kernel_names(program))),
        # These two go with clSetProgramReleaseCallback, which OpenCL 3.0 leaves optional.
        cl.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: (cl_uint, _false_once_built),
        cl.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: (cl_uint, _false_once_built),
    }
)


@entry_point
def clGetProgramInfo(program: Program, answer: Answer) -> None:
    if answer.name != cl.PROGRAM_BINARIES:
        PROGRAM_INFO.answer(program, answer)
        return
    # The value is the application's own array of places to copy to, and stays as it is.
    size = ffi.sizeof("char *") * len(program.builds)
    fits = answer.target and answer.capacity >= size
    answer.give(_read(answer.target, size) if fits else bytes(size))
    if answer.target:
        places = ffi.cast("char **", answer.target)
        for index, binary in enumerate(_binaries(program)):
            if places[index]:
                ffi.memmove(places[index], binary, len(binary))


BUILD_INFO = InfoTable[Build](
    {
        cl.PROGRAM_BUILD_STATUS: (cl_int, lambda build: build.status),
        cl.PROGRAM_BUILD_OPTIONS: (string, lambda build: build.options),
        cl.PROGRAM_BUILD_LOG: (string, lambda build: build.log),
        cl.PROGRAM_BINARY_TYPE: (cl_uint, lambda build: build.binary.type),
        cl.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: (
            size_t,
            lambda build: build.executable.manifest["data_bytes"] if build.executable else 0,
        ),
    }
)


@entry_point
def clGetProgramBuildInfo(program: Program, device: Device, answer: Answer) -> None:
    build = program.build_for(device) if device in program.context.devices else None
    if build is None:
        raise CLError(cl.INVALID_DEVICE, "device is not one of the program's")
    BUILD_INFO.answer(build, answer)
