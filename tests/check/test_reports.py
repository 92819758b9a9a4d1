"""What a checked run says, and what it leaves alone."""

import os
import re

from tests.conftest import ROOT
from tests.spirv.modules import kernel_module

HOST = """
import sys, numpy as np, pyopencl
from tests.support.kernels import Harness
ocl = Harness()
"""
OVERRUN = """kernel void k(global int *out, int n) {
\tout[get_global_id(0) + n] = 7; /* "quoted" \x1b[2J é */
}"""
RACE = """kernel void k(global int *out) {
    size_t i = get_global_id(0) + 4 * get_global_id(1);
    if (i == 5) out[0] = 1;
    if (i == 22) out[1] = out[0];
}"""


def script(*statements):
    return "-c", HOST + "\n".join(statements)


def test_report_shows_the_place_and_folds_repeats(checked):
    result = checked(
        *script(
            f"kernel = ocl.kernel({OVERRUN!r})",
            "for _ in range(3): out, = ocl.run(kernel, 4, np.zeros(4, 'i4'), np.int32(2))",
            "print(*out)",
        )
    )
    assert result.stderr.splitlines() == [
        "<source>:2:28: error: out-of-bounds 4-byte write",
        '    2 | \tout[get_global_id(0) + n] = 7; /* "quoted" ?[2J é */',
        "      | \t                          ^",
        "  in kernel 'k', work-item (2, 0, 0), 2 times in this launch",
        "  at offset 16 of argument 0 'out' (global, 16 bytes)",
        "lanecl: 1 fault, seen 6 times",
    ]
    (finding,) = result.findings
    assert (finding["text"], finding["count"]) == (OVERRUN.split("\n")[1], 6)
    assert (result.stdout, result.returncode) == ("0 0 7 7\n", 1)


def test_race_names_both_work_items(checked):
    launch = f"ocl.run({RACE!r}, (4, 6), np.zeros(2, 'i4'), local=(2, 3))"
    (finding,) = checked(*script(launch)).findings
    sides = {each["line"]: each["work_item"] for each in (finding, finding["other"])}
    assert sides == {3: [1, 1, 0], 4: [2, 5, 0]}
    assert not checked(*script(launch), options=("--checks", "bounds,barriers")).findings


def test_clean_run_passes_the_commands_status_on(checked):
    result = checked(
        *script(f"ocl.run({OVERRUN!r}, 4, np.zeros(4, 'i4'), np.int32(0))", "sys.exit(3)")
    )
    assert (result.returncode, result.stderr) == (
        3,
        "lanecl: no faults found in the kernels that ran\n",
    )


def test_shadow_memory_has_a_bound(checked):
    launch = f"ocl.run({RACE!r}, (4, 6), np.zeros(1 << 20, 'i4'))"
    result = checked(*script(launch), LANECL_CHECK_SHADOW_MIB="2")
    assert "races are not checked in 'out'" in result.unchecked[0] in result.stderr
    assert not result.findings


def test_fault_in_a_header_names_the_header(checked, tmp_path):
    (tmp_path / "get.h").write_bytes(b"\xef\xbb\xbf// x\r\nint get(int *p) { return p[2]; }\r\n")
    source = (
        '#include "get.h"\nkernel void k(global int *o) { int pair[2] = {1, 2}; *o = get(pair); }'
    )
    options = f"-cl-std=CL3.0 -I {tmp_path}"
    (finding,) = checked(
        *script(f"ocl.run({source!r}, 1, np.zeros(1, 'i4'), options={options!r})")
    ).findings
    assert os.path.samefile(finding["file"], tmp_path / "get.h")
    assert (finding["line"], finding["text"]) == (2, "int get(int *p) { return p[2]; }")
    assert finding["object"] == {"name": "pair", "space": "private", "argument": None, "size": 8}


def test_spirv_is_checked_at_its_own_lines(checked):
    module = kernel_module(
        "%int* %out",
        "%at = OpPtrAccessChain %int* %out %id; OpLine %file 12 3; OpStore %at %1",
        annotations='%file = OpString "sum.jl"',
    )
    result = checked(
        *script(
            f"program = pyopencl.Program(ocl.context, {module!r}).build()",
            "ocl.run(program.k, 2, np.zeros(1, 'i4'))",
        )
    )
    assert result.stderr.startswith("sum.jl:12:3: error: out-of-bounds")


def test_shared_virtual_memory_is_bounded_by_its_allocation(checked):
    result = checked(
        *script(
            "block = pyopencl.fsvm_empty(ocl.context, 8, np.int32)",
            f"ocl.run({OVERRUN!r}, 4, pyopencl.SVM(block[4:]), np.int32(-4))",
            f"ocl.run({OVERRUN!r}, 4, pyopencl.SVM(np.zeros(4, 'i4')), np.int32(0))",
            f"ocl.run({OVERRUN!r}, 4, pyopencl.SVM(block[4:]), np.int32(1))",
        )
    )
    assert [(each["offset"], each["count"]) for each in result.findings] == [(32, 1)]


USM = """
import numpy as np, pyopencl
from tests.support.api import Api, ffi
from tests.support.kernels import Harness
ocl, api = Harness(), Api(pyopencl._cl.__file__)
def allocate():
    return int(ffi.cast("uintptr_t", api.clHostMemAllocINTEL(ocl.context, None, 32, 0)))
*_, live, freed, _ = (allocate() for _ in range(9))
api.clMemFreeINTEL(ocl.context, freed)
sources = (
    "kernel void k(global int *p, int n) { p[n] = 1; }",
    "typedef struct { ulong p; } S; kernel void k(S s, int n) { ((global int *)s.p)[n] = 1; }",
)
host = np.zeros(8, "i4")
cases = (live + 32, -1), (live, 8), (freed, 1), (host.ctypes.data, 0)
for line, (pointer, n) in enumerate(cases):
    direct, indirect = (ocl.kernel("\\n" * line + source) for source in sources)
    api.clSetKernelArgMemPointerINTEL(direct, 0, pointer)
    indirect.set_arg(0, np.uint64(pointer))
    for kernel in direct, indirect:
        kernel.set_arg(1, np.int32(n))
        pyopencl.enqueue_nd_range_kernel(ocl.queue, kernel, (1,), None).wait()
"""


def test_unified_shared_memory_is_known_however_its_pointers_arrive(checked):
    found = [
        (each["line"], each["kind"], each.get("offset")) for each in checked("-c", USM).findings
    ]
    assert found == [
        *[(2, "out-of-bounds", 32)] * 2,
        *[(3, "freed", 4)] * 2,
        *[(4, "foreign", 0), (4, "out-of-bounds", None)],
    ]


def test_checks_keep_the_results_of_right_kernels(checked, run_python):
    statements = script(
        "from tests.spirv.samples import SOURCES",
        "arguments = np.zeros(64, 'i4'), np.linspace(-2, 2, 64, dtype='f4')",
        "for source in SOURCES.values():",
        "    print(ocl.run(source, 64, *arguments, local=16, options='-cl-std=CL3.0')[0])",
    )
    result = checked(*statements)
    assert (result.findings, result.stdout) == ([], run_python(statements[1]).stdout)


def test_a_crash_is_part_of_the_verdict(checked):
    result = checked("-c", "import os; os.kill(os.getpid(), 9)")
    assert result.unchecked == ["the command was cut short (Killed), and so was the check"]
    assert result.unchecked[0] in result.stderr
    assert result.returncode == 137


def test_a_pointer_into_a_struct_argument_may_go_through_memory(checked):
    source = """typedef struct { int values[4]; } Four;
        kernel void k(global int *out, Four four) {
            int *rows[2] = {four.values, four.values + 2};
            *out = rows[*out][1]; }"""
    argument = "np.void(np.int32([1, 2, 3, 4]).tobytes())"
    result = checked(*script(f"print(*ocl.run({source!r}, 1, np.int32([1]), {argument}))"))
    assert (result.findings, result.stdout) == ([], "[4]\n")


def test_a_race_seen_from_both_sides_is_counted_as_one(checked):
    result = checked(ROOT / "examples/faulty_sum.py")
    printed = re.findall(r"(\d+) times in this launch", result.stderr)
    assert list(map(int, printed)) == [finding["count"] for finding in result.findings] != []


PIPES = """kernel void k(write_only pipe int p, global int *data, int fault) {
    int i = get_global_id(0);
    reserve_id_t id = work_group_reserve_write_pipe(p, fault == 1 ? 99 : 4);
    write_pipe(p, id, i + (fault == 2), data + i + (fault == 3));
    work_group_commit_write_pipe(p, id);
    write_pipe(p, &i);
}"""


def test_pipes(checked):
    result = checked(
        *script(
            f"kernel, data = ocl.kernel({PIPES!r}, '-cl-std=CL3.0'), np.zeros(4, 'i4')",
            "for fault, size in (0, 4), (1, 4), (3, 4), (0, 8):",
            "    pipe = pyopencl.Pipe(ocl.context, 0, size, 8, ())",
            "    ocl.run(kernel, 4, pipe, data, np.int32(fault), local=4)",
            f"kernel = ocl.kernel({chr(10) * 10 + PIPES!r}, '-cl-std=CL3.0')",
            "pipe = pyopencl.Pipe(ocl.context, 0, 4, 8, ())",
            "ocl.run(kernel, 4, pipe, data, np.int32(2), local=4)",
        )
    )
    mismatch = "a packet of 4 bytes, in a pipe that was made for packets of 8"
    assert [(each["line"], each["message"]) for each in result.findings] == [
        (4, "use of a reservation that is not valid"),
        (5, "use of a reservation that is not valid"),
        (4, "out-of-bounds 4-byte read"),
        (3, mismatch),
        (6, mismatch),
        (14, "packet 4 of a reservation of 4"),
    ]
    assert "not checked" not in result.stderr


def test_children_are_checked_and_their_captures_are_named(checked):
    source = """typedef struct { global int *p; } Holder;
    kernel void k(global int *out, global int *other) {
        queue_t q = get_default_queue();
        Holder h = {other}; sampler_t s = 0; long16 v = 1;
        enqueue_kernel(q, 0, ndrange_1D(4), ^{ sampler_t t = s; h.p[get_global_id(0)] = v.s0; });
        enqueue_kernel(q, 0, ndrange_1D(2, 2), ^(local void *l) { ((local int *)l)[2] = 1; }, 8);
        enqueue_kernel(q, 0, ndrange_1D(1), ^{
            enqueue_kernel(q, 0, ndrange_1D(5), ^{ out[get_global_id(0)] = 2; });
        });
        enqueue_kernel(q, 0, ndrange_1D(2), ^{ other[5] = get_global_id(0); });
    }"""
    result = checked(
        *script(
            "from tests.support.kernels import device_queue",
            "queue, zeros = device_queue(ocl.context), np.zeros(6, 'i4')",
            f"print(*ocl.run({source!r}, 1, zeros[:4], zeros, options='-cl-std=CL2.0')[0])",
        )
    )
    found = sorted((each["line"], each["kind"]) for each in result.findings)
    assert set(found) == {(6, "out-of-bounds"), (8, "out-of-bounds"), (10, "race")}
    assert "at offset 16 of argument 'out' of 'k'" in result.stderr
    assert result.stdout == "2 2 2 2\n"
