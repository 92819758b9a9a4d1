"""The devices that the platform offers."""

from __future__ import annotations

from lanecl.runtime.devices.cpu.device import CPU
from lanecl.runtime.devices.device import Device

DEVICES: list[Device] = [CPU]  # the first is the default
