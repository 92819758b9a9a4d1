"""The kernels that the device offers by name. They are OpenCL C, in the `kernels` folder."""

from __future__ import annotations

import os

from lanecl.compiler import protocol
from lanecl.runtime import cl
from lanecl.runtime.errors import CLError

VERSIONS = dict.fromkeys(
    ("lanecl_matrix_multiply", "lanecl_transpose", "lanecl_sum", "lanecl_prefix_sum"), (1, 0, 0)
)
MAX_GLOBAL_SIZE = (1 << 30, 1, 1)


def unit(names: list[str], vector_bytes: int) -> protocol.Unit:
    """An executable of just these kernels."""
    from lanecl.runtime.programs import builder

    sources = []
    for name in dict.fromkeys(names):
        file_name = f"{name.removeprefix('lanecl_')}.cl"
        with open(os.path.join(os.path.dirname(__file__), "kernels", file_name), "rb") as file:
            sources.append(file.read())
    options = f"-cl-std=CL3.0 -D VECTOR_BYTES={vector_bytes}".encode()
    reply = builder.translate("build", "source", b"\n".join(sources), {}, options, {})
    if not (built := reply.get("unit")):
        raise CLError(cl.OUT_OF_RESOURCES, f"the built-in kernels do not build: {reply['log']}")
    return built
