"""What the LLVM translator writes, beyond or against the specification."""

import numpy as np
import pyopencl
import pytest

from tests.spirv.modules import assemble, kernel_module
from tests.spirv.test_programs import element_wise, program_of

A, B = np.int32([3, 0x10000, -1, 0]), np.int32([5, 0x10000, 32, 4])
HEAD = "%f = OpFunction {} 0 %type; %x = OpFunctionParameter %int; %y = OpFunctionParameter %int;"


def with_function(ocl, body, linkage, declarations, function):
    parts = {"declarations": declarations, "functions": function + "; OpFunctionEnd"}
    parts["annotations"] = f"OpDecorate %f Linkage {linkage}"
    return element_wise(ocl, "int int int", body, A, B, result="i4", **parts)


def test_overflow_of_a_product(ocl):
    """The body that the translator gives it compares the quotient with the wrong factor."""
    found = with_function(
        ocl,
        """%both = OpFunctionCall %pair %f %a %b; %flag = OpCompositeExtract %bool %both 1
           %low = OpCompositeExtract %int %both 0; %r = OpSelect %int %flag %1 %low""",
        '"spirv.llvm_umul_with_overflow_i32" Export',
        "%pair = OpTypeStruct %int %bool; %type = OpTypeFunction %pair %int %int",
        HEAD.format("%pair")
        + """%entry = OpLabel; %product = OpIMul %int %x %y; %back = OpUDiv %int %product %x
           %differs = OpINotEqual %bool %x %back
           %made = OpCompositeConstruct %pair %product %differs; OpReturnValue %made""",
    )
    assert found == [15, 1, 1, 0]


def test_funnel_shift_by_nothing(ocl):
    """The translator's body then shifts by the whole width."""
    found = with_function(
        ocl,
        "%r = OpFunctionCall %int %f %a %1 %b",
        '"spirv.llvm_fshl_i32" Export',
        "%type = OpTypeFunction %int %int %int %int; %32 = OpConstant %int 32",
        HEAD.format("%int")
        + """%z = OpFunctionParameter %int; %entry = OpLabel; %n = OpUMod %int %z %32
           %rest = OpISub %int %32 %n; %high = OpShiftLeftLogical %int %x %n
           %low = OpShiftRightLogical %int %y %rest
           %made = OpBitwiseOr %int %high %low; OpReturnValue %made""",
    )
    assert found == [96, 0x10000, -1, 0]


def test_the_linkage_of_its_private_functions(ocl):
    """As of the one that converts a memory_order which is not a constant."""
    found = with_function(
        ocl,
        "%r = OpFunctionCall %int %f %a %b",
        '"__translate_ocl_memory_order" 0x7ffffffe',
        "%type = OpTypeFunction %int %int %int",
        HEAD.format("%int") + "%entry = OpLabel; %sum = OpIAdd %int %x %y; OpReturnValue %sum",
    )
    assert found == (A + B).tolist()


@pytest.mark.parametrize("name", ["spirv.llvm_bswap_i32", "llvm_sadd_with_overflow_i32"])
def test_modules_that_export_the_same_helper_link(ocl, name):
    parts = {
        "annotations": f'OpDecorate %f Linkage "{name}" Export',
        "declarations": "%type = OpTypeFunction %int %int %int",
        "functions": HEAD.format("%int") + "%entry = OpLabel; OpReturnValue %y; OpFunctionEnd",
    }
    user = kernel_module("%int* %o", "%r = OpFunctionCall %int %f %1 %2; OpStore %o %r", **parts)
    other = assemble("OpMemoryModel 2 2; %int = OpTypeInt 32 0;" + ";".join(parts.values()))
    objects = [pyopencl.Program(program_of(ocl, module)).compile() for module in (user, other)]
    kernel = pyopencl.Kernel(pyopencl.link_program(ocl.context, objects), "k")
    assert ocl.run(kernel, 1, np.zeros(1, "i4"))[0].tolist() == [2]


def test_addresses_in_a_vector_that_precedes_its_variables(ocl):
    found = element_wise(
        ocl,
        "int int",
        """%stored = OpLoad %long2 %table; %first = OpCompositeExtract %long %stored 0
           %picked = OpVectorExtractDynamic %long %both %a
           %p = OpConvertUToPtr %int* %first; %q = OpConvertUToPtr %int* %picked
           %x = OpLoad %int %p; %y = OpLoad %int %q; %r = OpIMul %int %x %y""",
        np.int32([0, 1]),
        result="i4",
        declarations="""%long2 = OpTypeVector %long 2; %long2* = OpTypePointer Global %long2
            %g_bits = OpSpecConstantOp %long OpConvertPtrToU %g
            %h_bits = OpSpecConstantOp %long OpConvertPtrToU %h
            %both = OpConstantComposite %long2 %g_bits %h_bits
            %table = OpVariable %long2* Global %both
            %g = OpVariable %int* Global %2; %h = OpVariable %int* Global %3""",
    )
    assert found == [4, 6]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("OpExtInst %odd %std s_abs %x", [6, 0x7FFFFF, 0]),
        ("OpExtInst %odd %std clz %x", [0, 1, 24]),
        ("OpExtInst %odd %std s_min %x %y", [-6, 2, 0]),
        ("OpExtInst %odd %std u_sub_sat %x %y", [-16, 0x7FFFFD, 0]),
        ("OpExtInst %odd %std s_add_sat %x %y", [4, 0x7FFFFF, 1]),
        ("OpBitCount %odd %x", [22, 23, 0]),
        ("OpBitReverse %odd %x", [0x5FFFFF, -2, 0]),
        ("OpConvertFToS %odd %twice", [-12, 0x7FFFFF, 0]),
    ],
)
def test_built_ins_at_an_odd_width(ocl, instruction, expected):
    body = f"""%x = OpUConvert %odd %a; %y = OpUConvert %odd %b
        %real = OpConvertSToF %float %a; %twice = OpFAdd %float %real %real
        %z = {instruction}; %r = OpSConvert %int %z"""
    inputs = np.int32([-6, 0x7FFFFF, 0]), np.int32([10, 2, 1])
    parts = {"declarations": "%odd = OpTypeInt 24 0", "result": "i4"}
    parts["annotations"] = "OpDecorate %z Saturated" * ("Convert" in instruction)
    assert element_wise(ocl, "int int int", body, *inputs, **parts) == expected


def test_a_constant_with_an_empty_struct(ocl):
    declarations = """%empty = OpTypeStruct; %outer = OpTypeStruct %empty %int
        %nothing = OpConstantNull %empty; %whole = OpConstantComposite %outer %nothing %3"""
    body = "%r = OpCompositeExtract %int %whole 1"
    assert element_wise(ocl, "int int", body, A, result="i4", declarations=declarations) == [3] * 4
