import os
import pty
import re
import subprocess
import sys

SOURCE = """kernel void k(global float *out, global float *in, global int *where, int n) {
    int i = get_global_id(0);
    float sum = in[i];
    sum += in[where[i]];
    sum += in[i * 5];
    for (int j = 0; j < n; j++)
        sum += in[j];
    while (sum > 1.0f)
        sum *= 0.5f; // \x1b[2J
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = sum;
}
kernel void locked(global int *lock) { while (atomic_xchg(lock, 1)); atomic_xchg(lock, 0); }
"""


def explain(tmp_path, source, *options, stdout=subprocess.PIPE):
    (tmp_path / "my kernel.cl").write_text(source)
    command = [sys.executable, "-m", "lanecl", "explain", "my kernel.cl", "--isa", "avx2", *options]
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    return subprocess.run(
        command, cwd=tmp_path, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True
    )


def test_remarks_stand_under_their_lines(tmp_path):
    text = explain(tmp_path, SOURCE).stdout
    remarks = dict(re.findall(r"^ +(\d+) \| .*\n((?: +\| +\^ .*\n)+)", text, re.MULTILINE))
    assert "3 |     float sum = in[i];\n       |                 ^ load of in: contiguous" in text
    assert "load of in: gathered" in remarks["4"]
    assert "strided by 20 bytes" in remarks["5"]
    assert "uniform loop" in remarks["6"] and "load of in: uniform" in remarks["7"]
    assert "divergent loop" in remarks["8"]
    assert "crosses a barrier: saved for each work-item" in text
    assert "width 8" in text and "advice (gathered)" in text
    assert "kernel locked\n  width 1, because a loop may wait for another work-item" in text
    assert "\x1b" not in text


def test_a_kernel_that_is_faster_at_width_one_still_gets_remarks(tmp_path):
    source = """kernel void k(global int *starts, global int *marks) {
        for (int j = starts[get_global_id(0)]; marks[j]; j++)
            marks[j] = 0;
    }"""
    text = explain(tmp_path, source).stdout
    assert "width 1, because each work-item walks" in text and "store of marks: scattered" in text


def test_a_remark_without_a_column_stands_under_the_statement(tmp_path):
    source = """kernel void k(global int *next, global float *out) {
        for (int j = next[get_global_id(0)]; j >= 0; j = next[j])
            out[j] += 1;
    }"""
    assert f"| {'':8}^ load of next: contiguous" in explain(tmp_path, source).stdout


def test_a_terminal_gets_colour(tmp_path):
    reading, writing = pty.openpty()
    with open(reading, "rb", buffering=0) as terminal, open(writing, "wb") as screen:
        explain(tmp_path, SOURCE, "--kernel", "locked", stdout=screen)
        assert terminal.read(100).startswith(b"\x1b[1mkernel locked\x1b[0m")


def test_broken_source_gets_diagnostics(tmp_path):
    result = explain(tmp_path, "kernel void k() { missing; }")
    assert result.returncode == 1 and "my kernel.cl:1:19: error" in result.stderr
