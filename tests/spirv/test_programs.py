"""Programs from SPIR-V give the results that the specification, or the same source, gives."""

import numpy as np
import pyopencl
import pytest

from lanecl.compiler import spirv_support
from lanecl.runtime import cl
from tests.spirv.modules import assemble, compile_source, kernel_module
from tests.spirv.samples import SOURCES
from tests.support.api import ffi


def program_of(ocl, module):
    return pyopencl._cl._create_program_with_il(ocl.context, module)


def kernel_of(ocl, module):
    return pyopencl.Kernel(pyopencl.Program(program_of(ocl, module)).build(), "k")


def element_wise(ocl, types, body, *inputs, result, **parts):
    """Runs `body`, which makes %r of %a and %b. `types` are theirs."""
    names = list(zip("rab", types.split(), strict=False))
    addresses = ";".join(f"%{n}_at = OpPtrAccessChain %{t}* %{n}s %id" for n, t in names)
    loads = ";".join(f"%{n} = OpLoad %{t} %{n}_at" for n, t in names[1:])
    parameters = ",".join(f"%{t}* %{n}s" for n, t in names)
    module = kernel_module(parameters, f"{addresses};{loads};{body}; OpStore %r_at %r", **parts)
    count = len(inputs[0])
    return list(ocl.run(kernel_of(ocl, module), count, np.zeros(count, result), *inputs)[0])


@pytest.mark.parametrize("name", SOURCES)
def test_module_agrees_with_its_source(ocl, name):
    source = "#pragma OPENCL FP_CONTRACT OFF\n" + SOURCES[name]
    arguments = np.zeros(64, "i4"), np.random.default_rng(1).uniform(-2, 2, 64).astype("f4")
    expected, _ = ocl.run(source, 64, *arguments, local=16, options="-cl-std=CL3.0")
    found, _ = ocl.run(kernel_of(ocl, compile_source(source)), 64, *arguments, local=16)
    assert expected.any()
    np.testing.assert_array_equal(found, expected)


def second_member(instruction):
    return f"%pair = {instruction} %two %a %b; %r = OpCompositeExtract %int %pair 1"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = OpSMod %int %a %b", [1, 2, -2, -1]),
        ("%r = OpSRem %int %a %b", [1, -1, 1, -1]),
        (second_member("OpIAddCarry"), [0, 0, 1, 1]),
        (second_member("OpISubBorrow"), [0, 0, 1, 1]),
        (second_member("OpSMulExtended"), [0, -1, -1, 0]),
        (second_member("OpUMulExtended"), [0, 2, 6, -10]),
        ("%r = OpBitFieldSExtract %int %a %1 %2", [-1, 0, -1, 0]),
        ("%r = OpSDot %int %a %b 0", [21, -21, -21, 24]),
        ("%r = OpSDotAccSat %int %a %b %largest 0", [2**31 - 1, 2**31 - 22, 2**31 - 22, 2**31 - 1]),
        ("%r = OpExtInst %int %std u_min %a %b", [3, 3, 7, -7]),
    ],
)
def test_integer_instruction(ocl, body, expected):
    inputs = np.int32([7, -7, 7, -7]), np.int32([3, 3, -3, -3])
    declarations = "%two = OpTypeStruct %int %int; %largest = OpConstant %int 0x7fffffff"
    found = element_wise(ocl, "int int int", body, *inputs, result="i4", declarations=declarations)
    assert found == expected


def test_float_modulo_takes_the_divisors_sign(ocl):
    inputs = np.float32([7, -7, 7, -7]), np.float32([3, 3, -3, -3])
    found = element_wise(ocl, "float float float", "%r = OpFMod %float %a %b", *inputs, result="f4")
    assert found == [1, 2, -2, -1]


def test_conversion_rounds_and_saturates_as_decorated(ocl):
    annotations = """
        OpDecorate %group Rounding 2; %group = OpDecorationGroup; OpGroupDecorate %group %r
        OpDecorate %r Saturated"""
    body, inputs = "%r = OpConvertFToS %char %a", np.float32([1.1, -1.9, 300, -300])
    found = element_wise(ocl, "char float", body, inputs, result="i1", annotations=annotations)
    assert found == [2, -1, 127, -128]


def test_phi_after_a_switch_with_shared_targets(ocl):
    body = """
        OpSwitch %id %other 0 0 %end 2 0 %end
        %end = OpLabel; %r = OpPhi %int %1 %start %sum %other; OpBranch %last
        %other = OpLabel; %sum = OpIAdd %int %a %a; OpBranch %end
        %last = OpLabel"""
    assert element_wise(ocl, "int int", body, np.int32([5, 6, 7, 8]), result="i4") == [1, 12, 1, 16]


def test_packed_struct_and_struct_argument(ocl):
    module = kernel_module(
        "%int* %out, %packed %value",
        "%x = OpCompositeExtract %int %value 1; OpStore %out %x",
        declarations="%packed = OpTypeStruct %char %int",
        annotations="OpDecorate %packed CPacked",
    )
    assert ocl.run(kernel_of(ocl, module), 1, np.int32([0]), b"\x09\x01\x02\0\0") == [0x201]


def test_specialisation_reaches_operations_and_array_lengths(ocl, api):
    module = kernel_module(
        "%int* %out",
        """%list = OpVariable %array* Private; %size = OpSizeOf %int %list
           %r = OpSelect %int %flag %size %0; OpStore %out %r""",
        declarations="""
            %n = OpSpecConstant %int 2; %flag = OpSpecConstantTrue %bool
            %length = OpSpecConstantOp %int OpIMul %n %3
            %array = OpTypeArray %int %length; %array* = OpTypePointer Private %array""",
        annotations="OpDecorate %n SpecId 7; OpDecorate %flag SpecId 8",
    )
    for settings, expected in ({}, 24), ({7: np.int32([5])}, 60), ({8: np.int8([0])}, 0):
        program = program_of(ocl, module)
        for spec_id, value in settings.items():
            api.clSetProgramSpecializationConstant(program, spec_id, value.nbytes, value)
        kernel = pyopencl.Kernel(pyopencl.Program(program).build(), "k")
        assert ocl.run(kernel, 1, np.int32([-1])) == [expected]


def test_variable_starts_as_the_address_of_another(ocl):
    module = kernel_module(
        "%int* %out",
        "%at = OpLoad %int* %address; %r = OpAtomicIIncrement %int %at %1 %0; OpStore %out %r",
        declarations="""
            %array = OpTypeArray %int %2; %array* = OpTypePointer Global %array
            %int** = OpTypePointer Global %int*
            %first = OpConstantComposite %array %1 %3; %list = OpVariable %array* Global %first
            %second = OpSpecConstantOp %int* OpInBoundsAccessChain %list %1
            %address = OpVariable %int** Global %second""",
    )
    kernel = kernel_of(ocl, module)
    assert [ocl.run(kernel, 1, np.int32([0]))[0][0] for _ in range(2)] == [3, 4]


@pytest.mark.parametrize(("type", "dtype"), [("SIGNED_INT8", "i1"), ("UNSIGNED_INT8", "u1")])
def test_integer_texels_follow_the_images_format(ocl, type, dtype):
    module = kernel_module(
        "%int4* %out, %readable %source, %writable %target",
        """%both = OpSampledImage %sampled %source %sampler
           %texel = OpImageSampleExplicitLod %int4 %both %origin 2 %level
           OpStore %out %texel; OpImageWrite %target %origin %texel""",
        declarations="""
            %readable = OpTypeImage %void 1 0 0 0 0 0 0; %writable = OpTypeImage %void 1 0 0 0 0 0 1
            %sampled = OpTypeSampledImage %readable; %sampler_t = OpTypeSampler
            %sampler = OpConstantSampler %sampler_t 1 0 0
            %origin = OpConstantNull %int2; %level = OpConstant %float 0.0""",
    )
    pixel = np.uint8([1, 127, 128, 255]).view(dtype)
    format = pyopencl.ImageFormat(cl.RGBA, getattr(cl, type))
    source, target = (
        pyopencl.create_image(ocl.context, cl.MEM_COPY_HOST_PTR, format, (1, 1), hostbuf=data)
        for data in (pixel, pixel * 0)
    )
    (read,) = ocl.run(kernel_of(ocl, module), 1, np.zeros(4, "i4"), source, target)
    written = np.zeros_like(pixel)
    pyopencl.enqueue_copy(ocl.queue, written, target, origin=(0, 0), region=(1, 1))
    assert list(read) == list(written) == list(pixel)


def test_module_links_with_source_both_ways(ocl):
    module = kernel_module(
        "%int* %out",
        "%r = OpFunctionCall %int %theirs %3; OpStore %out %r",
        declarations="%unary = OpTypeFunction %int %int",
        annotations="""
            OpDecorate %theirs Linkage "theirs" Import; OpDecorate %ours Linkage "ours" Export""",
        functions="""
            %theirs = OpFunction %int 0 %unary; %unused = OpFunctionParameter %int; OpFunctionEnd
            %ours = OpFunction %int 0 %unary; %x = OpFunctionParameter %int; %entry = OpLabel
            %square = OpIMul %int %x %x; OpReturnValue %square; OpFunctionEnd""",
    )
    source = "int ours(int); int theirs(int x) { return ours(x + 1) + 1; }"
    parts = [pyopencl.Program(program_of(ocl, module)), pyopencl.Program(ocl.context, source)]
    linked = pyopencl.link_program(ocl.context, [part.compile() for part in parts])
    assert ocl.run(pyopencl.Kernel(linked, "k"), 1, np.int32([0])) == [17]


def test_kernel_describes_itself(ocl):
    annotations = 'OpExecutionMode %k 17 4 2 1; OpName %out "out"; OpDecorate %out Attribute 6'
    kernel = kernel_of(ocl, kernel_module("%float4* %out", "", annotations=annotations))
    queries = cl.KERNEL_ARG_NAME, cl.KERNEL_ARG_TYPE_NAME, cl.KERNEL_ARG_TYPE_QUALIFIER
    found = [kernel.get_arg_info(0, query) for query in queries]
    assert found == ["out", "float4*", cl.KERNEL_ARG_TYPE_CONST]
    assert kernel.get_work_group_info(cl.KERNEL_COMPILE_WORK_GROUP_SIZE, ocl.device) == [4, 2, 1]


def test_build_log_names_the_instruction(ocl):
    with pytest.raises(pyopencl.Error, match="OpCapability at word 5: capability PipeStorage"):
        kernel_of(ocl, assemble("OpCapability 60; OpMemoryModel 2 2"))


def test_device_reports_the_readers_tables(api, device):
    def query(name, as_type):
        return api.info("clGetDeviceInfo", device, name, as_type=as_type)

    extensions = [ffi.string(name) for name in query(cl.DEVICE_SPIRV_EXTENSIONS_KHR, "char*[]")]
    assert extensions == [name.encode() for name in spirv_support.EXTENSIONS]
    assert query(cl.DEVICE_SPIRV_CAPABILITIES_KHR, "cl_uint[]") == list(spirv_support.CAPABILITIES)


def test_max_byte_offset_limits_an_arguments_size(api, ocl):
    module = kernel_module(
        "%int* %limited, %local* %shared, %int* %free",
        "",
        declarations="%local* = OpTypePointer Local %int; %limit = OpConstant %long 32 0",
        annotations="OpDecorate %limited 45 64; OpDecorateId %shared 47 %limit",
    )
    built = pyopencl.Program(program_of(ocl, module)).build()
    stored = pyopencl.Program(ocl.context, [ocl.device], built.binaries).build()
    buffers = [ocl.put(np.zeros(size, "u1")) for size in (64, 65)]
    fitting, larger = (ffi.new("cl_mem*", buffer.int_ptr) for buffer in buffers)
    status = api.status.clSetKernelArg
    for kernel in pyopencl.Kernel(built, "k"), pyopencl.Kernel(stored, "k"):
        assert status(kernel, 0, 8, fitting) == cl.SUCCESS
        assert status(kernel, 0, 8, larger) == cl.MAX_SIZE_RESTRICTION_EXCEEDED
        assert status(kernel, 1, 32, None) == cl.SUCCESS
        assert status(kernel, 1, 33, None) == cl.MAX_SIZE_RESTRICTION_EXCEEDED
        assert status(kernel, 2, 8, larger) == cl.SUCCESS


def test_sub_groups_per_work_group_decide_the_local_size(ocl):
    module = kernel_module(
        "%int* %out",
        "%n = OpLoad %int %count; %at = OpPtrAccessChain %int* %out %id; OpStore %at %n",
        "%count* = OpTypePointer Input %int; %count = OpVariable %count* Input",
        "OpExecutionMode %k 36 3; OpDecorate %count BuiltIn 39",
    )
    kernel = pyopencl.Kernel(pyopencl.Program(ocl.context, module).build(), "k")
    query = pyopencl.kernel_sub_group_info.COMPILE_NUM_SUB_GROUPS
    assert kernel.get_sub_group_info(ocl.device, query) == 3
    for local in None, 17, 24:
        assert ocl.run(kernel, 408, np.zeros(408, "i4"), local=local)[0].tolist() == [3] * 408
    for local in 12, 34:
        with pytest.raises(pyopencl.Error, match="INVALID_WORK_GROUP_SIZE"):
            ocl.run(kernel, 408, np.zeros(408, "i4"), local=local)


def test_a_kernel_keeps_its_modes_beside_the_twin_that_clang_gives_it(ocl):
    twin = """%twin = OpFunction %void 0 %signature; %given = OpFunctionParameter %int*
        %top = OpLabel; OpStore %given %3; OpReturn; OpFunctionEnd"""
    annotations = (
        'OpExecutionMode %k 17 4 1 1; OpDecorate %twin Linkage "__clang_ocl_kern_imp_k" Export'
    )
    call = "%none = OpFunctionCall %void %twin %out"
    kernel = kernel_of(ocl, kernel_module("%int* %out", call, "", annotations, twin))
    assert kernel.get_work_group_info(cl.KERNEL_COMPILE_WORK_GROUP_SIZE, ocl.device) == [4, 1, 1]
    assert ocl.run(kernel, 4, np.zeros(1, "i4"))[0] == [3]


@pytest.mark.parametrize(
    ("declarations", "body", "expected"),
    [
        ("%m = OpSpecConstantOp %float OpFRem %x %y", "%r = OpConvertFToS %int %m", -3),
        (
            """%m = OpSpecConstantOp %float OpFMod %x %y
               %n = OpSpecConstantOp %int OpConvertFToS %m
               %pair = OpSpecConstantComposite %int2 %0 %n""",
            "%r = OpCompositeExtract %int %pair 1",
            1,
        ),
        (
            """%g = OpVariable %int* Global %3; %bits = OpSpecConstantOp %long OpConvertPtrToU %g
               %four = OpConstant %long 4 0; %end = OpSpecConstantOp %long OpIAdd %bits %four""",
            """%at = OpISub %long %end %four; %p = OpConvertUToPtr %int* %at
               %r = OpLoad %int %p""",
            3,
        ),
    ],
)
def test_constant_operations_that_llvm_cannot_fold(ocl, declarations, body, expected):
    declarations = "%x = OpSpecConstant %float -7.0; %y = OpSpecConstant %float 4.0;" + declarations
    found = element_wise(
        ocl, "int int", body, np.int32([0]), result="i4", declarations=declarations
    )
    assert found == [expected]
