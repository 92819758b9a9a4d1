"""Types and values, as LLVM spells them."""

from __future__ import annotations

from dataclasses import dataclass

from lanecl.compiler.frontend.spirv.binary import SpirvError, require

FLOATS = {16: "half", 32: "float", 64: "double"}
INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}


@dataclass(eq=False, slots=True)
class Type:
    kind: str
    text: str
    size: int = 0  # 0 if it cannot be stored
    alignment: int = 1
    bits: int = 0  # of a scalar, or of a vector's element
    count: int = 1  # of a vector or an array
    members: tuple[Type, ...] = ()  # or the element, the pointee, the result and the parameters
    space: int = 0
    name: str = ""  # in OpenCL C, of a struct or an opaque type
    access: str = ""
    depth: int = 0

    @property
    def scalar(self) -> Type:
        return self.members[0] if self.kind == "vector" else self

    @property
    def pointee(self) -> Type:
        require(self.kind == "pointer" and self.members, f"{self.text} is not a complete pointer")
        return self.members[0]

    def member(self, index: int) -> Type:
        require(self.kind in ("struct", "array", "vector"), f"{self.text} has no members")
        is_struct = self.kind == "struct"
        count = len(self.members) if is_struct else self.count
        require(index < count, f"{self.text} has no member {index}")
        return self.members[index if is_struct else 0]

    def of(self, *kinds: str) -> Type:
        """This type, which must be one of `kinds` or a vector of one."""
        if self.scalar.kind not in kinds:
            raise SpirvError(f"expected {' or '.join(kinds)}, found {self.text}")
        return self

    def shaped(self, scalar: Type) -> Type:
        """`scalar`, with as many elements as this type has."""
        return vector(scalar, self.count) if self.kind == "vector" else scalar

    def source_name(self, unsigned: bool = False) -> str:
        if self.kind == "int" and self.bits in INTEGERS:
            return "u" * unsigned + INTEGERS[self.bits]
        if self.kind == "vector":
            return f"{self.scalar.source_name(unsigned)}{self.count}"
        return self.name or self.text


@dataclass(slots=True)
class Value:
    type: Type
    text: str

    def __str__(self) -> str:
        return f"{self.type.text} {self.text}"

    @property
    def number(self) -> int:
        """The unsigned value of an integer constant."""
        require(self.type.kind == "int" and self.text.isdigit(), "expected an integer constant")
        return int(self.text)


def integer(bits: int) -> Type:
    size = 1 << ((bits - 1) // 8).bit_length()
    return Type("int", f"i{bits}", size, size, bits)


def floating(bits: int) -> Type:
    return Type("float", FLOATS[bits], bits // 8, bits // 8, bits)


def vector(element: Type, count: int) -> Type:
    size = element.size * (4 if count == 3 else count)
    text = f"<{count} x {element.text}>"
    return Type("vector", text, size, size, element.bits, count, (element,))


def pointer(space: int, *pointee: Type) -> Type:
    text = f"ptr addrspace({space})" if space else "ptr"
    return Type("pointer", text, 8, 8, 64, members=pointee, space=space)


def splat(type: Type, number: int) -> Value:
    text = str(number % (1 << type.bits))
    return Value(type, f"splat ({type.scalar.text} {text})" if type.kind == "vector" else text)


def zero(type: Type) -> Value:
    return Value(type, {"int": "0", "pointer": "null"}.get(type.kind, "zeroinitializer"))


def quoted(text: str) -> str:
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'


VOID = Type("void", "void")
BOOL = Type("bool", "i1", 1, 1, 1, name="bool")
BYTE, INT, LONG = integer(8), integer(32), integer(64)
SAMPLER = Type("sampler", 'target("spirv.Sampler")', 8, 8, name="sampler_t")
EVENT = Type("event", 'target("spirv.Event")', 8, 8, name="event_t")
