"""Statements that the whole group runs: barriers, local memory and collective functions.

Local memory is written and read between different barriers, or by one work-item alone.
"""

import os

from tests.compiler.random_kernels.expressions import Code, cast, fill, same
from tests.compiler.random_kernels.writer import SLOTS

LARGEST_GROUP = 256
SUB_GROUP = 32 if os.environ.get("LANECL_DEVICES") == "gpu" else 8
EXCHANGE = """(local uint *ring, uint value, int mine, int theirs) {
    ring[mine] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = ring[theirs];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}"""
HELPERS = f"""
uint exchange{EXCHANGE}
__attribute__((noinline)) uint exchange_apart{EXCHANGE}
uint tree_sum(local uint *ring, uint value, int lid, int size) {{
    ring[lid] = value;
    for (int step = 64; step; step /= 2) {{
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step && lid + step < size) ring[lid] += ring[lid + step];
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
    value = ring[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}}
"""


def few(k):
    return same(k.rng.choice(["lx == 0", "lx < 3", "lx <= 7", "lx < 16", "lx < 40"]))


def _anyone(k):
    return fill("{} % size", "{} % size", cast("uint", k.make.regular(1)))


def _collective(k, c, python, value):
    """The twin's `python` sees each work-item's value in `ring`."""
    name = k.fresh("e")
    twin = f"ring[lid] = {{}}; yield; {name} = ({python}) % 2**32; yield"
    k.line(f"uint {name} = {c};", twin, value)
    return same(name)


def exchange(k):
    name, mine = k.fresh("e"), k.rng.choice(["lid", "size - 1 - lid"])
    function = k.rng.choice(["exchange"] * 3 + ["exchange_apart"])
    k.line(
        f"uint {name} = {function}(ring, {{}}, {mine}, {{}});",
        f"ring[{mine}] = {{}}; yield; {name} = ring[{{}}]; yield",
        k.word(),
        _anyone(k),
    )
    k.assign(same(name))
    if k.rng.random() < 0.4:  # as in a step of a tree
        with k.when(few(k)):
            k.store(k.rng.randrange(SLOTS), k.make.value(1), "+=")
        k.barrier()


def reduction(k):
    c, python = k.rng.choice(
        [
            ("tree_sum(ring, {}, lid, size)", "sum(ring[:size])"),
            ("work_group_reduce_max({})", "max(ring[:size])"),
            ("work_group_scan_exclusive_add({})", "sum(ring[:lid])"),
        ]
    )
    k.assign(_collective(k, c, python, k.word(0)))


def broadcast(k):
    """Of a variable that only the sender has set."""
    name, place = k.fresh("b"), k.slot(k.rng.randrange(SLOTS))
    k.line(f"uint {name};", f"{name} = None")
    with k.when(same("lid == 0")):
        k.line(f"{name} = {place}++;", f"{name} = {place}; {place} = ({name} + 1) % 2**32")
    k.assign(_collective(k, "work_group_broadcast({}, 0, 0, 0)", "ring[0]", same(name)))


def local_pointer(k):
    """Each work-item picks one of two halves for itself, and another reads both."""
    name, theirs = k.fresh("a"), k.declare("int", _anyone(k)).c
    half = LARGEST_GROUP // 2
    k.line(f"ring[lid] = ring[{half} + lid] = 3;", f"ring[lid] = ring[{half} + lid] = 3")
    k.line(
        f"local uint *{name} = {{}} ? ring + lid : &ring[{half} + lid];",
        f"{name} = lid if {{}} else {half} + lid",
        k.make.condition(0),
    )
    k.barrier()
    k.line(f"*{name} ^= {{}};", f"ring[{name}] ^= {{}}", k.word(0))
    k.barrier()
    k.assign(cast("uint", same(f"ring[{theirs}] * 2 + ring[{half} + {theirs}]")))
    k.barrier()


def local_vectors(k):
    """An array that is mostly walked by the id. The twin keeps each element in `ring`."""
    name, value = k.fresh("j"), k.declare("uint", k.word()).c
    k.line(
        f"quads[lid] = (uint4)({value}, x, {value} >> 3, 7);",
        f"ring[lid] = {value}, x, {value} >> 3, 7",
    )
    k.barrier()
    with k.nested(f"for (int {name} = 0; {name} < q % 3; {name}++)", f"for {name} in range(q % 3)"):
        for at in (same("lid"), k.rng.choice([same("lid"), same(f"{name} % size"), _anyone(k)])):
            member = k.rng.randrange(4)
            k.assign(fill(f"quads[{{}}].s{member}", f"ring[{{}}][{member}]", at))
        k.barrier()
    k.barrier()


def local_rows(k):
    """Each work-item has a row, from which an index may lead into the one before."""
    name, value = k.fresh("j"), k.declare("ushort", cast("ushort", k.make.value(1))).c
    k.line(
        f"for (int {name} = 0; {name} < 3; {name}++) rows[lid][{name}] = {value} ^ {name};",
        f"ring[lid] = [{value} ^ at for at in range(3)]",
    )
    k.barrier()
    for column in k.rng.sample(["0", "2", "(q & 1)", "(p & 2)", "(q & 3) - 1"], 2):
        at = f"lid * 3 + {column}"
        with k.when(same("lid > 0")):
            k.assign(Code(f"((local ushort *)rows)[{at}]", f"ring[({at}) // 3][({at}) % 3]"))
    k.barrier()


def local_atomics(k):
    """Tickets come in any order, but their sum is the same."""
    with k.when(same("lid == 0")):
        k.line("ring[0] = ring[1] = ring[2] = 0;", "ring[0] = ring[1] = ring[2] = 0")
    k.barrier()
    with k.when(k.make.condition(0)):
        k.line("atomic_add(ring + {}, {});", "ring[{}] += {}", k.make.index(2), k.word(0))
        k.line("atomic_add(sums, atomic_inc(ring + 2));", "sums[0] += ring[2]; ring[2] += 1")
    k.barrier()
    k.assign(cast("uint", fill("ring[{}]", "ring[{}]", k.make.index(3))))
    k.barrier()


def sole_owner(k):
    """One work-item alone uses a local variable, whose loads LLVM may let all of them make."""
    owner = same(f"lid == {k.rng.choice(['0', 'q % size', 'size - 1'])}")
    with k.when(owner):
        k.line("ring[5] = {};", "ring[5] = {}", k.word(0))
    k.barrier()
    seen = k.declare("uint", fill("{} ? ring[5] : 1", "ring[5] if {} else 1", owner))
    k.assign(k.make.value(1))
    with k.when(fill("{} && {}", "{} and {}", k.make.condition(0), owner)):
        k.line("ring[5] = {};", "ring[5] = {}", k.word(0))
    k.barrier()
    k.assign(seen)


def sub_group(k):
    first = f"lid - lid % {SUB_GROUP}"
    c, python = k.rng.choice(
        [
            ("sub_group_reduce_add({})", f"sum(ring[{first} : min({first} + {SUB_GROUP}, size)])"),
            ("sub_group_scan_inclusive_max({})", f"max(ring[{first} : lid + 1])"),
            ("sub_group_broadcast({}, 0u)", f"ring[{first}]"),
        ]
    )
    is_a_region = k.rng.random() < 0.5
    if is_a_region:
        k.barrier()
    result = _collective(k, c, python, Code("in[gid & 1023]", "data[gid & 1023]"))
    with k.when(few(k)):
        k.store(k.rng.randrange(SLOTS), result, "+=")
    if is_a_region:
        k.barrier()


STATEMENTS = [exchange] * 5 + [reduction, broadcast, local_pointer, local_atomics]
STATEMENTS += [sole_owner, local_vectors, local_rows]
