"""Compiles kernels for a card, and assembles the PTX, with no card and no driver."""

import subprocess
from importlib.metadata import files

from lanecl.compiler.backends.nvptx import llvm
from lanecl.compiler.backends.nvptx.pipeline import compile_kernel
from lanecl.compiler.check.instrument import instrument
from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.support.building import build_source

MANY = {"global_size": (1 << 22, 1, 1), "local_size": (256, 1, 1), "zero_offset": True}
MANY |= {"disjoint": True, "aligned": True}
INLINE_PTX = """#pragma OPENCL EXTENSION cl_nv_pragma_unroll : enable
kernel void k(global double *out) {
    local float shared[64];
    uint lane, id = get_local_id(0);
    float x;
    double wide;
    shared[id] = id;
    asm volatile("bar.sync 0;" ::: "memory");
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(x) : "r"(shared + (id ^ 1)));
    asm("add.f32 %0, %0, %0;" : "+f"(x));
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(x));
    asm volatile("st.global.f64 [%0], %1;" :: "l"(out + id), "d"(wide + lane) : "memory");
}"""
LOW_BITS = """typedef struct __attribute__((packed)) { char c; float f; } Packed;
kernel void k(global float *in, global uchar *c, global ushort *s, global uint *i,
              global Packed *p) {
    local uchar shared[2];
    c[0] = as_uint(in[0] + 1), s[0] = as_uint(in[1] + 1), i[0] = as_ulong(in[2] + 0.1);
    c[1] = as_ushort((half)in[3] + 1), p->f = in[4] + 1;
    shared[get_local_id(0)] = as_uint(in[5] + 1);
    c[2] = shared[0];
}"""
SHARING = """kernel void sums(global int *x, global int *sums, global int *total, int n) {
    local int tile[256];
    int i = get_global_id(0), own = get_local_id(0), kept[2] = {0, 0};
    if (i < n) kept[i & 1] = x[i];
    tile[own] = kept[own & 1];
    for (int step = 128; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step) tile[own] += tile[own + step];
    }
    atomic_add(total, kept[0] + kept[1]);
    if (!own) sums[get_group_id(0)] = tile[0];
}
kernel void products(global int *a, global int *b, global int *c, int m, int n, int k) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    if (x >= n || y >= m) return;
    for (int i = 0; i < k; i++) sum += a[y * k + i] * b[i * n + x];
    c[y * n + x] = sum;
    for (int turns = sum % 7; turns && sum % 3 == 0; turns--) c[y * n + x] += a[y * k];
}"""
PAIRS = """kernel void k(global short4 *a, global short4 *b) {
    int i = get_global_id(0);
    short4 x = a[i], y = b[i];
    a[i] = x / y;
    b[i] = max(min(x, y), (short4)0) + min(x, (short4)9) + as_short4(max(as_ushort4(x), (ushort)7));
}"""

NULLS = """typedef struct { local int *shared; private int *own; } Found;
__attribute__((noinline)) int value(volatile Found *f) {
    return (f->shared ? *f->shared : -1) + 1000 * (f->own ? *f->own : -1);
}
kernel void k(global int *x, global int *out, int n) {
    local int tile[64];
    int i = get_local_id(0), kept[64];
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    local int *next = 0;
    for (int j = 0; j < n; j++) {
        kept[j] = tile[j];
        if (tile[j] > x[i] && (!next || *next > tile[j])) next = tile + j;
    }
    volatile Found found = {next, i & 1 ? kept + i : 0};
    out[i] = value(&found);
}"""
CYCLES = """typedef struct State { constant struct State *next; int value; } State;
extern constant State ring[3];
constant State last = {ring, 4};
constant State ring[3] = {{ring + 1, 1}, {ring + 2, 2}, {&last, 3}};
constant State first = {ring + 2, 9};
kernel void k(global int *out) {
    constant State *state = &first;
    for (int i = 0; i < get_global_id(0); i++) state = state->next;
    out[get_global_id(0)] = state->value;
}"""
ROUNDS = """kernel void k(global int *x) {
    local int rounds;
    int i = get_global_id(0), value = x[i];
    if (!get_local_id(0)) rounds = 0;
    for (;;) {
        value = value * 3 / 2 + 1;
        if (value & 1) continue;
        x[i] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!get_local_id(0)) rounds++;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (rounds == 3) break;
    }
}"""

SPACES = """typedef struct { int a[8]; } Eight;
kernel void k(Eight s, global int *out) {
    const int *p = s.a + out[0];
    out[0] = *p, out[1] = to_private(p) != 0, out[2] = to_global(p) != 0;
}"""

TABLES = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { uchar3 colour; uchar weight; } Entry;
constant Entry entries[] = {{(uchar3)(1, 2, 3), 4}, {(uchar3)(5), 6}};
constant float3 corners[] = {(float3)(1, 2, 3), (float3)(0), (float3)(4, 5, 6)};
constant half scale = 2;
kernel void k(global float4 *out) {
    int i = get_global_id(0);
    int3 own[] = {(int3)(7, 8, 9), (int3)(10, 11, 12), (int3)(13, 14, 15)};
    constant half *volatile factor = &scale;
    Entry entry = entries[i % 2];
    out[i] = (float4)(corners[i].z * *factor, own[i].x, entry.colour.z, entry.weight);
}"""


def jobs(unit, plan="general", isa="sm_90", watch=None, checks=(), **facts):
    for kernel in unit["manifest"]["kernels"]:
        request = {"kernel": kernel, "facts": facts, "plan": plan, "isa": isa}
        scalar = scalar_ir(unit["ir"], kernel["name"], "nvptx")
        if checks:
            scalar, _ = instrument(scalar, kernel, checks, "nvptx")
        yield compile_kernel(scalar, request, watch)


def for_card(source, options=""):
    return build_source(source, f"-w {options}", lacks=())


def assembled(job, folder):
    """The job's PTX, which NVIDIA's assembler has accepted, and which needs nothing outside."""
    ptxas = next(each for each in files("nvidia-cuda-nvcc") if each.name == "ptxas").locate()
    (folder / "k.ptx").write_bytes(ptx := llvm.ptx(job))
    command = [ptxas, "-O0", f"-arch=sm_{job.card}", "k.ptx"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert b".extern .func" not in ptx
    return ptx.decode()
