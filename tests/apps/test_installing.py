"""Installs into a fresh venv of Debian's static Python, and uses it with the checkout gone."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from lanecl.icd import registration
from tests.support.c_programs import run

ROOT = Path(__file__).parents[2]
OURS = ("OCL_ICD_VENDORS", "PYTHONPATH", "PYOPENCL_CTX")


def call(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name not in OURS}
    return run(*command, env=environment, cwd="/", **options)


@pytest.fixture(scope="module")
def work():
    """A folder that other users can read, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="lanecl-install-") as name:
        Path(name).chmod(0o755)
        call("/usr/bin/python3", "-m", "venv", f"{name}/venv")
        call(f"{name}/venv/bin/pip", "install", "numpy", "pyopencl")
        shutil.copytree(ROOT / "examples", f"{name}/examples")
        call("cc", f"{name}/examples/vector_add.c", "-o", f"{name}/add", "-lOpenCL")
        yield Path(name)


def copy_checkout(target):
    """The working tree, as a repository of one commit."""
    names = run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).stdout.split("\0")
    for name in filter(None, names):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, target / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run("git", *words, cwd=target)


@pytest.fixture(scope="module", params=["git", "wheel"])
def lanecl(work, request):
    pip, checkout = work / "venv/bin/pip", work / "checkout"
    copy_checkout(checkout)
    if request.param == "git":
        call(pip, "install", f"git+file://{checkout}")
    else:
        call(pip, "wheel", "--no-deps", "--wheel-dir", checkout / "dist", checkout)
        call(pip, "install", *checkout.glob("dist/*.whl"))
    shutil.rmtree(checkout)
    yield work / "venv/bin/lanecl"
    call(work / "venv/bin/lanecl", "uninstall")
    call(pip, "uninstall", "--yes", "lanecl")
    assert not list(work.glob("venv/**/*lanecl*"))


def test_run(lanecl, work):
    assert "lanecl" in call(lanecl, "run", "--", "clinfo", "--list").stdout
    assert " 0 wrong" in call(lanecl, "run", "--", work / "add").stdout


def test_install_for_pyopencl(lanecl, work):
    assert "pyopencl/.libs/lanecl.icd" in call(lanecl, "install").stdout
    example = [lanecl.with_name("python"), work / "examples/mandelbrot.py", work / "picture.png"]
    assert "agrees" in call(*example, PYOPENCL_CTX="lanecl").stdout
    assert "agrees" in call(lanecl, "run", "--", *example).stdout


def can_install_for_the_system():
    return os.geteuid() == 0 and not list(registration.SYSTEM_VENDORS.glob("*.icd"))


@pytest.mark.skipif(not can_install_for_the_system(), reason="needs root, and no system driver")
def test_install_for_the_system(lanecl, work):
    def as_nobody(program):
        nobody = {"user": 65534, "group": 65534, "extra_groups": []}
        return subprocess.check_output(program, env={}, cwd="/", text=True, timeout=300, **nobody)

    if not (work / "add_cpp").exists():
        call("g++", Path(__file__).with_name("add.cpp"), "-o", work / "add_cpp", "-lOpenCL")
    try:
        assert not call(lanecl, "install", "--system").stderr
        assert " 0 wrong" in as_nobody(work / "add")
        assert as_nobody(work / "add_cpp") == "lanecl 11 12 13"
        work.chmod(0o700)
        assert f"cannot read {work}" in call(lanecl, "install", "--system").stderr
    finally:
        work.chmod(0o755)
        call(lanecl, "uninstall", "--system")
    assert not any(path.exists() for path in registration.for_system())
