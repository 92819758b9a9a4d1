"""`lanecl run --explain`: what holds back the kernels in which an application spent its time."""

from __future__ import annotations

import marshal
import os
import struct
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lanecl import settings
from lanecl.cli.explain import BOLD, Line, explanation_lines, show
from lanecl.compiler.backends.cpu.explain import explain
from lanecl.compiler.protocol import GenerateRequest, Variant
from lanecl.compiler.server import allow_deep_nesting

TALLY = struct.Struct("=QQ")  # struct tally of code.h
HOT_SHARE, MOST_EXPLAINED, MOST_LISTED = 0.02, 10, 20


class Tally(NamedTuple):
    ns: int
    launches: int
    request: GenerateRequest  # without its IR
    variant: Variant
    facts: str  # in words


class Kernel(NamedTuple):
    name: str
    program: Path  # of its IR
    tallies: list[Tally]  # the longest first

    @property
    def ns(self) -> int:
        return sum(tally.ns for tally in self.tallies)

    @property
    def usual(self) -> Tally:
        """Baseline code says nothing of the kernel, unless that is all that ran."""
        lasting = (tally for tally in self.tallies if not tally.variant["is_baseline"])
        return next(lasting, self.tallies[0])


@contextmanager
def explaining() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="lanecl-explain-") as folder:
        os.environ[settings.EXPLAIN.name] = folder
        os.environ["PYOPENCL_NO_CACHE"] = "1"  # the binaries that it keeps have no source lines
        yield
        allow_deep_nesting()
        show(_report(_kernels(Path(folder))), sys.stderr)


def _kernels(folder: Path) -> list[Kernel]:
    """The hottest first. A variant that several processes ran counts as one."""
    found: dict[tuple[str, str], dict[str, Tally]] = defaultdict(dict)
    for path in folder.glob("*.tally"):
        data = path.read_bytes()
        ns, launches = TALLY.unpack_from(data)
        program, request, variant, facts = marshal.loads(data[TALLY.size :])
        if launches:
            tallies = found[request["kernel"]["name"], program]
            key = f"{request['plan']} {facts}"
            known = tallies.get(key, Tally(0, 0, request, variant, facts))
            tallies[key] = known._replace(ns=known.ns + ns, launches=known.launches + launches)
    kernels = (
        Kernel(name, folder / f"{program}.ir", sorted(tallies.values(), key=lambda t: -t.ns))
        for (name, program), tallies in found.items()
    )
    return sorted(kernels, key=lambda kernel: -kernel.ns)


def _report(kernels: list[Kernel]) -> Iterator[Line]:
    if not kernels:
        yield "lanecl: no kernel ran", 0
        return
    all_ns = sum(kernel.ns for kernel in kernels) or 1
    yield " share   thread ms  launches  width  kernel", BOLD
    for kernel in kernels[:MOST_LISTED]:
        launches = sum(tally.launches for tally in kernel.tallies)
        times = f"{kernel.ns / all_ns:6.1%}  {kernel.ns / 1e6:10.3f}  {launches:8}"
        yield f"{times}  {kernel.usual.variant['lanes']:5}  {kernel.name}", 0
    if rest := kernels[MOST_LISTED:]:
        yield f"{sum(kernel.ns for kernel in rest) / all_ns:6.1%}  in {len(rest)} more kernels", 0
    yield "", 0
    for kernel in kernels[:MOST_EXPLAINED]:
        if kernel.ns >= HOT_SHARE * all_ns or kernel is kernels[0]:
            yield f"kernel {kernel.name}: {kernel.ns / all_ns:.1%} of the kernels' time", BOLD
            yield from _explanation(kernel)


def _explanation(kernel: Kernel) -> Iterator[Line]:
    usual = kernel.usual
    request: GenerateRequest = {**usual.request, "ir": kernel.program.read_bytes()}
    if usual.variant["is_baseline"]:
        yield "  it ran only on baseline code, which is quick to build; once hot, it would have:", 0
        request["facts"] = {}
    else:
        share = usual.ns / (kernel.ns or 1)
        yield f"  {share:.0%} of that in plan {request['plan']}, facts: {usual.facts}", 0
    found = explain(request)
    costly = [remark for remark in found.remarks if remark.cost]
    if not found.remarks and usual.variant["lanes"] > 1:
        found.summary.append("its binary has no source lines: build it with -g, or from source")
    elif found.remarks and not costly:
        found.summary.append("every branch and access suits the lanes")
    yield from explanation_lines(found._replace(remarks=costly))
