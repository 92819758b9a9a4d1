"""Measures this checkout beside its peers, and records the results. `make bench` runs it.

Each part writes benchmarks/results/PART.json, from which report.py writes the docs' figures.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from lanecl.icd.home import vendors_folder

HERE = Path(__file__).resolve().parent
PEERS = {"pocl": "pocl-cpu=7.1", "intel": "intel-opencl-rt=2026"}
PARTS: dict[str, list[str | Path]] = {
    "yardstick": [HERE / "yardstick/run.py"],
    "kinds": [HERE / "yardstick/run.py", "--suite", HERE / "kinds"],
    "latency": [HERE / "yardstick/run.py", "--latency"],
    "apps": [HERE / "apps/run.py"],
    "math": [HERE / "math/throughput.py"],
}


def fetch_peer(prefix: Path, package: str) -> Path:
    """Returns its vendors folder."""
    vendors = prefix / "etc/OpenCL/vendors"
    if not vendors.exists():
        create = ["micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix"]
        subprocess.run([*create, str(prefix), package], check=True)
    return vendors


def machine() -> str:
    description = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", description)[0]
    vectors = "AVX-512" if "avx512f" in description else "AVX2" if "avx2" in description else "SSE"
    return f"{len(os.sched_getaffinity(0))} CPUs of an {model} with {vectors}"


def measure(part: str, drivers: dict[str, Path], results: Path) -> bool:
    """Whether lanecl passed. Its failures are recorded too."""
    named = [f"{name}={vendors}" for name, vendors in drivers.items()]
    options = named if part == "math" else [f"--driver={driver}" for driver in named]
    record = results / f"{part}.json"
    draft = record.with_suffix(".new")
    status = subprocess.run([sys.executable, *PARTS[part], *options, "--json", draft]).returncode
    if draft.exists():
        figures = {"machine": machine(), **json.loads(draft.read_text())}
        record.write_text(json.dumps(figures, indent=1) + "\n")
        draft.unlink()
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    add("--peers", type=Path, default=HERE.parent / "build/peers", metavar="DIR")
    add("--results", type=Path, default=HERE / "results", metavar="DIR")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    drivers = {"lanecl": vendors_folder()}
    for name, package in PEERS.items():
        drivers[name] = fetch_peer(arguments.peers.resolve() / name, package)
    arguments.results.mkdir(parents=True, exist_ok=True)
    passed = [measure(part, drivers, arguments.results) for part in arguments.parts or PARTS]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
