"""Makes zero of a constant expression that has no defined value, such as `(int)3e9f`.

Clang folds it to poison, for which LLVM may drop a store or both sides of a branch.
"""

from __future__ import annotations

import re

# A shuffle's poison only marks what it does not use.
_INSTRUCTION = re.compile(r"^  (?!\S+ = shufflevector ).* poison\b.*", re.MULTILINE)
_POISON = re.compile(r" poison\b")


def without_poison(function: str) -> str:
    return _INSTRUCTION.sub(lambda line: _POISON.sub(" zeroinitializer", line[0]), function)
