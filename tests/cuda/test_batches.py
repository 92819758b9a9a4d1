"""Short launches in a row are held back, and go to the card as graphs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

SOURCE = "kernel void k(global uint *x, uint n) { x += get_global_id(0); *x = %d * *x + n; }"
ITEMS = 512


class Chain:
    """Launches, and what they should leave in a buffer."""

    def __init__(self, context):
        self.queue, self.value = cl.CommandQueue(context), 0
        self.data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(ITEMS, "u4"))

    def kernel(self, factor):
        kernel = cl.Kernel(cl.Program(self.queue.context, SOURCE % factor).build(), "k")
        kernel.set_args(self.data, np.uint32(0))
        cl.enqueue_nd_range_kernel(self.queue, kernel, (ITEMS,), None).wait()  # which times it
        self.value = factor * self.value % 2**32
        return kernel, factor

    def run(self, kernels, terms):
        """Returns the last event."""
        steps = [(*kernels[term % len(kernels)], term, np.uint32(term).tobytes()) for term in terms]
        for kernel, factor, term, argument in steps:
            kernel.set_arg(1, argument)
            event = cl.enqueue_nd_range_kernel(self.queue, kernel, (ITEMS,), None)
            self.value = (factor * self.value + term) % 2**32
        return event

    def check(self, queue=None, **waits):
        values = np.empty(ITEMS, "u4")
        cl.enqueue_copy(queue or self.queue, values, self.data, **waits)
        np.testing.assert_array_equal(values, self.value)


@pytest.fixture
def chain(context):
    return Chain(context)


@pytest.mark.parametrize("length", [5, 7, 20, 21, 300, 3000])
def test_rows_that_repeat_and_rows_that_do_not(chain, length):
    kernels = [chain.kernel(factor) for factor in (3, 5, 7)]
    for first in 0, 0, 0, 1, 0, 50000, 0:
        chain.run(kernels, range(first, first + length))
        chain.check()


def test_held_launches_end_though_nobody_flushes(chain):
    has_ended = threading.Event()
    last = chain.run([chain.kernel(3)], range(30))
    last.set_callback(cl.command_execution_status.COMPLETE, lambda _: has_ended.set())
    assert has_ended.wait(60)
    chain.check()


def test_another_queue_may_wait_for_a_held_launch(chain, queue):
    kernels = [chain.kernel(3)]
    for length in range(5, 45):
        chain.check(queue, wait_for=[chain.run(kernels, range(length))])


def test_a_graph_does_not_outlive_its_code(chain):
    for factor in range(3, 23, 2):
        kernels = [chain.kernel(factor)]
        for _ in range(3):
            chain.run(kernels, range(52))
            chain.check()
        del kernels


def test_threads_that_wait_while_others_enqueue(context):
    chains = [Chain(context) for _ in range(3)]

    def work(index):
        chain = chains[index]
        kernels = [chain.kernel(3)]
        for length in range(1, 150):
            chain.run(kernels, range(length))
            chains[index - 1].queue.finish()
        chain.check()

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(len(chains))))
