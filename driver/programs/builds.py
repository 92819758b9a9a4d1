"""Building, compiling and linking. Each call is over, and has called back, when it returns."""

from __future__ import annotations

from lanecl.compiler.protocol import BuildReply
from lanecl.driver import handles
from lanecl.driver.entry import CLError, Pointer, entry_point, require
from lanecl.driver.programs.programs import chosen_devices
from lanecl.hints import Callable, Literal
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.program import NO_BINARY, Binary, Build, Program
from lanecl.runtime.programs import builder


class Stage:
    """What tells the three calls apart: their error codes, and what they make short of a whole."""

    def __init__(self, failed: int, bad_options: int, partial_type: int) -> None:
        self.failed, self.bad_options, self.partial_type = failed, bad_options, partial_type

    def error(self, reply: BuildReply) -> CLError:
        code = self.bad_options if reply["status"] == "bad_options" else self.failed
        return CLError(code, reply["log"].strip())


BUILD = Stage(cl.BUILD_PROGRAM_FAILURE, cl.INVALID_BUILD_OPTIONS, cl.PROGRAM_BINARY_TYPE_LIBRARY)
COMPILE = Stage(
    cl.COMPILE_PROGRAM_FAILURE, cl.INVALID_COMPILER_OPTIONS, cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT
)
LINK = Stage(cl.LINK_PROGRAM_FAILURE, cl.INVALID_LINKER_OPTIONS, cl.PROGRAM_BINARY_TYPE_LIBRARY)


@entry_point
def clBuildProgram(
    program: Program,
    num_devices: int,
    device_list: Pointer,
    options: bytes | None,
    pfn_notify: Pointer,
    user_data: Pointer,
) -> None:
    devices = chosen_devices(num_devices, device_list, program.builds)
    _check_callback(pfn_notify, user_data)
    require(
        program.origin not in ("link", "built-in"),
        cl.INVALID_OPERATION,
        "the program is not from source, an intermediate language or a binary",
    )

    def make(device: Device) -> BuildReply:
        unit = program.given_binaries[device].unit
        if not unit:
            return _translate("build", program, device, options, {})
        if options and (verdict := builder.check_options(options))["status"] == "bad_options":
            return verdict
        if not unit["manifest"]:
            return builder.link([unit["ir"]], b"")
        return {"status": "ok", "log": "", "unit": unit, "dependencies": None}

    error = _run(BUILD, program, devices, options or b"", make)
    _conclude(program, error, pfn_notify, user_data)


@entry_point
def clCompileProgram(
    program: Program,
    num_devices: int,
    device_list: Pointer,
    options: bytes | None,
    num_input_headers: int,
    input_headers: Pointer,
    header_include_names: Pointer,
    pfn_notify: Pointer,
    user_data: Pointer,
) -> None:
    devices = chosen_devices(num_devices, device_list, program.builds)
    headers = _embedded_headers(
        program.context, num_input_headers, input_headers, header_include_names
    )
    _check_callback(pfn_notify, user_data)
    require(
        program.origin in ("source", "spirv")
        or all(program.given_binaries[device].is_spir() for device in devices),
        cl.INVALID_OPERATION,
        "the program has no source or intermediate language",
    )

    def make(device: Device) -> BuildReply:
        return _translate("compile", program, device, options, headers)

    error = _run(COMPILE, program, devices, options or b"", make)
    _conclude(program, error, pfn_notify, user_data)


@entry_point
def clLinkProgram(
    context: Context,
    num_devices: int,
    device_list: Pointer,
    options: bytes | None,
    num_input_programs: int,
    input_programs: Pointer,
    pfn_notify: Pointer,
    user_data: Pointer,
) -> int:
    devices = chosen_devices(num_devices, device_list, context.devices)
    require(num_input_programs, cl.INVALID_VALUE, "num_input_programs is 0")
    require(input_programs, cl.INVALID_VALUE, "input_programs is NULL")
    _check_callback(pfn_notify, user_data)
    inputs = _programs_of(context, input_programs, num_input_programs, "input_programs")
    units = {device: found for device in devices if (found := _linkable_units(inputs, device))}
    require(units, cl.INVALID_OPERATION, "input_programs holds no compiled object or library")

    program = Program(context, "link", dict.fromkeys(devices, NO_BINARY))
    text = options or b""
    error = _run(LINK, program, list(units), text, lambda device: builder.link(units[device], text))
    if error and error.code != cl.LINK_PROGRAM_FAILURE:
        raise CLError(error.code, str(error))
    handle = handles.publish(program)
    if error:
        error.result = handle  # for its log
    _conclude(program, error, pfn_notify, user_data)
    return handle


@entry_point
def clUnloadPlatformCompiler(platform: int) -> None:
    from lanecl.driver.platform.platforms import PLATFORM

    require(platform == PLATFORM, cl.INVALID_PLATFORM, f"{platform:#x} is not our platform")
    clUnloadCompiler()


@entry_point
def clUnloadCompiler() -> None:
    """A hint that we pass over: a kernel's code is made at its first launch, after the build."""


def _translate(
    action: Literal["build", "compile"],
    program: Program,
    device: Device,
    options: bytes | None,
    headers: dict[bytes, bytes],
) -> BuildReply:
    given, lacks = program.input(device), device.capabilities.lacks
    return builder.translate(action, *given, options or b"", headers, lacks, device.expect_code)


def _check_callback(pfn_notify: Pointer, user_data: Pointer) -> None:
    require(pfn_notify or not user_data, cl.INVALID_VALUE, "user_data is given without pfn_notify")


def _programs_of(context: Context, array: Pointer, count: int, name: str) -> list[Program]:
    programs = handles.look_up_all(array, count, Program, name)
    for index, program in enumerate(programs):
        is_ours = program.context is context
        require(is_ours, cl.INVALID_CONTEXT, f"{name}[{index}] is of another context")
    return programs


def _embedded_headers(
    context: Context, count: int, programs: Pointer, names: Pointer
) -> dict[bytes, bytes]:
    require(
        bool(count) == bool(programs) == bool(names),
        cl.INVALID_VALUE,
        f"input_headers or header_include_names does not fit num_input_headers of {count}",
    )
    headers: dict[bytes, bytes] = {}
    for index, header in enumerate(_programs_of(context, programs, count, "input_headers")):
        require(names[index], cl.INVALID_VALUE, f"header_include_names[{index}] is NULL")
        is_source = header.origin == "source"
        require(is_source, cl.INVALID_OPERATION, f"input_headers[{index}] has no source")
        headers.setdefault(ffi.string(names[index]), header.code)
    return headers


def _linkable_units(inputs: list[Program], device: Device) -> list[bytes]:
    """The IR of every input for that device, or of none."""
    units, lacking = [], []
    for index, program in enumerate(inputs):
        build = program.builds.get(device)
        is_busy = build and build.status == cl.BUILD_IN_PROGRESS
        require(not is_busy, cl.INVALID_OPERATION, f"input_programs[{index}] is being built")
        if build and build.binary.unit and not build.binary.unit["manifest"]:
            units.append(build.binary.unit["ir"])
        else:
            lacking.append(index)
    if units and lacking:
        problem = f"input_programs[{lacking[0]}] is not a compiled object or a library"
        raise CLError(cl.INVALID_OPERATION, problem)
    return units


def _run(
    stage: Stage,
    program: Program,
    devices: list[Device],
    options: bytes,
    make: Callable[[Device], BuildReply],
) -> CLError | None:
    """Records each device's outcome in the program. Raises only if nothing was tried."""
    in_use = any(each.handle and lib.handle_references(each.handle) for each in program.kernels())
    require(not in_use, cl.INVALID_OPERATION, "the program has kernel objects")
    is_free = program.building.acquire(blocking=False)
    require(is_free, cl.INVALID_OPERATION, "another thread is building the program")
    error = None
    try:
        for device in devices:
            given, earlier = program.given_binaries[device], program.builds[device]
            was_built = (program.build_for(device) or earlier).status == cl.BUILD_SUCCESS
            build = program.builds[device] = Build(cl.BUILD_IN_PROGRESS, given, options)
            try:
                reply = _if_it_suits(device, make(device))
                build.log = reply["log"]
                if unit := reply.get("unit"):
                    whole = cl.PROGRAM_BINARY_TYPE_EXECUTABLE
                    binary = Binary(whole if unit["manifest"] else stage.partial_type, unit)
                    made = Build.succeeded(device, binary, options, build.log)
                    if refusal := made.review(device):
                        build.log += refusal
                        error = CLError(stage.failed, refusal)
                    else:
                        program.builds[device] = made
                else:
                    error = stage.error(reply)
                    if was_built and reply["status"] == "bad_options":
                        program.builds[device] = earlier
            finally:
                build.status = cl.BUILD_ERROR  # a success has replaced this record
    finally:
        program.building.release()
    return error


def _conclude(
    program: Program, error: CLError | None, pfn_notify: Pointer, user_data: Pointer
) -> None:
    if pfn_notify:
        pfn_notify(program.handle, user_data)
    if error:
        # A copy: raising what the caller's frame holds would tie the program into a cycle.
        raise CLError(error.code, str(error), error.result)


def _if_it_suits(device: Device, reply: BuildReply) -> BuildReply:
    """The compiler accepts any size of sub-group, and any feature, that some device has."""
    unit, sizes = reply.get("unit"), device.capabilities.sub_group_sizes
    for kernel in unit["manifest"]["kernels"] if unit and unit["manifest"] else ():
        if (size := kernel.get("required_sub_group_size", sizes[0])) not in sizes:
            missing = f"sub-groups of {size}"
        elif (
            "enqueue_errors" in kernel and "__opencl_c_device_enqueue" in device.capabilities.lacks
        ):
            missing = "device-side enqueue"
        else:
            continue
        log = f"error: the device has no {missing}, in '{kernel['name']}'"
        return {**reply, "status": "failed", "unit": None, "log": reply["log"] + log}
    return reply
