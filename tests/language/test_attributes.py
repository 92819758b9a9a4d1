"""What changes a program's meaning is honoured, or refused by name."""

import numpy as np
import pyopencl
import pytest

from tests.language.helpers import failure, ints

KERNEL = "kernel void k(global int *o) { *o = 1; }\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("__attribute__((intel_reqd_sub_group_size(3)))" + KERNEL, "intel_reqd_sub_group_size(3)"),
        ("\n__attribute__((reqd_sub_group_size(4)))" + KERNEL, "<source>:2: error: attribute 'req"),
        ('#define A(x) __attribute__((qcom_reqd_##x##_group_size("half")))\nA(sub)' + KERNEL,
         "attribute 'qcom_reqd_sub_group_size'"),
        ("__attribute__((destructor)) void f() {}" + KERNEL, "attribute 'destructor'"),
        (
            'struct __attribute__((packed, scalar_storage_order("big-endian"))) S { int i; };',
            "attribute 'scalar_storage_order'",
        ),
        ("#pragma STDC FENV_ROUND FE_UPWARD\n" + KERNEL, "<source>:1: error: pragma 'STDC FENV_R"),
        ('_Pragma("OPENCL SELECT_ROUNDING_MODE rtz")' + KERNEL, "SELECT_ROUNDING_MODE rtz"),
        ("kernel void k(global long *o) { *o = *(__attribute__((address_space(257))) int *)*o; }",
         "address_space(257)"),
        ("kernel void k(global int *o) { int a[2] __attribute__((aligned(8192))); *o = a[*o]; }",
         "aligned(8192) is past the limit of 4096"),
        ("constant int a __attribute__((aligned(8192))) = 1; kernel void k(global long *o)"
         "{ *o = (long)&a; }", "aligned(8192)"),
    ],
)  # fmt: skip
def test_refusal_names_it_even_without_warnings(ocl, source, expected):
    assert expected in str(failure(ocl, source, "-w"))


def test_a_name_that_a_macro_pastes_is_refused(ocl):
    source = "#define A(x) __attribute__((__reqd_##x##_group_size__(4)))\nA(sub)" + KERNEL
    assert "error: attribute 'reqd_sub_group_size" in str(failure(ocl, source))


def test_hints_and_what_is_met_anyway_build(ocl):
    source = """
    #pragma STDC FENV_ROUND FE_TONEAREST
    #if 0
    #pragma STDC FENV_ROUND FE_UPWARD
    #endif
    struct S { int i __attribute__((annotate("field"))); };
    constant int five __attribute__((section("mine"), annotate("variable"))) = 5;
    __attribute__((intel_reqd_sub_group_size(8), num_simd_work_items(4)))
    kernel void k(global int *o __attribute__((endian(host)))) {
        struct S reqd_sub_group_size __attribute__((annotate("local"))) = {five};
        o[get_global_id(0)] = reqd_sub_group_size.i + get_max_sub_group_size();
    }"""
    kernel = ocl.kernel(source, "-w")
    assert kernel.attributes == "intel_reqd_sub_group_size(8)"
    assert ocl.run(kernel, 16, np.zeros(16, "i4"))[0].tolist() == [13] * 16


def test_aliases_and_constructor_priorities(ocl):
    source = """
    global int digits;
    extern global int same __attribute__((alias("digits")));
    void append(int digit) { same = 10 * digits + digit; }
    void also(int) __attribute__((alias("append")));
    __attribute__((constructor)) void last(void) { also(3); }
    __attribute__((constructor(200))) void second(void) { also(2); }
    __attribute__((constructor(101))) void first(void) { append(1); }
    kernel void k(global int *o) { *o = same; }"""
    assert ints(ocl, source, options="-cl-std=CL3.0") == [123]


ALIGNED = """
typedef struct __attribute__((aligned(N))) { int i; } Wide;
global char before, variable[3] __attribute__((aligned(N)));
constant char table[3] __attribute__((aligned(N))) = {1, 2, 3};
__attribute__((noinline)) ulong in_callee(void) { Wide w; return (ulong)&w; }
kernel void k(global ulong *o, local char *odd, local Wide *passed, Wide value) {
    local char small[5], shared[3] __attribute__((aligned(N)));
    char little[5], own[3] __attribute__((aligned(N)));
    Wide typed[2];
    int id = get_global_id(0);
    own[id % 3] = little[id % 5] = typed[id % 2].i = id;
    if (SYNCHRONISE) barrier(CLK_LOCAL_MEM_FENCE);
    global ulong *row = o + 12 * id;
    row[0] = (ulong)variable, row[1] = (ulong)table, row[2] = (ulong)shared, row[3] = (ulong)own;
    row[4] = (ulong)typed, row[5] = (ulong)passed, row[6] = (ulong)&value, row[7] = in_callee();
    row[8] = (ulong)small, row[9] = (ulong)little, row[10] = (ulong)&before;
    row[11] = own[id % 3] + little[id % 5] + typed[id % 2].i + value.i;
}"""


def test_a_struct_passed_to_a_helper_keeps_its_alignment(ocl):
    source = """typedef struct __attribute__((aligned(1024))) { int i; } Wide;
    __attribute__((noinline)) int f(Wide w) { volatile ulong at = (ulong)&w; return at % 1024; }
    kernel void k(global int *o) { Wide w = {*o}; *o = f(w); }"""
    assert ocl.run(source, 1, np.int32([1]))[0] == 0


@pytest.mark.parametrize("plan", ["general", "scalar", "tuned"])
def test_alignment_is_honoured(run_python, plan):
    script = """
    import numpy as np, pyopencl
    from tests.language.test_attributes import ALIGNED
    from tests.support.kernels import Harness
    ocl = Harness()
    for n, barrier in (64, 1), (512, 0), (4096, 1):
        value = np.zeros((), [("i", "i4", n // 4)])[()]
        blocks = pyopencl.LocalMemory(3), pyopencl.LocalMemory(n)
        options = f"-cl-std=CL3.0 -DN={n} -DSYNCHRONISE={barrier}"
        out = np.zeros((40, 12), "u8")
        (out,) = ocl.run(ALIGNED, 40, out, *blocks, value, local=20, options=options)
        assert not (out[:, :8] % n).any(), out[:, :8] % n
        assert out[:, 11].tolist() == list(range(0, 120, 3))
    """
    run_python(script, LANECL_PLAN=plan)


@pytest.mark.parametrize("options", ["", "-g"])
def test_empty_assembly_passes_its_operands(ocl, options):
    source = r"""
    __asm__("");
    kernel void k(global int *o) {
        int x = get_global_id(0), y, z, unused;
        float4 v = x;
        char small = 3;
        long wide;
        struct { int a, b; } pair = {1, 2};
        __asm__ volatile("" ::: "memory", "cc");
        __asm__(" \n\t# marker" : "+r"(x), "=r"(unused) : "i"(4), "m"(*o));
        __asm__("" : "=r"(y), "=rm"(z) : "1"(x + 1), "r"(7), "0"(x + 2));
        __asm__("" : "+r"(v), "+r"(o), "+m"(y), "+g"(z), "+r"(pair));
        __asm__("" : "=r"(wide) : "0"(small));
        __asm__ goto("" : "+r"(x) :: : never);
        o[x] = y * 1000 + z * 100 + (int)v.w * 10 + wide + pair.b;
    never:;
    }"""
    expected = [1110 * x + 2105 for x in range(20)]
    assert ints(ocl, source, 20, options, size=20) == expected


@pytest.mark.parametrize("options", ["-cl-mad-enable -g", "-D N=1 -I . -cl-std=CL3.0 -w -Werror"])
def test_link_takes_the_options_of_a_compile(ocl, options):
    part = pyopencl.Program(ocl.context, KERNEL).compile(options)
    library = pyopencl.link_program(ocl.context, [part], options + " -create-library")
    kernel = pyopencl.Kernel(pyopencl.link_program(ocl.context, [library], options), "k")
    assert ocl.run(kernel, 1, np.zeros(1, "i4"))[0].tolist() == [1]
    with pytest.raises(pyopencl.Error, match="INVALID_LINKER_OPTIONS"):
        pyopencl.link_program(ocl.context, [part], "-cl-absent")
