"""Names for annotations in the application's process, where `typing` would slow the start."""

# `os` has loaded this one, while `collections.abc` would bring all of `collections` along.
from _collections_abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence

__all__ = ["Any", "Generic", "Literal", "Protocol", "TypeVar", "TypedDict"]
__all__ += ["Callable", "Collection", "Container", "Iterable", "Iterator", "Mapping", "Sequence"]

TYPE_CHECKING = False  # for the imports that a module needs only in annotations, and must not load
if TYPE_CHECKING:
    from typing import Any, Generic, Literal, Protocol, TypedDict, TypeVar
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
