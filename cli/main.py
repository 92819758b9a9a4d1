"""Finds the subcommand and runs it.

A subcommand is the module of its name, with `configure(parser)` and `execute(arguments) -> int`.
Only the chosen one is imported.
"""

from __future__ import annotations

import argparse
import sys
from importlib import import_module

from lanecl import __version__
from lanecl.icd.home import SetupError

COMMANDS = {
    "run": "run a command on this driver, without registering it",
    "vendors": "print a folder for OCL_ICD_VENDORS",
    "install": "register the driver with an OpenCL loader",
    "uninstall": "remove what install wrote",
    "doctor": "show what a loader will find, and run a test kernel",
    "build": "compile a .cl or .spv file to a program binary",
    "explain": "show, line by line, how a file's kernels run in lanes",
    "cache": "show or clear the cache",
}


def main() -> int:
    parser = argparse.ArgumentParser("lanecl", description="An OpenCL 3.1 driver for the host CPU.")
    parser.add_argument("--version", action="version", version=f"lanecl {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if sys.argv[1:2] == [name]:
            module = import_module(f"lanecl.cli.{name}")
            module.configure(command)
            command.set_defaults(execute=module.execute)
    arguments = parser.parse_args()
    try:
        return int(arguments.execute(arguments))
    except (SetupError, OSError) as error:
        print(f"lanecl: {error}", file=sys.stderr)
        return 1
