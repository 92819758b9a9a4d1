"""A module of many kernels pays only for those that are launched."""

import numpy as np
import pyopencl
import pytest

from lanecl.compiler.frontend import deferred, program
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.runtime import cl
from tests.spirv.modules import assemble
from tests.spirv.test_programs import program_of

COUNT = 2 * deferred.FEWEST_KERNELS
HEAD = """
    OpMemoryModel 2 2; %std = OpExtInstImport "OpenCL.std"; OpDecorate %step SpecId 1
    %void = OpTypeVoid; %int = OpTypeInt 32 0; %int* = OpTypePointer Global %int
    %0 = OpConstant %int 0; %step = OpSpecConstant %int 1; %100 = OpConstant %int 100
    %list = OpTypeArray %int %100; %own* = OpTypePointer Private %list
    %kernel = OpTypeFunction %void %int*; %getter = OpTypeFunction %int
    %total = OpVariable %int* Global %100
    %shared* = OpTypePointer Local %list; %format* = OpTypePointer Constant %int
    %format = OpVariable %format* Constant %0
    {padding}; %shared = OpVariable %shared* Local
    %next = OpFunction %int 0 %getter; %start = OpLabel
    %before = OpAtomicIAdd %int %total %0 %0 %step; OpReturnValue %before; OpFunctionEnd"""
KERNEL = """
    OpEntryPoint 6 %k{n} "k{n}"; %c{n} = OpConstant %int {n}000
    %k{n} = OpFunction %void 0 %kernel; %out{n} = OpFunctionParameter %int*; %l{n} = OpLabel
    {extra}
    %a{n} = OpFunctionCall %int %next; %b{n} = OpIAdd %int %a{n} %c{n}; OpStore %out{n} %b{n}
    OpReturn; OpFunctionEnd"""
EXTRAS = {
    1: "%own = OpVariable %own* Private",
    2: "%copy = OpLoad %list %shared",
    3: "%printed = OpExtInst %int %std printf %format",
}


def module_with(extras=EXTRAS, tail=""):
    padding = ";".join(f"%unused{n} = OpUndef %int" for n in range(200))  # no id is a literal
    kernels = (KERNEL.format(n=n, extra=extras.get(n, "")) for n in range(1, COUNT + 1))
    return assemble(HEAD.format(padding=padding) + "".join(kernels) + tail)


def built(code):
    request = {"action": "build", "language": "spirv", "code": code, "spec_constants": {}}
    return program.build({**request, "options": b"", "directory": b"/"})


def test_only_a_launched_kernel_is_translated():
    ir = built(module_with())["unit"]["ir"]
    assert ir.startswith(program.DEFERRED_VERSION)
    module = program.load(program.portable(ir, "k7"))
    assert [each.name for each in module.definitions() if each.name[0] == "k"] == ["k7"]


def test_manifest_is_that_of_the_whole_translation(monkeypatch):
    outlined = built(module_with())["unit"]
    monkeypatch.setattr(deferred, "FEWEST_KERNELS", COUNT + 1)
    deferred._reader.cache_clear()
    translated = built(module_with())["unit"]
    assert translated["ir"].startswith(program.IR_VERSION)
    assert outlined["manifest"] == translated["manifest"]
    first, second, third, *_ = outlined["manifest"]["kernels"]
    assert (first["private_bytes"], second["local_bytes"], third["prints"]) == (400, 400, True)


@pytest.mark.parametrize(
    ("body", "decoration", "may_wait"),
    [
        ("%x = OpLoad %int %p 2 1; OpCopyMemory %p %total 2 1", "", False),
        ("%x = OpLoad %int %p 1", "", True),
        ("OpStore %p %0 3 4", "", True),
        ("OpCopyMemory %p %total 2 4 1", "", True),
        ("OpCopyMemorySized %p %total %100 1", "", True),
        ("%x = OpLoad %int %p", f"OpDecorate %p {Decoration.VOLATILE.value}", True),
    ],
)
def test_a_kernel_with_a_volatile_access_keeps_its_groups(body, decoration, may_wait):
    tail = f"""; OpEntryPoint 6 %last "last"; {decoration}
        %last = OpFunction %void 0 %kernel; %p = OpFunctionParameter %int*; %l = OpLabel
        {body}; OpReturn; OpFunctionEnd"""
    unit = built(module_with(tail=tail))["unit"]
    assert unit["ir"].startswith(program.DEFERRED_VERSION)
    assert unit["manifest"]["kernels"][-1].get("ignores_groups", False) != may_wait


def test_kernels_share_variables_and_specialisations_also_from_a_binary(ocl, api):
    made = program_of(ocl, module_with())
    api.clSetProgramSpecializationConstant(made, 1, 4, np.int32([5]))
    first = pyopencl.Program(made).build()
    for each in first, pyopencl.Program(ocl.context, [ocl.device], first.binaries).build():
        assert each.get_info(cl.PROGRAM_NUM_KERNELS) == COUNT
        found = [ocl.run(pyopencl.Kernel(each, f"k{n}"), 1, np.int32([0])) for n in (40, 9, 40)]
        assert np.ravel(found).tolist() == [40100, 9105, 40110]


@pytest.mark.parametrize(
    ("extra", "tail", "message"),
    [
        ("%x = OpTranspose %int %0", "", "OpTranspose"),
        ("%x = OpEnqueueMarker %int %0 %0 %0 %0", "", "OpEnqueueMarker"),
        ("%x = OpFunctionCall %void %k5 %out5", "", "recursive"),
        (
            "%x = OpFunctionCall %int %absent",
            '; OpDecorate %absent Linkage "absent" Import'
            "; %absent = OpFunction %int 0 %getter; OpFunctionEnd",
            "'absent' is used but never defined",
        ),
    ],
)
def test_what_the_device_lacks_still_fails_the_build(extra, tail, message):
    assert message in built(module_with({5: extra}, tail))["log"]
