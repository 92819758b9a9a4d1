import json
import sys

from lanecl.cli.timeline import Span, trace_events
from lanecl.runtime import cl
from tests.support.c_programs import run

APPLICATION = r"""
import os, signal, numpy as np, pyopencl
from tests.support.kernels import Harness

first = Harness()
second = Harness(pyopencl.CommandQueue(first.context))
source = "kernel void größe(global int *o) { o[get_global_id(0)]++; }"
kernel = first.kernel(source, ['-DNOTE="a"'], name="größe")
for ocl in (first, first, second):
    assert ocl.run(kernel, 64, np.zeros(64, "i4"), local=16)[0].all()
try:
    pyopencl.Buffer(first.context, 0, 1 << 62)
except pyopencl.Error:
    os.kill(os.getpid(), signal.SIGKILL)
"""


def trace(tmp_path, *command, status=0):
    path = tmp_path / "the trace.json"
    lanecl = [sys.executable, "-m", "lanecl", "run", "--trace", path, "--"]
    result = run(*lanecl, *command, status=status, XDG_CACHE_HOME=tmp_path)
    return json.loads(path.read_text())["traceEvents"], result.stderr


def test_calls_builds_and_commands_survive_a_crash(tmp_path):
    events, table = trace(tmp_path, sys.executable, "-c", APPLICATION, status=128 + 9)
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    api, builds, commands, kernels = (
        [event for event in events if event.get("cat") == category]
        for category in ("api", "build", "command", "kernel")
    )
    assert [tracks[kernel["tid"]] for kernel in kernels] == ["queue 1", "queue 1", "queue 2"]
    launches = [call for call in api if call["name"] == "clEnqueueNDRangeKernel"]
    for launch, kernel, read in zip(launches, kernels, commands, strict=True):
        assert launch["ts"] < kernel["ts"] < kernel["ts"] + kernel["dur"] < read["ts"]
        assert (kernel["name"], kernel["args"]["local_work_size"]) == ("größe", [16])
        assert (read["name"], read["args"]["bytes"]) == ("ReadBuffer", 256)
    assert '-DNOTE="a"' in builds[0]["args"]["options"]
    waits = [event for event in events if event.get("cat") == "wait"]
    assert launches[0]["ts"] < waits[-1]["ts"] <= builds[-1]["ts"] < kernels[0]["ts"]
    assert f"waited {sum(wait['dur'] for wait in waits) / 1000:.0f} ms for builds" in table
    assert cl.INVALID_BUFFER_SIZE in [call["args"]["status"] for call in api]
    _, share, count, _, _, name = table.splitlines()[-2].split()
    assert (share, count, name) == ("100.0%", "3", "größe")


def test_command_without_opencl(tmp_path):
    events, table = trace(tmp_path, "false", status=1)
    assert events == []
    assert "no kernel ran" in table


def test_overlapping_commands_get_rows_of_their_own():
    spans = [Span(1, 1, "command", "Copy", *times, {}) for times in ((0, 9), (5, 20), (10, 15))]
    first, second, third = (e["tid"] for e in trace_events(spans, {}) if e["ph"] == "X")
    assert first == third != second


def test_children_are_traced(tmp_path):
    application = """
import numpy as np
from tests.support.kernels import Harness, device_queue
ocl = Harness()
queue = device_queue(ocl.context)
source = '''kernel void k(global int *o, int n) {
    if (n && !get_global_id(0))
        enqueue_kernel(get_default_queue(), 1, ndrange_1D(64, 16), ^{ k(o, n - 1); });
}'''
ocl.run(source, 1, np.zeros(1, "i4"), np.int32(3), options="-cl-std=CL2.0")
"""
    events, _ = trace(tmp_path, sys.executable, "-c", application)
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    kernels = (event for event in events if event.get("cat") == "kernel")
    root, *children = sorted(kernels, key=lambda event: event["ts"])
    assert (root["name"], tracks[root["tid"]]) == ("k", "queue 1")
    assert [child["args"]["depth"] for child in children] == [1, 2, 3]
    for child in children:
        assert (child["name"], tracks[child["tid"]]) == ("__k_block_invoke_kernel", "device queues")
        assert (child["args"]["local_work_size"], child["ts"] > root["ts"]) == ([16], True)
