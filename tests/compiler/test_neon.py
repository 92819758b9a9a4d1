"""What the NEON target makes, judged on any machine. `make test-arm` runs such code."""

import re
import struct
import subprocess
import sys

import pytest

from lanecl.compiler.backends.cpu import generate, pipeline, shared_object
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.frontend.kernel_module import scalar_ir
from lanecl.compiler.ir.types import I32, vector
from lanecl.compiler.ir.values import Function, Named, undefined
from lanecl.icd.home import PACKAGE
from tests.compiler.direct import compiled, launch_facts
from tests.language.test_every_build_launches import PROGRAMS
from tests.support.building import build_source

NEON = TARGETS["neon"]
YARDSTICK = PACKAGE.parent.parent / "benchmarks/yardstick/kernels"


def assembly(source, *arguments, isa="neon", **keywords):
    job = compiled(source, *arguments, isa=isa, **keywords)
    return generate.machine_code(job, assembly=True).decode()


def kernel(body):
    start = "int i = get_global_id(0);"
    return f"kernel void k(global float *a, global int *b) {{ {start} {body} }}"


def test_only_a_targets_own_files_name_an_architecture():
    own = {"x86.py", "aarch64.py", "instruction_sets.py", "processor.h"}
    named = re.compile(
        r'x86_64|aarch64|\bx86\.\w|"(sse4|avx2|avx512|neon)"|\b_mm\d*_|__(AVX|SSE|ARM)'
    )
    sources = (
        path
        for layer in ("cli", "compiler", "driver", "icd", "runtime")
        for path in (PACKAGE / layer).rglob("*")
        if path.suffix in (".py", ".c", ".h", ".cl") and path.name not in own
    )
    found = [
        path.relative_to(PACKAGE).as_posix() for path in sources if named.search(path.read_text())
    ]
    assert found == ["compiler/backends/cpu/targets/__init__.py"]


@pytest.mark.parametrize(
    ("words", "mark"), [(["build", "--emit", "assembly"], "fmla"), (["explain"], "width 4")]
)
def test_commands_take_the_instruction_set_on_any_machine(words, mark):
    command = [sys.executable, "-m", "lanecl", *words, YARDSTICK / "nbody.cl", "--isa", "neon"]
    assert mark in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("path", sorted(YARDSTICK.glob("*.cl")), ids=lambda path: path.stem)
def test_what_has_lanes_on_x86_has_them_here(path):
    unit = build_source(path.read_text(), "")
    for each in unit["manifest"]["kernels"]:
        request = {"kernel": each, "facts": {}, "plan": "general"}
        x86, neon = (
            pipeline.compile_kernel(scalar_ir(unit["ir"], each["name"]), request | {"isa": isa})
            for isa in ("avx2", "neon")
        )
        assert neon.recipe.lanes == 4 or x86.recipe.lanes == 1


@pytest.mark.parametrize(
    "name", ["sgemm_naive", "nbody", "kmeans", "conv2d", "lennard_jones", "mandelbrot"]
)
def test_a_hot_loop_does_not_spill(name):
    source = (YARDSTICK / f"{name}.cl").read_text()
    sizes = ((512, 512), (16, 16)) if "_id(1)" in source else ((4096,), (256,))
    blocks = re.split(r"(?m)^\.LBB.*", assembly(source, "tuned", **launch_facts(*sizes)))
    hottest = max(blocks, key=lambda block: block.count("fmla"))
    assert "fmla" in hottest and not re.search(r"q\d+, \[sp", hottest)


def test_a_polynomial_loads_its_coefficients_and_copies_nothing():
    text = assembly(kernel("a[i] = exp(a[i]);"), "tuned", **launch_facts((4096,), (256,)))
    hottest = max(re.split(r"(?m)^\.LBB.*", text), key=lambda block: block.count("fmla"))
    assert "fmla" in hottest and "[sp" not in hottest
    for copy in re.finditer(r"\tmov\t(v\d+)\.", hottest):
        overwriting = re.search(rf"\t(\w+)\t{copy[1]}\.", hottest[copy.end() :])
        assert not overwriting or overwriting[1] != "fmla"


def test_a_slow_path_keeps_its_callers_vectors():
    text = assembly(kernel("a[i] = sin(a[i]);"))
    slow_path = text[text.index("__slow_sinf:") :].partition("\tret")[0]
    assert "\tbl\tsinf" in slow_path and "q31" in slow_path


@pytest.mark.parametrize("plan", ["general", "scalar"])
def test_a_choice_by_comparison_passes_on_no_signalling_nan(plan):
    assert "fmaxnm" not in assembly(kernel("a[i] = a[i] > 0 ? a[i] : 0;"), plan)


def test_a_blend_uses_an_undefined_value_once():
    """Two uses need not agree, so they would not cancel in the lanes that take the other value."""
    mask, chosen = (Named(vector(I32, 4), name) for name in ("mask", "chosen"))
    lanes, otherwise = Lanes(Function("f", [mask, chosen]), NEON, 4, 32), undefined(chosen.type)
    lanes.blend(mask, chosen, otherwise)
    assert sum(each.operands.count(otherwise) for each in lanes.block.body) == 1


def test_a_transposition_inserts_nothing():
    text = assembly(kernel("float4 v = vload4(b[i], a); a[i] = v.x * v.y + v.z * v.w;"))
    assert "zip1" in text and not re.search(r"mov\tv\d+\.d\[1\], v", text)


def test_a_barrier_for_the_device_orders_memory_only_where_that_is_needed():
    body = "a[i] = 1; work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_%s); b[i] = a[0];"
    shared, own = (kernel(body % scope) for scope in ("device", "work_group"))
    assert "dmb" in assembly(shared, options="-cl-std=CL3.0")
    assert "dmb" not in assembly(own, options="-cl-std=CL3.0")
    assert not compiled(shared, options="-cl-std=CL3.0").module.uses("fence", name="k.kernel")


@pytest.mark.parametrize("plan", ["general", "scalar", "tuned"])
@pytest.mark.parametrize("flag", ["int", "Pair"])
def test_a_volatile_flag_orders_the_data_that_it_announces(plan, flag):
    start = f"volatile global {flag} *flags = (global {flag} *)b; {flag} seen = {{1}};"
    wait = "do seen = flags[i]; while (!*(int *)&seen); a[i] += 1;"
    signal, waiter = (
        assembly("typedef struct { int a, b, c; } Pair;" + kernel(start + body), plan)
        for body in ("a[i] = 1; flags[i] = seen;", wait)
    )
    assert "dmb\tish\n" in signal and "dmb\tishld" in waiter


def test_atomics_acquire_and_release_and_call_no_library():
    text = assembly(kernel("a[i] = atomic_xchg(b, i);"))
    assert "ldaxr" in text and "stlxr" in text and "\tbl\t" not in text


@pytest.mark.parametrize("alignment", [4, 4096])
def test_the_bound_on_the_stack_covers_a_frame(alignment):
    helper = f"""__attribute__((noinline)) int pick(int n) {{
        volatile int table[1900] __attribute__((aligned({alignment})));
        table[n] = n;
        return table[n / 2];
    }}"""
    code = generate.machine_code(compiled(helper + kernel("b[i] = pick(b[i]);"), isa="neon"))
    bound = shared_object.stack_bytes(code, NEON) - shared_object.STACK_FOR_LIBRARIES
    assert 7600 + alignment <= bound < 32 << 10


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_is_asked_of_a_compilers_own_library(name):
    called = set(re.findall(r"\tbl?\t(__\w+)", assembly(PROGRAMS[name])))
    assert called <= {"__extendhfsf2", "__truncsfhf2", "__truncdfhf2"}  # those are ours


def test_segments_suit_pages_of_64_kib():
    job = compiled(kernel("a[i] = tgamma(a[i]);"), isa="neon")
    linked = shared_object.link(generate.machine_code(job), job.recipe.name, NEON)
    start, size = shared_object.FILE_HEADER.size, shared_object.SEGMENT.size
    code, data = shared_object.SEGMENT.iter_unpack(linked[start : start + 2 * size])
    assert code[7] == data[7] == 1 << 16 and (data[3] - data[2]) % (1 << 16) == 0
    assert (code[6] - 1) >> 16 < data[3] >> 16 and len(linked) < 1 << 14


@pytest.mark.parametrize("address", [0x10, 0x2FF8, 0x300008, 0x500000, 0x7654321])
@pytest.mark.parametrize("place", [0xFFC, 0x300000])
def test_a_page_is_found_from_near_and_far(place, address):
    image = bytearray(place) + struct.pack("<I", 0x90000005)  # adrp x5
    NEON.relocate(image, 275, place, address)
    (word,) = struct.unpack_from("<I", image, place)
    number = ((word >> 5 & 0x7FFFF) << 2 | word >> 29 & 3) - (word >> 23 & 1) * (1 << 21)
    found = (place & -4096) + 4096 * number if word >> 31 else place + number
    assert (found, word & 0x1F00001F) == (address & -4096, 0x10000005)
