"""What a launch needs of Python: code that matches it, and the printing of its output."""

from __future__ import annotations

from lanecl import settings
from lanecl.runtime import cl, commands
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.resource import address_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.runtime.code import Code
    from lanecl.runtime.kernel import Kernel


def complete(command: commands.Command, code: Code, kernel: Kernel | None = None) -> None:
    """Makes a new launch ready to enqueue. If that fails, the command is released."""
    try:
        launch = lib.command_launch(command)
        if not lib.command_launch_has_variant(command):
            data = bytes(ffi.buffer(launch, 8 * code.native.word_count))
            code.prepare(data, lib.command_launch_traits(command))
            covered = lib.command_launch_has_variant(command)
            require(covered, cl.OUT_OF_RESOURCES, "no code could be made for this launch")
        if kernel and code.checked and all(launch.group_count):
            from lanecl.runtime.check import reports, state

            checked = state.CheckedLaunch(kernel, code.checked, launch, code.data_bytes)
            commands.add_epilogue(command, lambda: reports.publish(checked))
        if code.signature["prints"]:
            from lanecl.runtime import printf

            output = printf.new_buffer(settings.PRINTF_BYTES)
            launch.printf_buffer = address_of(ffi.from_buffer(output))
            commands.add_epilogue(command, lambda: _report_dropped(printf.flush(output), kernel))
    except BaseException:
        lib.command_release(command)
        raise


def _report_dropped(calls: int, kernel: Kernel | None) -> None:
    if calls and kernel:
        kernel.context.report(
            f"{kernel.signature['name']}: {calls} calls of printf printed nothing, because the"
            f" launch filled the printf buffer of {settings.PRINTF_BYTES} bytes"
        )


def run_alone(code: Code) -> None:
    """Runs one work-item of a kernel that has no arguments, outside any queue."""
    codes = ffi.new("struct device_code *", (0, code.native))
    kernel = ffi.new("struct kernel *", {"codes": codes, "code_count": 1})
    launch, result = ffi.new("struct launch *"), ffi.new("struct command **")
    lib.launch_set_range(launch, kernel, 1, 1, ffi.NULL, [1], [1])
    code.pin()
    try:
        if lib.command_create_launch(result, kernel, 0, launch):
            raise MemoryError
        complete(result[0], code)
        commands.run_now(result[0])
    finally:
        code.unpin()
