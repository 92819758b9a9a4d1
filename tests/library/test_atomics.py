"""Atomics under contention from every lane and every thread."""

import numpy as np
import pytest

from tests.library.values import CL3, DTYPES, PRELUDE, operands

ITEMS, GROUP = 3600, 36
REDUCTIONS = {
    "add": np.add, "sub": np.subtract, "min": np.minimum, "max": np.maximum,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
}  # fmt: skip


def run_reductions(ocl, name, cell, call, operations, x, start, space):
    """Each group applies every operation to its own cells if local, and to shared ones if not."""
    count = len(operations)
    cells = "out" if space == "global" else "shared"
    calls = (
        f"{call}{op}(({space} {cell} *){cells} + {n}, x[i]);" for n, op in enumerate(operations)
    )
    source = f"""{PRELUDE} kernel void k(global {name} *out, global {name} *x) {{
        local {name} shared[{count}];
        size_t i = get_global_id(0), j = get_local_id(0), mine = get_group_id(0) * {count} + j;
        if (j < {count}) shared[j] = out[mine];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i % 7) {{ {"".join(calls)} }}
        barrier(CLK_LOCAL_MEM_FENCE);
        if (j < {count} && {int(space == "local")}) out[mine] = shared[j];
    }}"""
    before = np.full((len(x) // GROUP, count), start, x.dtype)
    expected, active = before.copy(), np.flatnonzero(np.arange(len(x)) % 7)
    for n, operation in enumerate(operations):
        REDUCTIONS[operation].at(expected[:, n], active // GROUP * (space == "local"), x[active])
    out, _ = ocl.run(source, len(x), before, x, local=GROUP, options=CL3)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize(
    ("name", "cell", "call"),
    [
        ("int", "int", "atomic_"),
        ("ulong", "ulong", "atom_"),
        ("uint", "atomic_uint", "atomic_fetch_"),
        ("long", "atomic_long", "atomic_fetch_"),
    ],
)
def test_integer_reductions(ocl, name, cell, call, space):
    run_reductions(ocl, name, cell, call, list(REDUCTIONS), operands(name, 1, ITEMS), 85, space)


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("name", ["half", "float", "double"])
def test_float_reductions(ocl, name, space):
    x = np.random.default_rng(1).integers(-3, 4, 20 * GROUP).astype(DTYPES[name])
    operations = ["add", "sub", "min", "max"]
    run_reductions(ocl, name, f"atomic_{name}", "atomic_fetch_", operations, x, 1, space)


@pytest.mark.parametrize(
    "ticket",
    [
        "t = atomic_inc(counter);",
        "t = -atomic_dec(counter);",
        "t = atomic_fetch_add_explicit(cell, 1, memory_order_relaxed, memory_scope_device);",
        "do t = *counter; while (atomic_cmpxchg(counter, t, t + 1) != t);",
        "t = atomic_load(cell); while (!atomic_compare_exchange_weak(cell, &t, t + 1));",
        "while (atomic_xchg(counter + 1, 1)) {} t = (*counter)++; atomic_xchg(counter + 1, 0);",
        """while (atomic_flag_test_and_set_explicit(flag, memory_order_acquire)) {}
           t = (*counter)++;
           atomic_flag_clear_explicit(flag, memory_order_release);""",
    ],
)
def test_every_work_item_draws_a_ticket_of_its_own(ocl, ticket):
    source = f"""kernel void k(global int *out, volatile global int *counter) {{
        volatile atomic_int *cell = (volatile global atomic_int *)counter;
        volatile atomic_flag *flag = (volatile global atomic_flag *)counter + 1;
        int t;
        {ticket}
        out[get_global_id(0)] = t;
    }}"""
    arrays = np.zeros(ITEMS, "i4"), np.zeros(2, "i4")
    out, _ = ocl.run(source, ITEMS, *arrays, local=GROUP, options=CL3)
    np.testing.assert_array_equal(np.sort(out), np.arange(ITEMS))


def test_float_cells_are_stored_exchanged_and_compared(ocl):
    source = """kernel void k(global float4 *out, global atomic_float *cells) {
        size_t i = get_global_id(0);
        atomic_init(cells + i, 0.5f);
        float first = atomic_exchange(cells + i, (float)i), expected = 3;
        bool swapped = atomic_compare_exchange_strong(cells + i, &expected, -1.0f);
        out[i] = (float4)(first, expected, swapped, atomic_load(cells + i));
        memory_order order = i % 2 ? memory_order_seq_cst : memory_order_release;
        atomic_store_explicit(cells + i, 2.0f * i, order);
    }"""
    out, cells = ocl.run(source, 20, np.zeros((20, 4), "f4"), np.zeros(20, "f4"), options=CL3)
    assert out.tolist() == [[0.5, i, i == 3, -1 if i == 3 else i] for i in range(20)]
    assert cells.tolist() == list(range(0, 40, 2))
