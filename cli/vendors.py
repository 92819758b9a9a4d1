"""`lanecl vendors`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from lanecl.icd.home import vendors_folder


def configure(parser: ArgumentParser) -> None:
    parser.epilog = 'example: export OCL_ICD_VENDORS="$(lanecl vendors)"'


def execute(arguments: Namespace) -> int:
    print(vendors_folder())
    return 0
