"""Fails if the C includes its headers in a circle, or against its layers. `make lint` runs it."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = ["runtime", "driver", "icd"]  # lowest first
# What each module must not reach, even through others. A module is NAME.c with NAME.h.
FORBIDDEN = {"command": {"pool", "scheduler"}, "pool": {"command", "scheduler"}}


def problems(root: Path) -> list[str]:
    found = []
    uses: dict[str, set[str]] = {}
    for level, folder in enumerate(FOLDERS):
        for path in sorted((root / folder).rglob("*.[ch]")):
            module = uses.setdefault(f"{folder}/{path.stem}", set())
            for name in re.findall(r'#include "(\w+/.*)"', path.read_text("utf-8")):
                header = Path(name)
                if header.parts[0] in FOLDERS[level + 1 :]:
                    found.append(f"{path.relative_to(root)} includes {name}, of a higher layer")
                if (header.parts[0], header.stem) != (folder, path.stem):
                    module.add(f"{header.parts[0]}/{header.stem}")
    try:
        for name in graphlib.TopologicalSorter(uses).static_order():
            uses[name] = uses.get(name, set()).union(*(uses[each] for each in uses.get(name, ())))
    except graphlib.CycleError as error:
        return [*found, f"these include each other in a circle: {', '.join(error.args[1][1:])}"]
    for name, others in FORBIDDEN.items():
        reached = [other for other in others if f"runtime/{other}" in uses[f"runtime/{name}"]]
        found += [f"{name}.c must not know {other}.h" for other in sorted(reached)]
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems(ROOT)) or None)
