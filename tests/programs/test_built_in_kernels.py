import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl


@pytest.fixture(scope="module")
def built_in(context, device):
    program = pyopencl.create_program_with_built_in_kernels(
        context, [device], device.built_in_kernels
    )
    return lambda name: pyopencl.Kernel(program, f"lanecl_{name}")


def sizes(*numbers):
    return map(np.uint32, numbers)


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 33, 5), (530, 270, 300), (3, 2, 0)])
@pytest.mark.parametrize("items", [16, 160])
def test_matrix_multiply(ocl, built_in, shape, items):
    m, n, k = shape
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-8, 8, size + 1).astype("f4") for size in (m * k, k * n))
    c = np.full(m * n + 1, np.nan, "f4")
    *_, c = ocl.run(built_in("matrix_multiply"), items, a, b, c, *sizes(m, n, k))
    np.testing.assert_array_equal(c[:-1].reshape(m, n), a[:-1].reshape(m, k) @ b[:-1].reshape(k, n))
    assert np.isnan(c[-1])


@pytest.mark.parametrize("shape", [(1, 1), (1, 1000), (131, 77)])
def test_transpose_sum_and_prefix_sum(ocl, built_in, shape):
    whole = np.random.default_rng(2).integers(0, 1 << 32, shape, "u4")
    _, turned = ocl.run(built_in("transpose"), 32, whole, 0 * whole.T.copy(), *sizes(*shape))
    np.testing.assert_array_equal(turned, whole.T)
    _, running = ocl.run(built_in("prefix_sum"), 32, whole, 0 * whole, *sizes(*shape))
    np.testing.assert_array_equal(running, whole.cumsum(1, "u4"))
    reals = whole.astype("f4")
    _, sums = ocl.run(built_in("sum"), 32, reals, np.zeros(shape[0], "f4"), *sizes(*shape))
    np.testing.assert_array_equal(sums, reals.sum(1, "f8").astype("f4"))


def test_a_program_has_only_the_kernels_that_were_named(api, context, device):
    program = api.clCreateProgramWithBuiltInKernels(context, 1, [device], "lanecl_sum")
    names = api.info("clGetProgramInfo", program, cl.PROGRAM_KERNEL_NAMES, as_type="str")
    assert names == "lanecl_sum"
    assert api.status.clBuildProgram(program, 0, None, "", None, None) == cl.INVALID_OPERATION
    for names in None, "", "lanecl_sum;other":
        status = api.status.clCreateProgramWithBuiltInKernels(context, 1, [device], names)
        assert status == cl.INVALID_VALUE
