"""vload and vstore, asynchronous copies, and the address-space functions."""

import numpy as np
import pyopencl
import pytest

from tests.library.values import CL3, DTYPES


@pytest.mark.parametrize(("name", "width"), [("char", 3), ("float", 3), ("int", 8), ("double", 16)])
def test_vload_and_vstore_in_every_space_need_only_element_alignment(ocl, name, width):
    items = 12
    source = f"""kernel void k(global {name} *out, constant {name} *in) {{
        local {name} shared[{items * width + 1}];
        {name} own[{width + 1}];
        size_t i = get_global_id(0);
        vstore{width}(vload{width}(i, in + 1), 0, own + 1);
        vstore{width}(vload{width}(0, own + 1), i, shared + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        vstore{width}(vload{width}({items - 1} - i, shared + 1), i, out + 1);
    }}"""
    data = np.arange(1, items * width + 3).astype(DTYPES[name])
    out, _ = ocl.run(source, items, np.zeros_like(data), data, local=items)
    np.testing.assert_array_equal(out, [0, *data[1:-1].reshape(items, width)[::-1].ravel(), 0])


def test_vload_half_reads_every_half(ocl):
    source = """kernel void k(global float4 *out, global const half *in) {
        out[get_global_id(0)] = vload_half4(get_global_id(0), in);
    }"""
    halves = np.arange(1 << 16).astype("u2").view("f2")
    out, _ = ocl.run(source, 1 << 14, np.zeros(1 << 16, "f4"), halves)
    np.testing.assert_array_equal(out, halves.astype("f4"))


def test_aligned_half_triples_step_by_four_and_leave_the_fourth_alone(ocl):
    source = """kernel void k(global half *packed, global half *padded, global const half *in) {
        size_t i = get_global_id(0);
        vstore_half3(vloada_half3(i, in), i, packed);
        vstorea_half3(vload_half3(i, in), i, padded);
    }"""
    data = np.arange(1, 81, dtype="f2")
    packed, padded, _ = ocl.run(source, 20, np.zeros((20, 3), "f2"), np.zeros((20, 4), "f2"), data)
    np.testing.assert_array_equal(packed, data.reshape(20, 4)[:, :3])
    np.testing.assert_array_equal(padded, np.pad(data[:60].reshape(20, 3), ((0, 0), (0, 1))))


@pytest.mark.parametrize(("name", "size"), [("uchar", 1), ("float", 4), ("short3", 8)])
def test_asynchronous_copies(ocl, name, size):
    source = f"""kernel void k(global {name} *out, global const {name} *in) {{
        local {name} tile[20];
        out += 60 * get_group_id(0), in += 60 * get_group_id(0);
        prefetch(in, 60);
        event_t event = async_work_group_copy(tile, in, 10, 0);
        event = async_work_group_strided_copy(tile + 10, in + 10, 10, 5, event);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(out, tile, 20, 3, 0);
        wait_group_events(1, &event);
    }}"""
    data = np.random.default_rng(1).integers(1, 120, (3, 60)).astype(f"u{size}")
    out, _ = ocl.run(source, (15, 3), np.zeros_like(data), data, local=(5, 3))
    expected = np.zeros_like(data)
    expected[:, ::3] = np.hstack([data[:, :10], data[:, 10::5]])
    np.testing.assert_array_equal(out, expected)


def test_a_generic_pointer_knows_its_address_space(ocl):
    source = """
    global int program_scope;
    kernel void k(global int *out, local int *argument) {
        local int shared[64];
        int own[4];
        size_t i = get_global_id(0);
        int *choices[] = {out + i, &program_scope, shared + i, argument, own + i % 4, 0};
        int *p = choices[i % 6];
        out[i] = !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p)
               + 8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
    }"""
    (out,) = ocl.run(source, 60, np.zeros(60, "i4"), pyopencl.LocalMemory(16), options=CL3)
    assert out.tolist() == [1, 1, 10, 10, 4, 0] * 10


def test_a_call_that_stays_a_call_reaches_a_local_variable(ocl):
    source = """
    __attribute__((noinline)) void fill(local int *tile) { tile[7] = 49; }
    kernel void k(global int *out) {
        local int tile[8];
        int i = get_local_id(0);
        if (i < 7) tile[i] = i * i; else fill(tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t event = async_work_group_copy(out, tile, 8, 0);
        wait_group_events(1, &event);
    }"""
    (out,) = ocl.run(source, 8, np.zeros(8, "i4"), local=8)
    assert out.tolist() == [i * i for i in range(8)]
