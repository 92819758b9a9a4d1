"""What a pointer is made of: the objects that it may point into, and its sum of terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from lanecl.compiler.analysis.shapes import is_signed_extension
from lanecl.compiler.ir.values import Instruction, Named, Value, is_undefined, made_by, number_of
from lanecl.hints import NamedTuple

DEEPEST_TERM = 8


def pointer_sources(value: Value) -> list[Value]:
    if not isinstance(value, Instruction):
        return []
    return {
        "getelementptr": value.operands[:1],
        "phi": value.operands,
        "select": value.operands[1:],
    }.get(value.op, [])


class Roots:
    """The parameters, variables and unknown pointers from which a pointer may be derived."""

    def __init__(self) -> None:
        self._found: dict[Value, frozenset[Value]] = {}

    def __call__(self, address: Value) -> frozenset[Value]:
        if address not in self._found:
            roots: set[Value] = set()
            seen, pending = {address}, [address]
            while pending:
                value = pending.pop()
                sources = pointer_sources(value)
                if value in self._found:
                    roots |= self._found[value]
                elif sources:
                    pending += set(sources) - seen
                    seen.update(sources)
                elif not is_undefined(value):
                    roots.add(value)
            self._found[address] = frozenset(roots)
        return self._found[address]


class Separation:
    """Tells whether two different roots are certainly different memory."""

    def __init__(self, may_overlap: Container[Value]) -> None:
        self.may_overlap = may_overlap  # among the parameters

    def _object(self, root: Value) -> object:
        """None for a pointer that may lead anywhere."""
        if made_by(root, "alloca"):
            return root
        if place := made_by(root, "frame", "input"):
            return place.detail if place.op == "frame" or place.input.name == "local" else None
        if root in self.may_overlap:
            return self.may_overlap
        return root if isinstance(root, Named) else None

    def __call__(self, first: Value, second: Value) -> bool:
        objects = self._object(first), self._object(second)
        return None not in objects and objects[0] != objects[1]


class Sum(NamedTuple):
    """Two addresses with equal terms are the difference of their constants apart."""

    terms: frozenset[tuple[tuple[Value, str], int]]  # (value, its extension), factor
    constant: int


def as_sum(address: Value, may_wrap: bool = True) -> Sum:
    """Unless it `may_wrap`, a product that could drop the upper bits of an index stays one term."""
    terms: Counter[tuple[Value, str]] = Counter()

    def expand(value: Value, factor: int, needs: str, depth: int) -> int:
        """`needs` is the flag that arithmetic must have to pass through the extension above it."""
        number = number_of(value)
        if number is not None:
            return factor * (number % (1 << value.type.bits) if needs == "nuw" else number)
        if isinstance(value, Instruction) and depth < DEEPEST_TERM:
            operands, exact = value.operands, needs in value.flags or not needs
            if (value.op == "add" and exact) or "disjoint" in value.flags:
                return sum(expand(operand, factor, needs, depth + 1) for operand in operands)
            exact &= may_wrap or _keeps_upper_bits(value)
            if value.op in ("mul", "shl") and exact and (by := number_of(operands[1]) or 0) > 0:
                return expand(
                    operands[0], factor * (by if value.op == "mul" else 1 << by), needs, depth + 1
                )
            if value.op in ("sext", "zext") and not needs:
                return expand(operands[0], factor, _flag_for(value), depth + 1)
        terms[value, needs] += factor
        return 0

    constant = 0
    while step := made_by(address, "getelementptr"):
        constant += expand(step.operands[1], step.indexed.size, "", 0)
        address = step.operands[0]
    terms[address, ""] += 1
    return Sum(frozenset(terms.items()), constant)


def _keeps_upper_bits(product: Instruction) -> bool:
    """By its flags, or because it scales a counter that starts small and takes small steps."""
    if "nsw" in product.flags or "nuw" in product.flags:
        return True
    counter = made_by(product.operands[0], "phi") if product.operands else None

    def is_small(value: Value) -> bool:
        if (step := made_by(value, "add")) and step.operands[0] is counter:
            value = step.operands[1]
        number = number_of(value)
        return bool(made_by(value, "zext", "sext")) if number is None else abs(number) < 1 << 32

    return counter is not None and all(map(is_small, counter.operands))


def _flag_for(extension: Instruction) -> str:
    return "nsw" if is_signed_extension(extension) else "nuw"
