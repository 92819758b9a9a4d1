"""Computes a guessed shape's base, and the condition under which the guess is right."""

from __future__ import annotations

from lanecl.compiler.analysis.lattice import Guess, Rule
from lanecl.compiler.analysis.shapes import is_signed_extension
from lanecl.compiler.backends.cpu.widen.tile_values import TileValues
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import TRUE, Instruction, Value, constant


def does_not_wrap(values: TileValues, value: Value, row: int, signed: bool) -> Value:
    """The condition that a row's lanes, active or not, lie in order between the type's ends."""
    if values.shapes.plainly_cannot_wrap(value):
        return TRUE
    out, (low, high), bits = values.out, values.shapes(value).reach, value.type.bits
    least = out.add(values.base(value, row), low)
    limit = (1 << (bits - signed)) - 1 - (high - low)
    return out.compare("sle" if signed else "ule", least, limit)


def build_guess(values: TileValues, each: Instruction, guess: Guess) -> Value:
    """Sets the instruction's bases, and returns the condition for them to hold."""
    rows = [_Row(values, each, guess, row) for row in values.rows(*each.operands)]
    bases = [row.result for row in rows]
    conditions = [condition for row in rows for condition in row.conditions]
    if not guess.shape.by_row:
        conditions += [values.out.compare("eq", base, bases[0]) for base in bases[1:]]
        bases = bases[:1]
    values.bases[each] = bases
    return values.out.fold("and", [TRUE, *conditions])


class _Row:
    def __init__(self, values: TileValues, each: Instruction, guess: Guess, row: int) -> None:
        self.values, self.each, self.row, self.out = values, each, row, values.out
        self.moving = guess.moving
        self.operands = [values.base(operand, row) for operand in each.operands]
        self.base, self.other = self.operands[guess.moving], self.operands[-1 - guess.moving]
        self.low, self.high = values.shapes(each.operands[guess.moving]).reach
        self.operation = intrinsic_name(each) or each.op
        self.conditions: list[Value] = []
        self.result: Value = _TESTS[guess.rule](self)

    def in_order(self, signed: bool) -> None:
        moving = self.each.operands[self.moving]
        self.conditions.append(does_not_wrap(self.values, moving, self.row, signed))

    def at(self, offset: int, op: str = "") -> Value:
        """The instruction's result for the lane with this offset."""
        operands = self.operands.copy()
        operands[self.moving] = self.out.add(self.base, offset)
        return self.out.pure(op or self.each.op, self.each.type, operands, self.each.detail)

    def rows_agree(self) -> Value:
        return self.out.compare(self.each.predicate, *self.operands)

    def no_wrap(self) -> Value:
        signed = is_signed_extension(self.each)
        self.in_order(signed)
        return self.out.resize(self.base, self.each.type, signed)

    def selected(self) -> Value:
        condition = self.operands[0]
        self.conditions.append(condition if self.moving == 1 else self.out.negate(condition))
        return self.base

    def lanes_agree(self) -> Value:
        out, predicate = self.out, self.each.predicate
        if predicate in ("eq", "ne"):
            distance = out.binary("sub", self.other, out.add(self.base, self.low))
            self.conditions.append(out.compare("ugt", distance, self.high - self.low))
            return constant(self.each.type, int(predicate == "ne"))
        self.in_order(predicate[0] == "s")
        self.conditions.append(out.compare("eq", self.at(self.low), self.at(self.high)))
        return self.at(self.low)

    def unclamped(self) -> Value:
        sign, is_minimum = self.operation[0], self.operation.endswith("min")
        self.in_order(sign == "s")
        nearest = self.out.add(self.base, self.high if is_minimum else self.low)
        predicate = sign + ("le" if is_minimum else "ge")
        self.conditions.append(self.out.compare(predicate, nearest, self.other))
        return self.base

    def unsaturated(self) -> Value:
        self.in_order(signed=False)
        self.conditions.append(
            self.out.compare("uge", self.out.add(self.base, self.low), self.other)
        )
        return self.out.binary("sub", self.base, self.other)

    def not_negative(self) -> Value:
        self.in_order(signed=True)
        self.conditions.append(self.out.compare("sge", self.base, 0))
        return self.base

    def move_together(self) -> Value:
        signed = self.each.predicate[0] == "s"
        for operand in () if self.each.predicate in ("eq", "ne") else self.each.operands:
            self.conditions.append(does_not_wrap(self.values, operand, self.row, signed))
        least = (self.out.add(operand, self.low) for operand in self.operands)
        return self.out.compare(self.each.predicate, *least)

    def low_bits_kept(self) -> Value:
        return self._aligned(self.out.negate(self.other) if self.operation == "and" else self.other)

    def low_bits_cleared(self) -> Value:
        return self._aligned(self.other)

    def _aligned(self, changed: Value) -> Value:
        """Neither the base nor `changed` may have any of the bits in which lanes differ."""
        out, block = self.out, (1 << self.high.bit_length()) - 1
        either = out.binary("or", self.base, changed)
        self.conditions.append(out.compare("eq", out.binary("and", either, block), 0))
        return self.at(0)

    def one_quotient(self) -> Value:
        out, signed = self.out, self.operation[0] in "sa"
        self.in_order(signed)
        quotient = self.operation.replace("rem", "div")
        if quotient == "sdiv":  # an inactive lane must not divide the least integer by -1
            self.conditions.append(out.compare("sgt", self.other, 0))
            self.operands[1] = out.intrinsic(
                "smax", self.other.type, self.other, constant(self.other.type, 1)
            )
        first = self.at(self.low, quotient)
        self.conditions.append(out.compare("eq", first, self.at(self.high, quotient)))
        if "rem" not in self.operation:
            return first
        return out.binary("sub", self.base, out.multiply(first, self.other))


_TESTS = {
    Rule.ROWS_AGREE: _Row.rows_agree,
    Rule.NO_WRAP: _Row.no_wrap,
    Rule.SELECTED: _Row.selected,
    Rule.LANES_AGREE: _Row.lanes_agree,
    Rule.UNCLAMPED: _Row.unclamped,
    Rule.UNSATURATED: _Row.unsaturated,
    Rule.NOT_NEGATIVE: _Row.not_negative,
    Rule.LOW_BITS_KEPT: _Row.low_bits_kept,
    Rule.LOW_BITS_CLEARED: _Row.low_bits_cleared,
    Rule.MOVE_TOGETHER: _Row.move_together,
    Rule.ONE_QUOTIENT: _Row.one_quotient,
}
