"""An OpenCL context's connection to the objects of a GL context."""

from __future__ import annotations

import _thread
from collections.abc import Callable, Sequence

from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.opengl import gl
from lanecl.runtime.opengl.objects import Contents, Shared
from lanecl.runtime.opengl.thread import GlThread
from lanecl.runtime.opengl.window_systems import WindowSystem
from lanecl.runtime.service import free_after_fork, on_own_thread

# An object, and the address and size of its copy in memory.
Transfer = tuple[Shared, int, int]

_open_groups: set[ShareGroup] = set()
_lock = free_after_fork(_thread.RLock())  # for opening and closing


def _close_groups_on(display: int) -> None:
    for group in list(_open_groups):
        if group.system.display == display:
            group.close()


class ShareGroup:
    def __init__(self, system: WindowSystem) -> None:
        self.system, self._api, self._is_abandoned = system, system.api, False
        self._fences: dict[int, Callable[[int], object]] = {}
        with _lock:
            for group in [group for group in _open_groups if group._is_abandoned]:
                group.close()
            self._thread = GlThread()
            _open_groups.add(self)
            try:
                self._thread.call(self._open)
            except BaseException:
                self.close()
                raise
            system.watch_display(_close_groups_on)

    def _open(self) -> None:
        self.system.open()
        for alignment in (gl.PACK_ALIGNMENT, gl.UNPACK_ALIGNMENT):
            self._api.glPixelStorei(alignment, 1)
        self._api.glDisable(gl.DITHER)
        if not self.system.es:
            self._api.glClampColor(gl.CLAMP_READ_COLOR, 0)

    def close(self) -> None:
        def last_job() -> None:
            for conclude in self._fences.values():
                conclude(cl.INVALID_GL_OBJECT)
            self.system.close()

        with _lock:
            _open_groups.discard(self)
            self._thread.stop(last_job)

    def abandon(self) -> None:
        """Closes it now only within a call of the application's, which may otherwise be using the
        display, or be exiting. Else that is left to the next group, or to the display's end."""
        self._is_abandoned = True
        if not on_own_thread():
            self.close()

    def has_current_context(self) -> bool:
        return self._thread.is_running and self.system.has_current_context()

    def describe(self, shared: Shared) -> Contents:
        return self._thread.call(lambda: self._described(shared))

    def check(self, objects: Sequence[Shared]) -> None:
        """Raises if one has been deleted or given new storage."""

        def check_all() -> None:
            for shared in objects:
                self._check(shared)

        self._thread.call(check_all)

    def _described(self, shared: Shared) -> Contents:
        self._take_error()
        contents = shared.describe()
        self._take_error()  # of queries that older versions lack
        return contents

    def _check(self, shared: Shared) -> None:
        message = f"GL object {shared.name} has changed its size or format since it was shared"
        require(self._described(shared) == shared.contents, cl.INVALID_GL_OBJECT, message)

    def _take_error(self) -> int:
        """GL may hold one error of each kind. A lost context gives its error for ever."""
        first = int(self._api.glGetError())
        for _ in range(8 if first else 0):
            self._api.glGetError()
        return first

    def copy(self, transfers: Sequence[Transfer], *, to_gl: bool) -> None:
        def copy_all() -> None:
            for shared, address, size in transfers:
                self._check(shared)  # GL would take the object's word for the size
                (shared.write if to_gl else shared.read)(address, size)
                error = self._take_error()
                message = f"copying GL object {shared.name} gave the GL error {error:#x}"
                require(not error, cl.OUT_OF_RESOURCES, message)
            if to_gl:
                self._api.glFinish()

        if transfers:
            self._thread.call(copy_all)

    def when_signalled(self, sync: int, conclude: Callable[[int], object]) -> None:
        """Calls `conclude(status)` once the fence has passed. It may be deleted before then."""
        api = self._api

        def follow() -> None:
            require(api.glIsSync(sync), cl.INVALID_GL_OBJECT, "sync names no GL sync object")
            api.glWaitSync(sync, 0, gl.TIMEOUT_IGNORED)
            fence = api.glFenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
            api.glFlush()
            self._fences[fence] = conclude
            self._thread.polls.append(lambda: self._has_passed(fence))

        self._thread.call(follow)

    def _has_passed(self, fence: int) -> bool:
        if self._api.glClientWaitSync(fence, 0, 0) == gl.TIMEOUT_EXPIRED:
            return False
        self._api.glDeleteSync(fence)
        self._fences.pop(fence)(cl.COMPLETE)
        return True
