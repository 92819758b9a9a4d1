"""Writes a random race-free kernel, and a Python generator that does the same for one work-item.

A work-item stores only to its own output slots, and barriers stand only where the whole group
agrees. This file has the control flow, and those that it imports have the other statements.
"""

import re
from contextlib import contextmanager

from tests.compiler.random_kernels import alone, iterations, together, vectors
from tests.compiler.random_kernels.expressions import INPUT_LENGTH, PRIMES, Code, cast, fill, same
from tests.compiler.random_kernels.writer import Writer

OPTIONS = "-w -cl-std=CL3.0"
HELPERS = f"""{alone.HELPERS}{together.HELPERS}{iterations.HELPERS}
#define PRIMES {{{str(PRIMES)[1:-1]}}}
constant uchar uchar_primes[] = PRIMES;
constant short short_primes[] = PRIMES;
constant uint uint_primes[] = PRIMES;
uint if_set(int is_set, uint value) {{ return is_set ? value : 5; }}
"""
PROLOGUE = f"""
    local uint ring[{together.LARGEST_GROUP}];
    local uint4 quads[{together.LARGEST_GROUP // 2}];
    local ushort rows[{together.LARGEST_GROUP // 2}][3];
    local uchar pixels[3 * {together.LARGEST_GROUP}];
    ulong far = get_global_id(0);
    int x = far - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    int n = get_global_size(0), gid = (get_global_id(2) * get_global_size(1) + y) * n + x;
    n *= get_global_size(1) * get_global_size(2);
    int lx = get_local_id(0), group = get_group_id(1) + {{group}};
    int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + lx;
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint table[6] = {{{{1, 2, x, 4, y, 6}}}};
"""


class RandomKernel(Writer):
    def __init__(self, seed, axis=0):
        """Its source exchanges x and `axis`, as its launches must, unless linear ids matter."""
        super().__init__(seed)
        # Small kernels have faults of their own: what a large one spills, they keep in registers.
        self.name, self.budget = f"k{seed}", self.rng.choice([2, 2, 3, 3, 4, 5, 6, 8, 11])
        self.uses_groups = self.rng.random() < 0.6  # the others' groups can merge
        self.may_use_sub_groups = self.uses_groups and self.rng.random() < 0.15
        self.is_together = self.uses_groups  # the whole group runs the next statement
        self.may_break = False
        self.may_return, self.has_returned = True, False
        for index, (name, type) in enumerate(self.variables.items()):
            at = f"[(gid + {index}) % {INPUT_LENGTH}]"
            start = Code(f"in{at}", f"data{at}") if index < 2 else self.make.regular()
            self.line(f"{type} {name} = {{}};", f"{name} = {{}}", cast(type, start))
        while self.budget > 0:
            self.statement()
        for slot, name in enumerate(self.variables):
            self.store(slot, same(name), "+=")
        is_ordered = any(re.search("sub_group|work_group_scan", line.c) for line in self.lines)
        self.axes = [[0, 1, 2], [1, 0, 2], [2, 1, 0]][0 if is_ordered else axis]

    @property
    def source(self):
        start = PROLOGUE.format(group="get_group_id(0)" if self.uses_groups else "0")
        if not self.uses_groups:
            start = start.replace("get_local_id(0)", "x").replace("get_local_size(0)", "3")
        start = re.sub(r"\((\d)\)", lambda found: f"({self.axes[int(found[1])]})", start)
        parameters = "global uint *out, global const uint *in, global uint *sums, int p, int q"
        body = "\n".join(line.c for line in self.lines)
        return f"kernel void {self.name}({parameters}) {{{start}{body}\n}}\n"

    @property
    def reference(self):
        body = "\n".join(line.python for line in self.lines)
        parameters = "out, sums, ring, far, x, y, gid, n, lx, lid, size, group, p, q"
        return f"def item({parameters}):\n    table = [1, 2, x, 4, y, 6]\n{body}\n    yield\n"

    @contextmanager
    def where(self, **state):
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def block(self, **state):
        with self.where(**state):
            for _ in range(self.rng.randrange(1, 4)):
                self.statement()

    def statement(self):
        self.budget -= 1
        cls, choice = type(self), self.rng.choice
        kinds = [*alone.COMMON, choice(alone.RARE), choice(alone.RARE), vectors.short_lived]
        loops = [iterations.over_cells, iterations.over_row] * 2 + [iterations.over_column]
        kinds += [choice(loops)] * (self.rng.random() < 0.7)
        if self.budget > 0 and self.depth < 5:
            kinds += [cls.branch] * 3 + [cls.loop, cls.set_in_branch] * 2
            kinds += [cls.switch, choice([vectors.long_lived] * 2 + [vectors.of_pixels])]
        if self.is_together and not self.has_returned:
            kinds += [choice(together.STATEMENTS) for _ in range(4)]
            kinds += [cls.set_in_branch] * 3
            kinds += [together.sub_group] * 4 * self.may_use_sub_groups
        if self.may_break:
            kinds += [cls.leave] * 2
        if self.may_return and (not self.uses_groups or self.budget <= 0):
            kinds += [cls.finish]
        choice(kinds)(self)

    def meanwhile(self):
        """What a variable must live through."""
        kind = self.rng.random()
        if self.is_together and not self.has_returned and kind < 0.8:
            self.rng.choice([Writer.barrier, together.exchange])(self)
        elif kind < 0.3:
            alone.strided_loop(self)
        elif self.budget > 0:
            self.statement()

    def set_in_branch(self):
        """A variable with no initialiser, which only those that have set it read."""
        make, name, kind = self.make, self.fresh("c"), self.rng.random()
        by_id = fill("{} < {}", "{} < {}", make.regular(1), make.shared())
        guard = self.rng.choice([together.few(self), same("lid == 0"), by_id, None])
        guard = guard or self.declare("int", make.condition())
        at = make.shared() if self.rng.random() < 0.8 else make.index(INPUT_LENGTH)
        type, value, use = "uint", fill("in[{}]", "data[{}]", at), same(name)
        if 0.4 <= kind < 0.7:
            type, value = self.rng.choice(["float", "double"]), cast("ushort", value)
            use = fill("{} * (x & 3)", "{} * (x & 3)", use)
        elif kind < 0.2:
            type, value = "global const uint *", fill("in + {}", "{}", at)
            use = Code(f"*{name}", f"data[{name}]")
        elif kind < 0.4:
            value = cast("uint", self.rng.choice([make.regular(), value]))
            use = Code(f"in[{name} & 1023]", f"data[{name} & 1023]")
        self.line(f"{type} {name};", f"{name} = None")
        with self.when(guard):
            self.line(f"{name} = {{}};", f"{name} = {{}}", value)
            if self.rng.random() < 0.25:
                alone.write(self)
        self.meanwhile()
        if kind > 0.85:
            self.assign(fill(f"if_set({{}}, {name})", f"({name} if {{}} else 5)", guard))
        else:
            with self.when(guard):
                self.store(self.rng.randrange(4, 8), use, "+=")

    def branch(self):
        agreed = self.rng.random() < 0.3
        with self.when(self.make.shared_condition() if agreed else self.make.condition()):
            self.block(is_together=self.is_together and agreed)
        if self.rng.random() < 0.5:
            with self.nested("else", "else"):
                self.block(is_together=self.is_together and agreed)

    def switch(self):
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

    def loop(self):
        make, name, agreed = self.make, self.fresh("i"), self.rng.random() < 0.4
        count = self.declare(
            "int", fill("{} % 4", "{} % 4", make.shared()) if agreed else make.index(5)
        )
        has_barriers = self.is_together and agreed and self.rng.random() < 0.8
        with self.nested(
            f"for (int {name} = 0; {name} < {{}}; {name}++)", f"for {name} in range({{}})", count
        ):
            make.counters.append(name)
            self.block(
                is_together=has_barriers,
                may_break=not has_barriers,
                may_return=self.may_return and not has_barriers,
            )
            make.counters.pop()

    def leave(self):
        word = self.rng.choice(["break", "continue"])
        condition = self.make.condition()
        if self.rng.random() < 0.3:  # LLVM makes a switch of it, with several edges to one block
            key = self.declare("uint", fill("({} & 7) * 100", "({} & 7) * 100", self.word(0)))
            condition = fill("{0} == 0 || {0} == 300 || {0} == 500", "{0} in (0, 300, 500)", key)
        with self.when(condition):
            self.line(f"{word};", word)

    def finish(self):
        self.has_returned = True
        with self.when(self.make.condition()):
            self.line("return;", "return")
