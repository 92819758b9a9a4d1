"""Everything that is asked of LLVM: optimising scalar code, and making an object file."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as binding

from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.module import Module

OPTIONS = (
    *("-unroll-allow-peeling=false", "-unroll-max-count=4", "-unroll-partial-threshold=120"),
    *("-expand-div-rem-bits=64", "-expand-fp-convert-bits=64"),  # or they would call compiler-rt
    "-hints-allow-reordering=false",  # or a pragma could change the order of a sum of floats
)

_options: dict[str, int] = {}


@cache
def _start(options: tuple[str, ...]) -> None:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for option in (*OPTIONS, *options):
        binding.set_option("lanecl", option)


@cache
def _machine(target: Target, level: int) -> binding.TargetMachine:
    _start(target.llvm_options)
    return binding.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=level, reloc="pic", codemodel="small"
    )


def _set(option: str, value: int) -> None:
    if _options.get(option) != value:  # each call takes LLVM a third of a millisecond
        binding.set_option("lanecl", f"-{option}={value}")
        _options[option] = value


def _is_huge(source: Module, target: Target) -> bool:
    return source.count("br") > target.costs.many_branches


def optimise(
    source: Module, target: Target, unrolling: str, debugging: bool, vectorises: bool = False
) -> Module:
    """For `debugging`, it only inlines and folds constants."""
    machine = _machine(target, 2)
    source.target = {"datalayout": target.layout, "triple": target.triple}
    size = target.costs.unroll_general if unrolling == "little" else target.costs.unroll_tuned
    partly = unrolling == "partial"
    _set("unroll-threshold", size)
    _set("unroll-runtime", partly)
    _set("unroll-allow-partial", partly)
    _set("enable-gvn-memdep", not _is_huge(source, target))
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = vectorises
    with (
        binding.create_context() as context,
        binding.parse_assembly(source.text(), context) as module,
        binding.create_pass_builder(machine, tuning) as builder,
        _for_debugging() if debugging else builder.getModulePassManager() as passes,
    ):
        passes.run(module, builder)
        return Module(str(module))


def _for_debugging() -> binding.ModulePassManager:
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sccp_pass()
    passes.add_global_dead_code_eliminate_pass()
    return passes


def machine_code(source: Module, target: Target, level: int, assembly: bool = False) -> bytes:
    machine = _machine(target, level)
    is_huge = _is_huge(source, target)
    for option in ("disable-machine-licm", "disable-machine-sink"):
        _set(option, is_huge)
    _set("disable-lsr", is_huge or source.back_edges() > target.costs.many_loops)
    with (
        binding.create_context() as context,
        binding.parse_assembly(source.text(), context) as module,
    ):
        module.verify()  # code generation would crash instead of reporting
        return machine.emit_assembly(module).encode() if assembly else machine.emit_object(module)  # type: ignore[no-any-return]
