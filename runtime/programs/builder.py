"""The compiler's requests for whole programs, answered from the cache where it can."""

from __future__ import annotations

import os

from lanecl import settings
from lanecl.compiler import extensions, protocol
from lanecl.compiler.instruction_sets import is_card
from lanecl.hints import Any, Callable, Literal
from lanecl.runtime import check
from lanecl.runtime.programs import cache, compiler_pool, tallies

Language = Literal["source", "spirv", "spir"]


def expect_build(target: str, on_miss: Callable[[], object]) -> None:
    """Hides the compiler's start behind the application's own, if a build is sure to need it."""
    if cache.shared().is_cold():
        compiler_pool.warm_up(is_card(target))
        on_miss()


def translate(
    action: Literal["build", "compile"],
    language: Language,
    code: bytes,
    spec_constants: dict[int, bytes],
    options: bytes,
    headers: dict[bytes, bytes],
    lacks: tuple[str, ...] = tuple(extensions.OF_CARDS),
    on_miss: Callable[[], object] = lambda: None,
) -> protocol.BuildReply:
    request: protocol.BuildRequest = {
        "action": action,
        "language": language,
        "code": code,
        "options": _with_our_options(options, code) if language == "source" else options,
        "headers": headers,
        "lacks": lacks,
        "spec_constants": dict(sorted(spec_constants.items())),
        "directory": _working_directory(),
    }
    # The folder matters only to a program that includes files.
    key = cache.shared().key({**request, "directory": None})
    if reply := _stored(key, request):
        return reply
    from lanecl.runtime.programs.build_locks import build_once

    on_miss()
    return build_once(key, lambda: _stored(key, request), lambda: _translate(key, request))


def _stored(key: str, request: protocol.BuildRequest) -> protocol.BuildReply | None:
    stored: tuple[bytes, protocol.BuildReply] | None = cache.shared().load(key)
    if stored:
        directory, reply = stored
        if _is_current(reply["dependencies"] or {}, directory == request["directory"]):
            return reply
    return None


def _translate(key: str, request: protocol.BuildRequest) -> protocol.BuildReply:
    fresh: protocol.BuildReply = compiler_pool.ask(request)
    if fresh["status"] == "ok" and fresh["dependencies"] is not None:
        cache.shared().store(key, (request["directory"], fresh))
    return fresh


def _with_our_options(options: bytes, source: bytes) -> bytes:
    if extra := settings.BUILD_OPTIONS.text():
        options += b" " + os.fsencode(extra)
    words = set(options.split())
    if b"-s" not in words and words & {b"-g", b"-cl-opt-disable"}:
        name = f"{cache.digest(source).hex()[:16]}.cl"  # a debugger needs the source as a file
        if cache.shared().write(name, source):
            path = os.fsencode(cache.shared().path(name))
            options += b' -s "' + path.replace(b'"', b'\\"') + b'"'
    if check.CHECKS:
        return options + check.BUILD_OPTIONS
    return options + tallies.BUILD_OPTIONS if tallies.FOLDER else options


def link(units: list[bytes], options: bytes) -> protocol.BuildReply:
    reply: protocol.BuildReply = _remembered({"action": "link", "units": units, "options": options})
    return reply


def inspect(language: Literal["spirv", "spir"], code: bytes) -> protocol.InspectReply:
    reply: protocol.InspectReply = _remembered(
        {"action": "inspect", "language": language, "code": code}
    )
    return reply


def check_options(options: bytes) -> protocol.BuildReply:
    reply: protocol.BuildReply = _remembered({"action": "check_options", "options": options})
    return reply


def _remembered(
    request: protocol.LinkRequest | protocol.InspectRequest | protocol.OptionsRequest,
) -> Any:
    key = cache.shared().key(request)
    reply = cache.shared().load(key)
    if reply is None:
        reply = compiler_pool.ask(request)
        if reply["status"] == "ok":
            cache.shared().store(key, reply)
    return reply


def _working_directory() -> bytes:
    try:
        return os.getcwdb()
    except OSError:
        return b"/"  # it has been removed, which matters only if a relative path is used


def _is_current(dependencies: dict[bytes, bytes | None], same_directory: bool) -> bool:
    if dependencies and not same_directory:
        return False
    return all(_file_digest(path) == digest for path, digest in dependencies.items())


def _file_digest(path: bytes) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return protocol.digest(file.read())
    except OSError:
        return None
