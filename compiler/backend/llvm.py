"""Everything that is asked of LLVM: optimising scalar code, and making an object file."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as binding

from lanecl.compiler.target import TRIPLE, Target

# Partly unrolled loops only add to what is widened; the tile gives the same parallelism.
OPTIONS = ("-unroll-runtime=false", "-unroll-allow-partial=false", "-unroll-allow-peeling=false")
# How large, in LLVM's units, a loop may become by being unrolled in full.
UNROLLED_SIZE = {False: 150, True: 400}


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


def optimise(text: str, target: Target, eager: bool, debugging: bool) -> str:
    """An `eager` run unrolls more. For `debugging`, it only inlines and folds constants."""
    machine = _machine(target, 2)
    binding.set_option("lanecl", f"-unroll-threshold={UNROLLED_SIZE[eager]}")
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    with (
        binding.create_context() as context,
        binding.parse_assembly(text, context) as module,
        binding.create_pass_builder(machine, tuning) as builder,
        _for_debugging() if debugging else builder.getModulePassManager() as passes,
    ):
        passes.run(module, builder)
        return str(module)


def _for_debugging() -> binding.ModulePassManager:
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sccp_pass()
    passes.add_global_dead_code_eliminate_pass()
    return passes


def machine_code(text: str, target: Target, level: int, assembly: bool = False) -> bytes:
    machine = _machine(target, level)
    with binding.create_context() as context, binding.parse_assembly(text, context) as module:
        module.verify()  # code generation would crash instead of reporting
        return machine.emit_assembly(module).encode() if assembly else machine.emit_object(module)  # type: ignore[no-any-return]
