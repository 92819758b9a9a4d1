"""Work-group and sub-group instructions."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import GROUP_SCOPES
from lanecl.compiler.frontend.spirv.kinds import EVENT, expect, unsigned
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import GENERIC, I1, I32, I64, VOID
from lanecl.compiler.ir.values import TRUE, Value, number_of

CLUSTERED = 3
SCANS = {0: "reduce", 1: "scan_inclusive", 2: "scan_exclusive", CLUSTERED: "reduce"}
ARITHMETIC = {
    **{kind + name: name.lower() for kind in "IF" for name in ("Add", "Mul")},
    **{kind + name: name.lower() for kind in "SUF" for name in ("Min", "Max")},
    **{f"Bitwise{name}": name.lower() for name in ("And", "Or", "Xor")},
    **{f"Logical{name}": f"logical_{name.lower()}" for name in ("And", "Or", "Xor")},
}
CORE_ARITHMETIC = ("IAdd", "FAdd", "SMin", "UMin", "FMin", "SMax", "UMax", "FMax")
# Each is `sub_group_NAME(value, uint...)`, and works on each element of a vector.
EXCHANGES = {
    "Broadcast": "non_uniform_broadcast",
    "BroadcastFirst": "broadcast_first",
    "Shuffle": "shuffle",
    "ShuffleXor": "shuffle_xor",
    "ShuffleUp": "shuffle_up",
    "ShuffleDown": "shuffle_down",
    "RotateKHR": "rotate",
}
# Each is `sub_group_NAME` of unsigned operands, with a bool as an int.
VOTES = {
    "Elect": "elect",
    "All": "non_uniform_all",
    "Any": "non_uniform_any",
    "Ballot": "ballot",
    "InverseBallot": "inverse_ballot",
    "BallotBitExtract": "ballot_bit_extract",
    "BallotFindLSB": "ballot_find_lsb",
    "BallotFindMSB": "ballot_find_msb",
}
BIT_COUNTS = {0: "bit_count", 1: "inclusive_scan", 2: "exclusive_scan"}
BLOCK_SUFFIXES = {8: "uc", 16: "us", 32: "ui", 64: "ul"}
NON_UNIFORM = "GroupNonUniform"


def _group(body: Body, op: Instruction) -> str:
    group = choose(GROUP_SCOPES, unsigned(body.value(op[0])), "execution scope")
    require(group == "sub_group" or NON_UNIFORM not in op.name, "its scope must be Subgroup")
    return group


def _on_elements(body: Body, name: str, value: Value, *rest: Value, signature: str) -> Value:
    """Calls `name` for each element of `value`, with a bool as an int."""
    results = []
    for element in body.split(value):
        is_bool = element.type is I1
        argument = body.resize(element, I32) if is_bool else element
        result = body.builtin(name, argument.type, argument, *rest, signature=signature)
        results.append(body.is_set(result) if is_bool else result)
    return body.gather(results)


@translates("GroupAll GroupAny")
def all_or_any(body: Body, op: Instruction) -> Value:
    name = f"{_group(body, op)}_{op.name[-3:].lower()}"
    return _on_elements(body, name, body.value(op[1]), signature="s")


@translates("GroupBroadcast")
def broadcast(body: Body, op: Instruction) -> Value:
    group = _group(body, op)
    id_type = I64 if group == "work_group" else I32
    ids = [body.resize(id, id_type) for id in body.split(body.operand(op[2], "int"))]
    return _on_elements(body, f"{group}_broadcast", body.value(op[1]), *ids, signature="suuu")


@translates(
    *(f"Group{name}{'' if name in CORE_ARITHMETIC else 'KHR'}" for name in ARITHMETIC),
    *(NON_UNIFORM + name for name in ARITHMETIC),
)
def arithmetic(body: Body, op: Instruction) -> Value:
    operation = op.name.removeprefix(NON_UNIFORM).removeprefix("Group").removesuffix("KHR")
    prefix, cluster = _group(body, op), []
    if op[1] == CLUSTERED:
        prefix, cluster = f"{prefix}_clustered", [body.integer(op[3], I32)]
    elif NON_UNIFORM in op.name or (prefix == "sub_group" and operation not in CORE_ARITHMETIC):
        prefix += "_non_uniform"
    name = f"{prefix}_{choose(SCANS, op[1], 'group operation')}_{ARITHMETIC[operation]}"
    signature = "uu" if operation[0] == "U" else "su"
    return _on_elements(body, name, body.value(op[2]), *cluster, signature=signature)


@translates(*(NON_UNIFORM + name for name in EXCHANGES))
def exchange(body: Body, op: Instruction) -> Value:
    name, signature = EXCHANGES[op.name.removeprefix(NON_UNIFORM)], "su"
    rest = [body.integer(id, I32) for id in op.operands[2:]]
    if name == "rotate":
        name, signature = "clustered_rotate" if len(rest) == 2 else name, "ssu"
    name = f"{_group(body, op)}_{name}"
    return _on_elements(body, name, body.value(op[1]), *rest, signature=signature)


@translates("SubgroupShuffleINTEL SubgroupShuffleXorINTEL")
def shuffle(body: Body, op: Instruction) -> Value:
    name = "sub_group_shuffle" + "_xor" * ("Xor" in op.name)
    return _on_elements(body, name, body.value(op[0]), body.value(op[1], I32), signature="su")


@translates("SubgroupShuffleDownINTEL SubgroupShuffleUpINTEL")
def shuffle_pair(body: Body, op: Instruction) -> Value:
    """Picks from the lanes of the first operand, followed by those of the second."""
    size = body.builtin("get_max_sub_group_size", I32)
    lane, delta = body.builtin("get_sub_group_local_id", I32), body.value(op[2], I32)
    index = body.add(lane, body.binary("sub", size, delta) if "Up" in op.name else delta)
    source = body.binary("and", index, body.add(size, -1))
    first, second = (
        _on_elements(body, "sub_group_shuffle", body.value(id, body.type), source, signature="su")
        for id in (op[0], op[1])
    )
    return body.select(body.compare("ult", index, size), first, second)


@translates("SubgroupBlockReadINTEL SubgroupBlockWriteINTEL")
def block_access(body: Body, op: Instruction) -> Value | None:
    """Element n of lane i is at index n * lanes + i."""
    start, data = body.operand(op[0], "pointer"), None if op.result else body.value(op[1])
    element = (type := expect(data.type if data else body.type, "int", "float")).element
    size = body.builtin("get_max_sub_group_size", I32)
    lane = body.builtin("get_sub_group_local_id", I32)
    indices = [body.add(lane, body.multiply(size, n)) for n in range(type.count or 1)]
    places = [body.offset(start, index, element.size) for index in indices]
    if not data:
        return body.gather([body.load(element, place, element.size) for place in places])
    for value, place in zip(body.split(data), places, strict=True):
        body.store(value, place, element.size)
    return None


@translates("SubgroupImageBlockReadINTEL SubgroupImageBlockWriteINTEL")
def image_block_access(body: Body, op: Instruction) -> Value:
    data = [] if op.result else [body.value(op[2])]
    type = expect(data[0].type if data else body.type, "int")
    suffix = choose(BLOCK_SUFFIXES, type.element.bits, "element width") + str(type.count or "")
    name = f"intel_sub_group_block_{'write' if data else 'read'}_{suffix}"
    place = body.operand(op[0], "image"), body.value(op[1], types.vector(I32, 2))
    return body.builtin(name, VOID if data else type, *place, *data, signature="ssu")


@translates("ReadClockKHR")
def read_clock(body: Body, op: Instruction) -> Value:
    scope = choose({1: "device", **GROUP_SCOPES}, unsigned(body.value(op[0])), "scope")
    if body.type is I64:
        return body.builtin(f"clock_read_{scope}", I64)
    return body.builtin(f"clock_read_hilo_{scope}", types.vector(I32, 2))


@translates(*(NON_UNIFORM + name for name in VOTES))
def vote(body: Body, op: Instruction) -> Value:
    name = f"{_group(body, op)}_{VOTES[op.name.removeprefix(NON_UNIFORM)]}"
    operands = [body.operand(id, "int", "bool") for id in op.operands[1:]]
    signature = "".join("s" if operand.type is I1 else "u" for operand in operands)
    arguments = [body.resize(operand, I32) for operand in operands]
    result = body.builtin(name, body.type.with_element(I32), *arguments, signature=signature)
    return body.is_set(result) if body.type is I1 else body.resized(result)


@translates("GroupNonUniformAllEqual")
def all_equal(body: Body, op: Instruction) -> Value:
    name = f"{_group(body, op)}_non_uniform_all_equal"
    equal: Value = TRUE
    for element in body.split(body.value(op[1])):
        argument = body.resize(element, I32) if element.type is I1 else element
        equal = body.binary("and", equal, body.is_set(body.builtin(name, I32, argument)))
    return equal


@translates("GroupNonUniformBallotBitCount")
def count_ballot(body: Body, op: Instruction) -> Value:
    name = f"{_group(body, op)}_ballot_{choose(BIT_COUNTS, op[1], 'group operation')}"
    return body.resized(body.builtin(name, I32, body.value(op[2]), signature="u"))


@translates("GroupAsyncCopy")
def copy(body: Body, op: Instruction) -> Value:
    require(_group(body, op) == "work_group", "its scope must be Workgroup")
    target, source, event = body.value(op[1]), body.value(op[2]), body.value(op[5], EVENT)
    count, stride = (body.integer(op[index], I64) for index in (3, 4))
    strides = [stride] * (number_of(stride) != 1)
    name, signature = f"async_work_group_{'strided_' * len(strides)}copy", "sSuu"
    arguments = target, source, count, *strides, event
    return body.builtin(name, EVENT, *arguments, signature=signature, pointee=body.pointee(op[1]))


@translates("GroupWaitEvents")
def wait(body: Body, op: Instruction) -> None:
    require(_group(body, op) == "work_group", "its scope must be Workgroup")
    events = body.cast("addrspacecast", body.operand(op[2], "pointer"), types.pointer(GENERIC))
    body.builtin("wait_group_events", VOID, body.integer(op[1], I32), events, pointee=EVENT)
