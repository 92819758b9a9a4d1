"""Holds our table of the API against the Khronos headers."""

import re
from pathlib import Path

from lanecl.driver.api import FUNCTION_NAMES
from lanecl.icd import abi
from lanecl.runtime import cl
from tests.support.api import ffi
from tests.support.c_programs import run

PRELUDE = "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl_icd.h>\n#include <stddef.h>\n"
CORE = Path("/usr/include/CL/cl.h").read_text()
TABLE = FUNCTION_NAMES[: FUNCTION_NAMES.index("clSetContextDestructorCallback") + 1]  # to 3.0


def assert_in_c(tmp_path, conditions, definitions=""):
    source = tmp_path / "check.c"
    source.write_text(PRELUDE + definitions + "".join(conditions))
    run("cc", "-fsyntax-only", "-w", source)


def holds(condition):
    return f'_Static_assert({condition}, "{condition}");\n'


def test_constants(tmp_path):
    ours = {f"CL_{name}": value for name, value in vars(cl).items() if name[0] != "_"}
    assert set(
        re.findall(r"^#define (CL_\w+) +[-(\d]", CORE.replace("_MASK", " MASK"), re.MULTILINE)
    ) <= set(ours)
    del ours["CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR"]  # Debian 12 has an earlier draft's
    checks = [
        f"#ifdef {name}\n{holds(f'{name} == {value}')}#endif\n" for name, value in ours.items()
    ]
    assert_in_c(tmp_path, checks)


def test_dispatch_order(tmp_path):
    checks = [f"offsetof(cl_icd_dispatch, {name}) == {8 * i}" for i, name in enumerate(TABLE)]
    assert_in_c(tmp_path, map(holds, checks))


def test_signatures(tmp_path):
    callbacks = "".join(re.findall(r"typedef void \(.*\n", abi.TYPES))
    names = set(re.findall(r"^(cl[A-Z]\w+)\(", CORE, re.MULTILINE))
    assert len(names) > 100
    checks = [
        f"__builtin_types_compatible_p(typeof(&{n}), {abi.prototype(n, '(*)')})" for n in names
    ]
    assert_in_c(tmp_path, map(holds, checks), callbacks)


def test_types(tmp_path):
    names = [name for name in ffi.list_types()[0] if re.search(rf"\b{name};", CORE)]
    checks = [f"sizeof({name}) == {ffi.sizeof(name)}" for name in names]
    for name in names:
        fields = ffi.typeof(name).fields if ffi.typeof(name).kind == "struct" else ()
        checks += [f"offsetof({name}, {field}) == {place.offset}" for field, place in fields]
    assert len(checks) > 60
    assert_in_c(tmp_path, map(holds, checks))
