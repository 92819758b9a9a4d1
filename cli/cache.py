"""`lanecl cache`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from lanecl import settings
from lanecl.runtime.programs import cache


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show")


def execute(arguments: Namespace) -> int:
    folder = cache.location()
    if not folder:
        print(f"The cache is off: {settings.CACHE_MIB.name} is 0, or this user has no home.")
        return 0
    files = cache.files(folder) if os.path.exists(folder) else []
    contents = f"{len(files)} files, {sum(size for _, size, _ in files) / (1 << 20):.1f} MiB"
    if arguments.action == "clear":
        if files:
            cache.trim(folder, 0)
        print(f"Removed {contents} from {folder}")
        return 0
    print(f"{folder}: {contents} of at most {settings.CACHE_MIB.number()} MiB")
    if os.path.exists(folder) and not cache.is_private(folder):
        print("It is not used, because another user owns it or can write to it.")
    return 0
