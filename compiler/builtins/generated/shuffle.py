"""shuffle and shuffle2. LLVM folds them to a shufflevector when the mask is a constant."""

from __future__ import annotations

from lanecl.compiler.builtins.generated.function import Function, constant

OPERANDS = {"shuffle": 2, "shuffle2": 3}


def build(function: Function, name: str) -> bool:
    if name not in OPERANDS or not function.takes(OPERANDS[name]):
        return False
    *sources, mask = function.values
    table = function.join([element for source in sources for element in function.split(source)])
    indices = function.binary("and", mask, constant(mask.type, table.type.width - 1))
    element, each = table.type.element, function.split(indices)
    function.finish(
        function.join([function.emit("extractelement", element, table, i) for i in each])
    )
    return True
