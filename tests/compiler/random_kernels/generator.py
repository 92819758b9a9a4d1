"""Writes a random race-free kernel, and a Python generator that does the same for one work-item.

A work-item stores only to its own output slots. Local memory is written and read between different
barriers, which stand only where the whole group agrees. Atomics are sums whose result is unused.
"""

import random
from contextlib import contextmanager

from tests.compiler.random_kernels.expressions import (
    COMMON_TYPES,
    INPUT_LENGTH,
    Code,
    Expressions,
    cast,
    fill,
    same,
)

SLOTS = 8  # output words of each work-item
LARGEST_GROUP = 256
COUNTERS = 8

HELPERS = """
typedef struct { short tag; ulong wide; uint words[2]; } record;
uint exchange(local uint *ring, uint value, int mine, int theirs) {
    ring[mine] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = ring[theirs];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
record stir(record r, int at) { r.words[at] += r.tag; r.wide ^= r.words[0]; return r; }
__attribute__((noinline)) uint2 apart(uint2 v, uint *count) { *count += v.x & 3; return v.yx + 1; }
"""
PROLOGUE = f"""
    local uint ring[{LARGEST_GROUP}];
    int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1), n = get_global_size(0);
    int gid = (get_global_id(2) * get_global_size(1) + y) * n + x;
    n *= get_global_size(1) * get_global_size(2);
    int lx = get_local_id(0), group = get_group_id(1) + {{group}};
    int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + lx;
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint table[6] = {{{{1, 2, x, 4, y, 6}}}};
"""


class RandomKernel:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.name = f"k{seed}"
        self.uses_groups = rng.random() < 0.6  # the others' groups can merge
        self.variables = {f"v{index}": rng.choice(COMMON_TYPES) for index in range(4)}
        self.make = Expressions(rng, self.variables)
        self.lines, self.depth, self.names, self.budget = [], 1, 0, rng.randrange(5, 14)
        self.layout = rng.choice([f"gid * {SLOTS} + {{}}", "{} * n + gid", "{} * n + n - 1 - gid"])
        for index, (name, type) in enumerate(self.variables.items()):
            start = (
                same(f"in[(gid + {index}) % {INPUT_LENGTH}]") if index < 2 else self.make.regular()
            )
            self.line(
                f"{type} {name} = {{}};",
                f"{name} = {{}}",
                cast(type, start._replace(python=start.python.replace("in[", "data["))),
            )
        self.returned = False
        while self.budget > 0:
            self.statement(together=True, in_loop=False)
        for slot, name in enumerate(self.variables):
            self.store(slot, same(name), "+=")

    @property
    def source(self):
        start = PROLOGUE.format(group="get_group_id(0)" if self.uses_groups else "0")
        if not self.uses_groups:
            start = start.replace("get_local_id(0)", "x").replace("get_local_size(0)", "3")
        parameters = "global uint *out, global const uint *in, global uint *sums, int p, int q"
        body = "\n".join(line.c for line in self.lines)
        return f"kernel void {self.name}({parameters}) {{{start}{body}\n}}\n"

    @property
    def reference(self):
        body = "\n".join(line.python for line in self.lines)
        parameters = "out, sums, ring, x, y, gid, n, lx, lid, size, group, p, q"
        return f"def item({parameters}):\n    table = [1, 2, x, 4, y, 6]\n{body}\n    yield\n"

    def line(self, c, python, *parts):
        self.lines.append(Code(*("    " * self.depth + text for text in fill(c, python, *parts))))

    @contextmanager
    def nested(self, c, python, *parts):
        self.line(c + " {{", python + ":", *parts)
        self.depth += 1
        yield
        self.line("", "pass")
        self.depth -= 1
        self.line("}}", "")

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def assign(self, value):
        name, type = self.rng.choice(list(self.variables.items()))
        mixed = fill(f"(ulong){name} * 3 + {{}}", f"{name} * 3 + {{}}", cast("ulong", value))
        self.line(
            f"{name} = {{}};", f"{name} = {{}}", cast(type, self.rng.choice([mixed, mixed, value]))
        )

    def store(self, slot, value, operator="="):
        place = f"out[{self.layout.format(slot)}]"
        before = place if operator == "+=" else "0"
        self.line(
            f"{place} {operator} {{}};", f"{place} = ({before} + {{}}) % 2**32", cast("uint", value)
        )

    def block(self, together, in_loop):
        for _ in range(self.rng.randrange(1, 4)):
            self.statement(together, in_loop)

    def statement(self, together, in_loop):
        """`together`: the whole group runs it. `in_loop`: it may leave the innermost loop."""
        self.budget -= 1
        kinds = [self.compute] * 3 + [self.write, self.write, self.vectors, self.odd_one]
        if self.budget > 0 and self.depth < 5:
            kinds += [self.branch] * 3 + [self.loop] * 2 + [self.switch]
        if together and self.uses_groups and not self.returned:
            kinds += [self.barrier] * 3
        if in_loop:
            kinds += [self.leave] * 2
        self.rng.choice(kinds)(together, in_loop)

    def compute(self, together, in_loop):
        self.assign(self.make.value())

    def write(self, together, in_loop):
        make, kind = self.make, self.rng.random()
        if kind < 0.4:
            self.line(
                "table[{}] = {};", "table[{}] = {}", make.index(6), cast("uint", make.value(1))
            )
        elif kind < 0.55:
            added = make.index(COUNTERS), cast("uint", make.value(1))
            self.line("atomic_add(sums + {}, {});", "sums[{}] += {}", *added)
        else:
            first = self.rng.randrange(SLOTS)
            for slot in range(first, min(first + self.rng.choice([1, 1, 2, 4]), SLOTS)):
                self.store(slot, make.value(1), self.rng.choice(["=", "=", "+="]))

    def vectors(self, together, in_loop):
        rng, make, name = self.rng, self.make, self.fresh("w")
        type, count = rng.choice(["uint", "uchar", "short", "ulong"]), rng.choice([2, 3, 4, 8])
        at, order = make.index(INPUT_LENGTH // 16), rng.sample(range(count), count)
        self.line(
            f"{type}{count} {name} = vload{count}({{}}, (global const {type} *)in);",
            f"{name} = views['{type}'][{count} * {{}} :][:{count}]",
            at,
        )
        self.line(
            f"{name} = {name}.s{''.join(map(str, order))} ^ {{}};",
            f"{name} = [{name}[at] ^ {{}} for at in {order}]",
            cast(type, make.value(0)),
        )
        for at in rng.sample(range(count), 2):
            self.assign(Code(f"{name}.s{at}", f"{name}[{at}]"))
        if type == "uint" and self.layout.startswith("gid"):
            start = f"gid * {SLOTS}"
            self.line(
                f"vstore{count}({name}, 0, out + {start});",
                f"out[{start} : {start} + {count}] = {name}",
            )

    def odd_one(self, together, in_loop):
        make, kind, name = self.make, self.rng.random(), self.fresh("r")
        a, b = cast("uint", make.value(1)), cast("uint", make.value(0))
        if kind < 0.4:
            self.line(
                f"record {name} = {{{{5, {{0}}, {{{{{{1}}, 9}}}}}}}};",
                f"{name} = [{{0}}, {{1}}, 9]",
                a,
                b,
            )
            self.line(f"{name} = stir({name}, {{}});", f"{name}[1 + {{}}] += 5", make.index(2))
            self.assign(
                Code(
                    f"{name}.wide + {name}.words[1]", f"({name}[0] ^ {name}[1] % 2**32) + {name}[2]"
                )
            )
        elif kind < 0.55:
            self.line(f"uint {name} = {{}};", f"{name} = {{}}", a)
            self.line(f"uint2 {name}v = apart((uint2)({{}}, 4), &{name});", f"{name}v = {{}}", b)
            self.assign(
                Code(f"({name} ^ {name}v.y)", f"(({name} + {name}v % 4) ^ ({name}v + 1)) % 2**32")
            )
        elif kind < 0.75 and (not self.uses_groups or self.budget <= 0) and not self.in_shared_loop:
            self.returned = True
            with self.nested("if ({})", "if {}", make.condition()):
                self.line("return;", "return")
        else:
            self.strided_loop(name)

    in_shared_loop = False

    def strided_loop(self, name):
        start, step = self.rng.choice([("gid", "n"), ("x", "64"), ("lid", "size")])
        limit = (
            self.rng.choice([str(INPUT_LENGTH), "700 + p"]) if step != "size" else "3 * size + q"
        )
        with self.nested(
            f"for (int {name} = {start}; {name} < {limit}; {name} += {step})",
            f"for {name} in range({start}, {limit}, {step})",
        ):
            self.assign(Code(f"in[{name} & 1023]", f"data[{name} & 1023]"))

    def branch(self, together, in_loop):
        agreed = self.rng.random() < 0.3
        with self.nested(
            "if ({})", "if {}", self.make.shared_condition() if agreed else self.make.condition()
        ):
            self.block(together and agreed, in_loop)
        if self.rng.random() < 0.5:
            with self.nested("else", "else"):
                self.block(together and agreed, in_loop)

    def switch(self, together, in_loop):
        name = self.fresh("s")
        with self.nested("switch ({})", f"for {name} in [{{}}]", self.make.index(7)):
            falling = []
            for label in self.rng.sample(range(7), self.rng.randrange(2, 7)):
                falling.append(label)
                with self.nested(f"case {label}:", f"if {name} in {falling}"):
                    self.assign(self.make.value(1))
                if self.rng.random() < 0.7:
                    self.line("break;", "")
                    falling = []

    def loop(self, together, in_loop):
        make, name, agreed = self.make, self.fresh("i"), self.rng.random() < 0.4
        count = fill("{} % 4", "{} % 4", make.shared()) if agreed else make.index(5)
        self.line(f"int {name}n = {{}};", "", count)
        holds_barriers, outer = together and agreed and self.rng.random() < 0.7, self.in_shared_loop
        self.in_shared_loop |= holds_barriers and self.uses_groups
        with self.nested(
            f"for (int {name} = 0; {name} < {name}n; {name}++)", f"for {name} in range({{}})", count
        ):
            make.counters.append(name)
            self.block(holds_barriers, not holds_barriers)
            make.counters.pop()
        self.in_shared_loop = outer

    def leave(self, together, in_loop):
        word = self.rng.choice(["break", "continue"])
        with self.nested("if ({})", "if {}", self.make.condition()):
            self.line(f"{word};", word)

    def barrier(self, together, in_loop):
        name, make = self.fresh("e"), self.make
        mine = self.rng.choice(["lid", "size - 1 - lid"])
        theirs = fill("{} % size", "{} % size", cast("uint", make.regular(1)))
        value = cast("uint", make.value(1))
        self.line(
            f"uint {name} = exchange(ring, {{}}, {mine}, {{}});",
            f"ring[{mine}] = {{}}; yield; {name} = ring[{{}}]; yield",
            value,
            theirs,
        )
        self.assign(same(name))
        if self.rng.random() < 0.4:  # as in a step of a tree
            few = self.rng.choice(["lx == 0", "lx < 3", "lx <= 7", "lx < 16", "lx < 40"])
            with self.nested(f"if ({few})", f"if {few}"):
                self.store(self.rng.randrange(SLOTS), make.value(1), "+=")
            self.line("barrier(CLK_GLOBAL_MEM_FENCE);", "yield")
