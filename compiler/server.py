"""The compiler's process: `python -m lanecl.compiler.server`.

It answers the requests of protocol.py from its standard input on its standard output, and ends
when either closes. It limits its own memory and clang's. The client keeps the time.
"""

from __future__ import annotations

import _thread
import gc
import marshal
import os
import resource
import select
import sys
import time
from contextlib import suppress
from functools import cache
from importlib import import_module

from lanecl import settings
from lanecl.compiler import libllvm
from lanecl.compiler.instruction_sets import is_card
from lanecl.compiler.protocol import GenerateReply, GenerateRequest, Variant, sealed
from lanecl.hints import Any

_SIGKILL = 9
_STACK_BYTES, _PYTHON_FRAMES = 120 << 20, 100_000
_OBJECTS_TO_COLLECT, _OBJECTS_TO_END = 200_000, 2_000_000
_NICENESS = 8  # a seventh of a CPU that a kernel wants too


def _set_limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (allowed, ceiling))


def allow_deep_nesting() -> None:
    """Clang and our passes recurse on nested types, expressions and loops."""
    _set_limit(resource.RLIMIT_STACK, _STACK_BYTES)
    sys.setrecursionlimit(_PYTHON_FRAMES)


def _set_limits() -> None:
    memory = settings.COMPILER_MIB.number() << 20
    wanted = {resource.RLIMIT_DATA: memory, resource.RLIMIT_FSIZE: memory, resource.RLIMIT_CORE: 0}
    wanted[resource.RLIMIT_NOFILE] = 1 << 16  # each embedded header is an open file
    for kind, value in wanted.items():
        _set_limit(kind, value)
    allow_deep_nesting()


def _end_with_client(replies: int, may_end: _thread.LockType) -> None:
    """Ends even in mid-request, and takes clang along, once nobody can read a reply.

    A request with a `reply_file` gets some time to finish. So does one that has yet to be read.
    """
    poller = select.poll()
    poller.register(replies, 0)
    poller.poll()
    may_end.acquire(timeout=settings.LAST_BUILD_SECONDS)
    if os.getpgrp() == os.getpid():
        os.killpg(0, _SIGKILL)
    os._exit(0)


def _start_loading_llvm() -> None:
    """Meanwhile no other library can be opened, so the front end's come first."""
    for name in ("json", "math", "lanecl.compiler.frontend.clang"):
        import_module(name)
    libllvm.load_in_background()


@cache
def _load_back_end(for_card: bool) -> None:
    import_module("lanecl.compiler.frontend.kernel_module")
    with suppress(ImportError):  # `generate` reports it
        import_module(f"lanecl.compiler.backends.{'nvptx' if for_card else 'cpu'}.generate")
    gc.freeze()


def _generate(request: GenerateRequest) -> GenerateReply:
    from lanecl.compiler.frontend.kernel_module import scalar_ir

    back_end = "nvptx" if is_card(request["isa"]) else "cpu"
    generate = import_module(f"lanecl.compiler.backends.{back_end}.generate").generate
    scalar = scalar_ir(request["ir"], request["kernel"]["name"], back_end)
    if checks := request.get("checks"):
        from lanecl.compiler.check.instrument import instrument

        scalar, checked = instrument(scalar, request["kernel"], checks, back_end)
        variant: Variant = generate(scalar, request)
        return {"log": "", "variant": {**variant, "checked": checked}}
    return {"log": "", "variant": generate(scalar, request)}


def answer(request: Any) -> Any:
    """The reply. A fault of ours is a failed build, with the traceback for a report in its log."""
    from lanecl.compiler.frontend import program
    from lanecl.compiler.frontend.errors import BuildError

    try:
        if request["action"] == "generate":
            return _generate(request)
        if request["action"] == "link":
            return program.link(request)
        if request["action"] == "inspect":
            return program.inspect(request)
        if request["action"] == "check_options":
            return program.check_options(request)
        return program.build(request, meanwhile=_load_back_end)
    except BuildError as error:
        log = str(error)
    except MemoryError:
        limit = settings.COMPILER_MIB
        log = f"error: the build passed the memory limit of {limit.number()} MiB ({limit.name})"
    except OSError as error:
        log = f"error: the compiler could not run: {error}"
    except Exception:
        import traceback

        log = f"error: internal fault in lanecl's compiler\n{traceback.format_exc()}"
    return {
        "status": "failed",
        "log": log + "\n",
        "unit": None,
        "dependencies": None,
        "variant": None,
    }


def _timed_answer(request: Any) -> bytes:
    start = time.process_time()
    return marshal.dumps({**answer(request), "seconds": time.process_time() - start})


def _answer_at_its_priority(request: Any) -> bytes:
    """Only root may raise a priority again, but on Linux each thread has its own."""
    if not request.get("low_priority"):
        return _timed_answer(request)
    from concurrent.futures import ThreadPoolExecutor

    _thread.stack_size(_STACK_BYTES)
    with ThreadPoolExecutor(1, initializer=os.nice, initargs=(_NICENESS,)) as thread:
        return thread.submit(_timed_answer, request).result()


def _leave(reply: bytes, path: str, key: str) -> None:
    """It creates no file, since the application's user may be removing the folder."""
    with suppress(OSError), open(path, "r+b") as file:
        file.write(sealed(key, reply))


def serve() -> None:
    _set_limits()
    gc.disable()  # most objects live to the end of their request
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # Neither what LLVM prints nor `#include "/dev/stdin"` may touch the messages.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        may_end = _thread.allocate_lock()
        may_end.acquire()
        _thread.start_new_thread(_end_with_client, (replies.fileno(), may_end))
        _start_loading_llvm()
        for prepare in (
            lambda: import_module("lanecl.compiler.frontend.program"),
            lambda: _load_back_end("card" in sys.argv[2:]),
        ):
            if not select.select([requests], [], [], 0)[0]:
                prepare()  # nothing is asked yet, so this is free
        # An idle compiler would hold its memory.
        while select.select([requests], [], [], settings.COMPILER_IDLE_SECONDS)[0]:
            if len(length := requests.read(8)) < 8:
                break
            request = marshal.loads(requests.read(int.from_bytes(length, "little")))
            if "reply_file" in request:
                reply = _answer_at_its_priority(request)
                _leave(reply, *request["reply_file"])
            else:
                may_end.release()
                reply = _answer_at_its_priority(request)
                may_end.acquire()
            try:
                replies.write(len(reply).to_bytes(8, "little") + reply)
                replies.flush()
            except BrokenPipeError:
                break
            if gc.get_count()[0] > _OBJECTS_TO_END:
                break  # a new process is quicker than collecting them, and smaller
            if gc.get_count()[0] > _OBJECTS_TO_COLLECT:
                gc.collect()
        os._exit(0)  # tearing LLVM down takes time, and gains nothing


if __name__ == "__main__":
    serve()
