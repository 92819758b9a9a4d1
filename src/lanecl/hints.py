"""Names for annotations and records, since `typing` would slow the start of each process."""

# `os` has loaded this one, while `collections.abc` would bring all of `collections` along.
from _collections_abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence

__all__ = ["Any", "Generic", "Literal", "NamedTuple", "Protocol", "TypeVar", "TypedDict"]
__all__ += ["Callable", "Collection", "Container", "Iterable", "Iterator", "Mapping", "Sequence"]

TYPE_CHECKING = False  # for the imports that a module needs only in annotations, and must not load
if TYPE_CHECKING:
    from typing import Any, Generic, Literal, NamedTuple, Protocol, TypedDict, TypeVar
else:

    class Any:
        """It can be subscripted and subclassed as each of the others can, to no effect."""

        def __class_getitem__(cls, _: object) -> type:
            return cls

        def __init_subclass__(cls, total: bool = True) -> None:
            pass

    Generic = Literal = Protocol = TypedDict = Any

    def TypeVar(*_: object, **__: object) -> type:
        return Any

    class _Record(type):
        """As `typing` makes a named tuple, but without compiling each annotation."""

        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, object]) -> type:
            if not bases:
                return super().__new__(cls, name, bases, body)
            from collections import namedtuple

            fields = body["__annotations__"]
            defaults = [body.pop(field) for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults, module=body["__module__"])
            for key, value in body.items():
                setattr(made, key, value)
            return made

    class NamedTuple(metaclass=_Record):
        """Its module must import `annotations` from `__future__`, and give defaults last."""
