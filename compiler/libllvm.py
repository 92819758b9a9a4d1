"""The few functions of llvmlite's library that each build calls.

Importing `llvmlite.binding` takes longer than compiling a small kernel, so only rarer work does.
Its release is pinned, which fixes these signatures.
"""

from __future__ import annotations

import _thread
import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_size_t
from functools import cache
from importlib.machinery import PathFinder

from lanecl.hints import Any


class Handle(ctypes.c_void_p):
    """One of LLVM's objects. Being a subclass, it is not turned into an integer."""


def _path() -> str:
    spec = PathFinder.find_spec("llvmlite")
    if not spec or not spec.origin:
        raise FileNotFoundError("the llvmlite package, which holds LLVM, is not installed")
    return os.path.join(os.path.dirname(spec.origin), "binding", "libllvmlite.so")


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(_path())


def load_in_background() -> None:
    """Called as a C function, `dlopen` frees the GIL. The first real call reports any failure."""
    dlopen = ctypes.CDLL(None).dlopen
    _thread.start_new_thread(lambda: dlopen(os.fsencode(_path()), os.RTLD_NOW), ())


def call(name: str, *arguments: object, result: type | None = None) -> Any:
    function = getattr(_library(), f"LLVMPY_{name}")
    function.restype = result
    return function(*(each.encode() if isinstance(each, str) else each for each in arguments))


def _with_message(name: str, *arguments: object) -> tuple[Handle, str]:
    """For a function whose last parameter receives a string."""
    message = c_char_p()
    result = call(name, *arguments, byref(message), result=Handle)
    text = (message.value or b"").decode()
    call("DisposeString", message)
    return result, text


def _made(name: str, *arguments: object) -> Handle:
    result, problem = _with_message(name, *arguments)
    if not result:
        raise RuntimeError(f"LLVM: {problem}")
    return result


@contextmanager
def _owned(handle: Handle, dispose: str) -> Iterator[Handle]:
    try:
        yield handle
    finally:
        call(dispose, handle)


def start_all_targets() -> None:
    for part in ("TargetInfos", "Targets", "TargetMCs", "AsmPrinters"):
        call(f"InitializeAll{part}")


def target_machine(
    triple: str, cpu: str, features: str, level: int, relocation: str, code_model: str
) -> Handle:
    target = _made("GetTargetFromTriple", triple)
    settings = triple, cpu, features, level, relocation, code_model, False, False, ""
    machine: Handle = call("CreateTargetMachine", target, *settings, result=Handle)
    if not machine:
        raise RuntimeError(f"LLVM has no machine for {cpu}")
    return machine


def data_layout(machine: Handle) -> str:
    data = call("CreateTargetMachineData", machine, result=Handle)
    with _owned(data, "DisposeTargetData"):
        return _with_message("CopyStringRepOfTargetData", data)[1]


@contextmanager
def parsed(text: str) -> Iterator[Handle]:
    """A module, in a context of its own."""
    with (
        _owned(call("ContextCreate", result=Handle), "ContextDispose") as context,
        _owned(_made("ParseAssembly", context, text), "DisposeModule") as module,
    ):
        yield module


def printed(module: Handle) -> str:
    return _with_message("PrintModuleToString", module)[1]


def verify(module: Handle) -> None:
    if problem := _with_message("VerifyModule", module)[1]:
        raise RuntimeError(problem)


def default_passes(level: int) -> Callable[[Handle], Handle]:
    return lambda builder: call("buildPerModuleDefaultPipeline", builder, level, result=Handle)


def listed_passes(*names: str) -> Callable[[Handle], Handle]:
    def make(_: Handle) -> Handle:
        passes: Handle = call("CreateNewModulePassManager", result=Handle)
        for name in names:
            call(f"module_Add{name}Pass", passes)
        return passes

    return make


def run_passes(
    module: Handle, machine: Handle, make: Callable[[Handle], Handle], vectorises: bool
) -> None:
    tuning = call("CreatePipelineTuningOptions", result=Handle)
    for setting in ("LoopVectorization", "SLPVectorization", "LoopInterleaving"):
        call(f"PTOSet{setting}", tuning, vectorises)
    builder = call("CreatePassBuilder", machine, tuning, result=Handle)
    with (
        _owned(tuning, "DisposePipelineTuningOptions"),
        _owned(builder, "DisposePassBuilder"),
        _owned(make(builder), "DisposeNewModulePassManger") as passes,  # as the library spells it
    ):
        call("RunNewModulePassManager", passes, module, builder)


def emit(module: Handle, machine: Handle, assembly: bool) -> bytes:
    buffer = _made("TargetMachineEmitToMemory", machine, module, not assembly)
    with _owned(buffer, "DisposeMemoryBuffer"):
        start = call("GetBufferStart", buffer, result=Handle)
        return ctypes.string_at(start, call("GetBufferSize", buffer, result=c_size_t))
