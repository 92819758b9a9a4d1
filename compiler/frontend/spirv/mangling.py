"""Spells a built-in's symbol as clang does for a call from OpenCL C."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import SpirvError
from lanecl.compiler.frontend.spirv.kinds import EVENT, IMAGES, SAMPLER, kind_of
from lanecl.compiler.ir.types import DOUBLE, FLOAT, HALF, I8, I16, I32, I64, Type

SIGNED = {I8: "c", I16: "s", I32: "i", I64: "l", HALF: "Dh", FLOAT: "f", DOUBLE: "d"}
UNSIGNED = SIGNED | {I8: "h", I16: "t", I32: "j", I64: "m"}
ACCESSES = {"read_only": "ro", "write_only": "wo", "read_write": "rw"}
ENUMS = {"o": "memory_order", "p": "memory_scope"}


def mangle(name: str, parameters: list[Type], signature: str, pointee: Type) -> str:
    """`signature` has a letter for each parameter, to say what its type does not.

    s, u: signed (the default), unsigned. S, U: a pointer to const of that. a: a pointer to an
    atomic. o: a memory_order. p: a memory_scope. Every pointer is one to `pointee`.
    """
    seen: list[str] = []
    text = ""
    for type, letter in zip(parameters, signature.ljust(len(parameters), "s"), strict=False):
        text += _spell(_layers(type, letter, pointee), seen)
    return f"_Z{len(name)}{name}{text or 'v'}"


def _layers(type: Type, letter: str, pointee: Type | None = None) -> list[str]:
    """The prefixes that make up a type, from the outside in."""
    if letter in ENUMS:
        return _named(ENUMS[letter])
    if type in SIGNED:
        return [(UNSIGNED if letter in "uU" else SIGNED)[type]]
    if type.kind == "vector":
        return [f"Dv{type.count}_", *_layers(type.element, letter)]
    if type.kind == "pointer" and pointee:
        qualifiers = f"U3AS{type.space}" if type.space else ""
        qualifiers += {"S": "K", "U": "K", "a": "V"}.get(letter, "")
        layers = ["P", qualifiers, "U7_Atomic" * (letter == "a")]
        return [*filter(None, layers), *_layers(pointee, letter)]
    if type in IMAGES:
        return _named(f"ocl_{IMAGES[type].name}_{ACCESSES[IMAGES[type].access]}")
    if type in (SAMPLER, EVENT):
        return _named(f"ocl_{kind_of(type)}")
    raise SpirvError(f"it cannot take an operand of type {type}")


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
