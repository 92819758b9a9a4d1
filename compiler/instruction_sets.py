"""The one list of the CPU's instruction sets. Each needs all that those before it need."""

from __future__ import annotations

# The bits of a vector register, and the flags that /proc/cpuinfo must show.
INSTRUCTION_SETS = {
    "sse4": (128, ""),
    "avx2": (256, "avx2 fma f16c bmi1 bmi2"),
    "avx512": (512, "avx512f avx512vl avx512bw avx512dq avx512cd"),
}
