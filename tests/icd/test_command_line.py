import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lanecl.icd import registration
from tests.support.c_programs import run
from tools import settings_page

LANECL = (sys.executable, "-m", "lanecl")
WITHOUT_SYSTEM_LOADER = (
    sys.executable,
    "-c",
    "import ctypes.util; ctypes.util.find_library = lambda name: None; import lanecl.__main__",
)
EXAMPLES = Path(__file__).parents[2] / "examples"


def test_vendors_prints_only_the_folder(library):
    folder = run(*LANECL, "vendors").stdout.removesuffix("\n")
    assert os.listdir(folder) == ["lanecl.icd"]
    # The CUDA toolkit's loader joins the two like this.
    assert Path(folder + "lanecl.icd").read_text() == f"{library}\n"


def test_run_hides_the_other_drivers(library):
    shown = run(*LANECL, "run", "--", "env", OCL_ICD_FILENAMES="libother.so").stdout.splitlines()
    assert [line for line in shown if "OCL_ICD_" in line] == [
        f"OCL_ICD_VENDORS={library.parent}/vendors/"
    ]


def test_run_shows_lanecl_to_sycl_unless_the_user_has_chosen(monkeypatch):
    monkeypatch.delenv("SYCL_DEVICE_ALLOWLIST", raising=False)
    command = *LANECL, "run", "--", "printenv", "SYCL_DEVICE_ALLOWLIST"
    assert run(*command).stdout == "BackendName:opencl\n"
    assert run(*command, SYCL_DEVICE_ALLOWLIST="DeviceType:cpu").stdout == "DeviceType:cpu\n"


def test_run_passes_on_words_and_status():
    words = ["--help", "a b", "$HOME", "--"]
    result = run(
        *LANECL, "run", "--", "sh", "-c", 'printf "%s\n" "$@"; exit 7', "", *words, status=7
    )
    assert result.stdout.splitlines() == words


def test_run_leaves_signals_at_their_defaults():
    run(*LANECL, "run", "--", "sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [([], 1, "Give a command"), (["no-such"], 127, "cannot run no-such"), (["/"], 126, "denied")],
)
def test_run_explains_a_bad_command(words, status, message):
    assert message in run(*LANECL, "run", "--", *words, status=status).stderr


def test_example_renders_a_picture(tmp_path):
    command = [sys.executable, EXAMPLES / "mandelbrot.py"]
    run(*LANECL, "run", "--", *command, cwd=tmp_path, OCL_ICD_VENDORS="/nowhere")
    assert (tmp_path / "mandelbrot.png").read_bytes().startswith(b"\x89PNG")


def test_install_and_uninstall_in_a_prefix(tmp_path):
    icd_file, folder = tmp_path / "etc/OpenCL/vendors/lanecl.icd", tmp_path / "lib/lanecl"
    racing = [
        subprocess.Popen([*LANECL, "install", "--prefix", tmp_path], stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    for process in racing:
        assert process.communicate()[0].decode() == f"wrote {folder}\nwrote {icd_file}\n"
    report = run(*LANECL, "doctor", OCL_ICD_VENDORS=icd_file.parent).stdout
    assert "a test kernel ran" in report
    assert "finds: lanecl" in report
    assert "SYCL_DEVICE_ALLOWLIST" in report

    assert str(icd_file) in run(*LANECL, "uninstall", "--prefix", tmp_path).stdout
    assert not [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert "nothing" in run(*LANECL, "uninstall", "--prefix", tmp_path).stdout


def test_a_folder_of_the_users_is_left_alone(tmp_path):
    own = tmp_path / "lib/lanecl/notes.txt"
    own.parent.mkdir(parents=True)
    own.touch()
    assert "not a folder that" in run(*LANECL, "install", "--prefix", tmp_path, status=1).stderr
    run(*LANECL, "uninstall", "--prefix", tmp_path)
    assert own.exists()


@pytest.mark.parametrize("command", [LANECL, WITHOUT_SYSTEM_LOADER], ids=["as is", "no loader"])
def test_doctor_names_the_cure(tmp_path, command):
    (tmp_path / "lanecl.icd").write_text(f"{tmp_path}/liblanecl.so\n")
    report = run(*command, "doctor", OCL_ICD_VENDORS=tmp_path, status=1).stdout
    assert report.count("which is gone") == 1
    assert "pyopencl's loader finds: no platform\n         cure: unset OCL_ICD_VENDORS" in report


def test_doctor_sees_what_install_did_for_pyopencl(tmp_path):
    # A package of our own with the wheel's loader, so that the real one stays unregistered.
    libraries = tmp_path / "pyopencl/.libs"
    libraries.mkdir(parents=True)
    (libraries.parent / "__init__.py").touch()
    shutil.copy(*registration.pyopencl_vendors().glob("libOpenCL*"), libraries)
    env = {k: v for k, v in os.environ.items() if k not in ("OCL_ICD_VENDORS", "PYOPENCL_HOME")}
    env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])

    run(*LANECL, "install", env=env)
    # The status also depends on the system's own drivers.
    report = subprocess.run([*LANECL, "doctor"], env=env, capture_output=True, text=True).stdout
    assert f"{libraries}/lanecl.icd names this install" in report
    assert "ok       pyopencl's loader finds: " in report


def test_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page(), "run tools/settings_page.py"
