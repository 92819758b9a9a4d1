"""Refuses the attributes and pragmas that change a program's meaning and that clang skips.

Clang at most warns of them, and a program may turn warnings off. So a program that has one of the
words, in its text or its warnings, is preprocessed and the result is searched. opencl.h catches the
names that macros paste together. Other unknown attributes and pragmas are hints.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.errors import BuildError

WORDS = re.compile(rb"scalar_storage_order|reqd_(?:num_)?sub|walk_order|FENV_ROUND|ROUNDING_MODE")

_ATTRIBUTE = re.compile(
    r"(?:__attribute__|\[\[)[^;{}]*?[(,\[:]\s*(?:__)?"
    r"(scalar_storage_order(?:__)?(?!\s*\(\s*\"little)"
    r"|(?:qcom_)?reqd_(?:num_)?sub_?group\w*|intel_reqd_workgroup_walk_order)\b"
)
_PRAGMA = re.compile(
    r"^#pragma (STDC FENV_ROUND (?!FE_TONEAREST|FE_DYNAMIC)\w+"
    r"|OPENCL SELECT_ROUNDING_MODE (?!rte)\w+|scalar_storage_order big)",
    re.MULTILINE,
)
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)


def check(preprocessed: str) -> None:
    for kind, pattern in (("attribute", _ATTRIBUTE), ("pragma", _PRAGMA)):
        if found := pattern.search(preprocessed):
            *_, marker = _LINE_MARKER.finditer(preprocessed, 0, found.start(1))
            line = int(marker[1]) + preprocessed.count("\n", marker.end(), found.start(1))
            raise BuildError(f"{marker[2]}:{line}: error: {kind} '{found[1]}' is not supported")
