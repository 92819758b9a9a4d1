"""Finds what is true of a launch, in the terms that the compiler can specialise on."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import Any
from lanecl.runtime.ffi import lib

# Facts as pairs of a name, or a constant's offset, and a value: & and <= work on them.
FactSet = frozenset[tuple[str | int, Any]]

_SIZES_BYTES = 24
_LEAST_ADDRESS = 1 << 32  # DPC++ passes pointers as integers, and no later process has the same
_IMAGE_PART_NAMES = {first: name for name, (first, _) in protocol.IMAGE_PARTS.items()}
_TRAITS = {
    "small_ids": lib.TRAIT_SMALL_IDS,
    "uniform_groups": lib.TRAIT_UNIFORM_GROUPS,
    "few_groups": lib.TRAIT_FEW_GROUPS,
    "many_groups": lib.TRAIT_MANY_GROUPS,
    "disjoint": lib.TRAIT_DISJOINT,
    "aligned": lib.TRAIT_ALIGNED,
}


def _constant_spans(signature: protocol.Kernel) -> list[tuple[int, int]]:
    """Where the arguments that are worth specialising on start and end."""
    spans = []
    for argument in signature["arguments"]:
        start, end = argument["offset"], argument["offset"] + argument["size"]
        if argument["kind"] == "image":
            spans += [
                (start + first, start + stop) for first, stop in protocol.IMAGE_PARTS.values()
            ]
        elif argument["integer"] or argument["kind"] in ("local", "sampler"):
            spans.append((start, end))
    return spans


def _field_spans(signature: protocol.Kernel) -> list[tuple[int, int]]:
    """The same for the integers within structs."""
    return [
        (argument["offset"] + offset, argument["offset"] + offset + size)
        for argument in signature["arguments"]
        for offset, size in argument.get("fields", ())
    ]


def relevant_bits(signature: protocol.Kernel) -> int:
    """A mask for a launch, read as one integer. The bits under it are its configuration."""
    mask = (1 << 8 * protocol.LAUNCH_GROUP_COUNT) - 1
    for start, end in _constant_spans(signature) + _field_spans(signature):
        mask |= (1 << 8 * (end - start)) - 1 << 8 * (protocol.LAUNCH_ARGUMENTS + start)
    return mask


def sizes_at(launch: bytes, offset: int) -> tuple[int, ...]:
    return tuple(memoryview(launch[offset : offset + _SIZES_BYTES]).cast("Q"))


def of_launch(signature: protocol.Kernel, launch: bytes, traits: int) -> FactSet:
    found: dict[str | int, Any] = {name: True for name, bit in _TRAITS.items() if traits & bit}
    found["global_size"] = sizes_at(launch, protocol.LAUNCH_GLOBAL_SIZE)
    found["local_size"] = sizes_at(launch, protocol.LAUNCH_LOCAL_SIZE)
    if not any(sizes_at(launch, protocol.LAUNCH_GLOBAL_OFFSET)):
        found["zero_offset"] = True
    arguments = launch[protocol.LAUNCH_ARGUMENTS :]
    for start, end in _constant_spans(signature):
        found[start] = arguments[start:end]
    for start, end in _field_spans(signature):
        if abs(int.from_bytes(arguments[start:end], "little", signed=True)) < _LEAST_ADDRESS:
            found[start] = arguments[start:end]
    return frozenset(found.items())


def for_compiler(known: FactSet) -> protocol.Facts:
    """Equal sets give dicts in equal order, as cache keys need."""
    facts: Any = dict(sorted(pair for pair in known if isinstance(pair[0], str)))
    if not facts.pop("small_ids", False):
        facts["large_ids"] = True
    if constants := sorted(pair for pair in known if isinstance(pair[0], int)):
        facts["constants"] = dict(constants)
    result: protocol.Facts = facts
    return result


def describe(signature: protocol.Kernel, facts: protocol.Facts) -> str:
    words = [
        name if value is True else f"{name}={'x'.join(map(str, value))}"  # type: ignore[call-overload]
        for name, value in facts.items()
        if name not in ("constants", "many_groups")
    ]
    for offset, data in facts.get("constants", {}).items():
        owner = next(
            argument
            for argument in signature["arguments"]
            if 0 <= offset - argument["offset"] < argument["size"]
        )
        if owner["kind"] == "image":
            words.append(f"{owner['name']}.{_IMAGE_PART_NAMES[offset - owner['offset']]}")
        else:
            field = f"+{offset - owner['offset']}" if "fields" in owner else ""
            words.append(f"{owner['name']}{field}={int.from_bytes(data, 'little')}")
    return " ".join(words) or "none"
