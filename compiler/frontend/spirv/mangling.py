"""Spells a built-in's symbol as clang does for a call from OpenCL C."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import SpirvError
from lanecl.compiler.frontend.spirv.values import Type

SIGNED = {8: "c", 16: "s", 32: "i", 64: "l"}
UNSIGNED = {8: "h", 16: "t", 32: "j", 64: "m"}
FLOATS = {16: "Dh", 32: "f", 64: "d"}
ACCESSES = {"read_only": "ro", "write_only": "wo", "read_write": "rw"}
ENUMS = {"o": "memory_order", "p": "memory_scope"}


def mangle(name: str, parameters: list[Type], signature: str) -> str:
    """`signature` has a letter for each parameter, to say what its SPIR-V type does not.

    s, u: signed (the default), unsigned. S, U: a pointer to const of that. a: a pointer to an
    atomic. o: a memory_order. p: a memory_scope.
    """
    seen: list[str] = []
    text = ""
    for type, letter in zip(parameters, signature.ljust(len(parameters), "s"), strict=False):
        text += _spell(_layers(type, letter), seen)
    return f"_Z{len(name)}{name}{text or 'v'}"


def _layers(type: Type, letter: str) -> list[str]:
    """The prefixes that make up a type, from the outside in."""
    if letter in ENUMS:
        return _named(ENUMS[letter])
    match type.kind:
        case "int" if type.bits in SIGNED:
            return [(UNSIGNED if letter in "uU" else SIGNED)[type.bits]]
        case "float":
            return [FLOATS[type.bits]]
        case "vector":
            return [f"Dv{type.count}_", *_layers(type.scalar, letter)]
        case "pointer" if type.pointee.kind != "pointer":
            qualifiers = f"U3AS{type.space}" if type.space else ""
            qualifiers += {"S": "K", "U": "K", "a": "V"}.get(letter, "")
            layers = ["P", qualifiers, "U7_Atomic" * (letter == "a")]
            return [*filter(None, layers), *_layers(type.pointee, letter)]
        case "image":
            return _named(f"ocl_{type.name.removesuffix('_t')}_{ACCESSES[type.access]}")
        case "sampler" | "event":
            return _named(f"ocl_{type.kind}")
    raise SpirvError(f"it cannot take an operand of type {type.text}")


def _named(name: str) -> list[str]:
    return [f"{len(name)}{name}"]


def _spell(layers: list[str], seen: list[str]) -> str:
    """A type that is not fundamental is spelt once, and from then on by its number."""
    whole = "".join(layers)
    if whole in seen:
        index = seen.index(whole)
        return f"S{index - 1:X}_" if index else "S_"
    if len(layers) == 1 and not whole[0].isdigit():
        return whole
    text = layers[0] + (_spell(layers[1:], seen) if layers[1:] else "")
    seen.append(whole)
    return text
