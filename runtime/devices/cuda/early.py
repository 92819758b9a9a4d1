"""Assembles the kernels that a build must report on. Any other waits for its first launch."""

from __future__ import annotations

from lanecl.hints import Any
from lanecl.runtime.devices.cuda.library import ask
from lanecl.runtime.devices.device import Executable

_PRIVATE_BYTES, _REGISTERS = 3, 4  # of CUfunction_attribute


def assemble_early(card: Any, executable: Executable) -> str:
    """What -cl-nv-verbose adds to the log. Raises if the card's driver refuses inline PTX."""
    lines = []
    for name, kernel in executable.signatures.items():
        if kernel.get("has_new_assembly") or kernel.get("is_verbose"):
            variant = executable.general_variant(name)
        if kernel.get("is_verbose"):
            registers, private_bytes = (
                ask(card, "cuFuncGetAttribute", "int", which, variant.native.entry)
                for which in (_REGISTERS, _PRIVATE_BYTES)
            )
            lines.append(
                f"note: '{name}' uses {registers} registers, {private_bytes} bytes of stack"
                f" and {kernel['local_bytes']} bytes of local memory\n"
            )
    return "".join(lines)
