"""Every environment variable and every stated limit, declared once.

`python tools/settings_page.py` writes docs/settings.md from these declarations.
"""

from __future__ import annotations

import os

VARIABLES: list[Variable] = []
LIMITS: list[tuple[int, str, str]] = []


class Variable:
    """An environment variable. A value that makes no sense counts as unset."""

    def __init__(self, name: str, default: str, meaning: str) -> None:
        self.name, self.default, self.meaning = name, default, meaning
        VARIABLES.append(self)

    def text(self) -> str:
        return os.environ.get(self.name) or self.default

    def number(self) -> int:
        text = self.text()
        return int(text if text.isdecimal() else self.default or 0)

    def enabled(self) -> bool:
        return self.text() not in ("", "0")


def limit(value: int, unit: str, meaning: str) -> int:
    LIMITS.append((value, unit, meaning))
    return value


LOG = Variable(
    "LANECL_LOG",
    "",
    "`error` prints the reason for each failed call to stderr, `info` also each variant that is"
    " built or chosen, and `debug` also each one that is loaded, the compiler's starts and"
    " the calls that only probe for a device or a query that is not there.",
)
THREADS = Variable(
    "LANECL_THREADS", "", "Threads that run kernels. Unset, it follows the affinity mask and quota."
)
ISA = Variable("LANECL_ISA", "", "Lowers x86's instruction set to `sse4`, `avx2` or `avx512`.")
DEVICES = Variable(
    "LANECL_DEVICES",
    "all",
    "`cpu` or `gpu` offers only that kind. With `cpu`, libcuda is left alone.",
)
SUB_GROUP_SIZE = Variable(
    "LANECL_SUB_GROUP_SIZE", "8", "4, 8, 16, 32 or 64, for CPU kernels that require no size."
)
AS_GPU = Variable(
    "LANECL_AS_GPU", "", "Set by `lanecl run --as-gpu`: with `1`, the CPU also counts as a GPU."
)
FAST_PATHS = Variable("LANECL_FAST_PATHS", "1", "`0` sends every API call through Python.")
CACHE_DIR = Variable(
    "LANECL_CACHE_DIR", "", "The cache's folder. Unset, it is `lanecl` in the user's cache folder."
)
CACHE_MIB = Variable("LANECL_CACHE_MIB", "1024", "The cache's size. `0` turns it off.")
COMPILER_SECONDS = Variable("LANECL_COMPILER_SECONDS", "300", "The time that one build may take.")
COMPILER_MIB = Variable("LANECL_COMPILER_MIB", "4096", "The memory that one build may take.")
TRACE = Variable("LANECL_TRACE", "", "Set by `lanecl run --trace`: the file that collects spans.")
EXPLAIN = Variable(
    "LANECL_EXPLAIN", "", "Set by `lanecl run --explain`: the folder that collects run times."
)

TUNING = Variable("LANECL_TUNING", "1", "`0` keeps every kernel on its general code.")
BASELINE_CODE = Variable(
    "LANECL_STAND_INS", "1", "`0` builds vector code even for a long kernel's small first launch."
)
PLAN = Variable(
    "LANECL_PLAN", "", "For tests: builds every launch with this plan, such as `tuned` or `scalar`."
)
BUILD_OPTIONS = Variable(
    "LANECL_BUILD_OPTIONS", "", "Added to every build from source, such as `-cl-opt-disable`."
)
CHECK = Variable(
    "LANECL_CHECK", "", "`1` checks kernels; or some of `bounds,barriers,division,races`."
)
CHECK_SHADOW_MIB = Variable("LANECL_CHECK_SHADOW_MIB", "2048", "The race check's shadow memory.")
CHECK_LOG = Variable("LANECL_CHECK_LOG", "", "Set by `lanecl run --check`, to collect findings.")
MAX_CHECK_FINDINGS = limit(64, "faults", "Different faults that one checked launch reports.")
CHECK_FREED_BLOCKS = limit(1024, "allocations", "The freed SVM and USM that a checked run knows.")
CHECK_FREED_BYTES = limit(256 << 20, "bytes", "The same, besides the latest allocation.")
MAX_CHECK_BARRIERS = limit(1 << 20, "barriers", "Barriers of a work-group with races checked.")
COMPILER_IDLE_SECONDS = limit(10, "seconds", "How long the compiler stays with nothing to do.")
LAST_BUILD_SECONDS = limit(15, "seconds", "How long a tuning build may outlast the application.")
MAX_COMPILERS = limit(8, "processes", "Builds that run at once. Further ones wait.")
MAX_BUILD_LOG = limit(1 << 20, "characters", "Clang's diagnostics for one build. The rest are cut.")

PRINTF_BYTES = limit(4 << 20, "bytes", "The printf records of one launch.")
PRINTF_FIELD_DIGITS = limit(4, "digits", "A width or a precision in printf.")
ENQUEUE_DEPTH = limit(1 << 20, "levels", "Kernels that enqueue one another, from a host's launch.")
REFUSED_DEPTH = limit(1024, "levels", "The depth past which the next limit counts.")
REFUSED_KERNELS = limit(1 << 18, "kernels", "Those of a launch that find no room to enqueue.")
DEVICE_QUEUE_BYTES = limit(64 << 20, "bytes", "The size of a queue on the device.")
DEVICE_EVENTS = limit(1 << 16, "events", "Those that a launch and its children have at once.")
VARIABLE_ALIGNMENT = limit(4096, "bytes", "The alignment of a variable or a type.")
TYPE_DEPTH = limit(512, "levels", "The nesting of structs, unions and arrays in a type.")
LOOP_DEPTH = limit(128, "levels", "The nesting of loops, with those in called functions.")
SUB_GROUP_PRIVATE_BYTES = limit(
    16 << 20, "bytes", "A work-item's variables, in a kernel that calls sub-group functions."
)
SPIRV_TYPE_BYTES = limit(1 << 40, "bytes", "The size of a SPIR-V type.")
SPIRV_CONSTANT_BYTES = limit(256 << 20, "bytes", "The constants of a SPIR-V module, as text.")
IMAGE_2D_SIZE = limit(32768, "pixels", "The width and height of a 1D or 2D image.")
IMAGE_3D_SIZE = limit(2048, "pixels", "Each side of a 3D image.")
IMAGE_ARRAY_SIZE = limit(2048, "images", "The length of an image array.")
IMAGE_BUFFER_SIZE = limit(1 << 27, "pixels", "The width of a 1D image from a buffer.")
IMAGE_SLICE_PIXELS = limit((1 << 31) - 1, "pixels", "An image's row pitch times its height.")
MAX_THREADS = limit(1024, "threads", "Threads that run kernels.")
