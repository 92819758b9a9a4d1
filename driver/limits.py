"""The device's limits that calls check, and that queries report."""

from __future__ import annotations

from lanecl import settings
from lanecl.runtime import machine

PRINTF_BYTES = settings.limit(4 << 20, "bytes", "The printf records of one launch.")
IMAGE_2D_SIZE = settings.limit(32768, "pixels", "The width and height of a 1D or 2D image.")
IMAGE_3D_SIZE = settings.limit(2048, "pixels", "Each side of a 3D image.")
IMAGE_ARRAY_SIZE = settings.limit(2048, "images", "The length of an image array.")
IMAGE_BUFFER_SIZE = settings.limit(1 << 27, "pixels", "The width of a 1D image from a buffer.")
IMAGE_ROW_BYTES = settings.limit(1 << 31, "bytes", "The row pitch of an image.")
IMAGE_PITCH_ALIGNMENT = 1  # in pixels
IMAGE_BASE_ALIGNMENT = 1  # in pixels

GLOBAL_MEMORY_BYTES = machine.memory_bytes()


def max_allocation_bytes() -> int:
    return GLOBAL_MEMORY_BYTES // 2 & -4096
