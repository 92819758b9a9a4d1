"""A faulty program fails its build, with a log that names the place."""

import pytest

from lanecl.runtime import cl
from tests.language.helpers import failure, ints

KERNEL = "kernel void k(global int *o) {\n  *o = f(*o);\n}\n"


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("\nkernel void k() { int x = ; }", "", "<source>:2:27: error: expected expression"),
        ("int f(int);\n" + KERNEL, "", "<source>:3:8: error: function 'f' is used but never"),
        (
            "int getpid(void);\nint f(int x) { return getpid(); }\n" + KERNEL,
            "",
            "<source>:2:23: error: function 'getpid' is used but never defined, in 'f'",
        ),
        (
            "extern constant int c;\nint f(int x) { return c; }\n" + KERNEL,
            "",
            "<source>:2:23: error: variable 'c' is used but never defined",
        ),
        (
            "int f(int);\nint g(int x) { return f(x); }\nint f(int x) { return g(x); }\n" + KERNEL,
            "",
            "<source>:2:23: error: the call of 'f' is recursive",
        ),
        (
            "int f(int x) { return x ? f(x - 1) : 0; }\n" + KERNEL,
            "",
            "<source>:1:27: error: the call",
        ),
        ("kernel void k(read_only pipe int p) {}", "-cl-std=CL1.2", "<source>:1:"),
        ('kernel void k() { __asm__("nop"); }', "", "<source>:1:19: error: inline assembly"),
        ('__asm__("nop");', "", "inline assembly is not supported, unless it is empty"),
        ('#include "absent.h"', "", "'absent.h' file not found"),
        ("#warning careful\n", "-Werror", "<source>:1:2: error: careful"),
    ],
)
def test_log_names_the_place(ocl, source, options, expected):
    error = failure(ocl, source, options)
    assert error.code == cl.BUILD_PROGRAM_FAILURE
    assert expected in str(error)


def test_faults_that_no_kernel_reaches_are_harmless(ocl):
    source = """
    int absent(int);
    int unused(int x) { return unused(absent(x)); }
    kernel void k(global int *o) { *o = 3; }"""
    assert ints(ocl, source) == [3]


def test_deep_nesting_is_refused(ocl):
    error = failure(ocl, f"kernel void k(global int *o) {{ *o = {'!' * 1_000_000}1; }}")
    assert "nested too deeply" in str(error)
    assert ints(ocl, "kernel void k(global int *o) { *o = 4; }") == [4]


def test_macro_explosion_stops_at_the_memory_limit(run_python):
    script = r"""
    import pytest
    from tests.support.kernels import Harness
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    macros += "#define M0 1,\n#define ALL(x) x\n"
    with pytest.raises(Exception, match="memory limit of 200 MiB"):
        Harness().build(macros + "constant int a[] = {ALL(M40)};")
    """
    run_python(script, LANECL_COMPILER_MIB=200)
