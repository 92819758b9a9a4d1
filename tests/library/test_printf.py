"""printf through kernels, and its conversions against the C library's."""

import ctypes
import itertools
import math

import numpy as np
import pytest

from lanecl.runtime.commands.printf_format import Conversion
from lanecl.settings import PRINTF_BYTES
from tests.library.values import PRELUDE

FLAGS = ["".join(flags) for n in range(4) for flags in itertools.combinations("-+ #0", n)]


@pytest.mark.parametrize(
    ("letters", "c_type", "values"),
    [
        (["d", "hhi", "ho", "u", "x", "X"], ctypes.c_int, [0, 7, -300, 2**31 - 1, -(2**31)]),
        (["ld", "lo", "lx"], ctypes.c_long, [-1, 2**40, -(2**63)]),
        (
            "fFeEgGaA",
            ctypes.c_double,
            [0.0, -0.0, 1.5, 2.5, -1e-7, 1.999, 5e-324, -math.inf, math.nan],
        ),
    ],
)
def test_conversions_agree_with_the_c_library(letters, c_type, values):
    snprintf, text = ctypes.CDLL(None).snprintf, ctypes.create_string_buffer(100)
    for parts in itertools.product(FLAGS, ["", "12"], ["", ".", ".2", ".15"], letters):
        specification = "%" + "".join(parts)
        for value in values:
            snprintf(text, len(text), specification.encode(), c_type(value))
            assert Conversion(specification).apply([value]) == text.value.decode(), specification


def printed(ocl, capfd, body, items=1):
    source = f"{PRELUDE} kernel void k(global int *out) {{ size_t i = get_global_id(0); {body} }}"
    (out,) = ocl.run(source, items, np.zeros(items, "i4"), options="-w")
    return capfd.readouterr().out, out


def test_vectors_strings_and_characters(ocl, capfd):
    text, _ = printed(
        ocl,
        capfd,
        r"""
        printf("%v3hhd|%#v2lx|%d\n", (char3)(1, -2, 3), (ulong2)(-1, 16), 5);
        printf("%.1v4hlf|%v2hg|%v16lg\n", (float4)(0.25f), (half2)(1.5f, -2), (double16)(i));
        char own[] = {'a', 'b', 'c'};
        printf("%5s|%-3c|%.2s|100%%|%s é\n", "hi", 'z', own, i ? "yes" : "%d");
        printf("no arguments\n");
        """,
    )
    assert text.splitlines() == [
        "1,-2,3|0xffffffffffffffff,0x10|5",
        "0.2,0.2,0.2,0.2|1.5,-2|" + ",".join("0" * 16),
        "   hi|z  |ab|100%|%d é",
        "no arguments",
    ]


def test_a_conversion_that_cannot_be_made_prints_as_written(ocl, capfd):
    body = r"""
        struct { int a[9]; } record = {{1}};
        printf("%s %f %n %999999999d %s %d %d %", 12, 3, out, 4, record, 5);"""
    assert printed(ocl, capfd, body)[0] == "%s %f %n %999999999d %s 5 %d %"


def test_each_call_stays_whole(ocl, capfd):
    text, status = printed(
        ocl, capfd, r'if (i % 3) out[i] = printf("<%lu %lu>\n", i, i * i);', 3000
    )
    assert sorted(text.splitlines()) == sorted(f"<{i} {i * i}>" for i in range(3000) if i % 3)
    assert not status.any()


def test_calls_past_the_buffer_are_dropped_and_return_minus_one(ocl, capfd):
    line = "x" * 1000
    items = PRINTF_BYTES // len(line) + 100
    text, status = printed(ocl, capfd, rf'out[i] = printf("{line}\n");', items)
    assert set(status.tolist()) == {0, -1}
    assert text.splitlines() == [line] * int((status == 0).sum())
    assert len(text) > 0.99 * PRINTF_BYTES


def test_dropped_calls_are_told_to_the_log_and_the_context(run_python):
    script = r"""
        import os, pyopencl
        from tests.support.api import Api, ffi
        from tests.support.kernels import Harness
        api, messages = Api(pyopencl._cl.__file__), []
        notify = ffi.callback("context_notify", lambda text, *_: messages.append(ffi.string(text)))
        context = api.clCreateContext(None, 1, pyopencl.choose_devices(False), notify, None)
        ocl = Harness(pyopencl.CommandQueue(pyopencl.Context.from_int_ptr(context)))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        kernel = ocl.kernel('kernel void k() { printf("%s"); }' % ("x" * 1022))
        kernel(ocl.queue, (4096,), None).wait()
        assert not messages
        kernel(ocl.queue, (4099,), None).wait()
        assert [message[:20] for message in messages] == [b"k: 3 calls of printf"], messages
    """
    assert "k: 3 calls of printf" in run_python(script, LANECL_LOG="error").stderr


def test_nothing_is_lost_on_a_non_blocking_pipe(run_python):
    run_python(r"""
        import os, select, time
        from tests.support.kernels import Harness
        ocl, (reader, writer) = Harness(), os.pipe()
        os.set_blocking(writer, False)
        os.dup2(writer, 1)
        kernel = ocl.kernel(r'kernel void k() { printf("%099lu\n", get_global_id(0)); }')
        event = kernel(ocl.queue, (5000,), None)
        ocl.queue.flush()
        while select.select([], [writer], [], 0)[1]:
            time.sleep(0.01)
        text = b""
        while event.command_execution_status or select.select([reader], [], [], 0)[0]:
            if select.select([reader], [], [], 0.01)[0]:
                text += os.read(reader, 10_000)
        assert sorted(map(int, text.split())) == list(range(5000))
    """)
