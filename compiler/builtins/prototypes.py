"""Derives the prototypes of the built-ins that clang does not know from their definitions.

    DECLARED uint parity(uint x) {...}   ->   uint parity(uint x); uint2 parity(uint2 x); ...

A `const` parameter stays a scalar. Only a program that calls one gets them, so the others have
nothing more to parse.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

MARK = "DECLARED"
_DEFINITION = re.compile(rf"\b{MARK}\s+([\w\s*]*?)\b(\w+)\s*\(([^()]*)\)\s*\{{")
_SCALAR = re.compile(r"\b(u?(?:char|short|int|long)|half|float|double)\b")
_WIDENED = re.compile(rf"(?<!const ){_SCALAR.pattern}")
_ONLY_SCALARS = re.compile(rf"((const )?{_SCALAR.pattern} \w+[(,)] ?){{2,}}")
# What a program must have for a prototype with that word in it.
_CONDITIONS = {"double": "cl_khr_fp64", "read_write": "__opencl_c_read_write_images"}


def marked(preprocessed: str) -> Iterator[tuple[str, str]]:
    """Each marked definition's name, and its prototypes."""
    for result, name, parameters in _DEFINITION.findall(preprocessed):
        written = " ".join(f"{result} {name}({parameters})".split())
        widths = ("", 2, 3, 4, 8, 16) if _ONLY_SCALARS.fullmatch(written) else ("",)
        overloads = (_WIDENED.sub(rf"\g<1>{width}", written) for width in widths)
        text = "".join(f"__attribute__((overloadable)) {each};\n" for each in overloads)
        for word, macro in _CONDITIONS.items():
            text = f"#ifdef {macro}\n{text}#endif\n" if word in written else text
        yield name, text
