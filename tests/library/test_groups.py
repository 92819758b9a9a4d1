"""Work-group and sub-group collectives against numpy, in groups that end in a short sub-group."""

import os

import numpy as np
import pytest

from tests.library.values import CL3, DTYPES, FLOATS, check, limits

LANES = 32 if os.environ["LANECL_DEVICES"] == "gpu" else 8
GROUP = 2 * LANES + 5
COUNT = 3 * GROUP
LOCAL_ID = np.arange(COUNT) % GROUP
LANE = LOCAL_ID % LANES
WORK_GROUPS = np.arange(COUNT) // GROUP
SUB_GROUPS = np.arange(COUNT) - LANE
EVERYONE = np.ones(COUNT, bool)


def small_numbers(name, seed=1):
    return np.random.default_rng(seed).choice([1, 1, 2, 3, -1, -2], COUNT).astype(DTYPES[name])


def operations(name):
    low, high = (-np.inf, np.inf) if name in FLOATS else limits(name)
    return {"add": (np.add, 0), "min": (np.minimum, high), "max": (np.maximum, low)}


def collect(x, operation, identity, groups, span, active=EVERYONE):
    """Each work-item's fold over the active members of its group: all, up to it, or before it."""
    order = np.arange(COUNT)
    results = []
    for i in order:
        reach = {"reduce": COUNT, "scan_inclusive": i + 1, "scan_exclusive": i}[span]
        members = x[(groups == groups[i]) & active & (order < reach)]
        results.append(operation.reduce(members, dtype=x.dtype, initial=identity))
    return np.ma.array(results, dtype=x.dtype, mask=~active)


SPANS = ("reduce", "scan_inclusive", "scan_exclusive")


@pytest.mark.parametrize(
    ("prefix", "groups", "name"),
    [
        *(("work_group", WORK_GROUPS, name) for name in ("int", "ulong", "half", "double")),
        *(("sub_group", SUB_GROUPS, name) for name in ("char", "uint", "long", "float")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reductions_scans_and_votes(ocl, prefix, groups, name):
    x = small_numbers(name)
    expected = {
        f"{prefix}_{span}_{label}(x)": collect(x, *operation, groups, span)
        for label, operation in operations(name).items()
        for span in SPANS
    }
    first = np.searchsorted(groups, groups)
    expected[f"{prefix}_broadcast(x, 3)"] = x[first + 3]
    marked = (np.arange(COUNT) == 30).astype("i4")
    anyone = collect(marked, np.maximum, 0, groups, "reduce")
    expected[f"!!{prefix}_any(i == 30 ? -4 : 0)"] = anyone
    expected[f"!!{prefix}_all(i == 30 ? 0 : -4)"] = 1 - anyone
    check(ocl, expected, {"x": x}, local=GROUP)


def test_work_group_functions_in_three_dimensions_and_a_loop(ocl):
    source = """kernel void k(global int2 *out) {
        int total = 0, id = get_local_linear_id();
        for (int round = 1; round <= 3; round++)
            total += work_group_scan_inclusive_add(id * round);
        out[id] = (int2)(total, work_group_broadcast(id, 3, 2, 1));
    }"""
    (out,) = ocl.run(source, (5, 3, 2), np.zeros((30, 2), "i4"), local=(5, 3, 2), options=CL3)
    assert out.tolist() == [[3 * i * (i + 1), 28] for i in range(30)]


@pytest.mark.parametrize("name", ["ushort", "long", "float"])
def test_non_uniform_arithmetic_leaves_inactive_lanes_out(ocl, name):
    x, active = small_numbers(name), small_numbers("int", 2) > 0
    table = operations(name) | {"mul": (np.multiply, 1)}
    if name not in FLOATS:
        table |= {"xor": (np.bitwise_xor, 0), "and": (np.bitwise_and, ~x.dtype.type(0))}
    calls = {}
    for label, operation in table.items():
        for span in SPANS:
            call = f"sub_group_non_uniform_{span}_{label}(x)"
            calls[call] = collect(x, *operation, SUB_GROUPS, span, active)
        clusters = SUB_GROUPS + LANE // 4
        call = f"sub_group_clustered_reduce_{label}(x, 4)"
        calls[call] = collect(x, *operation, clusters, "reduce", active)
    expected = {f"active ? {call} : 0": want for call, want in calls.items()}
    check(ocl, expected, {"x": x, "active": active.astype("i4")}, local=GROUP)


@pytest.mark.parametrize("name", ["uchar", "half", "double"])
def test_shuffles(ocl, name):
    x = np.arange(COUNT).astype(DTYPES[name])
    sizes = np.bincount(SUB_GROUPS)[SUB_GROUPS]
    sources = {
        "sub_group_shuffle(x, get_sub_group_local_id() * 3 % 8)": LANE * 3 % 8,
        "sub_group_shuffle_xor(x, 5)": LANE ^ 5,
        "sub_group_shuffle_up(x, 2)": LANE - 2,
        "sub_group_shuffle_down(x, 3)": LANE + 3,
        "sub_group_rotate(x, -3)": (LANE - 3) % LANES,
        "sub_group_clustered_rotate(x, 3, 4)": LANE // 4 * 4 + (LANE + 3) % 4,
        f"sub_group_non_uniform_broadcast(({name}3)(0, 0, x), 2).z": LANE * 0 + 2,
    }
    expected = {
        call: np.ma.array(x.take(SUB_GROUPS + lane, mode="clip"), mask=(lane < 0) | (lane >= sizes))
        for call, lane in sources.items()
    }
    check(ocl, expected, {"x": x}, local=GROUP)


def test_sizes_ballots_and_elections(ocl):
    active = small_numbers("int", 2) > 0
    ballot = collect(1 << LANE, np.add, 0, SUB_GROUPS, "reduce", active).data
    lowest = np.array([(int(b) & -int(b)).bit_length() - 1 for b in ballot])
    votes = "sub_group_ballot(active)"
    values = {
        "get_sub_group_size()": np.bincount(SUB_GROUPS)[SUB_GROUPS],
        "get_max_sub_group_size()": LANES,
        "get_num_sub_groups()": 3,
        "get_enqueued_num_sub_groups()": 3,
        "get_sub_group_id()": LOCAL_ID // LANES,
        "get_sub_group_local_id()": LANE,
        "get_sub_group_ge_mask().x": (1 << LANES) - (1 << LANE),
        "get_sub_group_le_mask().x": (2 << LANE) - 1,
        f"{votes}.x": ballot,
        f"!!sub_group_inverse_ballot({votes})": active,
        f"sub_group_ballot_bit_count({votes})": [int(b).bit_count() for b in ballot],
        f"sub_group_ballot_exclusive_scan({votes})": [
            int(b).bit_count() for b in ballot % (1 << LANE)
        ],
        f"sub_group_ballot_find_lsb({votes})": lowest,
        f"sub_group_ballot_find_msb({votes})": [int(b).bit_length() - 1 for b in ballot],
        "active && sub_group_elect()": lowest == LANE,
        "active ? sub_group_broadcast_first((int)i) : 0": (SUB_GROUPS + lowest) * active,
        "active && sub_group_non_uniform_all_equal(active)": active,
        "sub_group_non_uniform_all_equal((int)i)": 0,
        "!!sub_group_non_uniform_reduce_logical_xor(active * 2)": [
            int(b).bit_count() % 2 for b in ballot
        ],
    }
    expected = {call: np.broadcast_to(want, COUNT).astype("i4") for call, want in values.items()}
    check(ocl, expected, {"active": active.astype("i4")}, local=GROUP)


def test_sub_group_barrier_orders_local_memory(ocl):
    source = """kernel void k(global int *out) {
        local int shared[24];
        int id = get_local_id(0);
        shared[id] = id * id;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[id ^ 7];
    }"""
    (out,) = ocl.run(source, 24, np.zeros(24, "i4"), local=24, options=CL3)
    assert out.tolist() == [(i ^ 7) ** 2 for i in range(24)]


def test_the_largest_group_with_large_private_arrays_and_every_fence(ocl):
    source = """kernel void k(global int *out) {
        int own[4096], item = get_local_id(0);
        local int shared[4096];
        for (int i = 0; i < 4096; i++) own[i] = item + i;
        shared[item] = own[out[item]];
        write_mem_fence(CLK_LOCAL_MEM_FENCE), mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
        read_mem_fence(CLK_LOCAL_MEM_FENCE);
        out[item] = shared[get_local_size(0) - 1 - item] + own[4095 - out[item]];
    }"""
    size = ocl.device.max_work_group_size
    picks = np.random.default_rng(1).integers(0, 4096, size, "i4")
    (out,) = ocl.run(source, size, picks, local=size, options="-cl-std=CL3.0")
    np.testing.assert_array_equal(out, 4095 + size - 1 + picks[::-1] - picks)
