"""The device's limits that calls check, and that queries report."""

from __future__ import annotations

from lanecl.runtime import cl, machine

IMAGE_PITCH_ALIGNMENT = 1  # in pixels
IMAGE_BASE_ALIGNMENT = 1  # in pixels

GLOBAL_MEMORY_BYTES = machine.memory_bytes()
MAX_ALLOCATION_BYTES = GLOBAL_MEMORY_BYTES // 2 & -4096
QUEUE_FLAGS = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl.QUEUE_PROFILING_ENABLE
