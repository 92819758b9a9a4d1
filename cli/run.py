"""`lanecl run -- CMD...`."""

from __future__ import annotations

import os
import signal
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack
from pathlib import Path

from lanecl import settings
from lanecl.icd.home import SetupError, vendors_setting
from lanecl.runtime.check import CHECKS, KINDS

# Without it, DPC++ hides the OpenCL platforms that it does not know.
SYCL_ALLOWLIST = "SYCL_DEVICE_ALLOWLIST", "BackendName:opencl"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--trace", type=Path, metavar="FILE", help="write a timeline for Perfetto")
    parser.add_argument(
        "--explain", action="store_true", help="show the hot kernels, and what holds them back"
    )
    parser.add_argument("--check", action="store_true", help="report faults in kernels")
    parser.add_argument(
        "--checks", type=_checks, metavar="LIST", help=f"check only some of {','.join(KINDS)}"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the faults as JSON")
    parser.add_argument(
        "--as-gpu", action="store_true", help="offer the CPU to programs that ask only for a GPU"
    )
    parser.add_argument("command", nargs=REMAINDER, metavar="-- CMD...")


def _checks(text: str) -> str:
    for name in text.split(","):
        if name not in KINDS:
            raise ArgumentTypeError(f"{name!r} is none of {', '.join(KINDS)}")
    return text


def execute(arguments: Namespace) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise SetupError("Give a command to run, as in `lanecl run -- clinfo`.")
    os.environ["OCL_ICD_VENDORS"] = vendors_setting()
    os.environ.pop("OCL_ICD_FILENAMES", None)  # the Khronos loader would list those drivers first
    os.environ.setdefault(*SYCL_ALLOWLIST)
    if arguments.as_gpu:
        os.environ[settings.AS_GPU.name] = "1"
    checks = arguments.checks or ",".join(CHECKS)
    if not checks and (arguments.check or arguments.report):
        checks = ",".join(KINDS)
    if arguments.explain and checks:
        raise SetupError("--explain cannot go with a checked run, whose kernels are other code.")
    if not (arguments.trace or arguments.explain or checks):
        return start(command, replace=True)
    # Each observer sets its variables on entry, and reports on exit.
    with ExitStack() as observers:
        from lanecl.cli.findings import Outcome, checking
        from lanecl.cli.timeline import tracing

        if arguments.trace:
            observers.enter_context(tracing(arguments.trace))
        if arguments.explain:
            from lanecl.cli.hot_kernels import explaining

            observers.enter_context(explaining())
        outcome = (
            observers.enter_context(checking(checks, arguments.report)) if checks else Outcome()
        )
        outcome.status = start(command, replace=False)
    return 1 if outcome.findings else outcome.status


def start(command: list[str], *, replace: bool) -> int:
    """Becomes the command, or else waits for it. The status is what a shell would report."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    try:
        if replace:
            os.execvp(command[0], command)
        child = os.posix_spawnp(command[0], command, os.environ)
    except OSError as error:
        print(f"lanecl: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the command too
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return status if status >= 0 else 128 - status
