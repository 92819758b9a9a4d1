"""liblanecl.so, as a loader and a linker see it."""

import ctypes
import re
import shutil
import sys

import pytest

from lanecl.driver.api import DISPATCH_SLOTS, FUNCTION_NAMES
from lanecl.icd import home
from lanecl.runtime import cl
from tests.support.api import ffi
from tests.support.c_programs import run

CLIENT = """
import os
from tests.support.api import Api, ffi
from lanecl.runtime import cl

api = Api(os.environ["LIBRARY"])
platform, device = ffi.new("cl_platform_id*"), ffi.new("cl_device_id*")
api.clGetPlatformIDs(1, platform, None)

def first_device():
    return api.status.clGetDeviceIDs(platform[0], cl.DEVICE_TYPE_ALL, 1, device, None)

def has_python():
    return "/copies/libpython.so" in open("/proc/self/maps").read()
"""


@pytest.fixture
def own_folder(tmp_path):
    folder = tmp_path / "a driver's földer"
    home.refresh(folder)
    return folder


def test_exports_the_api_and_nothing_of_its_own(library):
    loaded = ctypes.CDLL(library)
    assert [name for name in FUNCTION_NAMES if not hasattr(loaded, name)] == []
    assert not any(hasattr(loaded, name) for name in ("lanecl_dispatch", "python_clFinish"))


def test_no_dispatch_slot_is_null(platform, context):
    for handle in (platform.int_ptr, context.int_ptr):
        table = ffi.cast("uintptr_t**", handle)[0]
        assert all(table[0:DISPATCH_SLOTS])


def test_extension_functions(api, platform):
    look_up = api.raw.clGetExtensionFunctionAddressForPlatform
    assert look_up(platform, "clCreateProgramWithILKHR")
    assert not look_up(platform, "clNoSuchFunctionKHR")


def test_enumeration_loads_no_python(run_python, library):
    script = """
name = api.info("clGetPlatformInfo", platform[0], cl.PLATFORM_NAME, as_type="str")
count = ffi.new("cl_uint*")
api.clGetDeviceIDs(platform[0], cl.DEVICE_TYPE_ALL, 0, None, count)
gpu = api.status.clGetDeviceIDs(platform[0], cl.DEVICE_TYPE_GPU, 1, device, None)
print(name, count[0], gpu, has_python(), first_device(), has_python())
"""
    words = run_python(CLIENT + script, LIBRARY=library).stdout.split()
    assert words == ["lanecl", "1", str(cl.DEVICE_NOT_FOUND), "False", "0", "True"]


def test_any_path_will_do(run_python, own_folder):
    result = run_python(CLIENT + "print(first_device())", LIBRARY=own_folder / "liblanecl.so")
    assert result.stdout == "0\n"


@pytest.mark.parametrize("link", ["libpython.so", "cffi.so"])
def test_failed_start_is_an_error_code(run_python, own_folder, link):
    (own_folder / link).unlink()
    (own_folder / link).write_text("damaged")
    script, library = CLIENT + "print(first_device())", own_folder / "liblanecl.so"
    quiet = run_python(script, LIBRARY=library)
    assert (quiet.stdout, quiet.stderr) == (f"{cl.OUT_OF_RESOURCES}\n", "")
    assert link in run_python(script, LIBRARY=library, LANECL_LOG="error").stderr


@pytest.mark.parametrize("link", ["platform.so", "python", "libpython.so", "cffi.so", "stdlib"])
def test_no_platform_once_a_package_is_gone(run_python, library, own_folder, link):
    (own_folder / link).unlink()
    (own_folder / link).symlink_to(own_folder / "gone")
    script = """
        import pyopencl
        try:
            print(pyopencl.get_platforms())
        except pyopencl.LogicError as error:
            print(error.code)
    """
    result = run_python(script, OCL_ICD_VENDORS=own_folder / "vendors")
    assert (result.stdout, result.stderr) == (f"{cl.PLATFORM_NOT_FOUND_KHR}\n", "")


def test_second_install_stands_down(run_python, library, own_folder):
    (own_folder / "vendors/first.icd").write_text(str(library))
    script = """
        import pyopencl
        print([len(platform.get_devices()) for platform in pyopencl.get_platforms()])
    """
    assert run_python(script, OCL_ICD_VENDORS=own_folder / "vendors").stdout == "[1]\n"


@pytest.mark.parametrize("link", ["libpython.so", "cffi.so"])
def test_an_upgrade_renews_the_copy(run_python, own_folder, tmp_path, link):
    script, library = CLIENT + "assert first_device() == 0", own_folder / "liblanecl.so"
    run_python(script, LIBRARY=library)
    upgraded = tmp_path / "upgraded.so"
    upgraded.write_bytes((own_folder / link).read_bytes() + b"newer")
    (own_folder / link).unlink()
    (own_folder / link).symlink_to(upgraded)
    run_python(script, LIBRARY=library)
    assert (own_folder / "copies" / link).read_bytes().endswith(b"newer")


def test_copies_that_cannot_be_written_are_made_in_memory(run_python, own_folder):
    shutil.rmtree(own_folder / "copies")
    command = ["-m", "lanecl.cli.probe", "kernel", own_folder / "liblanecl.so"]
    run(sys.executable, *command, LANECL_CACHE_MIB=0)
    assert not (own_folder / "copies").exists()


def test_a_folder_of_the_first_release_is_replaced(own_folder):
    (own_folder / "origin").write_text("('what', 'the copies', 'were made from')")
    (own_folder / "python.so").touch()
    home.refresh(own_folder)
    assert home.is_current(own_folder)
    assert not (own_folder / "python.so").exists()


@pytest.mark.parametrize("path", [home.LIBRARY, home.PLATFORM, home.NATIVE_MODULE])
def test_glibc_2_28_will_do(path):
    """A function that is newer than the build's target is left without a version."""
    needed = re.findall(r"^ +U (\S+)", run("nm", "--dynamic", path).stdout, re.MULTILINE)
    versions = {name: name.partition("@GLIBC_2.")[2] for name in needed if "Py" not in name}
    assert versions
    assert [name for name, minor in versions.items() if not minor or float(minor) > 28] == []


def test_free_threaded_python_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(home.sysconfig, "get_config_var", {"Py_GIL_DISABLED": 1}.get)
    with pytest.raises(home.SetupError, match="with a usual build"):
        home.refresh(tmp_path / "driver")
    assert not list(tmp_path.iterdir())


def test_python_without_a_shared_library_is_explained(monkeypatch):
    variables = {"LDVERSION": "3.99", "LIBDIR": "/nowhere"}
    monkeypatch.setattr(home.sysconfig, "get_config_var", variables.get)
    for is_conda, cure in {False: r"apt install libpython3\.99", True: "conda install"}.items():
        monkeypatch.setattr(home, "is_conda", is_conda.__bool__)
        with pytest.raises(home.SetupError, match=cure):
            home.shared_python()
