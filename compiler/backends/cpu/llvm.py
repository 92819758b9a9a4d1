"""What the CPU's back end asks of LLVM: optimising scalar code, and making an object file."""

from __future__ import annotations

from functools import cache

from lanecl.compiler import libllvm, llvm
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.instruction_sets import HOST
from lanecl.compiler.ir.module import Module

_FOR_DEBUGGING = libllvm.listed_passes("AlwaysInliner", "SCCP", "GlobalDCE")


@cache
def _start(triple: str, options: tuple[str, ...]) -> None:
    if triple.startswith(HOST):
        libllvm.call("InitializeNativeTarget")
        libllvm.call("InitializeNativeAsmPrinter")
    else:
        libllvm.start_all_targets()
    for option in options:
        libllvm.call("SetCommandLine", "lanecl", option)


@cache
def _machine(target: Target, level: int) -> libllvm.Handle:
    _start(target.triple, target.llvm_options)
    return libllvm.target_machine(target.triple, target.cpu, target.features, level, "pic", "small")


def _is_huge(source: Module, target: Target) -> bool:
    return source.count("br") > target.costs.many_branches


def optimise(
    source: Module, target: Target, unrolling: str, debugging: bool, vectorises: bool = False
) -> Module:
    """For `debugging`, it only inlines and folds constants."""
    machine = _machine(target, 2)
    source.target = {"datalayout": target.layout, "triple": target.triple}
    size = target.costs.unroll_general if unrolling == "little" else target.costs.unroll_tuned
    options = {
        **llvm.unrolling(size, partly=unrolling == "partial"),
        "unroll-max-count": target.costs.unroll_count,
        "unroll-partial-threshold": target.costs.unroll_partly,
        "enable-gvn-memdep": not _is_huge(source, target),
    }
    passes = _FOR_DEBUGGING if debugging else libllvm.default_passes(2)
    return llvm.optimise(source, machine, passes, options, vectorises)


def machine_code(
    source: Module, target: Target, level: int, assembly: bool = False, keeps_order: bool = False
) -> bytes:
    machine = _machine(target, level)
    is_huge = _is_huge(source, target)
    options = {"disable-machine-licm": is_huge, "disable-machine-sink": is_huge or keeps_order}
    options["enable-misched"] = not keeps_order
    options["disable-lsr"] = is_huge or source.back_edges() > target.costs.many_loops
    return llvm.generate_code(source, machine, options, assembly)
