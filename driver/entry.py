"""The one wrapper between the C ABI and an entry point.

An entry point is a plain function, named as in the API, that returns or raises CLError. It has
the C function's parameters, and its annotations say what it wants for each:

    Program           the object behind the handle (any class with a `kind`)
    Program | None    the same, or None for NULL
    str | None        a string as UTF-8, or None for NULL; `bytes | None` leaves it undecoded
    Address           a pointer as an integer
    Events            stands for num_events_in_wait_list, event_wait_list and event
    Answer            stands for param_name, param_value_size, param_value and its size_ret
    anything else     the value as cffi gives it: write `int` or `Pointer`

It leaves out errcode_ret. It returns None for success, or the new object, or an address. All the
objects in one call must share a context.
"""

from __future__ import annotations

import os

from lanecl import settings
from lanecl.driver import api, handles
from lanecl.driver.table import MODULES
from lanecl.hints import Any, Callable, TypeVar
from lanecl.runtime import cl
from lanecl.runtime.errors import CLError as CLError
from lanecl.runtime.errors import Unavailable
from lanecl.runtime.errors import require as require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import DEBUG, log
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.resource import Resource, address_of
from lanecl.runtime.service import lost_in_fork

Function = TypeVar("Function", bound=Callable[..., Any])
Converter = Callable[[tuple[Any, ...], list[Any]], Any]
Pointer = Any
Address = int

# A trace would miss the calls that they take.
_HAS_FAST_PATHS = settings.FAST_PATHS.enabled() and not settings.TRACE.text()
lib.fast_paths_enabled = _HAS_FAST_PATHS
_CONTEXT_HANDLE_TYPES = (
    *("cl_context", "cl_command_queue", "cl_mem", "cl_sampler", "cl_program", "cl_kernel"),
    *("cl_event", "cl_command_buffer_khr", "cl_mutable_command_khr"),
)
_CONTEXT_CREATORS = ("clCreateContext", "clCreateContextFromType")
_functions: dict[str, Callable[..., Any]] = {}
_classes: dict[str, dict[str, type]] = {}
_is_new_child = False


def entry_point(function: Function) -> Function:
    _functions[function.__name__] = function
    return function


def alias(name: str, function: Callable[..., Any], **classes: type) -> None:
    """Lets `function` serve another call too, whose first parameters are the same.

    With `Resource=Kernel`, a parameter that is annotated `Resource` is taken as a `Kernel`.
    """
    _functions[name], _classes[name] = function, classes


def load(name: str) -> Callable[..., Any]:
    """The function that C calls for `name`. It never raises."""
    __import__(MODULES[name])
    function = _functions[name]
    result_type, parameters = api.signature(name)
    names = [parameter for _, parameter in parameters]
    converters = _converters(function, names, _classes.get(name, {}))
    has_errcode = names[-1:] == ["errcode_ret"]

    def call(*raw: Any) -> Any:
        values: list[Any] = []
        try:
            if _is_new_child:
                _resume_in_child()
            for convert in converters:
                values.append(convert(raw, values))
            code, result = cl.SUCCESS, _to_c(function(*values))
        except CLError as error:
            code, result = error.code, _to_c(error.result)
            if isinstance(error, Unavailable):
                log(f"{name}: {error}", DEBUG)
            else:
                _report(name, str(error), raw, values)
        except MemoryError:
            code, result = cl.OUT_OF_HOST_MEMORY, 0
            _report(name, "out of memory", raw, values)
        except Exception as error:
            code, result = cl.OUT_OF_RESOURCES, 0
            _report(name, f"internal error: {error!r} at {_origin(error)}", raw, values)
        if result_type == "cl_int":
            return code
        if has_errcode and raw[-1]:
            raw[-1][0] = code
        if result_type == "void*":
            return ffi.cast("void *", result)
        return None if result_type == "void" else result

    return call


def _await_call_in_child() -> None:
    """Most children never call, so threads start at the first call. It must come to Python."""
    global _is_new_child
    _is_new_child, lib.fast_paths_enabled = True, False


os.register_at_fork(after_in_child=_await_call_in_child)


def _resume_in_child() -> None:
    global _is_new_child
    for thread in lost_in_fork:
        thread.start()
    _is_new_child, lib.fast_paths_enabled = False, _HAS_FAST_PATHS


def _to_c(result: Any) -> int:
    return handles.publish(result) if isinstance(result, Resource) else result or 0


def _converters(
    function: Callable[..., Any], names: list[str], classes: dict[str, type]
) -> list[Converter]:
    converters = []
    position = 0
    code = function.__code__
    for parameter in code.co_varnames[: code.co_argcount]:
        annotation, _, optional = function.__annotations__[parameter].partition(" | ")
        wanted: Any = classes.get(annotation) or function.__globals__.get(annotation)
        if hasattr(wanted, "C_PARAMETERS"):
            converters.append(_group_converter(position, wanted))
            position += wanted.C_PARAMETERS
            continue
        if hasattr(wanted, "kind"):
            converters.append(_handle_converter(position, wanted, names[position], bool(optional)))
        else:
            converters.append(_value_converter(position, annotation))
        position += 1
    return converters


def _group_converter(position: int, wanted: Any) -> Converter:
    end = position + wanted.C_PARAMETERS
    return lambda raw, values: wanted(values, *raw[position:end])


def _value_converter(position: int, annotation: str) -> Converter:
    if annotation == "Address":
        return lambda raw, _: address_of(raw[position])
    if annotation == "bytes":
        return lambda raw, _: ffi.string(raw[position]) if raw[position] else None
    if annotation == "str":
        return lambda raw, _: (
            ffi.string(raw[position]).decode(errors="replace") if raw[position] else None
        )
    return lambda raw, _: raw[position]


def _handle_converter(position: int, wanted: Any, name: str, optional: bool) -> Converter:
    def convert(raw: tuple[Any, ...], values: list[Any]) -> Any:
        if optional and not raw[position]:
            return None
        found = handles.look_up(raw[position], wanted, name)
        if (
            values
            and (context := handles.context_of(found))
            and (first := handles.context_of(values[0]))
        ):
            require(context is first, cl.INVALID_CONTEXT, f"{name} belongs to another context")
        return found

    return convert


def _origin(error: BaseException) -> str:
    frame: Any = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    return f"{frame.tb_frame.f_code.co_filename}:{frame.tb_lineno}"


def _context_named(name: str, raw: tuple[Any, ...]) -> Context | None:
    """For a call whose first argument is no live object: the first context that a handle tells."""
    for position, (c_type, parameter) in enumerate(api.signature(name)[1]):
        given = raw[position]
        if parameter == "event_list" and given:
            candidates = given[0 : raw[position - 1]]
        else:
            candidates = [given] if c_type in _CONTEXT_HANDLE_TYPES else []
        for handle in candidates:
            if context := handles.context_behind(handle):
                return context
    return None


def _report(name: str, problem: str, raw: tuple[Any, ...], values: list[Any]) -> None:
    message = f"{name}: {problem}"
    log(message)
    context = (values and handles.context_of(values[0])) or _context_named(name, raw)
    if context and context.notify:
        context.notify(message)
    elif name in _CONTEXT_CREATORS:
        callback, data, _ = raw[-3:]
        if callback:
            callback(message.encode(errors="replace"), ffi.NULL, 0, data)
