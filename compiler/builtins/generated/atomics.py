"""The old and the C11 atomics, and cl_ext_float_atomics, in the pointer's own address space.

On x86 only a store costs more for being sequentially consistent, so only a store looks at its
order. Scopes make no difference, since caches are coherent.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from lanecl.compiler.builtins.generated.function import Function, Value, constant
from lanecl.compiler.builtins.generated.types import INT, Type

NAME = re.compile(r"atom(?:ic)?_(?:fetch_)?(\w+?)(?:_explicit)?")
SEQ_CST = constant(INT, 5)  # memory_order_seq_cst


class Atomic:
    """The operations on the object that a function's first parameter points to."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.object = function.pointers[0]
        self.type = self.object.pointee
        self.align = f"align {self.type.bits // 8}"

    def constant(self, number: int) -> Value:
        return constant(self.type, number)

    def modify(self, operation: str, operand: Value) -> Value:
        unsigned_bound = self.type.kind == "u" and operation in ("min", "max")
        if unsigned_bound or (self.type.is_float and operation != "xchg"):
            operation = self.type.kind + operation
        text = f"atomicrmw {operation} {self.object}, {operand} seq_cst, {self.align}"
        return self.function.emit(self.type, text)

    def init(self, value: Value) -> None:
        self.function.statement(f"store {value}, {self.object}, {self.align}")

    def load(self) -> Value:
        text = f"load atomic {self.type}, {self.object} seq_cst, {self.align}"
        return self.function.emit(self.type, text)

    def store(self, value: Value, order: Value = SEQ_CST) -> None:
        function = self.function
        strongest = function.compare("eq", order, SEQ_CST)
        function.statement(f"br {strongest}, label %seq_cst, label %release")
        for ordering in ("seq_cst", "release"):
            function.label(ordering)
            function.statement(f"store atomic {value}, {self.object} {ordering}, {self.align}")
            function.statement("br label %done")
        function.label("done")

    def test_and_set(self) -> Value:
        return self.function.compare("ne", self.modify("xchg", self.constant(1)), self.constant(0))

    def swap_if_equal(self, expected: Value, desired: Value) -> Value:
        text = f"cmpxchg {self.object}, {expected}, {desired} seq_cst seq_cst, {self.align}"
        pair = f"{{ {expected.type}, i1 }} {self.function.assign(text)}"
        return self.function.emit(expected.type, f"extractvalue {pair}, 0")

    def compare_exchange(self, desired: Value) -> Value:
        function, word = self.function, Type("u", self.type.bits)
        place = f"{function.pointers[-1]}, {self.align}"
        expected = function.emit(word, f"load {word}, {place}")
        found = self.swap_if_equal(expected, function.cast("bitcast", desired, word))
        swapped = function.compare("eq", found, expected)
        function.statement(f"br {swapped}, label %done, label %failed")
        function.label("failed")
        function.statement(f"store {found}, {place}")
        function.statement("br label %done")
        function.label("done")
        return swapped


Operation = Callable[[Atomic, list[Value]], Value | None]


def _modifying(operation: str) -> Operation:
    return lambda atomic, values: atomic.modify(operation, values[0])


# Each with the number of values that it needs. The rest are orders and a scope.
OPERATIONS: dict[str, tuple[int, Operation]] = {
    **{name: (1, _modifying(name)) for name in ("add", "sub", "and", "or", "xor", "min", "max")},
    "xchg": (1, _modifying("xchg")),
    "exchange": (1, _modifying("xchg")),
    "inc": (0, lambda atomic, _: atomic.modify("add", atomic.constant(1))),
    "dec": (0, lambda atomic, _: atomic.modify("sub", atomic.constant(1))),
    "init": (1, lambda atomic, values: atomic.init(values[0])),
    "load": (0, lambda atomic, _: atomic.load()),
    "store": (1, lambda atomic, values: atomic.store(*values[:2])),
    "flag_clear": (0, lambda atomic, values: atomic.store(atomic.constant(0), *values[:1])),
    "flag_test_and_set": (0, lambda atomic, _: atomic.test_and_set()),
    "cmpxchg": (2, lambda atomic, values: atomic.swap_if_equal(*values[:2])),
    "compare_exchange_strong": (1, lambda atomic, values: atomic.compare_exchange(values[0])),
    "compare_exchange_weak": (1, lambda atomic, values: atomic.compare_exchange(values[0])),
}


def build(function: Function, name: str) -> bool:
    match = NAME.fullmatch(name)
    if not match or match[1] not in OPERATIONS or not function.pointers:
        return False
    needed, operation = OPERATIONS[match[1]]
    if len(function.values) < needed:
        return False
    function.finish(operation(Atomic(function), function.values))
    return True
