"""One compiler process, and the pipes to it."""

from __future__ import annotations

import fcntl
import marshal
import os
import select
import sys
import time

import lanecl
from lanecl import settings
from lanecl.hints import Any
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import DEBUG, log

_SIGKILL = 9
_CHUNK_BYTES = 1 << 16
_WIDEST_PIPE = 1 << 20  # that Linux allows by default
_POLL_SECONDS = 0.5

_BOOTSTRAP = """import gc, os, sys
gc.disable()
os.chdir("/")
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
from lanecl import importer
importer.install()
from lanecl.compiler import server
server.serve()
"""
_INHERITED = ("LD_LIBRARY_PATH", "TMPDIR")


class CompilerError(Exception):
    """The compiler gave no answer. The text is fit for a build log."""


class CompilerCrash(CompilerError):
    """The process ended."""


def _pipe() -> tuple[int, int]:
    """A pipe that keeps clear of the standard streams, which the host may have closed."""
    ends = os.pipe()
    try:
        reader, writer = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends)
    finally:
        for end in ends:
            os.close(end)
    return reader, writer


def _file_behind(descriptor: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _spawn(streams: list[int], for_card: bool) -> int:
    flags = "-I", "-X", "utf8", "-X", "faulthandler"
    command: tuple[str, ...]
    command = sys.executable, *flags, "-c", _BOOTSTRAP, os.path.dirname(lanecl.__path__[0])
    command += ("card",) * for_card
    names = (*_INHERITED, *(variable.name for variable in settings.VARIABLES))
    variables = [f"{name}={os.environ[name]}" for name in names if name in os.environ]
    arguments, environment = (
        [*(ffi.new("char[]", os.fsencode(text)) for text in texts), ffi.NULL]
        for texts in (command, variables)
    )
    result: int = lib.process_start(arguments, environment, streams)
    if result < 0:
        raise OSError(-result, os.strerror(-result), sys.executable)
    return result


class CompilerProcess:
    """Serves one request at a time. It is not our child, and ends when the pipes close."""

    def __init__(self, for_card: bool = False) -> None:
        """`for_card` says which back end it loads while it has no request."""
        self._descriptors: dict[int, object] = {}
        child_outputs = []
        try:
            # We keep the child's end too: a write after its death must not raise SIGPIPE here.
            child_input, self._requests = _pipe()
            self._own(child_input, self._requests)
            readers = []
            for reader, writer in (_pipe() for _ in range(2)):
                self._own(reader)
                readers.append(reader)
                child_outputs.append(writer)
            self._replies, self._errors = readers
            os.set_blocking(self._errors, False)
            os.set_blocking(child_outputs[1], False)  # it is read only after a crash
            self.pid = _spawn([child_input, *child_outputs], for_card)
        except OSError as error:
            self.close()
            raise CompilerError(f"the compiler could not be started: {error}") from None
        finally:
            for writer in child_outputs:
                os.close(writer)
        os.set_blocking(self._requests, False)
        log(f"started the compiler as process {self.pid}", DEBUG)

    def _own(self, *descriptors: int) -> None:
        self._descriptors.update({each: _file_behind(each) for each in descriptors})

    def is_ready(self) -> bool:
        """False if it has ended, or if the host has closed our files and reused their numbers."""
        if any(_file_behind(each) != file for each, file in self._descriptors.items()):
            return False
        poller = select.poll()
        poller.register(self._replies, select.POLLIN)
        return not poller.poll(0)

    def exchange(self, request: Any) -> object:
        """The reply. After a CompilerError the process is of no more use."""
        body = marshal.dumps(request)
        seconds = settings.COMPILER_SECONDS.number()
        if "reply_file" in request and len(body) >= _CHUNK_BYTES:
            self._widen_pipe()
        try:
            reply = self._transfer(len(body).to_bytes(8, "little") + body, seconds)
            return marshal.loads(reply)
        except TimeoutError:
            self._kill()
            raise CompilerError(
                f"the compiler was stopped at its time limit of {seconds} s"
                f" ({settings.COMPILER_SECONDS.name})"
            ) from None
        except (OSError, EOFError, ValueError):
            raise CompilerCrash(f"the compiler ended unexpectedly{self._last_words()}") from None

    def _widen_pipe(self) -> None:
        """So that a request outlives an application that ends before the compiler has started."""
        try:
            fcntl.fcntl(self._requests, fcntl.F_SETPIPE_SZ, _WIDEST_PIPE)
        except OSError:  # the user's pipes have reached their limit
            return

    def _transfer(self, message: bytes, seconds: float) -> bytearray:
        remaining = seconds
        unsent, received = memoryview(message), bytearray()
        poller = select.poll()
        poller.register(self._requests, select.POLLOUT)
        poller.register(self._replies, select.POLLIN)
        while len(received) < 8 + int.from_bytes(received[:8], "little"):
            if remaining <= 0:
                raise TimeoutError
            start = time.monotonic()
            ready = poller.poll(_POLL_SECONDS * 1000)
            # Any longer, and this process was suspended, as by a debugger or a batch system.
            remaining -= min(time.monotonic() - start, _POLL_SECONDS)
            for descriptor, _ in ready:
                if descriptor == self._replies:
                    chunk = os.read(descriptor, _CHUNK_BYTES)
                    if not chunk:
                        raise EOFError
                    received += chunk
                else:
                    unsent = unsent[os.write(descriptor, unsent) :]
                    if not unsent:
                        poller.unregister(descriptor)
        return received[8:]

    def _kill(self) -> None:
        """It has just been seen to hold its pipe, so its id has not gone to another process."""
        try:
            if self.pid:
                os.killpg(self.pid, _SIGKILL)
        except OSError:
            return

    def _last_words(self) -> str:
        try:
            words = os.read(self._errors, _CHUNK_BYTES).decode(errors="replace").strip()
        except OSError:
            words = ""
        limit, guess = settings.COMPILER_MIB, ""
        if "Aborted" in words:  # LLVM's answer to a failed allocation
            guess = f", perhaps at its memory limit of {limit.number()} MiB ({limit.name})"
        return f"{guess}\n{words}".rstrip()

    def close(self) -> None:
        while self._descriptors:
            descriptor, file = self._descriptors.popitem()
            if _file_behind(descriptor) == file:
                os.close(descriptor)
