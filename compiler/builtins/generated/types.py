"""OpenCL C's scalar and vector types, with their mangled names."""

from __future__ import annotations

from lanecl.compiler.ir import types
from lanecl.hints import NamedTuple

PRECISION = {16: 11, 32: 24, 64: 53}


class Type(NamedTuple):
    kind: str  # "s" signed, "u" unsigned or "f" floating-point, as LLVM's opcodes abbreviate them
    bits: int
    width: int = 1

    @property
    def ir(self) -> types.Type:
        element = types.FLOATS[self.bits] if self.is_float else types.integer(self.bits)
        return element if self.width == 1 else types.vector(element, self.width)

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def element(self) -> Type:
        return self.vector(1)

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.kind == "s" else 0

    @property
    def greatest(self) -> int:
        return (1 << self.bits) - 1 + self.least

    def vector(self, width: int) -> Type:
        return Type(self.kind, self.bits, width)

    def with_element(self, kind: str, bits: int) -> Type:
        return Type(kind, bits, self.width)


_SCALARS = [
    ("char", "c", Type("s", 8)),
    ("uchar", "h", Type("u", 8)),
    ("short", "s", Type("s", 16)),
    ("ushort", "t", Type("u", 16)),
    ("int", "i", Type("s", 32)),
    ("uint", "j", Type("u", 32)),
    ("long", "l", Type("s", 64)),
    ("ulong", "m", Type("u", 64)),
    ("half", "Dh", Type("f", 16)),
    ("float", "f", Type("f", 32)),
    ("double", "d", Type("f", 64)),
]
BY_NAME = {name: type_ for name, _, type_ in _SCALARS}
INT, ULONG, FLOAT = BY_NAME["int"], BY_NAME["ulong"], BY_NAME["float"]
BY_CODE = {
    **{prefix + code: type_ for _, code, type_ in _SCALARS for prefix in ("", "U7_Atomic")},
    "12memory_order": INT,
    "12memory_scope": INT,
}
WIDTH = "2|3|4|8|16"
