"""Everything that is asked of LLVM: optimising scalar code, and making an object file."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as binding

from lanecl.compiler.backends.cpu.targets.x86 import TRIPLE, Target
from lanecl.compiler.ir.module import Module

# The size, in LLVM's units, up to which a loop is unrolled in full, and whether others are in part.
# That mostly adds to what is widened, as the tile gives the same parallelism.
UNROLLING = {"little": (150, False), "full": (400, False), "partial": (400, True)}
OPTIONS = (
    *("-unroll-allow-peeling=false", "-unroll-max-count=4", "-unroll-partial-threshold=120"),
    *("-expand-div-rem-bits=64", "-expand-fp-convert-bits=64"),  # or they would call compiler-rt
    "-no-x86-call-frame-opt",  # arguments are part of the frame, where stack_use.py counts them
)
# Some passes walk all blocks for each load or loop. Past this many branches they are left out.
MANY_BRANCHES = 1500
MANY_LOOPS = 100  # strength reduction looks at all loops before each one

_options: dict[str, int] = {}


@cache
def _start() -> None:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for option in OPTIONS:
        binding.set_option("lanecl", option)


@cache
def _machine(target: Target, level: int) -> binding.TargetMachine:
    _start()
    return binding.Target.from_triple(TRIPLE).create_target_machine(
        cpu=target.cpu, features=target.tuning, opt=level, reloc="pic", codemodel="small"
    )


def _set(option: str, value: int) -> None:
    if _options.get(option) != value:  # each call takes LLVM a third of a millisecond
        binding.set_option("lanecl", f"-{option}={value}")
        _options[option] = value


def _is_huge(source: Module) -> bool:
    return source.count("br") > MANY_BRANCHES


def optimise(source: Module, target: Target, unrolling: str, debugging: bool) -> Module:
    """For `debugging`, it only inlines and folds constants."""
    machine = _machine(target, 2)
    size, partly = UNROLLING[unrolling]
    _set("unroll-threshold", size)
    _set("unroll-runtime", partly)
    _set("unroll-allow-partial", partly)
    _set("enable-gvn-memdep", not _is_huge(source))
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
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
    is_huge = _is_huge(source)
    for option in ("disable-machine-licm", "disable-machine-sink"):
        _set(option, is_huge)
    _set("disable-lsr", is_huge or source.back_edges() > MANY_LOOPS)
    with (
        binding.create_context() as context,
        binding.parse_assembly(source.text(), context) as module,
    ):
        module.verify()  # code generation would crash instead of reporting
        return machine.emit_assembly(module).encode() if assembly else machine.emit_object(module)  # type: ignore[no-any-return]
