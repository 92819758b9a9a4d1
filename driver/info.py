"""The clGet*Info calls: a table gives each query's C type and how to find its value."""

from __future__ import annotations

from lanecl.hints import Any, Callable, Generic, Iterable, Mapping, TypeVar
from lanecl.runtime import cl
from lanecl.runtime.errors import Unavailable, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.resource import Resource

T = TypeVar("T")
Encoder = Callable[[Any], bytes]
Rows = Mapping[int, tuple[Encoder, Callable[[T], object] | object]]


def _integer(size: int, signed: bool = False) -> Encoder:
    return lambda value: int(value).to_bytes(size, "little", signed=signed)


cl_int = _integer(4, signed=True)
cl_uint = cl_bool = _integer(4)
cl_ulong = size_t = pointer = bitfield = _integer(8)
raw = bytes


def string(text: str | bytes) -> bytes:
    return (text if isinstance(text, bytes) else text.encode(errors="replace")) + b"\0"


def handle(resource: Any) -> bytes:
    return pointer(resource.handle if resource else 0)


def array(encode: Encoder) -> Callable[[Iterable[Any]], bytes]:
    return lambda values: b"".join(map(encode, values))


_kept_strings: dict[str, Any] = {}


def string_addresses(texts: Iterable[str]) -> bytes:
    """An array of `const char *`, whose strings last as long as the process."""
    kept = (_kept_strings.setdefault(text, ffi.new("char[]", text.encode())) for text in texts)
    return b"".join(pointer(ffi.cast("uintptr_t", each)) for each in kept)


def version(numbers: tuple[int, int, int]) -> bytes:
    major, minor, patch = numbers
    return cl_uint((major << cl.VERSION_MINOR_BITS | minor) << cl.VERSION_PATCH_BITS | patch)


def name_versions(pairs: Iterable[tuple[str, tuple[int, int, int]]]) -> bytes:
    return b"".join(
        version(numbers) + name.encode().ljust(cl.NAME_VERSION_MAX_NAME_SIZE, b"\0")
        for name, numbers in pairs
    )


class Answer:
    """The last four parameters of a query."""

    C_PARAMETERS = 4

    def __init__(self, _: object, name: int, capacity: int, target: Any, size_ret: Any) -> None:
        self.name, self.capacity, self.target, self.size_ret = name, capacity, target, size_ret

    def give(self, data: bytes) -> None:
        if self.target:
            require(
                self.capacity >= len(data),
                cl.INVALID_VALUE,
                f"param_value_size is {self.capacity}, but the value has {len(data)} bytes",
            )
            ffi.memmove(self.target, data, len(data))
        if self.size_ret:
            self.size_ret[0] = len(data)
        self._given = data

    def remember(self, subject: Resource, device: Resource | None = None) -> None:
        """Lets a fast path repeat what was given, which must never change for `subject`."""
        key = subject.handle, device.handle if device else 0, self.name
        lib.handle_remember(*key, self._given, len(self._given))


class InfoTable(Generic[T]):
    """Maps a query to its encoder, and to its value or a function of the subject that gives it."""

    def __init__(self, *parts: Rows[T]) -> None:
        self._rows = {name: row for part in parts for name, row in part.items()}

    def answer(self, subject: T, answer: Answer) -> None:
        if answer.name not in self._rows:
            raise Unavailable(cl.INVALID_VALUE, f"param_name {answer.name:#x} is unknown")
        encode, value = self._rows[answer.name]
        answer.give(encode(value(subject) if callable(value) else value))
