"""Compiles to PTX, and assembles, each kernel of the programs that a run of the tests has built.

pytest --keep-cache FOLDER; python -m tests.compiler.nvptx.every_kernel FOLDER [PLAN]
"""

import marshal
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

from lanecl.compiler.backends.nvptx import llvm
from lanecl.compiler.protocol import SEAL_BYTES, WARP_SIZE
from lanecl.compiler.server import allow_deep_nesting
from tests.compiler.nvptx.building import MANY, assembled, jobs

MOST_FUNCTIONS = 500  # ptxas takes minutes and gigabytes for a longer chain of calls
REFUSED = re.compile("a card('s work-groups have at most| has no __builtin_| aligns local memory)")


def units(cache):
    """The cache has the reply to a build beside its folder, and that to a link alone."""
    for path in Path(cache, "lanecl").glob("*.entry"):
        entry = marshal.loads(data) if (data := path.read_bytes()[SEAL_BYTES:]) else None
        reply = entry[-1] if isinstance(entry, tuple) else entry
        if isinstance(reply, dict) and reply.get("unit") and reply["unit"]["manifest"]:
            yield reply["unit"]


def is_for_cards(kernel):
    return (
        kernel.get("required_sub_group_size", WARP_SIZE) <= WARP_SIZE
        and "enqueue_errors" not in kernel
        and all(each["kind"] not in ("pipe", "queue") for each in kernel["arguments"])
    )


def fault(task):
    ir, kernel, plan = task
    try:
        unit = {"ir": ir, "manifest": {"kernels": [kernel]}}
        (job,) = jobs(unit, plan, **({} if plan == "general" else MANY))
        if len(job.module.definitions()) > MOST_FUNCTIONS:
            return None if llvm.ptx(job) else f"{kernel['name']}: no PTX"
        with tempfile.TemporaryDirectory() as folder:
            assembled(job, Path(folder))
    except Exception as error:
        return None if REFUSED.search(str(error)) else f"{kernel['name']}: {error!r:.500}"
    return None


def main(cache, plan="general"):
    allow_deep_nesting()
    programs = {unit["ir"]: unit["manifest"]["kernels"] for unit in units(cache)}
    tasks = [(ir, each, plan) for ir in programs for each in programs[ir] if is_for_cards(each)]
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        faults = list(filter(None, pool.imap(fault, tasks, 4)))
    print(*faults, f"{len(faults)} of {len(tasks)} kernels failed", sep="\n")
    return bool(faults) or not tasks


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
