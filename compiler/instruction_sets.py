"""The one list of instruction sets."""

from __future__ import annotations

import os

# The CPU's, by architecture: the bits of a vector register, and the flags that /proc/cpuinfo must
# show. Each needs all that those before it need.
ARCHITECTURES = {
    "x86_64": {
        "sse4": (128, ""),
        "avx2": (256, "avx2 fma f16c bmi1 bmi2"),
        "avx512": (512, "avx512f avx512vl avx512bw avx512dq avx512cd"),
    },
    "aarch64": {"neon": (128, "")},
}
INSTRUCTION_SETS = {name: each for sets in ARCHITECTURES.values() for name, each in sets.items()}
HOST = os.uname().machine
# The cards' that LLVM knows, as in "sm_90", each with the version of PTX that is written for it:
# that of CUDA 12.0, or else the first that has the card.
PTX_VERSIONS = dict.fromkeys((70, 72, 75, 80, 86, 87, 89, 90), 80)
PTX_VERSIONS |= {100: 86, 101: 86, 103: 88, 110: 90, 120: 87, 121: 88}


def is_card(isa: str) -> bool:
    return isa.startswith("sm_")
