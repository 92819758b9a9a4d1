"""`lanecl vendors`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from lanecl.icd.home import vendors_setting


def configure(parser: ArgumentParser) -> None:
    parser.epilog = 'example: export OCL_ICD_VENDORS="$(lanecl vendors)"'


def execute(arguments: Namespace) -> int:
    print(vendors_setting())
    return 0
