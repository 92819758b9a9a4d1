"""Widens a sub-group's shuffle, by what is known of the lanes that it picks."""

from __future__ import annotations

from lanecl.compiler.backends.cpu.widen import vector_memory
from lanecl.compiler.backends.cpu.widen.addressing import Scattered
from lanecl.compiler.backends.cpu.widen.tile_values import TileValues
from lanecl.compiler.ir.values import Instruction, Value, undefined


def shuffle_of(values: TileValues, each: Instruction) -> Value:
    out, spot, lane = values.out, (0, 0), each.operands[1]
    source, shape, last = values.vector(each.operands[0], spot), values.shapes(lane), out.lanes - 1
    if shape.uniform:
        return out.broadcast(out.extract(source, out.binary("and", values.base(lane), last)))
    if shape.offsets and 1 << shape.known > last:
        picks = [(shape.residue + offset) & last for offset in shape.offsets]
        return out.shuffle(source, None, picks)
    lanes = out.binary("and", values.vector(lane, spot), last)
    if out.lanes > out.target.costs.shuffled_in_registers:
        out.store(source, copy := out.stack("shuffle", source.type.size))
        where = Scattered(copy, lanes, each.type.size)
        return vector_memory.load(out, where, out.all_on, each.type, 1)[0]
    result: Value = undefined(source.type)
    for index in range(out.lanes):
        result = out.insert(result, out.extract(source, out.extract(lanes, index)), index)
    return result
