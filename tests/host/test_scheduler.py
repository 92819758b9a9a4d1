"""The scheduler's C under the sanitizers, and real kernels that depend on how it behaves."""

import re
import subprocess
from pathlib import Path

import pytest

from lanecl.icd import abi
from lanecl.icd.home import PACKAGE

CHECKS = Path(__file__).with_name("scheduler_checks.c")


@pytest.fixture(scope="module", params=["thread", "address,undefined"])
def checks(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("scheduler") / "checks"
    flags = ["-std=gnu11", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]
    flags += [f"-fsanitize={request.param}", "-fno-sanitize-recover=all", f"-I{PACKAGE}"]
    (program.parent / "lanecl_numbers.h").write_text(abi.numbers())
    flags.append(f"-I{program.parent}")
    sources = [CHECKS, *(PACKAGE / "runtime").rglob("*.c")]
    subprocess.run(
        ["cc", *flags, *sources, "-Wl,--wrap=pthread_mutex_lock", "-lm", "-o", program], check=True
    )
    return program


@pytest.mark.parametrize("name", re.findall(r"CHECK\((\w+)\);", CHECKS.read_text()))
def test_native_scheduler(checks, name):
    result = subprocess.run([checks, name], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_two_kernels_of_an_out_of_order_queue_meet(run_python, threads):
    script = """
        import numpy as np, pyopencl as cl
        from tests.support.kernels import Harness
        flags = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        ocl = Harness(cl.CommandQueue(cl.create_some_context(False), properties=flags))
        kernel = ocl.kernel('''kernel void k(volatile global int *arrived, int wanted) {
            atomic_inc(arrived);
            while (atomic_add(arrived, 0) < wanted) {}
        }''')
        arrived = ocl.put(np.zeros(1, "i4"))
        for _ in range(20):  # After these, it is expected to take no time.
            kernel(ocl.queue, (1,), None, arrived, np.int32(0)).wait()
        for _ in range(2):
            kernel(ocl.queue, (1,), None, arrived, np.int32(22))
        ocl.queue.finish()
        assert ocl.get(arrived, "i4")[0] == 22
    """
    run_python(script, LANECL_THREADS=threads)


def test_many_application_threads_share_more_workers_than_cores(run_python):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, pyopencl as cl
        from tests.support.kernels import Harness
        first = Harness()
        program = first.build("kernel void k(global int *o) { o[get_global_id(0)]++; }")

        def client(seed):
            ocl, kernel = Harness(cl.CommandQueue(first.context)), cl.Kernel(program, "k")
            expected = np.zeros(1 << 18, "i4")
            buffer = ocl.put(expected)
            for size in 2 ** np.random.default_rng(seed).integers(0, 19, 150):
                kernel(ocl.queue, (int(size),), None, buffer)
                expected[:size] += 1
            return np.array_equal(ocl.get(buffer, "i4"), expected)

        assert all(ThreadPoolExecutor(6).map(client, range(6)))
    """
    run_python(script, LANECL_THREADS=24)


def test_a_forked_child_has_a_pool_and_services_of_its_own(run_python):
    run_python("""
        import os, threading, numpy as np, pyopencl as cl

        def work():
            queue, called = cl.CommandQueue(cl.create_some_context(False)), threading.Event()
            buffer = cl.Buffer(queue.context, 0, 8 << 20)
            event = cl.enqueue_fill_buffer(queue, buffer, np.int8(1), 0, buffer.size)
            event.set_callback(cl.command_execution_status.COMPLETE, lambda _: called.set())
            return called.wait(60)

        assert work()
        if not os.fork():
            os._exit(not work())
        assert os.wait()[1] == 0 and work()
    """)


def test_our_threads_take_none_of_the_applications_signals(run_python):
    script = """
        import os, signal, numpy as np, pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context(False))
        buffer = cl.Buffer(queue.context, 0, 64 << 20)
        cl.enqueue_fill_buffer(queue, buffer, np.int8(1), 0, buffer.size)
        queue.finish()
        assert len(os.listdir("/proc/self/task")) > 2
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        assert signal.sigtimedwait([signal.SIGTERM], 60)
    """
    run_python(script, OPENBLAS_NUM_THREADS=1)


def test_a_process_that_is_confined_to_one_cpu_from_outside_stays_there(run_python):
    """As by `taskset -a -p`. A sleeping thread may be bound to that same CPU already."""
    script = """
        import os, numpy as np, pyopencl as cl
        from pathlib import Path
        from time import sleep
        queue = cl.CommandQueue(cl.create_some_context(False))
        buffer = cl.Buffer(queue.context, 0, 64 << 20)
        threads = lambda: [int(each) for each in os.listdir("/proc/self/task")]
        is_asleep = lambda thread: ") S " in Path(f"/proc/self/task/{thread}/stat").read_text()

        def use_the_pool():
            for _ in range(4):
                event = cl.enqueue_fill_buffer(queue, buffer, np.int8(1), 0, buffer.size)
                while event.command_execution_status or not all(
                    is_asleep(each) for each in threads() if each != os.getpid()
                ):
                    sleep(0.001)

        use_the_pool()
        cpu = min((os.sched_getaffinity(each) for each in threads()), key=len).pop()
        for each in (confined := threads()):
            os.sched_setaffinity(each, {cpu})
        use_the_pool()
        assert all(os.sched_getaffinity(each) == {cpu} for each in confined)
    """
    run_python(script, OPENBLAS_NUM_THREADS=1)
