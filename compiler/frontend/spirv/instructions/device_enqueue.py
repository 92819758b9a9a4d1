"""Device-side enqueue, as calls of the functions that clang would call.

The LLVM translator passes an ND-range, its sizes and a __local block's size by address, where the
specification has values. Both are read.
"""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler.frontend.blocks import ENQUEUES, QUERIES, copy_bytes, literal_of
from lanecl.compiler.frontend.spirv.binary import Instruction, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.functions import declare_function
from lanecl.compiler.frontend.spirv.kinds import DEVICE_EVENT, QUEUE, unsigned
from lanecl.compiler.ir import types
from lanecl.compiler.ir.module import symbol
from lanecl.compiler.ir.types import GENERIC, GLOBAL, I1, I8, I32, I64, LOCAL, VOID
from lanecl.compiler.ir.values import Value, zero

_SIZES = types.array(I64, 3)
_RANGE = (I32, _SIZES, _SIZES, _SIZES)
_EVENT = "12ocl_clkevent"
_QUERIES = """GetKernelWorkGroupSize GetKernelPreferredWorkGroupSizeMultiple
    GetKernelNDrangeSubGroupCount GetKernelNDrangeMaxSubGroupSize""".split()  # noqa: SIM905
# What a module with any of these holds is known only once it is translated.
RUNTIME_CALLS = (*_QUERIES, "EnqueueKernel", "EnqueueMarker", "CreateUserEvent", "GetDefaultQueue")


def _variable(body: Body, type: types.Type, align: int = 8) -> Value:
    block = body.block
    body.move_to(body.function.blocks[0])
    made = body.allocate(type, align)
    body.move_to(block)
    return made


def _pointer(body: Body, id: int, space: int = GENERIC) -> Value:
    return body.cast("addrspacecast", body.operand(id, "pointer"), types.pointer(space))


def _range(body: Body, id: int) -> Value:
    given = body.operand(id, "struct", "pointer")
    type = body.pointee(id) if given.type.kind == "pointer" else given.type
    require(type.kind == "struct" and type.members == _RANGE, "its ND-range has the wrong type")
    made = _variable(body, type)
    body.store(body.load(type, given) if given.type.kind == "pointer" else given, made)
    return made


def _block(body: Body, op: Instruction, start: int) -> tuple[Value, Value, int]:
    """The function's address, its captures, and the number of its __local arguments."""
    invoke = declare_function(body.whole, op[start])
    first, *rest = invoke.signature.parameters or [VOID]
    is_block = first.kind == "pointer" and all(each is types.pointer(LOCAL) for each in rest)
    require(is_block and invoke.result is VOID, "its Invoke has the wrong type")
    given = body.operand(op[start + 1], "pointer")
    size, align = (unsigned(body.value(op[start + n])) for n in (2, 3))
    require(size <= settings.DEVICE_QUEUE_BYTES, f"no queue can hold {size} bytes of parameters")
    known = literal_of(given)
    if known and known.allocation.type.kind == "struct":
        return symbol(invoke.name), known, len(rest)
    is_aligned = align <= settings.VARIABLE_ALIGNMENT and not align & (align - 1)
    require(is_aligned, f"its Param Align is {align}")
    copy = _variable(body, types.array(I8, size or 1), align or 1)
    copy_bytes(body, copy, given, size)
    return symbol(invoke.name), copy, len(rest)


@translates("EnqueueKernel")
def enqueue_kernel(body: Body, op: Instruction) -> Value:
    address, captures, count = _block(body, op, 6)
    require(len(op.operands) == 10 + count, f"its Invoke needs {count} local sizes")
    sizes = _variable(body, types.array(I64, count or 1))
    for index, id in enumerate(op.operands[10:]):
        size = body.operand(id, "int", "pointer")
        if size.type.kind == "pointer":
            size = body.load(I64 if body.pointee(id) is not I32 else I32, size)
        body.store(body.resize(size, I64), body.offset(sizes, 8 * index))
    leading = body.value(op[0], QUEUE), body.integer(op[1], I32), _range(body, op[2])
    events = body.integer(op[3], I32), _pointer(body, op[4]), _pointer(body, op[5])
    return body.external(
        ENQUEUES[-1], I32, *leading, *events, address, captures, int32(count), sizes
    )


@translates(*_QUERIES)
def query(body: Body, op: Instruction) -> Value:
    ranges = [_range(body, op[0])] if "NDrange" in op.name else []
    address, captures, _ = _block(body, op, len(ranges))
    return body.external(QUERIES[_QUERIES.index(op.name)], I32, *ranges, address, captures)


@translates("BuildNDRange")
def build_range(body: Body, op: Instruction) -> Value:
    require(body.type.kind == "struct" and body.type.members == _RANGE, "it is no ND-range")
    parts, counts = [], set()
    for id in (op[2], op[0], op[1]):
        given = body.operand(id, "int", "array", "pointer")
        if given.type.kind == "pointer":
            given = body.load(body.pointee(id), given)
        is_array = given.type.kind == "array"
        count = given.type.count if is_array else 1
        require(count <= 3 and given.type.element.kind == "int", "it needs up to 3 integers")
        sizes = [body.member(given, n) for n in range(count)] if is_array else [given]
        padded = [*(body.resize(each, I64) for each in sizes), *[zero(I64)] * (3 - count)]
        parts.append(body.composite(padded, _SIZES))
        counts.add(count)
    require(len(counts) == 1, "its operands differ in their dimensions")
    return body.composite([int32(counts.pop()), *parts])


@translates("EnqueueMarker")
def enqueue_marker(body: Body, op: Instruction) -> Value:
    events = body.integer(op[1], I32), _pointer(body, op[2]), _pointer(body, op[3])
    name = f"_Z14enqueue_marker9ocl_queuejPU3AS4K{_EVENT}PU3AS4S0_"
    return body.external(name, I32, body.value(op[0], QUEUE), *events)


@translates("GetDefaultQueue")
def default_queue(body: Body, op: Instruction) -> Value:
    return body.external("_Z17get_default_queuev", QUEUE)


@translates("CreateUserEvent")
def create_event(body: Body, op: Instruction) -> Value:
    return body.external("_Z17create_user_eventv", DEVICE_EVENT)


@translates("RetainEvent ReleaseEvent IsValidEvent SetUserEventStatus CaptureEventProfilingInfo")
def use_event(body: Body, op: Instruction) -> Value:
    event = body.value(op[0], DEVICE_EVENT)
    match op.name:
        case "RetainEvent":
            return body.external(f"_Z12retain_event{_EVENT}", VOID, event)
        case "ReleaseEvent":
            return body.external(f"_Z13release_event{_EVENT}", VOID, event)
        case "IsValidEvent":
            return body.external(f"_Z14is_valid_event{_EVENT}", I1, event)
    number = body.integer(op[1], I32)
    if op.name == "SetUserEventStatus":
        return body.external(f"_Z21set_user_event_status{_EVENT}i", VOID, event, number)
    name = f"_Z28capture_event_profiling_info{_EVENT}iPU3AS1v"
    return body.external(name, VOID, event, number, _pointer(body, op[2], GLOBAL))
