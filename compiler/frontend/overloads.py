"""Lets a program add overloads to a built-in function, such as `exp` for its own complex type.

Clang declares a built-in on demand, and only while the program has declared nothing of that name.
A program that does is compiled again, after the prototypes that it hid.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from lanecl.compiler.builtins import library
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend import clang
from lanecl.compiler.ir.module import Module

_CANDIDATE = re.compile(r"^OVERLOAD: \[#(.*?)#\](.*)", re.MULTILINE)
_SCALAR = r"(unsigned )?(char|short|int|long|half|float|double)\b"
_VECTOR = re.compile(_SCALAR + r"([\w *]*) __attribute__\(\(ext_vector_type\((\d+)\)\)\)")
_ATOMIC = re.compile(rf"_Atomic\({_SCALAR}\)")


def defined_overloads(module: Module) -> set[str]:
    mangled = (name for name in module if name.startswith("_Z") and module.defines(name))
    return {function_name(name.replace("_ZL", "_Z", 1)) for name in mangled}


def hidden_prototypes(names: Iterable[str], standard: str) -> str:
    """The prototypes of the built-ins among `names`."""
    return "".join(_prototypes(name, standard) for name in sorted(names) if library.has_name(name))


@cache
def _prototypes(name: str, standard: str) -> str:
    """Clang shows them nowhere but as the completions of a call."""
    call = clang.MemoryFile(f"void f() {{ {name}(\n".encode())
    arguments = ["-fsyntax-only", f"-code-completion-at={call.path}:2:1", call.path]
    completions = clang.Run([*clang.language_arguments(standard), *arguments]).finish()[1]
    text = "".join(
        f"__attribute__((overloadable)) {result} {signature};\n"
        for result, signature in _CANDIDATE.findall(completions)
    )
    text = re.sub("<#|#>|__(?=size_t|ptrdiff_t)", "", text).replace("()", "(void)")
    text = _ATOMIC.sub(lambda m: f"atomic_{'u' if m[1] else ''}{m[2]}", text)
    return _VECTOR.sub(lambda m: f"{'u' if m[1] else ''}{m[2]}{m[4]}{m[3]}", text)
