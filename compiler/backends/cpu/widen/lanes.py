"""Operations on one vector of lanes, in the forms that the target does well."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I1, I32, I64, PTR, Type
from lanecl.compiler.ir.values import (
    FALSE,
    TRUE,
    Allocation,
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    made_by,
    numbers_of,
    undefined,
)


class Lanes(Builder):
    """Without mask registers, a vector of i1 is held as integers that are all ones or all zeros.

    LLVM would otherwise narrow it, and widen it again, wherever it crosses from block to block.
    """

    def __init__(self, function: Function, target: Target, count: int, lane_bits: int):
        super().__init__(function)
        self.target = target
        self.lanes = count
        self.truth = I1 if target.mask_registers else types.integer(lane_bits)
        self.lane_set = types.integer(max(count, 32))  # holds a bit for each lane
        self.all_on = constant(self.wide(I1), -1)
        self._stack: dict[object, Instruction] = {}

    def wide(self, type: Type) -> Type:
        return types.vector(self.truth if type is I1 else type, self.lanes)

    def broadcast(self, value: Value) -> Value:
        return self.splat(
            self.cast("sext", value, self.truth) if value.type is I1 else value, self.lanes
        )

    def cast(self, op: str, value: Value, type: Type, flags: str = "") -> Value:
        """Across blocks, LLVM would pack the lanes of a truncation and unpack them again."""
        source = made_by(value, "trunc") if op == "zext" else None
        if source and source.operands[0].type is type and type.composite:
            return self.binary("and", source.operands[0], (1 << value.type.element.bits) - 1)
        return super().cast(op, value, type, flags)

    def as_mask(self, conditions: Value) -> Value:
        return self.cast("sext", conditions, self.wide(I1))

    def as_conditions(self, mask: Value) -> Value:
        if mask.type.element is I1:
            return mask
        source = made_by(mask, "sext")
        if source and self.known.get(("sext", mask.type, None, "", *source.operands)) is mask:
            return source.operands[0]
        return self.compare("slt", mask, 0)

    def bits(self, mask: Value) -> Value:
        return self.cast("bitcast", self.as_conditions(mask), types.integer(self.lanes))

    def any(self, *masks: Value) -> Value:
        merged = self.fold("or", masks)
        if known := numbers_of(merged):
            return TRUE if any(known) else FALSE
        if not self.target.costs.reads_signs:
            return self.compare("slt", self.intrinsic("vector.reduce.smin", self.truth, merged), 0)
        return self.compare("ne", self.bits(merged), 0)

    def all(self, mask: Value) -> Value:
        if known := numbers_of(mask):
            return TRUE if all(known) else FALSE
        if not self.target.costs.reads_signs:
            return self.compare("slt", self.intrinsic("vector.reduce.smax", self.truth, mask), 0)
        return self.compare("eq", self.bits(mask), -1)

    def blend(self, mask: Value, chosen: Value, otherwise: Value) -> Value:
        if mask is self.all_on:
            return chosen
        fits = chosen.type.element is not PTR and chosen.type.bits == mask.type.bits
        if fits and not self.target.costs.reads_signs and not made_by(mask, "sext"):
            ones, zeros = (self.cast("bitcast", each, mask.type) for each in (chosen, otherwise))
            # Each is used once, since two uses of an undefined value need not agree.
            kept = self.binary("and", ones, mask), self.binary("and", zeros, self.negate(mask))
            return self.cast("bitcast", self.binary("or", *kept), chosen.type)
        return self.select(self.as_conditions(mask), chosen, otherwise)

    def first_active(self, bits: Value) -> Value:
        return self.intrinsic("cttz", self.lane_set, self.resize(bits, self.lane_set), FALSE)

    def lane(self, vector: Value, index: int) -> Value:
        """For when all lanes are wanted: they move to scalar registers 64 bits at a time."""
        element = vector.type.element
        if element.kind != "int" or element.bits not in (8, 16, 32) or vector.type.bits < 64:
            return self.extract(vector, index)
        if extension := made_by(vector, "zext", "sext"):
            return self.cast(extension.op, self.lane(extension.operands[0], index), element)
        if isinstance(vector, Constant) or (made_by(vector, "load") and element is I32):
            return self.extract(vector, index)  # which LLVM makes a scalar load
        # The fence hides which bits are zero. Knowing that, LLVM 22 takes a word for its low half.
        # Nothing is known of loaded bits, which without it go straight to a scalar register.
        words = self.cast("bitcast", vector, types.vector(I64, vector.type.bits // 64))
        if not made_by(vector, "load"):
            words = self.hidden(words)
        number, shift = divmod(index * element.bits, 64)
        return self.resize(self.binary("lshr", self.extract(words, number), shift), element)

    def stack(self, purpose: object, size: int) -> Value:
        """Stack memory that is the same for the same purpose."""
        if (purpose, size) not in self._stack:
            made = Instruction("alloca", PTR, [], Allocation(types.array(types.I8, size), 64))
            self.function.blocks[0].body.insert(0, made)
            self._stack[purpose, size] = made
        return self._stack[purpose, size]

    def concatenate(self, vectors: Sequence[Value]) -> Value:
        """Of a power of two of equal vectors."""
        while len(vectors) > 1:
            picks = range(2 * vectors[0].type.count)
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [self.shuffle(first, second, picks) for first, second in pairs]
        return vectors[0]

    def permute(self, sources: Sequence[Value], picks: Sequence[tuple[int, int]]) -> Value:
        """Element i of the result is element picks[i][1] of source picks[i][0]."""
        used = list(dict.fromkeys(source for source, _ in picks))
        width, result, filled = sources[0].type.count, None, set[int]()
        for start in range(0, len(used), 2):
            pair = used[start : start + 2]
            taken = [
                pair.index(source) * width + at if source in pair else None for source, at in picks
            ]
            piece = self.shuffle(sources[pair[0]], sources[pair[-1]], taken)
            merge = [index + len(picks) * (index not in filled) for index in range(len(picks))]
            result = self.shuffle(result, piece, merge) if result else piece
            filled.update(index for index, at in enumerate(taken) if at is not None)
        assert result
        return result

    def one_by_one(
        self,
        mask: Value,
        inputs: Sequence[Value],
        outputs: Sequence[Type],
        action: Callable[[list[Value]], Sequence[Value]],
        unroll: bool,
    ) -> list[Value]:
        """Runs `action` for each active lane in turn. Scalar inputs are passed as they are."""
        if unroll and mask is self.all_on:
            results: list[Value] = [undefined(self.wide(type)) for type in outputs]
            for lane in range(self.lanes):
                made = action([self.lane(v, lane) if v.type.composite else v for v in inputs])
                pairs = zip(results, made, strict=True)
                results = [self.insert(so_far, self._held(value), lane) for so_far, value in pairs]
            return results
        elements = [value.type.element for value in inputs]
        inputs = [self._addressable(value) for value in inputs]
        held = [self._addressable_type(self.wide(type)) for type in outputs]
        sources = [self.stack(("in", index), v.type.size) for index, v in enumerate(inputs)]
        sinks = [self.stack(("out", index), type.size) for index, type in enumerate(held)]
        for value, source in zip(inputs, sources, strict=True):
            if value.type.composite:
                self.store(value, source)
        left = self.variable(self.resize(self.bits(mask), self.lane_set))
        header, after = self.function.new_block(), self.function.new_block()
        self.join(header)
        bits = self.get(left)
        self.continue_if(self.compare("ne", bits, 0), after)
        index = self.first_active(bits)
        self.set(left, self.binary("and", bits, self.add(bits, -1)))
        arguments = [
            self.load(v.type.element, self.offset(source, index, v.type.element.size))
            if v.type.composite
            else v
            for v, source in zip(inputs, sources, strict=True)
        ]
        arguments = [self.cast("trunc", *pair) for pair in zip(arguments, elements, strict=True)]
        for value, type, sink in zip(action(arguments), held, sinks, strict=True):
            element = type.element
            self.store(self.cast("sext", value, element), self.offset(sink, index, element.size))
        self.jump(header)
        self.move_to(after)
        triples = zip(held, sinks, outputs, strict=True)
        return [self.cast("trunc", self.load(t, sink), self.wide(out)) for t, sink, out in triples]

    def _held(self, value: Value) -> Value:
        return self.cast("sext", value, self.truth) if value.type is I1 else value

    def _addressable_type(self, type: Type) -> Type:
        """In memory, a vector of i1 or i19 has no gaps between its elements."""
        element = type.element
        if not type.composite or element.kind != "int" or element.bits == 8 * element.size:
            return type
        return type.with_element(types.integer(max(8 * element.size, 32)))

    def _addressable(self, value: Value) -> Value:
        return self.cast("sext", value, self._addressable_type(value.type))
