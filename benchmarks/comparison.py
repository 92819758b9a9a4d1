"""What the benchmarks share: running a process on one driver, and the means of ratios."""

from __future__ import annotations

import argparse
import os
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CLEARED = (
    "OCL_ICD_FILENAMES",
    "LANECL_CACHE_DIR",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "OPENBLAS_NUM_THREADS",
)


@dataclass(frozen=True)
class Driver:
    name: str
    vendors: Path | None  # None offers no OpenCL at all

    @staticmethod
    def parse(text: str) -> Driver:
        name, _, vendors = text.partition("=")
        if not name or not vendors or not any(Path(vendors).glob("*.icd")):
            raise argparse.ArgumentTypeError(f"{text!r} is not NAME=DIR with an .icd file in DIR")
        return Driver(name, Path(vendors).resolve())

    def environment(self, home: Path) -> dict[str, str]:
        """An environment that offers this driver alone and keeps all its caches in `home`."""
        env = {name: value for name, value in os.environ.items() if name not in CLEARED}
        env |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "TMPDIR"), str(home))
        env["OCL_ICD_VENDORS"] = f"{self.vendors or home}/"
        if self.vendors is None:
            return env
        env["OPENBLAS_NUM_THREADS"] = "1"  # keeps the threads of numpy off the cores
        # The application would otherwise load the system's libstdc++, too old for the driver.
        if self.vendors.parts[-3:] == ("etc", "OpenCL", "vendors"):
            runtime = self.vendors.parents[2] / "lib" / "libstdc++.so.6"
            if runtime.exists():
                env["LD_PRELOAD"] = f"{runtime} {env.get('LD_PRELOAD', '')}".strip()
        return env


def geomean(ratios: Iterable[float | None]) -> float | None:
    """Leaves out the unknown ratios. A failure, which counts as 0, makes it 0."""
    known = [value for value in ratios if value is not None]
    if not known:
        return None
    return statistics.geometric_mean(known) if all(known) else 0.0
