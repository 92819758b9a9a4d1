"""Build options as applications write them, included files, and separate compilation."""

import os

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.compiler import direct
from tests.language.helpers import ints

pytestmark = pytest.mark.filterwarnings("ignore:Pre-build attribute access")

VALUE = "kernel void k(global int *o) { *o = VALUE; }"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-DVALUE", 1),
        ("  -D VALUE=7\n", 7),
        ('-D "VALUE=1 + 2"', 3),
        ('-DVALUE="4 * 2"', 8),
        ("-D 'VALUE=2 + 3'", 5),
        ("-DVALUE='a'", 97),
        (r"-DVALUE=sizeof(\"abc\")", 4),
        ("-D S(x)=#x -D VALUE=sizeof(S(four))", 5),
        ("-DVALUE=max(1,6);;", 6),
        ("-DVALUE=1 -UVALUE -DVALUE=2", 2),
        ("-DVALUE=sizeof(1.0) -cl-single-precision-constant", 4),
        ("-DVALUE=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math -cl-mad-enable -w", 1),
        ("-DVALUE=abs(-9) -g -cl-opt-disable -cl-denorms-are-zero", 9),
        pytest.param(
            " ".join(f"-DA{n}={n}" for n in range(5000)) + " -DVALUE=A4999", 4999, id="long"
        ),
    ],
)
def test_options_as_applications_write_them(ocl, options, expected):
    program = pyopencl.Program(ocl.context, VALUE).build([options])
    (out,) = ocl.run(pyopencl.Kernel(program, "k"), 1, np.zeros(1, "i4"))
    assert out[0] == expected


@pytest.mark.parametrize(
    "options",
    ["-load x.so", "-o out", "@file", "-Wl,x", "-include x.h", "-cl-std=CL9.9", "-D", '-DX="open'],
)
def test_other_options_are_refused(api, context, options):
    program = pyopencl.Program(context, VALUE)._get_prg()
    status = api.status.clBuildProgram(program, 0, None, options, None, None)
    assert status == cl.INVALID_BUILD_OPTIONS


def test_uniform_groups_option_holds_in_version_3(ocl):
    with pytest.raises(pyopencl.Error, match="INVALID_WORK_GROUP_SIZE"):
        ints(ocl, VALUE, 1, "-DVALUE -cl-std=CL3.0 -cl-uniform-work-group-size", size=5, local=2)


def test_includes_follow_the_files_as_they_are_now(ocl, tmp_path, monkeypatch):
    early, late = tmp_path / "early", tmp_path / "my $kernels #1 é"
    early.mkdir()
    late.mkdir()
    monkeypatch.chdir(tmp_path)
    source = '#define NAME "outer.h"\n#include NAME\n' + VALUE
    options = ["-Iearly", f'-I"{late}"']
    (late / "outer.h").write_text("#include <inner.h>\n")
    for folder, value in ((late, 1), (late, 2), (early, 3)):
        (folder / "inner.h").write_bytes(b"\xef\xbb\xbf// \xb5m\r\n#define VALUE %d" % value)
        os.utime(folder / "inner.h", (0, 0))
        assert ints(ocl, source, options=options) == [value]


def test_a_probed_file_may_appear_later(ocl, tmp_path):
    source = '#if __has_include("x.h")\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n' + VALUE
    assert ints(ocl, source, options=["-I", str(tmp_path)]) == [2]
    (tmp_path / "x.h").touch()
    assert ints(ocl, source, options=["-I", str(tmp_path)]) == [1]


def compiled(ocl, source, options="", **headers):
    embedded = [(name, pyopencl.Program(ocl.context, text)) for name, text in headers.items()]
    return pyopencl.Program(ocl.context, source).compile(options, headers=embedded)


def run_linked(ocl, *programs, count=1):
    kernel = pyopencl.Kernel(pyopencl.link_program(ocl.context, programs), "k")
    return ocl.run(kernel, 1, np.zeros(count, "i4"))[0].tolist()


def test_embedded_headers_come_before_files(ocl, tmp_path):
    (tmp_path / "top.h").write_text("#error the file was read\n")
    headers = {"top.h": '#include "it\'s/deep.h"', "it's/deep.h": "#define VALUE 12"}
    program = compiled(ocl, '#include "top.h"\n' + VALUE, f"-I {tmp_path}", **headers)
    assert run_linked(ocl, program) == [12]


@pytest.mark.parametrize("options", ["", "-g"])
def test_objects_keep_their_own_statics_and_types(ocl, options):
    common = "inline int one(void) {{ return 1; }}\nstruct S {{ {0} a, b; }};\n"
    common += "static constant struct S s[] = {{{{1, {1}}}}};\n"
    common += "static int own(int i) {{ return s[i].b * one(); }}\n"
    first = compiled(ocl, common.format("char", 20) + "int f(int i) { return own(i); }", options)
    library = pyopencl.link_program(ocl.context, [first], "-create-library")
    main = "int f(int); kernel void k(global int *o) { o[1] = own(*o); o[0] = f(*o); }"
    second = compiled(ocl, common.format("long", 30) + main, options)
    assert run_linked(ocl, second, library, count=2) == [20, 30]


def test_strings_that_look_like_ir_stay_as_they_are(ocl):
    text = "%struct.S @f !0 = external , comdat, noundef spir_func ) #1 null to 100%"
    source = f"""struct S {{ int i; }}; static constant char text[] = "{text}";
    __attribute__((used)) static int f(int i) {{ struct S s = {{text[i]}}; return s.i; }}
    kernel void k(global int *o) {{ for (int i = 0; i < sizeof text; i++) o[i] = f(i); }}"""
    other = compiled(ocl, "__attribute__((used)) static int f(void) { return 0; }", "-g")
    found = run_linked(ocl, other, compiled(ocl, source, "-g"), count=len(text) + 1)
    assert bytes(found) == text.encode() + b"\0"


def test_link_refuses_missing_and_doubled_definitions(ocl):
    user = compiled(ocl, "int f(void); kernel void k(global int *o) { *o = f(); }")
    definition = compiled(ocl, "int f(void) { return 1; }")
    for programs in ([user], [user, definition, definition]):
        with pytest.raises(pyopencl.Error, match="LINK_PROGRAM_FAILURE"):
            run_linked(ocl, *programs)
    assert run_linked(ocl, user, definition) == [1]


def test_g_keeps_the_code_and_opt_disable_gives_one_work_item_at_a_time():
    source = """kernel void k(global float *v, int n) {
        local float t[64]; int i = get_global_id(0); float sum = 0;
        for (int j = 0; j < n; j++) sum += sin(v[i + j]);
        t[i] = sum; barrier(CLK_LOCAL_MEM_FENCE); v[i] = t[63 - i]; }"""
    facts = direct.launch_facts((64,), (64,))
    plain, with_lines, stepped = (
        direct.compiled(source, "tuned", options=options, **facts)
        for options in ("", "-g", "-cl-opt-disable")
    )
    operations = [[each.op for each in c.entry.instructions()] for c in (plain, with_lines)]
    assert operations[0] == operations[1] and not with_lines.recipe.debugging
    assert "DILocation" in with_lines.module.text()
    assert stepped.recipe.lanes == 1 and stepped.recipe.debugging


def test_the_source_that_is_kept_for_debuggers_leaves_with_the_cache(run_python, tmp_path):
    build = "from tests.support.kernels import *; Harness().build('kernel void k() {}', '-g')"
    run_python(build, LANECL_CACHE_DIR=tmp_path / "cache")
    assert list(tmp_path.glob("cache/*.cl"))
    clear = "import sys; sys.argv[1:] = 'cache', 'clear'; import lanecl.__main__"
    run_python(clear, LANECL_CACHE_DIR=tmp_path / "cache")
    assert not list(tmp_path.glob("cache/*.cl"))
