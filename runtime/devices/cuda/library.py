"""Calls into libcuda, with its failures as OpenCL errors."""

from __future__ import annotations

from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib

_OUT_OF_MEMORY = 2


def try_call(card: Any, name: str, *arguments: Any) -> int:
    """Returns the CUresult. Arguments are integers or C pointers, and `card` may be NULL."""
    words = ffi.new("uintptr_t[8]", [int(ffi.cast("uintptr_t", each)) for each in arguments])
    result: int = lib.cuda_call(card, name.encode(), words)
    return result


def call(card: Any, name: str, *arguments: Any) -> None:
    check(try_call(card, name, *arguments), name)


def ask(card: Any, name: str, c_type: str, *arguments: Any) -> Any:
    """For a function that gives its result through its first parameter."""
    result = ffi.new(f"{c_type} *")
    call(card, name, result, *arguments)
    return result[0]


def check(result: int, subject: str) -> None:
    if result:
        code = cl.MEM_OBJECT_ALLOCATION_FAILURE if result == _OUT_OF_MEMORY else cl.OUT_OF_RESOURCES
        raise CLError(code, f"{subject} failed: {describe(result)}")


def describe(result: int) -> str:
    text = ffi.new("const char **")
    try_call(ffi.NULL, "cuGetErrorString", result, text)
    return f"{ffi.string(text[0]).decode() if text[0] else 'unknown'} (CUDA error {result})"
