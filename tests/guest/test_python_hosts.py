"""The driver's Python and a host's Python do not meet, whatever their versions."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.c_programs import GUEST, compile_c, run

SCRIPT = """
import ctypes, os, signal, sys, threading

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
host = ctypes.PyDLL(sys.argv[1])  # the host keeps its GIL during these calls
host.compute(3)
assert not any(name.startswith("lanecl") for name in sys.modules)
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

import json, select, zlib  # extension modules that both Pythons load
assert zlib.decompress(zlib.compress(json.dumps([1]).encode())) == b"[1]"
threads = [threading.Thread(target=ctypes.CDLL(sys.argv[1]).compute, args=(n,)) for n in (3, 4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
if not os.fork():
    host.compute(4)
    os._exit(0)
assert os.wait()[1] == 0
host.release_at_exit()
"""


def installed_pythons():
    """This one, the system's (static on Debian), and pyenv's from 3.10 on."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = [*Path("/usr/bin").glob("python3"), *sorted(pyenv.glob("versions/3.1?.*/bin/python"))]
    return [sys.executable, *map(str, found)]


@pytest.fixture(scope="module")
def host_library(tmp_path_factory):
    target = tmp_path_factory.mktemp("host") / "host.so"
    return compile_c(GUEST / "host.c", target, "-shared", "-fPIC")


@pytest.mark.parametrize("python", installed_pythons())
def test_python_host(python, host_library):
    result = run(python, "-I", "-W", "ignore", "-c", SCRIPT, host_library)
    assert (result.stdout, result.stderr) == ("released at exit\n", "")
