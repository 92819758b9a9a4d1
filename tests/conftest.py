"""Every test reaches this checkout's driver through a real loader, with a cache of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from lanecl.icd.home import LIBRARY, PACKAGE, vendors_folder

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--keep-cache", metavar="FOLDER", help="leave the driver's cache there")


def pytest_configure(config):
    if kept := config.getoption("--keep-cache"):
        cache = os.path.abspath(kept)
    else:
        cache = tempfile.mkdtemp(prefix="lanecl-tests-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    os.environ.setdefault("LANECL_DEVICES", "cpu")  # `make test-gpu` says otherwise
    os.environ.update(
        OCL_ICD_VENDORS=str(vendors_folder()),
        XDG_CACHE_HOME=cache,
        LANECL_STAND_INS="0",  # or most tests, being small, would miss the vector path
        PYOPENCL_NO_CACHE="1",
        PYOPENCL_CTX="lanecl",
        PYTHONPATH=os.pathsep.join([str(PACKAGE.parent), str(ROOT)]),
    )


def pytest_runtest_setup(item):
    if os.environ["LANECL_DEVICES"] == "gpu" and (mark := item.get_closest_marker("cpu")):
        pytest.skip(f"only for the CPU: {mark.args[0]}")


@pytest.fixture(scope="session")
def platform():
    import pyopencl

    return next(each for each in pyopencl.get_platforms() if each.name == "lanecl")


@pytest.fixture(scope="session")
def device(platform):
    return platform.get_devices()[0]


@pytest.fixture(scope="session")
def context(device):
    import pyopencl

    return pyopencl.Context([device])


@pytest.fixture
def queue(context):
    import pyopencl

    queue = pyopencl.CommandQueue(context)
    yield queue
    queue.finish()


@pytest.fixture
def ocl(queue):
    """Shorthand for building and running kernels; see tests/support/kernels.py."""
    from tests.support.kernels import Harness

    return Harness(queue)


@pytest.fixture(scope="session")
def api():
    """The C API through pyopencl's loader; see tests/support/api.py."""
    import pyopencl

    from tests.support.api import Api

    return Api(pyopencl._cl.__file__)


@pytest.fixture(scope="session")
def library():
    """The path of liblanecl.so, ready to load."""
    return vendors_folder().parent / LIBRARY.name


@pytest.fixture(scope="session")
def direct_api(library):
    """The C API with no loader between, for the NULL handles that a loader answers itself."""
    from tests.support.api import Api

    return Api(library)


@pytest.fixture
def run_python(tmp_path):
    """Runs a script in a new process, which must succeed. Keywords are environment variables."""

    def run(script, **variables):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env={**os.environ, **{name: str(value) for name, value in variables.items()}},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run
