"""A tiled matrix product, a stencil and a parallel reduction, against numpy."""

import loopy as lp
import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
a, b = np.random.default_rng(1).normal(size=(2, 150, 150))


def tiled(domain, instructions):
    kernel = lp.make_kernel(domain, instructions, lang_version=(2018, 2))
    kernel = lp.split_iname(kernel, "i", 16, outer_tag="g.1", inner_tag="l.1")
    return lp.split_iname(kernel, "j", 16, outer_tag="g.0", inner_tag="l.0")


def check(kernel, want, **arguments):
    _, (got,) = kernel.executor(context)(queue, **arguments)
    np.testing.assert_allclose(got, want, atol=1e-11)


product = tiled("{[i,j,k]: 0<=i,j,k<n}", "c[i,j] = sum(k, a[i,k] * b[k,j])")
product = lp.split_iname(product, "k", 16)
for name, inames in (("a", ["k_inner", "i_inner"]), ("b", ["j_inner", "k_inner"])):
    outer = "i_outer, j_outer, k_outer"
    product = lp.add_prefetch(product, name, inames, fetch_outer_inames=outer, default_tag="l.auto")
check(product, a @ b, a=a, b=b)

stencil = tiled("{[i,j]: 0<=i,j<n}", "c[i,j] = sin(a[i,j+1] + a[i+2,j+1]) - a[i+1,j] * a[i+1,j+2]")
check(stencil, np.sin(a[:-2, 1:-1] + a[2:, 1:-1]) - a[1:-1, :-2] * a[1:-1, 2:], a=a)

sums = lp.make_kernel("{[i,k]: 0<=i,k<150}", "c[i] = sum(k, a[i,k])", lang_version=(2018, 2))
check(lp.tag_inames(sums, {"i": "g.0", "k": "l.0"}), a.sum(1), a=a)
