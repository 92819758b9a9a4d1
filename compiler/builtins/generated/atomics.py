"""The old and the C11 atomics, and cl_ext_float_atomics, in the pointer's own address space.

On the CPU every operation is sequentially consistent, but for a store, where that costs
most. Scopes make no difference, since caches are coherent. For PTX, LLVM drops the order of most
operations, so there each is relaxed, and stands between the fences of nvptx/fences.cl.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from lanecl.compiler.builtins.generated.function import Function, Value, constant
from lanecl.compiler.builtins.generated.types import INT, Type
from lanecl.compiler.ir.types import I1, LOCAL, VOID, struct
from lanecl.compiler.ir.values import Access

NAME = re.compile(r"atom(?:ic)?_(?:fetch_)?(\w+?)(?:_explicit)?")
_C11 = tuple(f"atomic_{word}" for word in ("fetch", "load", "store", "exchange", "compare", "flag"))
SEQ_CST = constant(INT, 5)  # memory_order_seq_cst
WORK_GROUP, DEVICE = constant(INT, 1), constant(INT, 2)  # of memory_scope
RELAXED = "monotonic"


class Atomic:
    """The operations on the object that a function's first parameter points to."""

    def __init__(self, function: Function, ordering: str) -> None:
        self.function, self.builder = function, function.builder
        self.object = function.pointers[0]
        self.type = self.object.type
        self.access = Access(self.type.bits // 8, ordering)

    def constant(self, number: int) -> Value:
        return constant(self.type, number)

    def modify(self, operation: str, operand: Value) -> Value:
        unsigned_bound = self.type.kind == "u" and operation in ("min", "max")
        if unsigned_bound or (self.type.is_float and operation != "xchg"):
            operation = self.type.kind + operation
        access = self.access._replace(operation=operation)
        return self.function.emit("atomicrmw", self.type, self.object, operand, detail=access)

    def init(self, value: Value) -> None:
        self.builder.store(value.ir, self.object.ir, self.access.align)

    def load(self) -> Value:
        return self.function.emit("load", self.type, self.object, detail=self.access)

    def store(self, value: Value, order: Value = SEQ_CST) -> None:
        def store(ordering: str) -> tuple[()]:
            access = self.access._replace(ordering=ordering)
            self.builder.emit("store", VOID, (value.ir, self.object.ir), access)
            return ()

        if self.access.ordering == RELAXED:
            store(RELAXED)
            return
        strongest = self.function.compare("eq", order, SEQ_CST)
        self.builder.choose(strongest.ir, lambda: store("seq_cst"), lambda: store("release"))

    def test_and_set(self) -> Value:
        return self.function.compare("ne", self.modify("xchg", self.constant(1)), self.constant(0))

    def swap_if_equal(self, expected: Value, desired: Value) -> Value:
        word, operands = expected.ir.type, (self.object.ir, expected.ir, desired.ir)
        access = self.access._replace(ordering=f"{self.access.ordering} {self.access.ordering}")
        pair = self.builder.emit("cmpxchg", struct((word, I1)), operands, access)
        return Value(expected.type, self.builder.emit("extractvalue", word, [pair], (0,)))

    def compare_exchange(self, desired: Value) -> Value:
        function, word, align = self.function, Type("u", self.type.bits), self.access.align
        place = function.pointers[-1].ir
        expected = Value(word, self.builder.load(word.ir, place, align))
        found = self.swap_if_equal(expected, function.cast("bitcast", desired, word))
        swapped = function.compare("eq", found, expected)
        with self.builder.when(self.builder.negate(swapped.ir)):
            self.builder.store(found.ir, place, align)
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


def build(function: Function, name: str, is_fenced: bool) -> bool:
    match = NAME.fullmatch(name)
    if not match or match[1] not in OPERATIONS or not function.pointers:
        return False
    needed, operation = OPERATIONS[match[1]]
    if len(function.values) < needed:
        return False
    fences = _orders_and_scope(name, function.values[needed:]) if is_fenced else []
    if fences and function.pointers[0].ir.type.space == LOCAL:
        fences[-1] = WORK_GROUP
    _fence(function, "before", fences)
    result = operation(Atomic(function, RELAXED if is_fenced else "seq_cst"), function.values)
    _fence(function, "after", fences)
    function.finish(result)
    return True


def _orders_and_scope(name: str, given: list[Value]) -> list[Value]:
    """The orders on success and on failure, and the scope. Empty if nothing is ordered."""
    if not name.endswith("_explicit"):
        return [SEQ_CST, SEQ_CST, DEVICE] if name.startswith(_C11) else []
    count = 2 if "compare_exchange" in name else 1
    return [given[0], given[count - 1], (*given, DEVICE)[count]]


def _fence(function: Function, side: str, arguments: list[Value]) -> None:
    if arguments:
        callee = function.module.declare(f"__nvptx_fence_{side}", VOID, [INT.ir] * 3)
        function.builder.call(callee, *(each.ir for each in arguments))
