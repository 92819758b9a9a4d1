"""LLVM's types and their 64-bit layout. Equal types are the same object."""

from __future__ import annotations

from functools import cache, cached_property

from lanecl.compiler.ir.names import quoted, spell_name

PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = range(5)  # SPIR's address spaces


class Type:
    """`kind` is void, int, float, pointer, vector, array, struct or opaque."""

    def __init__(
        self,
        kind: str,
        text: str,
        bits: int = 0,
        members: tuple[Type, ...] = (),
        count: int = 0,
        packed: bool = False,
        name: str = "",
        space: int = PRIVATE,
    ) -> None:
        self.kind = kind
        self.text = text
        self.bits = bits
        self.members = members  # a struct's fields, or the one element type
        self.count = count
        self.packed = packed
        self.name = name  # of a named struct or an opaque type
        self.space = space  # of a pointer
        self.composite = kind in ("vector", "array", "struct")
        self.depth: int = max((m.depth for m in members), default=0) + (kind in ("array", "struct"))
        self.scalars: frozenset[Type] = frozenset(
            [each for member in members for each in member.scalars] if self.composite else [self]
        )

    def __repr__(self) -> str:
        return self.text

    @property
    def element(self) -> Type:
        """The element of a vector or array; a scalar is its own."""
        return self.members[0] if self.members else self

    def member(self, index: int) -> Type:
        return self.members[index if self.kind == "struct" else 0]

    def with_element(self, element: Type) -> Type:
        return vector(element, self.count) if self.kind == "vector" else element

    @cached_property
    def stored_bytes(self) -> int:
        """What a load or store touches: 12 bytes of a float3."""
        return self.size if self.kind in ("array", "struct") else (self.bits + 7) // 8

    @cached_property
    def alignment(self) -> int:
        if self.kind in ("array", "struct"):
            return 1 if self.packed else max((m.alignment for m in self.members), default=1)
        natural = 1 << max(self.stored_bytes - 1, 0).bit_length()
        return natural if self.kind == "vector" else min(natural, 16)

    @cached_property
    def size(self) -> int:
        """The distance between two neighbours in an array."""
        if self.kind == "array":
            return self.count * self.element.size
        used = self._field_bounds[-1] if self.kind == "struct" else self.stored_bytes
        return round_up(used, self.alignment)

    def offset(self, index: int) -> int:
        return self._field_bounds[index] if self.kind == "struct" else index * self.element.size

    @cached_property
    def _field_bounds(self) -> list[int]:
        bounds, end = [], 0
        for field in self.members:
            bounds.append(end if self.packed else round_up(end, field.alignment))
            end = bounds[-1] + field.size
        return [*bounds, end]

    @cached_property
    def leaves(self) -> list[tuple[int, Type]]:
        """The scalars within, in order, each with its byte offset."""
        if not self.composite:
            return [(0, self)]
        return [
            (self.offset(index) + offset, leaf)
            for index in range(self.count)
            for offset, leaf in self.member(index).leaves
        ]


class Typed:
    """Every value's base, which metadata can name without knowing instructions."""

    __slots__ = ("type",)
    type: Type


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


@cache
def integer(bits: int) -> Type:
    return Type("int", f"i{bits}", bits)


@cache
def pointer(space: int) -> Type:
    return Type("pointer", f"ptr addrspace({space})" if space else "ptr", 64, space=space)


@cache
def vector(element: Type, count: int) -> Type:
    return Type("vector", f"<{count} x {element}>", element.bits * count, (element,), count)


@cache
def array(element: Type, count: int) -> Type:
    return Type("array", f"[{count} x {element}]", 0, (element,), count)


@cache
def _struct(fields: tuple[Type, ...], packed: bool, name: str) -> Type:
    body = "{ " + ", ".join(field.text for field in fields) + " }"
    text = f"%{spell_name(name)}" if name else f"<{body}>" if packed else body
    return Type("struct", text, 0, fields, len(fields), packed, name)


def struct(fields: tuple[Type, ...], packed: bool = False, name: str = "") -> Type:
    """A named one must be given to `Module.define_type`."""
    return _struct(fields, packed, name)


@cache
def opaque(name: str, *parameters: Type | int) -> Type:
    """A type that only the target knows, such as "spirv.Image"."""
    listed = ", ".join([quoted(name), *map(str, parameters)])
    return Type("opaque", f"target({listed})", 64, name=name)


VOID = Type("void", "void")
I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
HALF, FLOAT, DOUBLE = (
    Type("float", *pair) for pair in (("half", 16), ("float", 32), ("double", 64))
)
FLOATS = {each.bits: each for each in (HALF, FLOAT, DOUBLE)}
ODD_FLOATS = [Type("float", *pair) for pair in (("bfloat", 16), ("x86_fp80", 80), ("fp128", 128))]
PTR = pointer(PRIVATE)
