"""cl_khr_kernel_clock."""

import time

import numpy as np
import pytest


@pytest.mark.parametrize("options", ["", "-cl-std=CL3.0"])
@pytest.mark.cpu("a card has clocks of its own")
def test_every_scope_reads_the_hosts_monotonic_clock(ocl, options):
    source = """kernel void k(global ulong4 *out) {
        ulong first = clock_read_device(), second = as_ulong(clock_read_hilo_work_group()), third;
        do third = clock_read_sub_group(); while (third == second);
        out[get_global_id(0)] = (ulong4)(first, second, third, clock_read_work_group());
    }"""
    before = time.monotonic_ns()
    (out,) = ocl.run(source, 20, np.zeros((20, 4), "i8"), options=options)
    assert (np.diff(out, prepend=before, append=time.monotonic_ns()) >= 0).all()
