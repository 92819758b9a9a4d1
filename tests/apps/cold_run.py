"""Times an application's run with empty caches on the driver that a vendors folder selects.

    python tests/apps/cold_run.py "$(lanecl vendors)" ffmpeg opencv

Each script in applications/ does a little real work, and fails unless the result agrees with the
application's own non-OpenCL result or with numpy.
"""

import argparse
import contextlib
import ctypes
import os
import pathlib
import resource
import subprocess
import sys
import tempfile
import time

SCRIPTS = {
    path.stem.removeprefix("run_"): path
    for path in sorted(pathlib.Path(__file__).resolve().parent.glob("applications/run_*.py"))
}
PR_SET_CHILD_SUBREAPER = 36


def run_cold(name, vendors, home, wrapper=()):
    """Runs the script with `home` as its home, cache and working folder."""
    environment = {
        **os.environ,
        "OCL_ICD_VENDORS": os.path.abspath(vendors),
        "HOME": str(home),
        "XDG_CACHE_HOME": f"{home}/.cache",
    }
    os.makedirs(environment["XDG_CACHE_HOME"], exist_ok=True)
    command = [*wrapper, sys.executable, SCRIPTS[name]]
    return subprocess.run(command, env=environment, cwd=home, timeout=1800).returncode


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vendors")
    parser.add_argument("names", nargs="+", choices=SCRIPTS)
    arguments = parser.parse_args()
    # A compiler process may outlive its application; adopting it lets its time count.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    failed = False
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as home:
            start, cpu_start = time.monotonic(), cpu_seconds()
            status = run_cold(name, arguments.vendors, home)
            wall = time.monotonic() - start
            with contextlib.suppress(ChildProcessError):
                while True:
                    os.wait()
        result = "FAILED" if status else "right"
        print(
            f"{name}: {result}, {wall:.1f} s wall, {cpu_seconds() - cpu_start:.1f} s CPU",
            flush=True,
        )
        failed |= bool(status)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
