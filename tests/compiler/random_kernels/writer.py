"""The text of a kernel and of its Python twin, written line by line."""

import random
from contextlib import contextmanager

from tests.compiler.random_kernels.expressions import (
    COMMON_TYPES,
    Code,
    Expressions,
    cast,
    fill,
)

SLOTS = 8  # output words of each work-item
LAYOUTS = [
    f"gid * {SLOTS} + {{}}",
    "{} * n + gid",
    "{} * n + n - 1 - gid",
    "({0} < 3) * (gid * 3 + {0}) + ({0} >= 3) * ({0} * n + gid)",
]


class Writer:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.variables = {f"v{index}": rng.choice(COMMON_TYPES) for index in range(4)}
        self.make = Expressions(rng, self.variables)
        self.lines, self.depth, self.names = [], 1, 0
        self.layout = rng.choice(LAYOUTS)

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

    def when(self, condition):
        return self.nested("if ({})", "if {}", condition)

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def word(self, depth=1):
        return cast("uint", self.make.value(depth))

    def declare(self, type, value):
        name = self.fresh("t")
        qualifier = "volatile " if type == "int" and self.rng.random() < 0.1 else ""
        self.line(f"{qualifier}{type} {name} = {{}};", f"{name} = {{}}", value)
        return Code(name, name)

    def assign(self, value):
        name, type = self.rng.choice(list(self.variables.items()))
        mixed = fill(f"(ulong){name} * 3 + {{}}", f"{name} * 3 + {{}}", cast("ulong", value))
        self.line(
            f"{name} = {{}};", f"{name} = {{}}", cast(type, self.rng.choice([mixed, mixed, value]))
        )

    def slot(self, number):
        return f"out[{self.layout.format(number)}]"

    def store(self, slot, value, operator="="):
        place = self.slot(slot)
        before = place if operator == "+=" else "0"
        self.line(
            f"{place} {operator} {{}};", f"{place} = ({before} + {{}}) % 2**32", cast("uint", value)
        )

    def barrier(self):
        self.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", "yield")
