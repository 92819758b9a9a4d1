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
    "apps": [HERE / "apps/run.py", "--processes=5"],
    "math": [HERE / "math/throughput.py"],
}
# These run only when they are named, since each needs a machine of its kind.
OTHER_PARTS: dict[str, list[str | Path]] = {
    "many_cores": PARTS["yardstick"],
    "gpu": [*PARTS["yardstick"], "--device-type=gpu"],
    "gpu_latency": [*PARTS["latency"], "--device-type=gpu"],
}


def fetch_peer(prefix: Path, package: str) -> Path:
    """Returns its vendors folder."""
    vendors = prefix / "etc/OpenCL/vendors"
    if not vendors.exists():
        create = ["micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix"]
        subprocess.run([*create, str(prefix), package], check=True)
    return vendors


def peers_for(part: str, folder: Path) -> dict[str, Path]:
    if not part.startswith("gpu"):
        return {name: fetch_peer(folder / name, package) for name, package in PEERS.items()}
    vendors = folder / "nvidia"
    vendors.mkdir(parents=True, exist_ok=True)
    (vendors / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    return {"nvidia": vendors}


def machine(part: str) -> str:
    if part.startswith("gpu"):
        query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
        name = subprocess.check_output(query, text=True).strip()
        return "an {} with driver {}".format(*name.split(", "))
    description = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", description)[0]
    vectors = "AVX-512" if "avx512f" in description else "AVX2" if "avx2" in description else "SSE"
    return f"{len(os.sched_getaffinity(0))} CPUs of an {model} with {vectors}"


def measure(part: str, peers: Path, results: Path) -> bool:
    """Whether lanecl passed. Its failures are recorded too."""
    drivers = {"lanecl": vendors_folder(), **peers_for(part, peers)}
    command = [sys.executable, *(PARTS | OTHER_PARTS)[part]]
    named = [f"{name}={vendors}" for name, vendors in drivers.items()]
    options = named if part == "math" else [f"--driver={driver}" for driver in named]
    record = results / f"{part}.json"
    draft = record.with_suffix(".new")
    status = subprocess.run([*command, *options, "--json", draft]).returncode
    if draft.exists():
        figures = {"machine": machine(part), **json.loads(draft.read_text())}
        record.write_text(json.dumps(figures, indent=1) + "\n")
        draft.unlink()
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    known = f"{', '.join(PARTS)} (the default is these), {', '.join(OTHER_PARTS)}"
    add("parts", nargs="*", metavar="PART", help=f"of {known}")
    add("--peers", type=Path, default=HERE.parent / "build/peers", metavar="DIR")
    add("--results", type=Path, default=HERE / "results", metavar="DIR")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - PARTS.keys() - OTHER_PARTS.keys():
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {known}")
    arguments.results.mkdir(parents=True, exist_ok=True)
    peers = arguments.peers.resolve()
    passed = [measure(part, peers, arguments.results) for part in arguments.parts or PARTS]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
