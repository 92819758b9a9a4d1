import os
import subprocess
import sys

import numpy as np
import pytest

SOURCE = '#include "step.h"\nkernel void k(global int *out) { out[0] += STEP * sizeof TEXT; }\n'


@pytest.fixture
def lanecl(tmp_path):
    (tmp_path / "my kernels").mkdir()
    (tmp_path / "my kernels/step.h").write_text("#define STEP 5\n")
    (tmp_path / "my kernels/add.cl").write_text(SOURCE, encoding="utf-8-sig")
    environment = {**os.environ, "LANECL_CACHE_DIR": str(tmp_path / "cache")}

    def run(*words):
        command = [sys.executable, "-m", "lanecl", *words]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def test_a_file_becomes_a_binary_and_the_cache_can_be_cleared(lanecl, tmp_path, programs, ocl):
    result = lanecl("build", "my kernels/add.cl", "-D", 'TEXT="a \\" b"')
    assert (result.returncode, result.stderr) == (0, "")
    program, _ = programs.load((tmp_path / "add.bin").read_bytes())
    programs.try_build(program)
    assert ocl.run(programs.kernel(program), 1, np.int32([1]))[0][0] == 31
    assert f"{tmp_path}/cache: 2 files" in lanecl("cache").stdout
    assert lanecl("cache", "clear").returncode == 0
    assert not list((tmp_path / "cache").iterdir())


def test_diagnostics_name_the_file_and_nothing_is_written(lanecl, tmp_path):
    result = lanecl("build", "my kernels/add.cl")
    assert result.returncode == 1
    assert result.stderr.startswith("my kernels/add.cl:2:58: error: ")
    assert not list(tmp_path.glob("*.bin"))
    assert "missing.cl" in lanecl("build", "missing.cl").stderr


@pytest.mark.parametrize(
    ("stage", "mark"),
    [
        ("portable", "@k("),
        ("scalar", "addrspace(1)"),
        ("optimised", "@lanecl.item("),
        ("vector", "@k.kernel("),
        ("assembly", "retq"),
        ("times", " ms  apply_masks"),
        ("apply_masks", " = id "),
    ],
)
def test_stages_can_be_shown(lanecl, stage, mark):
    result = lanecl("build", "my kernels/add.cl", "-DTEXT=1", "--emit", stage, "--isa", "avx2")
    assert mark in result.stdout


def test_a_cards_stages_can_be_shown(lanecl):
    words = "build", "my kernels/add.cl", "-DTEXT=1", "--isa", "sm_90", "--emit"
    assert ".target sm_90" in lanecl(*words, "assembly", "--plan", "tuned+rolled").stdout
    assert "ptx_kernel" in lanecl(*words, "make_entry").stdout
