"""`lanecl run -- CMD...`."""

from __future__ import annotations

import os
import signal
import sys
from argparse import REMAINDER, ArgumentParser, Namespace

from lanecl.icd.home import SetupError, vendors_folder


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("command", nargs=REMAINDER, metavar="-- CMD...")


def execute(arguments: Namespace) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise SetupError("Give a command to run, as in `lanecl run -- clinfo`.")
    environment = {**os.environ, "OCL_ICD_VENDORS": str(vendors_folder())}
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"lanecl: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
