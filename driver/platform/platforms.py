"""The one platform. The library answers the loader's usual questions itself, from `identity`."""

from __future__ import annotations

from lanecl.compiler.extensions import PLATFORM_EXTENSIONS
from lanecl.driver import info
from lanecl.driver.entry import Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.platform.identity import PLATFORM_STRINGS, VERSION
from lanecl.runtime import cl
from lanecl.runtime.ffi import lib

PLATFORM: int = lib.lanecl_platform

PLATFORM_INFO = InfoTable[None](
    {
        **{name: (info.string, text) for name, text in PLATFORM_STRINGS.items()},
        cl.PLATFORM_NUMERIC_VERSION: (info.version, VERSION),
        cl.PLATFORM_EXTENSIONS_WITH_VERSION: (info.name_versions, PLATFORM_EXTENSIONS.items()),
        cl.PLATFORM_HOST_TIMER_RESOLUTION: (info.cl_ulong, 1),
    }
)


def check_platform(platform: int) -> None:
    """NULL stands for our platform."""
    require(platform in (0, PLATFORM), cl.INVALID_PLATFORM, f"{platform:#x} is not our platform")


def give_handles(found: list[int], capacity: int, target: Pointer, count: Pointer) -> None:
    require(target or count, cl.INVALID_VALUE, "there is no place for the list or for its length")
    require(capacity or not target, cl.INVALID_VALUE, "num_entries is 0, but a list is asked for")
    if target:
        for index, handle in enumerate(found[:capacity]):
            target[index] = handle
    if count:
        count[0] = len(found)


@entry_point
def clGetPlatformIDs(num_entries: int, platforms: Pointer, num_platforms: Pointer) -> None:
    give_handles([PLATFORM], num_entries, platforms, num_platforms)


@entry_point
def clGetPlatformInfo(platform: int, answer: Answer) -> None:
    check_platform(platform)
    PLATFORM_INFO.answer(None, answer)
