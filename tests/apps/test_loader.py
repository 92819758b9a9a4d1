"""Programs on Debian's loader."""

import re
import sys
from pathlib import Path

from tests.support.c_programs import GUEST, compile_c, run

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_clinfo_prints_no_error():
    report = run("clinfo", "--human").stdout
    assert re.search(r"Platform Name +lanecl", report)
    assert re.search(r"Preferred work group size multiple \(kernel\) +\d", report)
    assert not re.findall(r".*(?:<.*error|size mismatch).*", report)


def test_program_linked_with_the_library_itself(library, tmp_path):
    linking = [f"-L{library.parent}", f"-Wl,-rpath,{library.parent}", "-llanecl"]
    run("cc", EXAMPLES / "vector_add.c", "-o", tmp_path / "add", *linking)
    assert " 0 wrong" in run(tmp_path / "add", OCL_ICD_VENDORS="/nowhere").stdout


def mpirun(ranks, *command, cache):
    options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    options += ["--bind-to", "hwthread:overload-allowed", "--map-by", "hwthread"]
    return run("mpirun", *options, "-n", ranks, *command, XDG_CACHE_HOME=cache).stdout


def test_mpi_ranks_agree_and_keep_to_their_cpus(tmp_path):
    report = mpirun(4, sys.executable, EXAMPLES / "heat_mpi.py", cache=tmp_path)
    assert len(re.findall(r"1 compute units on CPUs \[\d+\]", report)) == 4
    assert "4 ranks agree" in report


def test_sixteen_ranks_start_on_one_cold_cache(tmp_path):
    host = compile_c(GUEST / "host.c", tmp_path / "host")
    assert mpirun(16, "sh", "-c", '"$0" plain && echo ok', host, cache=tmp_path) == "ok\n" * 16


def test_numba_and_its_llvm_share_the_process():
    assert run(sys.executable, Path(__file__).with_name("neighbours.py")).stdout == "lanecl\n"
