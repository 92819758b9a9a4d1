"""What this process may use of the machine."""

from __future__ import annotations

import os

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.compiler.instruction_sets import ARCHITECTURES, HOST

_CGROUPS = "/sys/fs/cgroup"
_VENDORS = {
    "GenuineIntel": ("", 0x8086),
    "AuthenticAMD": ("", 0x1022),
    "HygonGenuine": ("", 0x1D94),
    "0x41": ("Arm", 0x13B5),
    "0x48": ("HiSilicon", 0x19E5),
    "0x4e": ("NVIDIA", 0x10DE),
    "0x51": ("Qualcomm", 0x5143),
    "0x61": ("Apple", 0x106B),
    "0xc0": ("Ampere", 0x1DEF),
}
_processor: dict[str, str] = {}


def _read(path: str) -> str:
    """The start of a file of the kernel's, or nothing where there is none."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(8192).decode(errors="replace")
    except OSError:
        return ""


def _cgroup_numbers(controller: str, *names: str) -> list[list[int]]:
    """The numbers in the named files, for each group from this process's up to the root.

    `controller` is empty for cgroup version 2. A group that says "max" or -1 is left out.
    """
    found = []
    for line in _read("/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            parts = path.rstrip("/").split("/")
            for depth in range(len(parts)):
                folder = f"{_CGROUPS}/{controller}{'/'.join(parts[: depth + 1])}"
                words = [word for name in names for word in _read(f"{folder}/{name}").split()]
                if words and all(word.isdecimal() for word in words):
                    found.append([int(word) for word in words])
    return found


def thread_count() -> int:
    if asked := settings.THREADS.number():
        return min(asked, settings.MAX_THREADS)
    quotas = _cgroup_numbers("", "cpu.max")
    quotas += _cgroup_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    allowed = [-(-quota // period) for quota, period in quotas]
    return min(len(os.sched_getaffinity(0)), settings.MAX_THREADS, *allowed)


def memory_bytes() -> int:
    limits = _cgroup_numbers("", "memory.max") + _cgroup_numbers("memory", "memory.limit_in_bytes")
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(limit for (limit,) in limits)])


def processor(field: str) -> str:
    """A field of the first processor in /proc/cpuinfo, or nothing."""
    if not _processor:
        lines = _read("/proc/cpuinfo").partition("\n\n")[0].splitlines()
        pairs = (line.partition(":") for line in lines)
        _processor.update({name.strip(): value.strip() for name, _, value in pairs})
    return _processor.get(field, "")


def vendor() -> tuple[str, int]:
    """The processor's maker, and its PCI id or 0."""
    known = processor("vendor_id") or processor("CPU implementer")
    name, number = _VENDORS.get(known, ("", 0))
    return name or known or "unknown", number


def isa() -> str:
    """The instruction set that kernels use."""
    flags = set(processor("flags").split())
    best = next(iter(ARCHITECTURES[HOST]))
    for name, (_, needed) in ARCHITECTURES[HOST].items():
        if not flags.issuperset(needed.split()):
            break
        best = name
        if name == settings.ISA.text():
            break
    return best


def sub_group_size() -> int:
    asked = settings.SUB_GROUP_SIZE.number()
    return asked if asked in protocol.SUB_GROUP_SIZES else protocol.USUAL_SUB_GROUP_SIZE


def cache_bytes() -> int:
    """The size of the last level of cache."""
    folder = "/sys/devices/system/cpu/cpu0/cache"
    sizes = [_read(f"{folder}/index{index}/size").strip().rstrip("K") for index in range(5)]
    return max((int(size) for size in sizes if size.isdecimal()), default=1024) << 10
