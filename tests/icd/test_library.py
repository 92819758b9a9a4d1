"""liblanecl.so, as a loader and a linker see it."""

import ctypes
import shutil

import pytest

from lanecl.driver.api import DISPATCH_SLOTS, FUNCTION_NAMES
from lanecl.icd import home
from lanecl.runtime import cl
from tests.support.api import ffi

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
    return "/python.so" in open("/proc/self/maps").read()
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


@pytest.mark.parametrize("lost", ["python.so", "modules/_cffi_backend.so", "modules"])
def test_failed_start_is_an_error_code(run_python, own_folder, lost):
    (shutil.rmtree if lost == "modules" else type(own_folder).unlink)(own_folder / lost)
    script, library = CLIENT + "print(first_device())", own_folder / "liblanecl.so"
    quiet = run_python(script, LIBRARY=library)
    assert (quiet.stdout, quiet.stderr) == (f"{cl.OUT_OF_RESOURCES}\n", "")
    assert "cannot start" in run_python(script, LIBRARY=library, LANECL_LOG="error").stderr


def test_folder_from_another_build_is_refused(run_python, own_folder):
    start = own_folder / "modules/lanecl_start.py"
    start.write_text(start.read_text().replace(home.DIGEST.read_text(), "older"))
    script, library = CLIENT + "assert first_device()", own_folder / "liblanecl.so"
    assert "lanecl install" in run_python(script, LIBRARY=library, LANECL_LOG="error").stderr


def test_second_install_stands_down(run_python, library, own_folder):
    (own_folder / "vendors/first.icd").write_text(str(library))
    script = """
        import pyopencl
        print([len(platform.get_devices()) for platform in pyopencl.get_platforms()])
    """
    assert run_python(script, OCL_ICD_VENDORS=own_folder / "vendors").stdout == "[1]\n"


def test_upgrade_makes_the_folder_stale(own_folder, monkeypatch, tmp_path):
    assert home.is_current(own_folder)
    upgraded = shutil.copyfile(home.shared_python(), tmp_path / "libpython.so")
    monkeypatch.setattr(home, "shared_python", lambda: upgraded)
    assert not home.is_current(own_folder)
    home.refresh(own_folder)
    assert home.is_current(own_folder)


def test_python_without_a_shared_library_is_explained(monkeypatch):
    variables = {"LDVERSION": "3.99", "LIBDIR": "/nowhere"}
    monkeypatch.setattr(home.sysconfig, "get_config_var", variables.get)
    with pytest.raises(home.SetupError, match=r"apt install libpython3\.99"):
        home.shared_python()
