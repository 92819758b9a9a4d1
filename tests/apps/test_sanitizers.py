"""Our C under AddressSanitizer and ThreadSanitizer, in a copy of the package."""

import shutil
import sys

import pytest

from lanecl.icd.home import PACKAGE
from tests.support.c_programs import GUEST, compile_c, run


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_soak_and_hosts(sanitizer, tmp_path):
    flag = f"-fsanitize={sanitizer}"
    shutil.copytree(PACKAGE, tmp_path / "lanecl")
    run(sys.executable, "-m", "lanecl.icd.build", "--compiler=cc", cwd=tmp_path, CFLAGS=flag)
    make_folder = "from lanecl.icd import home; home.refresh(home.Path.cwd() / 'driver')"
    run(sys.executable, "-c", make_folder, cwd=tmp_path)
    assert f"__{sanitizer[0]}san_".encode() in (tmp_path / "lanecl/runtime/_native.so").read_bytes()
    variables = {
        "OCL_ICD_VENDORS": tmp_path / "driver/vendors",
    }
    names = "soak", "host", "children"
    soak, host, children = (compile_c(GUEST / f"{n}.c", tmp_path / n, flag) for n in names)
    hosts = [host, "racing_threads"], [host, "exit_in_flight"]
    # Older sanitizers cannot place their shadow memory in a widely randomised address space.
    for command in ([soak, 100_000], [children, 100], *hosts):
        assert not run("setarch", "--addr-no-randomize", *command, **variables).stderr
