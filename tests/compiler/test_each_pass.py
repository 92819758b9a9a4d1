"""Every pass of the CPU's pipeline, on the few lines of IR in `passes/NAME.ll`.

The file's function goes through the pipeline up to that pass, though not through LLVM's optimiser
before a later one. A line `;- TEXT` must be in the code before the pass and not after it, and a
line `;+ TEXT` the other way round. In both, a bare `%` stands for any value or block.
`;plan NAME`, `;isa NAME` and `;facts {...}` set those, and `;after NAME` leaves out the passes that
follow NAME.
"""

import ast
import re
from pathlib import Path

import pytest

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.rows import RowsFoundError
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.pipeline import NAMES, SPECIALISING, VECTORISING
from lanecl.compiler.backends.cpu.recipe import recipe_for
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.ir import types
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Allocation
from lanecl.compiler.pipeline import run_passes

ARGUMENTS = [
    {"name": "p", "kind": "global", "offset": 0, "size": 8, "integer": False},
    {"name": "q", "kind": "global", "offset": 8, "size": 8, "integer": False},
    {"name": "n", "kind": "value", "offset": 16, "size": 4, "integer": True},
]


def job_of(text, settings):
    module = Module(re.sub(r"^;.*\n", "", text, flags=re.M))
    name = "k" if "k" in module else "lanecl.item"
    kernel = {"name": name, "arguments": ARGUMENTS, "required_group_size": None, "local_bytes": 512}
    request = {
        "kernel": kernel | {"uniform_groups": False, "prints": False},
        "plan": settings["plan"],
    }
    request["facts"] = ast.literal_eval(settings["facts"])
    job = Job(module, request["kernel"], recipe_for(module, request, TARGETS[settings["isa"]]))
    job.local_variables = {0: Allocation(types.array(types.I32, 128), 4)}
    job.local_offsets, job.polling_functions, job.has_lines = {"tile": 0}, [], False
    return job


def shown(job):
    """The code, and then in words what its text does not show."""
    job.verify()
    notes = {f"lanes: {job.recipe.lanes}", f"functions: {len(job.functions)}"}
    notes.add(f"lane axis: {job.recipe.lane_axis}")
    notes.add(f"loops: {sum(len(Flow(function).loops) for function in job.functions)}")
    notes |= {"merges_groups"} if getattr(job, "merges_groups", False) else set()
    notes |= {f"data argument at {offset}" for offset in job.data_arguments}
    for each in (each for function in job.functions for each in function.instructions()):
        if each.op in ("load", "store"):
            notes.add(f"{each.op} in {each.access.space} memory")
        if each.op in ("br", "store") and each.flags:
            notes.add(f"{each.op} is {each.flags}")
    return "\n".join([job.text(), *sorted(notes)])


def before_and_after(name, text):
    passes = SPECIALISING if name in NAMES[: len(SPECIALISING)] else VECTORISING
    settings = {"plan": "general", "facts": "{}", "isa": "avx2"}
    settings |= dict(re.findall(r"^;(\w+) (.*)", text, re.M))
    job, names = job_of(text, settings), [each.name for each in passes]
    at = names.index(name)
    run_passes(passes[: names.index(settings["after"]) + 1 if "after" in settings else at], job)
    before = shown(job)
    try:
        run_passes([passes[at]], job)
    except RowsFoundError as found:
        return before, f"optimised again: {found.rows.inside.cause.name}"
    return before, shown(job)


@pytest.mark.parametrize("name", NAMES)
def test_pass(name):
    text = (Path(__file__).with_name("passes") / f"{name}.ll").read_text()
    before, after = before_and_after(name, text)
    expectations = re.findall(r"^;([-+]) (.*)", text, re.M)
    assert expectations
    for sign, line in expectations:
        pattern = re.sub(r"%(?!\w)", r"%[\\w.]+", re.escape(line))
        found = [bool(re.search(pattern, " ".join(code.split()))) for code in (before, after)]
        assert found == [sign == "-", sign == "+"], f"{sign} {line}\n{before}\n\n{after}"
