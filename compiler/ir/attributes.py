"""The attributes of a function, a parameter, a result or a call."""

from __future__ import annotations

from lanecl.compiler.ir.types import Type
from lanecl.hints import NamedTuple


class Range(NamedTuple):
    """The argument of `range`: a value is in [low, end)."""

    type: Type
    low: int
    end: int


Argument = Type | Range | int | str | None


class Attributes(dict[str, Argument]):
    """Arguments by name, never changed in place: `Attributes("nounwind", memory="none")`.

    A name with a hyphen or a dot is one of LLVM's string attributes, as its keywords have none.
    """

    def __init__(self, *names: str, **with_arguments: Argument) -> None:
        super().__init__(dict.fromkeys(names), **with_arguments)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def plus(self, *names: str, **with_arguments: Argument) -> Attributes:
        return Attributes(**{**self, **dict.fromkeys(names), **with_arguments})

    def without(self, *names: str) -> Attributes:
        return Attributes(**{name: each for name, each in self.items() if name not in names})

    def only(self, *names: str) -> Attributes:
        return Attributes(**{name: each for name, each in self.items() if name in names})

    @property
    def align(self) -> int:
        stated = self.get("align")
        return stated if isinstance(stated, int) else 1

    @property
    def by_value(self) -> Type | None:
        """What a pointer parameter stands for, if the callee gets a copy of its own."""
        copied = self.get("byval")
        return copied if isinstance(copied, Type) else None


NO_ATTRIBUTES = Attributes()
