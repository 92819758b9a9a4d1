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
from lanecl.runtime.log import DEBUG, log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SIGABRT, _SIGKILL = 6, 9
_ALL_SIGNALS = range(1, 32)
_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.5

# posix_spawn cannot close the host's files, so that is the first thing that the child does.
_BOOTSTRAP = """import os, sys
os.closerange(3, os.sysconf("SC_OPEN_MAX"))
os.chdir("/")
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
import runpy
runpy.run_module("lanecl.compiler.server", run_name="__main__")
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


def _environment() -> dict[str, str]:
    names = (*_INHERITED, *(variable.name for variable in settings.VARIABLES))
    return {name: os.environ[name] for name in names if name in os.environ}


class CompilerProcess:
    """Serves one request at a time. It ends by itself when the pipes close."""

    def __init__(self) -> None:
        self._descriptors: dict[int, object] = {}
        try:
            # We keep the child's end too: a write after its death must not raise SIGPIPE here.
            child_input, self._requests = _pipe()
            self._own(child_input, self._requests)
            self._replies, child_output = _pipe()
            self._own(self._replies)
            try:
                self.pid = self._spawn(child_input, child_output)
            finally:
                os.close(child_output)
        except OSError as error:
            self.close()
            raise CompilerError(f"the compiler could not be started: {error}") from None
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

    @staticmethod
    def _spawn(child_input: int, child_output: int) -> int:
        package_parent = os.path.dirname(lanecl.__path__[0])
        return os.posix_spawn(
            sys.executable,
            [sys.executable, "-I", "-X", "utf8", "-c", _BOOTSTRAP, package_parent],
            _environment(),
            file_actions=[
                (os.POSIX_SPAWN_DUP2, child_input, 0),
                (os.POSIX_SPAWN_DUP2, child_output, 1),
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            ],
            setpgroup=0,  # out of reach of the terminal's Ctrl-C, which the host may survive
            setsigmask=(),
            setsigdef=_ALL_SIGNALS,
        )

    def exchange(self, request: Any) -> object:
        """The reply. After a CompilerError the process is gone."""
        body = marshal.dumps(request)
        seconds = settings.COMPILER_SECONDS.number()
        try:
            reply = self._transfer(len(body).to_bytes(8, "little") + body, seconds)
            return marshal.loads(reply)
        except TimeoutError:
            self.stop()
            raise CompilerError(
                f"the compiler was stopped at its time limit of {seconds} s"
                f" ({settings.COMPILER_SECONDS.name})"
            ) from None
        except (OSError, EOFError, ValueError):
            raise CompilerCrash(f"the compiler ended unexpectedly{self.stop()}") from None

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

    def stop(self) -> str:
        """Ends the process and says how it ended, unless the host has reaped it."""
        if not self._descriptors:
            return ""
        try:
            # While it is our unreaped child, its id cannot have gone to another process.
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            if not ended:
                os.killpg(self.pid, _SIGKILL)
                status = os.waitpid(self.pid, 0)[1]
        except OSError:
            return ""
        finally:
            self.close()
        code = os.waitstatus_to_exitcode(status)
        if code == -_SIGABRT:  # LLVM's answer to a failed allocation
            limit = settings.COMPILER_MIB
            return f", perhaps at its memory limit of {limit.number()} MiB ({limit.name})"
        return f" with signal {-code}" if code < 0 else f" with status {code}"

    def close(self) -> None:
        while self._descriptors:
            descriptor, file = self._descriptors.popitem()
            if _file_behind(descriptor) == file:
                os.close(descriptor)
