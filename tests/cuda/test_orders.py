"""Work-items that share a thread, groups that run backwards, and launches that start early."""

import pytest

SCRIPT = """
    import numpy as np
    import pyopencl as cl
    from tests.compiler.nvptx.building import ROUNDS, SHARING
    from tests.support.kernels import Harness

    device = cl.get_platforms()[0].get_devices(cl.device_type.GPU)[0]
    ocl = Harness(cl.CommandQueue(cl.Context([device])))
    program, rng = ocl.build(SHARING), np.random.default_rng(1)
    for _ in range(2):  # once in each order
        x = rng.integers(0, 99, 2_000_003, "i4")
        arguments = x, np.zeros(7813, "i4"), np.zeros(1, "i4"), np.int32(x.size)
        _, sums, total = ocl.run(program.sums, 7813 * 256, *arguments, local=256)
        assert (sums == np.add.reduceat(x, np.arange(0, x.size, 256))).all() and total == x.sum()
    a, b = rng.integers(0, 99, (1001, 13), "i4"), rng.integers(0, 99, (13, 999), "i4")
    want = a @ b
    want += np.where(want % 3, 0, a[:, :1] * (want % 7))
    for _ in range(2):
        sizes = np.int32([1001, 999, 13])
        _, _, c = ocl.run(program.products, (1008, 1008), a, b, 0 * want, *sizes, local=(16, 16))
        assert (c == want).all()
    x = want = np.arange(1 << 18, dtype="i4") % 100
    rounds = 0 * x
    while (rounds < 3).any():
        want = np.where(rounds < 3, want * 3 // 2 + 1, want)
        rounds += want % 2 == 0
    assert (ocl.run(ROUNDS, x.size, x, local=256)[0] == want).all()
"""


CHAIN = '''
    import numpy as np
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.GPU)[:1])
    queue, program = cl.CommandQueue(context), cl.Program(context, """
        kernel void step(global uint *old, constant uint *same, global uint *new) {
            uint i = get_global_id(0);
            new[i] = 3 * old[i * 77 % 8192] + same[8191 - i] + i;
        }""").build()
    i = want = np.arange(8192, dtype="u4")
    step, first, second = program.step, *(cl.Buffer(context, 0, i.nbytes) for _ in range(2))
    cl.enqueue_copy(queue, first, i)
    gate = cl.UserEvent(context)  # so that the launches reach the card close together
    cl.enqueue_marker(queue, [gate])
    for _ in range(2000):
        step(queue, (8192,), (64,), first, first, second)
        first, second, want = second, first, 3 * want[i * 77 % 8192] + want[::-1] + i
    gate.set_status(cl.command_execution_status.COMPLETE)
    cl.enqueue_copy(queue, got := 0 * i, first)
    assert (got == want).all()
'''


def test_a_launch_that_starts_early_reads_what_the_one_before_wrote(device, run_python):
    run_python(CHAIN, LANECL_PLAN="tuned")


@pytest.mark.parametrize("plan", ["tuned", "tuned+wide", "tuned+merged"])
def test_barriers_bounds_checks_and_loops_that_part(device, run_python, plan):
    run_python(SCRIPT, LANECL_PLAN=plan)
