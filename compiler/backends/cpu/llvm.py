"""What the CPU's back end asks of LLVM: optimising scalar code, and making an object file."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as binding

from lanecl.compiler import llvm
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.module import Module


@cache
def _start(options: tuple[str, ...]) -> None:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for option in options:
        binding.set_option("lanecl", option)


@cache
def _machine(target: Target, level: int) -> binding.TargetMachine:
    _start(target.llvm_options)
    return binding.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=level, reloc="pic", codemodel="small"
    )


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
    return llvm.optimise(
        source, machine, 2, options, _for_debugging if debugging else None, vectorises
    )


def _for_debugging() -> binding.ModulePassManager:
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sccp_pass()
    passes.add_global_dead_code_eliminate_pass()
    return passes


def machine_code(source: Module, target: Target, level: int, assembly: bool = False) -> bytes:
    machine = _machine(target, level)
    is_huge = _is_huge(source, target)
    options = dict.fromkeys(("disable-machine-licm", "disable-machine-sink"), is_huge)
    options["disable-lsr"] = is_huge or source.back_edges() > target.costs.many_loops
    with llvm.for_code_generation(source, options) as module:
        return machine.emit_assembly(module).encode() if assembly else machine.emit_object(module)  # type: ignore[no-any-return]
