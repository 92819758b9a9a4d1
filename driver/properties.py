"""Reads the zero-terminated lists that configure a new object."""

from __future__ import annotations

from lanecl.hints import Any, Container
from lanecl.runtime.errors import require


def until_zero(pointer: Any) -> list[int]:
    values: list[int] = []
    while value := pointer[len(values)]:
        values.append(value)
    return values


def read(pointer: Any, known: Container[int], code: int) -> dict[int, int]:
    """The names and values. An unknown or repeated name raises `code`."""
    found: dict[int, int] = {}
    while pointer and (name := pointer[2 * len(found)]):
        require(name in known, code, f"property {name:#x} is not supported")
        require(name not in found, code, f"property {name:#x} is given twice")
        found[name] = pointer[2 * len(found) + 1]
    return found


def as_given(pointer: Any, found: dict[int, int]) -> list[int]:
    """The list as a query shows it: with its zero, or empty if it was NULL."""
    return list(pointer[0 : 2 * len(found) + 1]) if pointer else []
