"""What the back end is given for one kernel."""

import llvmlite.binding as llvm
import pytest

from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.support.building import build_source

SOURCE = """
constant int table[2] = {11, 22};
int helper(int i) { return table[i]; }
kernel void small(global float *restrict f) { *f = *f * f[1] + f[2]; }
kernel void large(global float *restrict f) { *f = exp(*f) + helper(*f); barrier(0); }
"""


def kernel_module(name, options=""):
    module = llvm.parse_assembly(scalar_ir(build_source(SOURCE, options)["ir"], name).text())
    module.verify()
    return module


def test_a_kernel_brings_only_what_it_reaches():
    module = kernel_module("small")
    assert {function.name for function in module.functions} == {"small", "llvm.fmuladd.f32"}
    assert not list(module.global_variables)
    assert "noalias" in str(module)


@pytest.mark.parametrize("options", ["", "-g", "-cl-fast-relaxed-math"])
def test_only_the_kernel_is_external_and_only_primitives_are_undefined(options):
    module = kernel_module("large", options)
    external = [f for f in module.functions if f.linkage == llvm.Linkage.external]
    assert [f.name for f in external if not f.is_declaration] == ["large"]
    assert all(f.name.startswith(("llvm.", "__lanecl_")) for f in external if f.is_declaration)
    text = str(module)
    assert "noalias" not in text
    assert ("!DILocation" in text) == (options == "-g")
    assert ("__relaxed_exp" in text) == (options == "-cl-fast-relaxed-math")
