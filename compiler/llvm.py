"""What every back end asks of LLVM. Its options belong to the process, so each call sets them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import llvmlite.binding as binding

from lanecl.compiler.ir.module import Module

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
}

_current: dict[str, int | str] = {}


def _set(options: Options) -> None:
    for option, value in {**_USUAL, **options}.items():
        if _current.get(option) != value:  # each call takes LLVM a third of a millisecond
            binding.set_option("lanecl", f"-{option}={value}")
            _current[option] = value


def unrolling(size: int, partly: bool) -> Options:
    """Loops are unrolled wholly up to `size`, and perhaps the others in part."""
    return {"unroll-threshold": size, "unroll-runtime": partly, "unroll-allow-partial": partly}


def optimise(
    source: Module,
    machine: binding.TargetMachine,
    level: int,
    options: Options,
    instead: Callable[[], binding.ModulePassManager] | None = None,
    vectorises: bool = False,
) -> Module:
    """Runs LLVM's pipeline, or the passes `instead`."""
    _set(options)
    tuning = binding.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = vectorises
    with (
        binding.create_context() as context,
        binding.parse_assembly(source.text(), context) as module,
        binding.create_pass_builder(machine, tuning) as builder,
        instead() if instead else builder.getModulePassManager() as passes,
    ):
        passes.run(module, builder)
        return Module(str(module))


@contextmanager
def for_code_generation(source: Module, options: Options) -> Iterator[binding.ModuleRef]:
    _set(options)
    with (
        binding.create_context() as context,
        binding.parse_assembly(source.text(), context) as module,
    ):
        module.verify()  # code generation would crash instead of reporting
        yield module
