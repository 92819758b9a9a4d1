"""Runs the clang of the ziglang package, with no driver and no shell, on files held in memory."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Collection, Sequence
from importlib.machinery import PathFinder

from lanecl.compiler import extensions

HEADER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "include", "opencl.h")
_LIBC = ctypes.CDLL(None, use_errno=True)
# Clang does not know OpenCL C 3.1, which is 3.0 with some extensions that we have in any case.
_AS_3_1 = ("-cl-std=CL3.0", "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310")


def zig_path() -> str:
    spec = PathFinder.find_spec("ziglang")
    if not spec or not spec.origin:
        raise FileNotFoundError("the ziglang package, which holds clang, is not installed")
    return os.path.join(os.path.dirname(spec.origin), "zig")


def language_arguments(standard: str, lacks: Collection[str] = extensions.OF_CARDS) -> list[str]:
    """What selects a language version, with our header, extensions and features."""
    names = [*extensions.macros(standard), *extensions.IN_KERNELS_OF_CARDS]
    names = [name for name in names if name not in lacks]
    return [
        *("-triple", "spir64-unknown-unknown", "-x", "clcpp" if "++" in standard else "cl"),
        *(_AS_3_1 if standard == "CL3.1" else [f"-cl-std={standard}"]),
        "-cl-ext=-all,+cl_clang_storage_class_specifiers,+" + ",+".join(names),
        *(f"-D{name}=1" for name in names),
        *("-nostdsysteminc", "-nobuiltininc", "-include", HEADER, "-fdeclare-opencl-builtins"),
        *("-O2", "-relaxed-aliasing", "-disable-lifetime-markers", "-discard-value-names"),
        *("-disable-llvm-verifier", "-disable-free", "-fno-ident"),
        # Both are reserved in OpenCL C. Wider _BitInts would be laid out unlike LLVM's integers.
        *("-mlong-double-64", "-fexperimental-max-bitint-width=64"),
    ]


class MemoryFile:
    """A file with no name on any disk, so that nothing is left behind whatever happens."""

    def __init__(self, contents: bytes = b"") -> None:
        descriptor = _LIBC.memfd_create(b"lanecl", 0)  # not every Python has it in `os`
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        self._file = open(descriptor, "w+b")  # noqa: SIM115
        self.write(contents)
        self.descriptor = self._file.fileno()
        self.path = f"/proc/self/fd/{self.descriptor}"  # for clang, which inherits it

    def write(self, contents: bytes) -> None:
        self._file.seek(0)
        self._file.write(contents)
        self._file.truncate()
        self._file.seek(0)

    def read(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def __del__(self) -> None:
        self._file.close()


class Run:
    """A clang process. It starts at once, so that the caller can work until it needs the result."""

    def __init__(self, arguments: Sequence[str | bytes]) -> None:
        self._output, self._log = MemoryFile(), MemoryFile()
        streams = (MemoryFile(), self._output, self._log)
        zig = zig_path()
        self.pid = os.posix_spawn(
            zig,
            [zig, "clang", "-cc1", *arguments, "-o", "-"],
            {},
            file_actions=[(os.POSIX_SPAWN_DUP2, f.descriptor, n) for n, f in enumerate(streams)],
        )

    def finish(self) -> tuple[int, str, str]:
        """The exit code (minus the signal's number), the LLVM text and the diagnostics."""
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return (
            code,
            self._output.read().decode("latin-1"),
            self._log.read().decode(errors="replace"),
        )
