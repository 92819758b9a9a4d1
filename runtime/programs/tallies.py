"""Tells `lanecl run --explain` which variants ran, and for how long.

Each loaded variant has a file: the two counters of `struct tally`, which launches update in place,
and then what it was built from. So nothing is left to do at exit, and a crash loses nothing.
"""

from __future__ import annotations

import marshal
import os

from lanecl import settings
from lanecl.compiler.protocol import GenerateRequest, Variant
from lanecl.hints import Any
from lanecl.runtime.ffi import ffi, lib

FOLDER = settings.EXPLAIN.text()
BUILD_OPTIONS = b" -gline-tables-only -gembed-source"


def attach(native: Any, details: Variant, request: GenerateRequest, program: str) -> None:
    """`program` names the request's IR, which all its variants share as one file."""
    from lanecl.runtime.programs.facts import describe

    own = f"{FOLDER}/{os.urandom(12).hex()}"
    record: Any = (
        program,
        {**request, "ir": b""},
        details,
        describe(request["kernel"], request["facts"]),
    )
    try:
        if not os.path.exists(f"{FOLDER}/{program}.ir"):
            with open(own, "wb") as file:
                file.write(request["ir"])
            os.replace(own, f"{FOLDER}/{program}.ir")
        with open(own, "w+b", buffering=0) as file:
            file.write(bytes(ffi.sizeof("struct tally")) + marshal.dumps(record))
            lib.variant_keep_tally(native, file.fileno())
        os.replace(own, f"{own}.tally")
    except OSError:  # a full disk must not fail the application's call
        pass
