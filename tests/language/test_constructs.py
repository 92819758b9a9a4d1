"""Constructs of OpenCL C that the front end must carry through."""

import math

import numpy as np
import pyopencl
import pytest

from tests.language.helpers import ints


@pytest.mark.parametrize(
    ("options", "version"),
    [("", 120), *((f"-cl-std=CL{v}", round(v * 100)) for v in (1.0, 1.1, 1.2, 2.0, 3.0, 3.1))],
)
def test_each_version_builds_and_names_itself(ocl, options, version):
    source = """kernel void k(global int *o) {
        o[0] = __OPENCL_C_VERSION__; o[1] = __OPENCL_VERSION__; o[2] = min(__IMAGE_SUPPORT__, 5);
    }"""
    assert ints(ocl, source, 3, options) == [version, 310, 1]


def test_advertised_features_are_macros_and_no_others_are(ocl):
    present = [feature.name for feature in ocl.device.opencl_c_features]
    present += ["cl_khr_fp16", "cl_khr_fp64", "cl_khr_subgroup_ballot", "cl_ext_float_atomics"]
    absent = ["cl_khr_mipmap_image", "__x86_64__"]
    checks = "".join(
        f"#ifdef {name}\no[{i}] = 1;\n#endif\n" for i, name in enumerate(present + absent)
    )
    source = f"kernel void k(global int *o) {{\n{checks}}}"
    found = ints(ocl, source, len(present + absent), "-cl-std=CL3.0")
    assert found == [1] * len(present) + [0] * len(absent)


def test_constants_have_their_values(ocl):
    values = {"M_PI": math.pi, "M_LOG2E": math.log2(math.e), "M_SQRT1_2": math.sqrt(0.5)}
    values |= {"M_E_F": np.float32(math.e), "M_PI_H": np.float16(math.pi), "LONG_MIN": -(2.0**63)}
    for prefix, dtype in (("HALF", "f2"), ("FLT", "f4"), ("DBL", "f8")):
        limits = np.finfo(dtype)
        values |= {f"{prefix}_MAX": limits.max, f"{prefix}_MIN": limits.tiny}
        values |= {f"{prefix}_EPSILON": limits.eps, f"{prefix}_MAX_EXP": limits.maxexp}
    body = "".join(f"*o++ = {name};" for name in values)
    (out,) = ocl.run(f"kernel void k(global double *o) {{ {body} }}", 1, np.zeros(len(values)))
    assert out.tolist() == [float(value) for value in values.values()]


def test_what_real_code_relies_on(ocl):
    source = """
    #pragma nv_unknown on
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #define LOG(...) (__VA_ARGS__)
    inline int plain(int x) { return x + 1; }
    inline __attribute__((noinline)) int kept(int x) { return x + 2; }
    static inline int hidden(int x) { return x + 3; }
    __attribute__((overloadable)) int size_of(float x) { return 4; }
    __attribute__((overloadable)) int size_of(double x) { return 8; }
    typedef struct __attribute__((packed)) { char c; int i; } Packed;
    kernel void k(global int *o) {
        Packed p = {1, 77};
        global uint *other_sign = o;
        o[0] = plain(kept(hidden(0)));
        o[1] = size_of(1.0f) * 10 + size_of(1.0);
        o[2] = sizeof p * 100 + p.i;
        other_sign[3] = LOG(1, as_int(1.0f));
    }"""
    assert ints(ocl, source, 4, "-w") == [6, 48, 577, 0x3F800000]


@pytest.mark.parametrize("options", ["", "-cl-std=CL3.0", "-cl-std=CLC++"])
def test_a_program_may_add_overloads_to_built_ins(ocl, options):
    source = """
    #define OVERLOAD static __attribute__((overloadable))
    OVERLOAD int min(int a, int b, int c) { return min(a, min(b, c)); }
    OVERLOAD float2 fract(float2 x) { float2 whole; return fract(x, &whole); }
    kernel void k(global int *o) { o[0] = min(5, 3, 4); o[1] = 4 * fract((float2)1.75f).y; }"""
    assert ints(ocl, source, 2, options) == [3, 3]


def test_an_added_overload_does_not_take_the_built_ins_calls(ocl):
    source = """
    __attribute__((overloadable)) int fabs(int x) { return 7; }
    kernel void k(global int *o) { o[0] = fabs(-1); o[1] = fabs(-2.0f); }"""
    assert ints(ocl, source, 2) == [7, 2]


def test_memory_may_be_read_as_another_type(ocl):
    source = """kernel void k(global int *o) {
        o[0] = 1; *(global float *)o = 2.0f; o[1] = o[0];
    }"""
    assert ints(ocl, source, 2, "-cl-strict-aliasing") == [0x40000000] * 2


def test_own_functions_may_share_names_with_libm(ocl):
    source = """
    __attribute__((noinline)) int memcpy(int x) { return x + 1; }
    float fmodf(float a, float b) { return -1; }
    kernel void k(global int *o) {
        o[0] = memcpy(o[0]); o[1] = fmodf(7, 4); o[2] = fmod(7.0f + o[2], 4.0f);
    }"""
    assert ints(ocl, source, 3) == [1, -1, 3]


def test_a_kernel_may_share_a_name_with_libm(ocl):
    source = "kernel void fmodf(global int *o) { o[0] = fmod(0x1p100f + o[0], 7.0f); }"
    kernel = pyopencl.Program(ocl.context, source).build().fmodf
    assert ocl.run(kernel, 1, np.zeros(1, "i4"))[0].tolist() == [2**100 % 7]


def test_names_with_a_dollar_sign(ocl):
    source = """
    struct $pair { int a, b; };
    constant struct $pair $table[2] = {{1, 2}, {3, 4}};
    __attribute__((noinline)) int get$(int at) { return $table[at].b; }
    kernel void k(global int *o) { local int t$[2]; t$[o[0]] = get$(o[0] + 1); o[0] = t$[0]; }"""
    assert ints(ocl, source, 1) == [4]


def test_kernel_calls_kernel(ocl):
    source = """
    kernel void inner(global int *o, int x) { o[get_global_id(0)] = x; }
    kernel void k(global int *o) { inner(o, 5 + get_global_id(0)); }"""
    assert ints(ocl, source, 3, size=3) == [5, 6, 7]


def test_generic_pointers_reach_each_space(ocl):
    source = """
    void bump(int *p) { if (p) *p += 1; }
    kernel void k(global int *o) {
        local int shared; int own = 10; shared = 20;
        bump(o); bump(&own); bump(&shared); bump(NULL);
        o[1] = own; o[2] = shared;
    }"""
    assert ints(ocl, source, 3, "-cl-std=CL3.0") == [1, 11, 21]


def test_restrict_does_not_hide_other_work_items_stores(ocl):
    source = """kernel void k(global int *restrict o, local int *restrict shared) {
        int i = get_local_id(0);
        shared[i] = i; barrier(CLK_LOCAL_MEM_FENCE);
        int seen = shared[15 - i]; barrier(CLK_LOCAL_MEM_FENCE);
        shared[i] = 0; o[i] = seen;
    }"""
    (out,) = ocl.run(source, 16, np.zeros(16, "i4"), pyopencl.LocalMemory(64), local=16)
    assert out.tolist() == list(range(15, -1, -1))


@pytest.mark.parametrize(
    ("type_", "dtype"), [("int", "i4"), ("ulong", "u8"), ("char4", "i1"), ("long2", "i8")]
)
def test_division_never_traps_and_is_otherwise_exact(ocl, type_, dtype):
    source = f"""kernel void k(global {type_} *a, global {type_} *b) {{
        size_t i = get_global_id(0);
        {type_} x = a[i], y = b[i];
        a[i] = x / y; b[i] = x % y;
    }}"""
    least = int(np.iinfo(dtype).min)
    pairs = [(a, b) for a in (least, -7, 0, 100) for b in (0, -1, 1, 3)]
    a, b = (np.array(side, "i8").astype(dtype) for side in zip(*pairs, strict=True))
    width = int(type_[-1]) if type_[-1].isdigit() else 1
    quotients, remainders = ocl.run(source, 16 // width, a, b)
    for x, y, quotient, remainder in zip(
        *(v.tolist() for v in (a, b, quotients, remainders)), strict=True
    ):
        if y != 0 and (x, y) != (least, -1):
            assert quotient == abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
            assert remainder == x - quotient * y


@pytest.mark.parametrize("bits", [8, 31, 51, 52, 53, 63])
def test_long_division_is_exact_next_to_multiples(ocl, bits):
    source = """kernel void k(global long *a, global long *b) {
        size_t i = get_global_id(0);
        long x = a[i], y = b[i];
        a[i] = x / y; b[i] = (ulong)x % (ulong)y;
    }"""
    random = np.random.default_rng(bits)
    b = np.maximum(random.integers(0, 1 << bits, 4096) >> random.integers(0, bits, 4096), 1)
    a = np.maximum(((1 << bits) - 1) // b * b - random.integers(0, 2, 4096), 0)
    np.testing.assert_array_equal(ocl.run(source, 4096, a, b), np.divmod(a, b))


def test_vector_overloads_come_from_the_scalar_ones(ocl):
    source = """kernel void k(global float *f, global int *i, global long *l) {
        float3 x = vload3(0, f), whole;
        vstore3(fract(x, &whole), 0, f);
        vstore3(fmax(whole, 1.5f), 1, f);
        vstore3(frexp(x, (global int3 *)i), 2, f);
        vstore2(isless(convert_double2(x.xy), (double2)2), 0, l);
    }"""
    f = np.float32([1.25, 2.5, 8.75, *[0] * 6])
    f, i, truth = ocl.run(source, 1, f, np.zeros(4, "i4"), np.zeros(2, "i8"))
    assert f.tolist() == [0.25, 0.5, 0.75, 1.5, 2, 8, 0.625, 0.625, 0.546875]
    assert i[:3].tolist() == [1, 2, 4]
    assert truth.tolist() == [-1, 0]


def test_work_item_functions_in_a_non_uniform_range(ocl):
    source = """kernel void k(global int *o) {
        o += 8 * get_global_linear_id();
        o[0] = get_global_id(0); o[1] = get_global_id(1); o[2] = get_local_linear_id();
        o[3] = get_local_size(0); o[4] = get_enqueued_local_size(0); o[5] = get_num_groups(0);
        o[6] = get_work_dim(); o[7] = get_global_size(3) * 10 + get_global_id(7);
    }"""
    (out,) = ocl.run(
        source,
        (5, 2),
        np.zeros((10, 8), "i4"),
        local=(3, 2),
        offset=(10, 20),
        options="-cl-std=CL3.0",
    )
    widths = [3, 3, 3, 2, 2]
    assert out.tolist() == [
        [10 + x, 20 + y, y * widths[x] + x % 3, widths[x], 3, 2, 2, 10]
        for y in range(2)
        for x in range(5)
    ]


def test_program_scope_variables_last_and_point_at_each_other(ocl):
    source = """
    global int count = 40, table[3] = {1, 2, 3}, zeroed;
    struct Link { int weights[2]; global int *target; };
    global struct Link links[2] = {{{5, 6}, &count}, {{7, 8}, table + 2}};
    constant char *global word = "hi";
    global int *constant fixed = &table[1];
    kernel void bump() { static global int step = 1; count += step++; }
    kernel void k(global int *o) {
        o[0] = *links[0].target; o[1] = *links[1].target + links[1].weights[1];
        o[2] = word[1]; o[3] = *fixed; o[4] = zeroed;
    }"""
    for bumps, count in ((2, 43), (0, 40)):
        program = ocl.build(source, "-cl-std=CL3.0")
        for _ in range(bumps):
            ocl.run(pyopencl.Kernel(program, "bump"), 1)
        (out,) = ocl.run(pyopencl.Kernel(program, "k"), 1, np.ones(5, "i4"))
        assert out.tolist() == [count, 11, ord("i"), 2, 0]


def test_struct_and_vector_arguments_keep_their_layout(ocl):
    source = """
    typedef struct { char c; float3 v; short s[3]; } Wide;
    typedef struct __attribute__((packed)) { char c; long l; } Packed;
    kernel void k(global int *o, char first, Wide w, Packed p, short3 v) {
        o[0] = first; o[1] = w.c + w.v.z + w.s[2]; o[2] = p.l; o[3] = v.z;
    }"""
    wide = np.zeros(
        (),
        {
            "names": ["c", "v", "s"],
            "formats": ["i1", "3f4", "3i2"],
            "offsets": [0, 16, 32],
            "itemsize": 48,
        },
    )
    wide["c"], wide["v"], wide["s"] = 1, (0, 0, 20), (0, 0, 300)
    packed = np.array((1, 99), "i1,i8")
    vector = np.int16([1, 2, 3, 0]).tobytes()
    (out,) = ocl.run(
        source, 1, np.zeros(4, "i4"), np.int8(-3), wide.tobytes(), packed.tobytes(), vector
    )
    assert out.tolist() == [-3, 321, 99, 3]


def test_attributes_and_local_memory_are_reported(ocl):
    kernel = ocl.kernel("""
    __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))
    kernel void k(global int *o) { local int a[10]; local char b[3]; a[*o] = b[*o]; }
    kernel void other(global int *o) { local int c[1000]; c[*o] = 1; }""")
    assert set(kernel.attributes.split()) == {"reqd_work_group_size(4,2,1)", "vec_type_hint(uint4)"}
    info = pyopencl.kernel_work_group_info
    assert kernel.get_work_group_info(info.LOCAL_MEM_SIZE, ocl.device) == 43
    assert kernel.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, ocl.device) == [4, 2, 1]


@pytest.mark.parametrize("standard", ["CLC++", "CLC++2021"])
def test_cxx_with_templates_and_program_scope_constructors(ocl, standard):
    source = """
    template <typename T> struct Sum {
        T total;
        Sum(T start) : total(start * 2) {}
        ~Sum() { total = 0; }
        Sum &operator+=(T x) { total += x; return *this; }
    };
    Sum<int> first(10);
    Sum<int> second(first.total + 1);
    kernel void k(global int *o) {
        auto twice = [](auto x) { return x + x; };
        Sum<float> own(1.5f);
        own += max(1.0f, 2.0f);
        o[0] = second.total; o[1] = twice(own.total);
    }"""
    assert ints(ocl, source, 2, f"-cl-std={standard}") == [42, 10]


def test_overload_of_a_built_in_that_takes_a_size(ocl):
    source = """
    __attribute__((overloadable)) int vload2(int x) { return x + 1; }
    kernel void k(global int *o) { o[1] = vload2(vload2(0, o).x); }"""
    assert ints(ocl, source, 2) == [0, 1]


def test_large_program_variables_start_as_zeros_in_reused_memory(ocl):
    source = (
        "".join(f"global int {name}[200000];" for name in "abcd")
        + """
        kernel void k(global int *seen) {
            int i = get_global_id(0);
            seen[i] = a[i]++ | b[i]++ | c[i]++ | d[i]++;
        }"""
    )
    ocl.put(np.full(4 * 200000, -1, "i4")).release()  # a freed block of just their size
    (seen,) = ocl.run(source, 200000, np.ones(200000, "i4"), options="-cl-std=CL3.0")
    assert not seen.any()


def test_program_scope_pointers_start_with_addresses(ocl):
    source = """global int n[] = {4, 5}; global int *global named = n; int *global plain = n + 1;
    kernel void k(global int *o) { o[0] = *named, o[1] = *plain; }"""
    assert ints(ocl, source, 2, "-cl-std=CL2.0") == [4, 5]
