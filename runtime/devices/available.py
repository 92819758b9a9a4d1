"""The devices that the platform offers. Cards are looked for only when they are asked for."""

from __future__ import annotations

import _thread

from lanecl import settings
from lanecl.runtime import cl
from lanecl.runtime.devices.cpu.device import CPU
from lanecl.runtime.devices.device import Device
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.service import free_after_fork

_CHOICE = settings.DEVICES.text()
DEVICES: list[Device] = [] if _CHOICE == "gpu" else [CPU]  # the first is the default

_searching = free_after_fork(_thread.allocate_lock())
_outcome: list[str] = []


def look_for_cards() -> str:
    """Adds them to DEVICES. Returns why there is none, if so."""
    with _searching:
        if not _outcome:
            _outcome.append(_add_cards())
    return _outcome[0]


def _add_cards() -> str:
    if _CHOICE == "cpu":
        return f"{settings.DEVICES.name} is cpu"
    if problem := lib.cuda_open():  # first, so that a machine without the library loads no more
        return str(ffi.string(problem).decode(errors="replace"))
    from lanecl.runtime.devices.cuda.device import find_cards

    try:
        DEVICES.extend(find_cards())
    except CLError as error:
        return str(error)
    return ""


def of_type(device_type: int) -> list[Device]:
    if device_type & cl.DEVICE_TYPE_GPU or not DEVICES:
        look_for_cards()
    default = DEVICES[:1] if device_type & cl.DEVICE_TYPE_DEFAULT else []
    return [each for each in DEVICES if each in default or device_type & each.capabilities.type]
