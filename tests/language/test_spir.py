"""SPIR 1.2, from a module written in the old style."""

import llvmlite.binding as llvm
import numpy as np
import pyopencl
import pytest

MODULE = """
target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %image, i32 %sampler) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %x = trunc i64 %id to i32
  %place = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  %pixel = call spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(
      ptr addrspace(1) %image, i32 %sampler, <2 x i32> %place)
  %old = call spir_func <4 x float> @_Z6vload4mPKU3AS1f(i64 %id, ptr addrspace(1) %out)
  %sum = fadd <4 x float> %pixel, %old
  call spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> %sum, i64 %id, ptr addrspace(1) %out)
  ret void
}
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(
    ptr addrspace(1), i32, <2 x i32>)
declare spir_func <4 x float> @_Z6vload4mPKU3AS1f(i64, ptr addrspace(1))
declare spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float>, i64, ptr addrspace(1))
!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3}
!1 = !{!"kernel_arg_access_qual", !"none", !"read_only", !"none"}
!2 = !{!"kernel_arg_type", !"float*", !"image2d_t", !"sampler_t"}
!3 = !{!"reqd_work_group_size", i32 2, i32 1, i32 1}
"""


def program_of(ocl, text, cut=None):
    code = llvm.parse_assembly(text).as_bitcode()[:cut]
    return pyopencl.Program(ocl.context, [ocl.device], [code])


def test_old_names_images_and_metadata(ocl):
    program = program_of(ocl, MODULE).build("-x spir -spir-std=1.2")
    kernel = pyopencl.Kernel(program, "k")
    pixels = np.arange(16, dtype="f4").reshape(1, 4, 4)
    image = pyopencl.image_from_array(ocl.context, pixels, 4)
    clamped, nearest = pyopencl.addressing_mode.CLAMP, pyopencl.filter_mode.NEAREST
    sampler = pyopencl.Sampler(ocl.context, False, clamped, nearest)
    (out,) = ocl.run(kernel, 4, np.full(16, 100, "f4"), image, sampler, local=2)
    assert out.tolist() == list(range(100, 116))
    assert kernel.attributes == "reqd_work_group_size(2,1,1)"


def test_variables_with_a_count(ocl):
    text = """target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %out) {
  %one = alloca i8, i64 1
  %three = alloca i32, i64 3
  store i8 2, ptr %one
  %last = getelementptr i32, ptr %three, i64 2
  store i32 7, ptr %last
  %index = load i32, ptr addrspace(1) %out
  %place = getelementptr i32, ptr %three, i32 %index
  %found = load i32, ptr %place
  store i32 %found, ptr addrspace(1) %out
  ret void
}
!opencl.kernels = !{!0}
!0 = !{ptr @k}
"""
    kernel = pyopencl.Kernel(program_of(ocl, text).build("-x spir -spir-std=1.2"), "k")
    assert ocl.run(kernel, 1, np.int32([2]))[0] == 7


@pytest.mark.parametrize(
    ("text", "cut"),
    [(MODULE, 200), (MODULE.replace("spir64", "spir"), None)],
    ids=["cut", "32-bit"],
)
def test_cut_or_foreign_modules_are_invalid_binaries(ocl, text, cut):
    with pytest.raises(pyopencl.Error, match="INVALID_BINARY"):
        program_of(ocl, text, cut)
