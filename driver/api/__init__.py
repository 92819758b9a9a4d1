"""The one table of the API: `functions.h` and `types.h` here, and the constants in `runtime.cl`.

The exports, the dispatch table and the cffi declarations are generated from it.
"""

from __future__ import annotations

DISPATCH_SLOTS = 150

with open(f"{__path__[0]}/functions.h", encoding="utf-8") as _file:
    _DECLARATIONS = _file.read().partition("*/")[2].split(";")[:-1]

# In the table's order: each function's result type and name, and its parameter list.
_FUNCTIONS = {
    head.split()[-1]: (head, parameters)
    for head, _, parameters in (declaration.partition("(") for declaration in _DECLARATIONS)
}
FUNCTION_NAMES = tuple(_FUNCTIONS)


def signature(name: str) -> tuple[str, list[tuple[str, str]]]:
    """A function's result type, and the C type and name of each parameter.

    Stars stick to the type: `("cl_int", [("const cl_event*", "event_list"), ...])`.
    """
    head, parameters = _FUNCTIONS[name]
    pairs = [parameter.strip().rpartition(" ") for parameter in parameters[:-1].split(",")]
    return head.split()[0], [(c_type, word) for c_type, _, word in pairs if c_type]
