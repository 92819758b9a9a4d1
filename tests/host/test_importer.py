"""The importer finds our modules, and never runs bytecode that their source has outdated."""

import os
import shutil
import subprocess
import sys

import lanecl

SCRIPT = """import sys
sys.path.insert(0, sys.argv[1])
from lanecl import importer
importer.install()
from lanecl.inner import probe
print(probe.value(), probe.value.__code__.co_filename, type(probe.__loader__).__module__)
"""


def test_a_module_that_is_edited_or_moved_is_seen_as_it_is_now(tmp_path):
    def run(site):
        command = [sys.executable, "-I", "-S", "-c", SCRIPT, site]
        return subprocess.check_output(command, text=True).split()

    first, second = tmp_path / "first", tmp_path / "second"
    (first / "lanecl/inner").mkdir(parents=True)
    for name in ("__init__.py", "hints.py", "importer.py"):
        shutil.copy(f"{lanecl.__path__[0]}/{name}", first / "lanecl")
    (first / "lanecl/inner/__init__.py").touch()
    probe = first / "lanecl/inner/probe.py"
    for value in (1, 2):
        probe.write_text(f"def value(): return {value}")
        os.utime(probe, (value, value))
        assert run(first) == run(first) == [str(value), str(probe), "lanecl.importer"]
    first.rename(second)
    assert run(second)[:2] == ["2", str(second / "lanecl/inner/probe.py")]
