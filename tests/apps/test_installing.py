"""Installs with Debian's static Python and conda-forge's, and uses it with the checkout gone."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from lanecl.icd import registration
from tests.support.c_programs import run

ROOT = Path(__file__).parents[2]
OURS = ("OCL_ICD_VENDORS", "PYTHONPATH", "PYOPENCL_CTX", "ZIG_GLOBAL_CACHE_DIR")


NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
CONDA_CREATE = ("micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix")
LIST_PLATFORMS = "import pyopencl; print([p.get_devices() for p in pyopencl.get_platforms()])"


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


@pytest.fixture(scope="module")
def wheel(work):
    """Built from a git URL, with nothing but git on the path."""
    checkout, tools, cache = work / "checkout", work / "tools", work / "cache"
    copy_checkout(checkout)
    tools.mkdir()
    for name in ("git", "git-upload-pack", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    command = [work / "venv/bin/pip", "wheel", "--no-deps", "--wheel-dir", work / "dist"]
    call(*command, f"git+file://{checkout}", PATH=tools, XDG_CACHE_HOME=cache)
    shutil.rmtree(checkout)
    assert not (cache / "zig").exists()
    (built,) = work.glob("dist/*.whl")
    return built


@pytest.fixture(scope="module")
def lanecl(work, wheel):
    pip = work / "venv/bin/pip"
    call(pip, "install", wheel)
    yield work / "venv/bin/lanecl"
    call(work / "venv/bin/lanecl", "uninstall")
    call(pip, "uninstall", "--yes", "lanecl")
    assert not list(work.glob("venv/**/*lanecl*"))


@pytest.fixture
def vendors(lanecl, work):
    """A prefix's vendors folder, in which lanecl is registered."""
    call(lanecl, "install", "--prefix", work / "prefix")
    yield work / "prefix/etc/OpenCL/vendors"
    shutil.rmtree(work / "prefix")


def as_nobody(program, **variables):
    return subprocess.check_output(
        program, env=variables, cwd="/", text=True, timeout=300, **NOBODY
    )


def test_wheel_is_for_glibc_2_28(wheel):
    assert wheel.name.endswith(f"-manylinux_2_28_{os.uname().machine}.whl")


def test_no_compiler_and_no_cache(lanecl, work, tmp_path):
    variables = {"PATH": "/nowhere", "LANECL_CACHE_MIB": 0, "XDG_CACHE_HOME": tmp_path}
    assert " 0 wrong" in call(lanecl, "run", "--", work / "add", **variables).stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_upgrade_needs_no_second_install(lanecl, work, wheel, vendors):
    call(work / "venv/bin/pip", "install", "--force-reinstall", "--no-deps", wheel, "cffi<2")
    copy = work / "prefix/lib/lanecl/copies/_native.so"
    made = copy.stat().st_mtime
    assert " 0 wrong" in as_nobody(work / "add", OCL_ICD_VENDORS=str(vendors))
    assert copy.stat().st_mtime == made
    assert " 0 wrong" in call(work / "add", OCL_ICD_VENDORS=vendors).stdout
    assert copy.stat().st_mtime > made
    assert "names this install" in call(lanecl, "doctor", OCL_ICD_VENDORS=vendors).stdout


@pytest.fixture(scope="module")
def khronos_loader(work):
    """The words that run a program on the CUDA toolkit's build of the Khronos loader."""
    call(*CONDA_CREATE, work / "cuda", "cuda-opencl")
    return ["env", f"LD_PRELOAD={work}/cuda/lib/libOpenCL.so.1"]


def test_run_on_the_khronos_loader(lanecl, work, khronos_loader):
    assert " 0 wrong" in call(lanecl, "run", "--", *khronos_loader, work / "add").stdout


def test_other_driver_is_still_listed_after_pip_uninstall(work, wheel, vendors, khronos_loader):
    other = work / "libother.so"
    call("cc", "-shared", "-fPIC", Path(__file__).with_name("other_driver.c"), "-o", other)
    (vendors / "other.icd").write_text(f"{other}\n")
    listings = [["clinfo", "--list"], [*khronos_loader, "clinfo", "--list"]]
    listings += [[work / "venv/bin/python", "-c", LIST_PLATFORMS]]
    for command in listings:
        assert "lanecl" in call(*command, OCL_ICD_VENDORS=f"{vendors}/").stdout
    call(work / "venv/bin/pip", "uninstall", "--yes", "lanecl")
    try:
        for command in listings:
            result = call(*command, OCL_ICD_VENDORS=f"{vendors}/")
            assert "Other" in result.stdout
            assert "lanecl" not in result.stdout + result.stderr
    finally:
        call(work / "venv/bin/pip", "install", wheel)


def test_conda_forge_python(work):
    prefix, checkout = work / "conda", work / "conda-checkout"
    packages = ["python=3.13", "pip", "cffi", "ocl-icd", "clinfo"]
    call(*CONDA_CREATE, prefix, *packages)
    copy_checkout(checkout)
    call(prefix / "bin/pip", "install", checkout)
    lanecl = prefix / "bin/lanecl"
    assert f"cure: lanecl install --prefix {prefix}\n" in call(lanecl, "doctor").stdout
    assert f"{prefix}/etc/OpenCL/vendors/lanecl.icd" in call(lanecl, "install").stdout
    assert "lanecl" in call(prefix / "bin/clinfo", "--list").stdout
    # conda's cffi finds libffi by $ORIGIN, which the copy of it has lost.
    result = call(lanecl, "run", "--", work / "add", LD_DEBUG="files", LANECL_CACHE_MIB=0)
    assert " 0 wrong" in result.stdout
    assert "-linux-gnu/libffi" not in result.stderr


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
