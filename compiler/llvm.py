"""What every back end asks of LLVM. Its options belong to the process, so each call sets them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from lanecl.compiler import libllvm
from lanecl.compiler.ir.module import Module
from lanecl.compiler.libllvm import Handle

Options = Mapping[str, int | str]

# An option cannot be unset. Each that one back end changes has its value for the others here.
_USUAL: Options = {
    "unroll-allow-peeling": False,
    "unroll-max-count": 4,
    "unroll-partial-threshold": 120,
    "expand-div-rem-bits": 64,  # or they would call compiler-rt
    "expand-fp-convert-bits": 64,
    "hints-allow-reordering": False,  # or a pragma could change the order of a sum of floats
    "enable-gvn-memdep": True,
    "disable-machine-licm": False,
    "disable-machine-sink": False,
    "disable-lsr": False,
    "enable-misched": True,
}

_current: dict[str, int | str] = {}


def _set(options: Options) -> None:
    for option, value in {**_USUAL, **options}.items():
        if _current.get(option) != value:  # each call takes LLVM a third of a millisecond
            libllvm.call("SetCommandLine", "lanecl", f"-{option}={value}")
            _current[option] = value


def unrolling(size: int, partly: bool) -> Options:
    """Loops are unrolled wholly up to `size`, and perhaps the others in part."""
    return {"unroll-threshold": size, "unroll-runtime": partly, "unroll-allow-partial": partly}


def optimise(
    source: Module,
    machine: Handle,
    passes: Callable[[Handle], Handle],
    options: Options,
    vectorises: bool = False,
) -> Module:
    _set(options)
    with libllvm.parsed(source.text()) as module:
        libllvm.run_passes(module, machine, passes, vectorises)
        return Module(libllvm.printed(module))


def generate_code(source: Module, machine: Handle, options: Options, assembly: bool) -> bytes:
    _set(options)
    with libllvm.parsed(source.text()) as module:
        libllvm.verify(module)  # code generation would crash instead of reporting
        return libllvm.emit(module, machine, assembly)
