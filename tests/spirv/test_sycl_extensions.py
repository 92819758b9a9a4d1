"""What SYCL compilers put in their modules, beyond OpenCL's own SPIR-V."""

from functools import partial

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.spirv.modules import kernel_module
from tests.spirv.test_programs import element_wise, kernel_of, program_of

A = np.arange(100, 116, dtype="i4")
B = np.arange(200, 216, dtype="i4")


def in_groups(ocl, body, *inputs, local=16, **parts):
    """Runs `body`, which makes the int %r of %a and %b, on one or more work-groups."""
    loads = "".join(
        f"%{n}_at = OpPtrAccessChain %int* %{n}s %id; %{n} = OpLoad %int %{n}_at;" for n in "ab"
    )
    store = "; %r_at = OpPtrAccessChain %int* %rs %id; OpStore %r_at %r"
    module = kernel_module("%int* %rs, %int* %as, %int* %bs", loads + body + store, **parts)
    out = np.zeros(len(inputs[0]), "i4")
    return ocl.run(kernel_of(ocl, module), len(out), out, *inputs, local=local)[0].tolist()


def pairs(offset):
    joined = np.hstack([A.reshape(2, 8), B.reshape(2, 8)])
    return joined[:, offset : offset + 8].ravel()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = OpSubgroupShuffleINTEL %int %a %3", A[[3, 11]].repeat(8)),
        ("%r = OpSubgroupShuffleXorINTEL %int %a %1", A[np.arange(16) ^ 1]),
        ("%r = OpSubgroupShuffleDownINTEL %int %a %b %3", pairs(3)),
        ("%r = OpSubgroupShuffleUpINTEL %int %a %b %3", pairs(5)),
        (
            "%v = OpSubgroupBlockReadINTEL %int2 %bs; %r = OpCompositeExtract %int %v 1",
            np.tile(B[8:], 2),
        ),
        ("%r = OpGroupBitwiseXorKHR %int %2 1 %a", np.bitwise_xor.accumulate(A)),
        ("%r = OpGroupIMulKHR %int %2 2 %2", 2 ** np.arange(16)),
        ("%r = OpGroupIMulKHR %int %3 0 %2", np.full(16, 256)),
        (
            "%c = OpUConvert %char %b; %m = OpGroupSMin %char %2 2 %c; %r = OpSConvert %int %m",
            np.array([127] + [-56] * 15),
        ),
        (
            "%c = OpUGreaterThan %bool %b %a; %all = OpGroupLogicalAndKHR %bool %2 0 %c;"
            "%r = OpSelect %int %all %3 %0",
            np.full(16, 3),
        ),
    ],
)
def test_group_instruction(ocl, body, expected):
    assert in_groups(ocl, body, A, B) == expected.tolist()


def test_block_write_interleaves_the_lanes(ocl):
    body = "%i = OpUConvert %int %id; %v = OpCompositeConstruct %int2 %i %3;"
    module = kernel_module("%int* %out", body + "OpSubgroupBlockWriteINTEL %out %v")
    (out,) = ocl.run(kernel_of(ocl, module), 8, np.zeros(16, "i4"), local=8)
    assert out.tolist() == [*range(8), *[3] * 8]


def test_image_blocks_at_a_required_sub_group_size(ocl):
    module = kernel_module(
        "%readable %source, %writable %target",
        """%rows = OpSubgroupImageBlockReadINTEL %int2 %source %origin
           OpSubgroupImageBlockWriteINTEL %target %origin %rows""",
        annotations="OpExecutionMode %k 35 16",
        declarations="""%origin = OpConstantNull %int2
            %readable = OpTypeImage %void 1 0 0 0 0 0 0
            %writable = OpTypeImage %void 1 0 0 0 0 0 1""",
    )
    pixels, format = np.stack([A, B]), pyopencl.ImageFormat(cl.R, cl.SIGNED_INT32)
    images = [
        pyopencl.create_image(ocl.context, cl.MEM_COPY_HOST_PTR, format, (16, 2), hostbuf=data)
        for data in (pixels, pixels * 0)
    ]
    ocl.run(kernel_of(ocl, module), 16, *images, local=16)
    pyopencl.enqueue_copy(ocl.queue, out := pixels * 0, images[1], origin=(0, 0), region=(16, 2))
    np.testing.assert_array_equal(out, pixels)


def test_the_clock_moves_forward(ocl):
    body = """%first = OpReadClockKHR %long %1; %halves = OpReadClockKHR %int2 %3
        %second = OpBitcast %long %halves; OpStore %out %first
        %next = OpPtrAccessChain %long* %out %1; OpStore %next %second"""
    (out,) = ocl.run(kernel_of(ocl, kernel_module("%long* %out", body)), 1, np.zeros(2, "i8"))
    assert 0 < out[0] <= out[1]


def test_integers_of_odd_widths(ocl):
    body = """%x = OpUConvert %odd %a; %y = OpShiftLeftLogical %odd %x %b
        %r = OpSConvert %int %y"""
    a, b = np.array([1, 3, 0x1000001], "i4"), np.array([23, 8, 15], "i4")
    parts = {"declarations": "%odd = OpTypeInt 24 0", "result": "i4"}
    assert element_wise(ocl, "int int int", body, a, b, **parts) == [-(1 << 23), 768, 1 << 15]


def test_alias_scopes_and_imported_intrinsics(ocl):
    found = in_groups(
        ocl,
        "%x = OpLoad %int %a_at 0x30002 4 %scopes %scopes; %r = OpFunctionCall %int %less %b %x",
        A[::-1] + 92,
        B,
        annotations="""%domain = OpAliasDomainDeclINTEL; %scope = OpAliasScopeDeclINTEL %domain
            %scopes = OpAliasScopeListDeclINTEL %scope
            OpDecorateId %r 5915 %scopes; OpDecorate %less Linkage "llvm.usub.sat.i32" Import""",
        declarations="%binary = OpTypeFunction %int %int %int",
        functions="""%less = OpFunction %int 0 %binary
            %p = OpFunctionParameter %int; %q = OpFunctionParameter %int; OpFunctionEnd""",
    )
    assert found == np.maximum(B - A[::-1] - 92, 0).tolist()


@pytest.mark.parametrize(("initialiser", "expected"), [("%3", 3 + 16), ("%nothing", 16)])
def test_local_variable_starts_anew_in_each_group(ocl, initialiser, expected):
    body = """%old = OpAtomicIIncrement %int %count %2 %0; OpControlBarrier %2 %2 %local_memory
        %r = OpLoad %int %count"""
    declarations = f"""%nothing = OpConstantNull %int; %local_memory = OpConstant %int 0x110
        %shared* = OpTypePointer Local %int; %count = OpVariable %shared* Local {initialiser}"""
    many = np.zeros(256, "i4")
    assert in_groups(ocl, body, many, many, declarations=declarations) == [expected] * 256


CONTRACT = "OpDecorate %p 40 0x10000; OpDecorate %r 40 0x10000"


@pytest.mark.parametrize(
    ("annotations", "is_fused"),
    [
        (CONTRACT, True),
        ("OpDecorate %r 40 0x10000", False),
        (CONTRACT + "; OpExecutionMode %k 31", False),
        (CONTRACT + "; OpDecorate %p 42", False),
    ],
)
@pytest.mark.parametrize("order", ["%p %b", "%b %p"])
def test_product_and_sum_fuse_only_where_both_allow_it(ocl, annotations, is_fused, order):
    a, b = np.float32([1 + 2**-12]), np.float32([1 + 2**-11])
    source = "kernel void k(global float *x, global float *y) { *x = *x * *x - *y; }"
    like_source = ocl.run(source, 1, a, b)[0][0] * (1 if order == "%p %b" else -1)
    body = f"%p = OpFMul %float %a %a; %r = OpFSub %float {order}"
    found = element_wise(ocl, "float float float", body, a, b, result="f", annotations=annotations)
    assert found == [like_source if is_fused else 0]


def test_checked_run_quotes_the_line_that_called_the_library(run_python, tmp_path):
    source = tmp_path / "main.cpp"
    source.write_text("// first\n  total.store(1);\n")
    module = kernel_module(
        "%int* %out",
        """%s = OpExtInst %void %debug 23 %scope %call
        %l = OpExtInst %void %debug 103 %header %1 %1 %1 %1
        %at = OpPtrAccessChain %int* %out %3; OpStore %at %1""",
        annotations=f"""%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"
        %own = OpString "{source}"; %header = OpString "/opt/include/sycl/atomic_ref.hpp" """,
        declarations="""%file = OpExtInst %void %debug 35 %own
        %scope = OpExtInst %void %debug 20 %own %0 %file
        %call = OpExtInst %void %debug 25 %2 %3 %scope""",
    )  # fmt: skip
    script = f"""
    import numpy as np
    from tests.spirv.test_programs import kernel_of
    from tests.support.kernels import Harness
    ocl = Harness()
    ocl.run(kernel_of(ocl, {module!r}), 1, np.zeros(3, "i4"))
    """
    report = run_python(script, LANECL_CHECK="bounds").stderr
    assert f"{source}:2:3: error: out-of-bounds 4-byte write" in report
    assert "2 |   total.store(1);" in report


def test_host_reads_and_writes_variables_by_name(ocl, api):
    module = kernel_module(
        "%int* %out",
        "%r = OpAtomicIIncrement %int %count %1 %0; OpStore %out %r",
        "%limit = OpVariable %int* Global %3; %count = OpVariable %int* Global",
        'OpDecorate %count 6147 2 "count"; OpDecorate %limit 6188 1 "limit"',
    )
    built = pyopencl.Program(program_of(ocl, module)).build()
    program = pyopencl.Program(ocl.context, [ocl.device], built.binaries).build()
    read = partial(api.status.clEnqueueReadGlobalVariableINTEL, ocl.queue, program)
    write = partial(api.status.clEnqueueWriteGlobalVariableINTEL, ocl.queue, program)
    value, rest = np.int32([0]), (0, None, None)
    assert (read("limit", True, 4, 0, value, *rest), value[0]) == (cl.SUCCESS, 3)
    assert write("count", False, 4, 0, value, *rest) == cl.SUCCESS
    assert ocl.run(pyopencl.Kernel(program, "k"), 1, np.int32([0])) == [3]
    assert (read("count", True, 4, 0, value, *rest), value[0]) == (cl.SUCCESS, 4)
    assert write("limit", True, 4, 0, value, *rest) == cl.INVALID_OPERATION
    assert read("absent", True, 4, 0, value, *rest) == cl.INVALID_ARG_VALUE
    assert read("count", True, 4, 1, value, *rest) == cl.INVALID_VALUE
    assert read("count", True, 4, 0, None, *rest) == cl.INVALID_VALUE
    assert read(None, True, 4, 0, value, *rest) == cl.INVALID_VALUE


def test_printf_takes_a_format_from_any_memory(ocl, capfd):
    module = kernel_module("%char* %format", "%r = OpExtInst %int %std printf %format %3")
    ocl.run(kernel_of(ocl, module), 1, np.frombuffer(b"got %d\n\0", "u1"))
    assert capfd.readouterr().out == "got 3\n"


def test_integers_wider_than_a_long(ocl):
    body = """%x = OpUConvert %wide %a; %y = OpIAdd %wide %x %most
        %z = OpShiftRightLogical %wide %y %one; %r = OpUConvert %long %z"""
    declarations = """%wide = OpTypeInt 65 0; %most = OpConstant %wide -1 -1 0
        %one = OpConstant %wide 1 0 0"""
    found = element_wise(
        ocl, "long long", body, np.uint64([0, 3]), result="u8", declarations=declarations
    )
    assert found == [2**63 - 1, 2**63 + 1]


def test_long_composite_is_continued(ocl):
    body = "%at = OpAccessChain %int* %table %a; %r = OpLoad %int %at"
    declarations = """%array = OpTypeArray %int %3; %array* = OpTypePointer Global %array
        %values = OpConstantComposite %array %3; OpConstantCompositeContinuedINTEL %1 %2
        %table = OpVariable %array* Global %values"""
    indices = np.int32([0, 1, 2])
    found = element_wise(ocl, "int int", body, indices, result="i4", declarations=declarations)
    assert found == [3, 1, 2]
