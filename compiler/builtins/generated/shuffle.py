"""shuffle and shuffle2. LLVM folds them to a shufflevector when the mask is a constant."""

from __future__ import annotations

from lanecl.compiler.builtins.generated.function import Function, Value, constant

OPERANDS = {"shuffle": 2, "shuffle2": 3}


def build(function: Function, name: str) -> bool:
    if name not in OPERANDS or not function.takes(OPERANDS[name]):
        return False
    *sources, mask = function.values
    elements = [element for source in sources for element in function.split(source)]
    function.finish(function.join([_pick(function, elements, i) for i in function.split(mask)]))
    return True


def _pick(function: Function, elements: list[Value], index: Value) -> Value:
    """A tree of selects, one level for each bit of the index that counts."""
    bit = 1
    while len(elements) > 1:
        masked = function.binary("and", index, constant(index.type, bit))
        is_set = function.compare("ne", masked, constant(index.type, 0))
        pairs = zip(elements[::2], elements[1::2], strict=True)
        elements = [function.select(is_set, odd, even) for even, odd in pairs]
        bit *= 2
    return elements[0]
