"""Lanes of three elements, and small elements that travel in words."""

import ctypes
import mmap

import numpy as np
import pytest

from lanecl.compiler.backends.cpu import llvm
from lanecl.runtime.devices.cpu import machine
from tests.compiler.direct import compiled, launch_facts, run

ITEMS = 64
SIZES = (ITEMS, 1, 1)
PLANS = ["general", "tuned", "tuned+packed", "tuned+half", "tuned+inserts"]


def before_a_closed_page(values):
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    end = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(end, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    placed = memory[mmap.PAGESIZE - values.nbytes : mmap.PAGESIZE].view(values.dtype)
    placed[:] = values
    return placed


def built(element, body, plan, isa=None):
    parameters = f"global {element} *out, global const {element} *in, global const int *order"
    source = f"kernel void k({parameters}) {{ int i = get_global_id(0); {body} }}"
    return compiled(source, plan, isa or machine.isa(), **launch_facts(SIZES, SIZES))


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize(
    "element, dtype, index", [("uchar", "u1", "i"), ("uchar", "u1", "order[i]"), ("int", "i4", "i")]
)
def test_triples_reach_past_no_buffer(tmp_path, element, dtype, index, plan):
    job = built(element, f"vstore3(vload3({index}, in).zxy, i, out);", f"{plan}+lanes")
    order = np.arange(ITEMS, dtype=np.int32)[:: 1 if index == "i" else -1].copy()
    values = before_a_closed_page(np.arange(3 * ITEMS, dtype=dtype))
    out = before_a_closed_page(np.zeros_like(values))
    run(job, tmp_path, SIZES, SIZES, out, values, order)
    assert out.tolist() == values.reshape(-1, 3)[order][:, [2, 0, 1]].ravel().tolist()


@pytest.mark.parametrize("count", [1, 2, 3, 5, 6, 7])
def test_a_masked_gather_of_bytes_reaches_past_no_buffer(tmp_path, count):
    total = " + ".join(f"in[order[i] + {at}] * {at + 1}" for at in range(count))
    job = built("uchar", f"if (order[i] >= 0) out[i] = {total};", "general")
    values, out = before_a_closed_page(np.arange(ITEMS, dtype="u1")), np.zeros(ITEMS, "u1")
    order = np.minimum(np.arange(ITEMS, dtype=np.int32), ITEMS - count)
    order[::3] = -(1 << 30)
    run(job, tmp_path, SIZES, SIZES, out, values, order)
    weights = np.arange(1, count + 1)
    assert out.tolist() == [values[at:][:count] @ weights % 256 if at >= 0 else 0 for at in order]


def test_pixels_are_not_gathered_byte_by_byte():
    job = built("uchar", "vstore3(vload3(order[i], in) / (uchar)3, i, out);", "general", "avx2")
    assert b"vpinsrb" not in llvm.machine_code(job.module, job.recipe.target, 2, assembly=True)


@pytest.mark.parametrize("element", ["uchar", "ushort", "uint"])
def test_an_index_of_two_masks_leaves_its_vector_alone(tmp_path, element):
    """LLVM 22 has taken its neighbour for its upper half."""
    index = f"({element})((order[i] & 63) & order[i + 1])"
    job = built("int", f"out[i] = in[{index}];", "tuned+inserts")
    values, order = np.arange(ITEMS, dtype="i4") * 3, np.arange(ITEMS + 1, dtype="i4") * 77
    out = np.zeros_like(values)
    run(job, tmp_path, SIZES, SIZES, out, values, order)
    assert out.tolist() == values[order[:-1] & 63 & order[1:]].tolist()
