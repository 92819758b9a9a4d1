"""What clang accepts either runs, on every instruction set, or fails the build by name."""

import ctypes
import threading

import numpy as np
import pytest

from lanecl import settings
from lanecl.compiler.backends.cpu import llvm, shared_object
from lanecl.compiler.instruction_sets import ARCHITECTURES, HOST
from tests.compiler import direct
from tests.language.helpers import failure, ints

UNARY = """acos asin atan ceil cos cosh exp exp10 exp2 floor log log10 log2 nearbyint
rint round roundeven sin sinh sqrt tan tanh trunc abs""".split()  # noqa: SIM905
BINARY = "atan2 copysign fmod maximum maximumnum maxnum minimum minimumnum minnum pow".split()  # noqa: SIM905


def each_of(type_, expressions):
    """A kernel that stores each expression of the variables x, y and n."""
    stores = "".join(f"out[{n} * 64 + i] = {each};\n" for n, each in enumerate(expressions))
    return f"""typedef {type_} T;
    kernel void k(global T *out, global T *in, global int *counts) {{
        int i = get_global_id(0), n = counts[i], e; T x = in[i], y = in[i + 1], s, c;
        {stores} }}"""


def real_builtins(type_):
    suffix = {"half": "f16", "float": "f", "double": "", "long double": "l"}.get(type_)
    calls = [f"__builtin_elementwise_{name}(x)" for name in UNARY]
    calls += [f"__builtin_elementwise_{name}(x, y)" for name in BINARY]
    calls += ["__builtin_elementwise_fma(x, y, x)"]
    if suffix is None:
        return calls + [f"__builtin_reduce_{name}(x)" for name in ("max", "minimum")]
    calls += [f"__builtin_ldexp{suffix}(x, n)", f"__builtin_frexp{suffix}(x, &e) + e"]
    calls += [f"({whole})x / ({whole})y" for whole in ("long long", "unsigned long long")]
    if type_ != "half":
        calls += [f"__builtin_{name}{suffix}(x)" for name in ("lrint", "llrint", "lround")]
        calls += [f"__builtin_powi{suffix}(x, n)", f"__builtin_modf{suffix}(x, &s) + s"]
        calls += [f"(__builtin_sincos{suffix}(x, &s, &c), s + c)"]
    return calls


def integer_builtins():
    calls = ["x / y", "x % y", "x * y", "x << n", "x >> n", "x / 10", "(float)x", "(double)x"]
    calls += [f"__builtin_{name}_overflow(x, y, &s) + s" for name in ("add", "sub", "mul")]
    names = ("popcount", "bitreverse", "clzg", "ctzg")
    return [*calls, "__builtin_elementwise_add_sat(x, y)"] + [
        f"__builtin_elementwise_{name}(x)" for name in names
    ]


PROGRAMS = {
    **{t: each_of(t, real_builtins(t)) for t in ("half", "float", "long double", "half2")},
    **{
        t: each_of(t, integer_builtins())
        for t in ("long long", "unsigned long long", "unsigned _BitInt(48)")
    },
}


@pytest.mark.parametrize("isa", ARCHITECTURES[HOST])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_helper_is_there(name, isa, tmp_path):
    result = direct.compiled(PROGRAMS[name], isa=isa)
    code = llvm.machine_code(result.module, result.recipe.target, 2)
    (tmp_path / "k.so").write_bytes(shared_object.link(code, "k.kernel", result.recipe.target))
    assert ctypes.CDLL(tmp_path / "k.so")["k.kernel"]


@pytest.mark.parametrize("signed", [True, False])
def test_128_bit_division_and_conversion(ocl, signed):
    source = """
    kernel void k(global T *a, global T *b, global double *d, global float *f, global T *back) {
        int i = get_global_id(0);
        T x = a[i], y = b[i];
        a[i] = x / y, b[i] = x % y, d[i] = x, f[i] = x, back[i] = (double)(x >> 1);
    }"""
    random = np.random.default_rng(5)

    def numbers():
        wide = (int.from_bytes(random.bytes(16), "little", signed=signed) for _ in range(256))
        return [number >> int(random.integers(128)) or 1 for number in wide]

    def packed(values):
        return np.frombuffer(
            b"".join(v.to_bytes(16, "little", signed=signed) for v in values), "u8"
        )

    x, y = numbers(), numbers()
    x[:4] = [(1 << 100) + (1 << 47), (1 << 100) + (1 << 47) + 1, (1 << 100) + (3 << 47), 0]
    source = f"typedef {'' if signed else 'unsigned'} long long T;{source}"
    outputs = np.zeros(256), np.zeros(256, "f4"), packed(x)
    found = ocl.run(source, 256, packed(x), packed(y), *outputs)
    quotients = [abs(a) // abs(b) * (-1 if a * b < 0 else 1) for a, b in zip(x, y, strict=True)]
    remainders = [a - q * b for a, b, q in zip(x, y, quotients, strict=True)]
    np.testing.assert_array_equal(found[0], packed(quotients))
    np.testing.assert_array_equal(found[1], packed(remainders))
    np.testing.assert_array_equal(found[2], list(map(float, x)))
    np.testing.assert_array_equal(found[3], np.float32(list(map(float, x))))
    np.testing.assert_array_equal(found[4], packed(int(float(a >> 1)) for a in x))


def test_long_double_is_double(ocl):
    source = "kernel void k(global double *v) { v[0] *= 0.1L; v[1] = sizeof(long double); }"
    assert ocl.run(source, 1, np.float64([3, 0]))[0].tolist() == [3 * 0.1, 8]


def test_math_builtins_of_c(ocl):
    source = each_of(
        "float", ["__builtin_powif(x, n)", "__builtin_sinf(x)", "__builtin_powf(x, y)"]
    )
    x, n = np.linspace(0.5, 2, 65, dtype="f4"), np.arange(-32, 32, dtype="i4")
    out = ocl.run(source, 64, np.zeros((3, 64), "f4"), x, n)[0]
    x, y = x[:-1].astype(float), x[1:]
    np.testing.assert_allclose(out, [x**n, np.sin(x), x**y], rtol=2e-6)


@pytest.mark.parametrize(("real", "dtype"), [("float", "c8"), ("double", "c16")])
def test_complex_product_and_quotient(ocl, real, dtype):
    a = np.array([1 + 2j, 3e30 - 4e30j, complex(np.inf, np.nan), 1, 5j] + [0] * 60, dtype)
    out = ocl.run(
        each_of(f"_Complex {real}", ["x * y", "x / y", "x / x"]),
        5,
        *(np.zeros((3, 64), dtype), a, np.zeros(64, "i4")),
    )[0]
    np.testing.assert_allclose(out[:2, 0], [a[0] * a[1], complex(a[0]) / complex(a[1])], rtol=1e-6)
    np.testing.assert_allclose(out[2, :2], 1, rtol=1e-6)
    assert np.isinf(out[0, 1:3]).all() and np.isinf(out[1, [2, 4]]).all() and out[1, 1] == 0


def nested_struct(depth):
    types = "".join(f"typedef struct {{ S{n} in; int x; }} S{n + 1};" for n in range(depth - 1))
    return f"""typedef struct {{ int x; }} S0; {types}
    kernel void k(global int *o) {{
        S{depth - 1} s = *(global S{depth - 1} *)o; s{".in" * (depth - 1)}.x = 7;
        *(global S{depth - 1} *)o = s; }}"""


def nested_array(depth):
    return f"""kernel void k(global int *o) {{
        volatile int a{"[1]" * depth}; a{"[o[1]]" * depth} = 7; *o = a{"[0]" * depth}; }}"""


def nested_calls(depth, attribute=""):
    functions = (
        f"{attribute} int f{n + 1}(int a) {{ return f{n}(a ^ {n}) ^ {n}; }}" for n in range(depth)
    )
    return f"""int f0(int a) {{ return a + (1 << 20); }} {"".join(functions)}
    kernel void k(global int *o) {{ *o = (f{depth}(o[get_global_id(0)]) >> 20) + 6; }}"""


def nested_loops(depth, count):
    """`count` functions that call each other, each from within `depth` loops."""
    loops = "for (int j = 0; j < a; j++)" * depth
    functions = (f"void f{n + 1}(int a) {{ {loops} f{n}(a); }}" for n in range(count))
    return "void f0(int a) {}" + "".join(functions) + in_kernel(f"f{count}(n);")


def in_kernel(body):
    return f"kernel void k(global int *o) {{ int i = get_global_id(0), n = o[i]; {body} }}"


NESTED = {
    "struct": nested_struct(settings.TYPE_DEPTH),
    "array": nested_array(settings.TYPE_DEPTH),
    "calls": nested_calls(1200),
    "calls beside loops": nested_calls(140).replace("{ return", "{ while (a < 0) a /= 2; return"),
    "sum": in_kernel(f"o[i] = 7{' + n ^ i' * 1500};"),
    "pointers": in_kernel(f"global int *p = o; {'p += *p;' * 400} *p = 7;"),
    "branches": in_kernel("".join(f"if (o[i + {n}] == 0) " for n in range(127)) + "o[i] = 7;"),
    "loops": in_kernel(
        "".join(f"for (int j = 0; j <= o[i + {n}]; j++) " for n in range(1, 41)) + "*o += 7;"
    ),
}


@pytest.mark.parametrize("kind", NESTED)
def test_deep_nesting_runs(ocl, kind):
    assert ints(ocl, NESTED[kind], count=512)[0] == 7


REFUSED = {
    "__builtin_alloca": in_kernel("int *p = (int *)__builtin_alloca(n); p[i] = 1; *o = p[n];"),
    "address of a label": in_kernel("goto *(n ? &&a : &&b); a: *o = 1; b: o[1] = 2;"),
    "128 bits": in_kernel("__sync_fetch_and_add((global long long *)o, 1);"),
    "_BitInt": in_kernel("*o = (_BitInt(100))n / i;"),
    "bf": in_kernel("*o = *(global __bf16 *)o;"),
    "llvm.sincospi": in_kernel("float s, c; __builtin_sincospif(n, &s, &c); *o = s;"),
    "llvm.debugtrap": in_kernel("__builtin_debugtrap();"),
    "llvm.returnaddress": in_kernel("*o = (long)__builtin_return_address(0);"),
    "llvm.readcyclecounter": in_kernel("*o = __builtin_readcyclecounter() * n;"),
    "'cbrtf'": in_kernel("*o = __builtin_cbrtf(n);"),
    "llvm.canonicalize": in_kernel("*o = __builtin_elementwise_canonicalize((half)n);"),
    "nested more than 512": nested_struct(settings.TYPE_DEPTH + 1),
    "loops are nested more than 128": nested_loops(settings.LOOP_DEPTH + 1, 1),
    "128 levels deep, in 'f13'": nested_loops(10, 20),
    "where sub-group functions are called": "int f(int n) { int a[3 << 20]; return a[n] = n; }"
    + in_kernel("*o = sub_group_reduce_add(f(n) + f(i));"),
    "512 levels deep": nested_array(settings.TYPE_DEPTH + 1),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusal_names_the_construct(ocl, words):
    log = str(failure(ocl, REFUSED[words]))
    assert words in log and "<source>:" in log and "internal fault" not in log


def test_a_trap_in_a_helper_ends_the_work_item_alone(ocl):
    helper = "__attribute__((noinline)) int f(int i) { if (i & 1) __builtin_trap(); return 7; }"
    (out,) = ocl.run(helper + in_kernel("o[i] = f(i);"), 16, np.zeros(16, "i4"))
    assert out.tolist() == [7, 0] * 8


def test_sub_groups_with_megabytes_of_private_memory(ocl):
    body = "int a[3 << 20]; a[n] = i; a[i] = 1; barrier(1); o[i] = sub_group_reduce_add(a[n]);"
    (out,) = ocl.run(in_kernel(body), 16, (3 << 20) - 1 - np.arange(16, dtype="i4"), local=16)
    assert out.tolist() == [28] * 8 + [92] * 8


def test_struct_of_megabytes_passed_by_value(ocl):
    source = """typedef struct { int a[2500000]; } Table;
    __attribute__((noinline)) int f(Table t, int i) { t.a[i] += 1; return t.a[i ^ 1] + t.a[i]; }
    kernel void k(global Table *table, global int *out) { *out = f(*table, *out); }"""
    assert ocl.run(source, 1, np.zeros(2500000, "i4"), np.int32([0]))[1] == 1


@pytest.mark.parametrize(("depth", "options"), [(60, ""), (60, "-cl-opt-disable"), (1100, "")])
def test_calls_that_need_more_stack_than_the_thread_has(ocl, depth, options):
    """The pool's threads have 8 MiB."""
    level = """__attribute__((noinline)) int f{}(int a) {{
        volatile int t[2000]; t[a] = t[1999] = a; return f{}(a) + t[a]; }}"""
    source = "int f0(int a) { return a; }" + "".join(level.format(n + 1, n) for n in range(depth))
    kernel, results = ocl.kernel(source + in_kernel(f"o[i] = f{depth}(n);"), options), []

    def launch():
        results.extend(ocl.run(kernel, 64, np.ones(64, "i4"))[0] for _ in range(10))

    before = threading.stack_size(384 << 10)
    thread = threading.Thread(target=launch)
    thread.start()
    threading.stack_size(before)
    thread.join()
    np.testing.assert_array_equal(results, np.full((10, 64), depth + 1))
