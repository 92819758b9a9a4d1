"""Statements on OpenCL's short vectors. The twin of a vector is a list."""

from tests.compiler.random_kernels.expressions import INPUT_LENGTH, TYPES, Code, cast, fill, same
from tests.compiler.random_kernels.writer import SLOTS


class Vector:
    """A variable that is loaded from the input."""

    def __init__(self, k, elements=("uint", "uint", "uchar", "short", "ulong")):
        self.k, self.name = k, k.fresh("w")
        self.element = k.rng.choice(elements)
        self.count = k.rng.choice([2, 3, 4, 4, 8, 16 if self.element != "ulong" else 2])
        self.type = f"{self.element}{self.count}"
        k.line(f"{self.type} {self.name} = {{}};", f"{self.name} = {{}}", self.loaded())

    def loaded(self):
        return fill(
            f"vload{self.count}({{}}, (global const {self.element} *)in)",
            f"views['{self.element}'][{self.count} * {{}} :][:{self.count}]",
            self.k.make.index(INPUT_LENGTH // 16),
        )

    def shuffled(self):
        order = self.k.rng.sample(range(self.count), self.count)
        swizzle = "".join(f"{at:x}" for at in order)
        return Code(f"{self.name}.s{swizzle}", f"[{self.name}[at] for at in {order}]")

    def change(self, other=None):
        """In the twin, `a` is an element, `b` that of another vector and `s` a scalar."""
        k, bits = self.k, TYPES[self.element][0]
        real, mask = f"convert_float{self.count}", (1 << bits) - 1
        highest, flipped = mask >> (self.element == "short"), cast(self.element, same("~b")).python
        forms = [
            ("{0} ^ {2}", "a ^ s"),
            ("min({0}, {1}) | {2}", "min(a, b) | s"),
            ("max({0}, {1}) ^ min({0}, ~{1})", f"max(a, b) ^ min(a, {flipped})"),
            ("sub_sat({0}, {1}) ^ {0}", f"max(min(a - b, {highest}), {highest - mask}) ^ a"),
            ("{0} < {1} ? {0} : ~{1}", "a if a < b else ~b"),
            (
                f"rotate({{0}}, ({self.type})(3)) ^ {{1}}",
                f"(a << 3 | (a & {mask}) >> {bits - 3}) ^ b",
            ),
            (
                f"convert_{self.type}({real}({{0}} & ({self.type})(15)) * 2.5f + 1) ^ {{1}}",
                "((a & 15) * 5 // 2 + 1) ^ b",
            ),
        ]
        if self.element != "short":  # which must not overflow
            forms += [("{0} * {2} + {1}", "a * s + b"), ("{0} + ({1} >> 2)", "a + (b >> 2)")]
        c, python = k.rng.choice(forms)
        wrapped = cast(self.element, same(python)).python
        k.line(
            f"{self.name} = {c};",
            f"s = {{2}}; {self.name} = [{wrapped} for a, b in zip({{0}}, {{1}})]",
            same(self.name),
            other or k.rng.choice([self.shuffled, self.shuffled, self.loaded])(),
            cast(self.element, k.make.value(0)),
        )

    def set_one(self):
        k, at = self.k, self.k.rng.randrange(self.count)
        value = cast(self.element, k.make.value(0))
        k.line(f"{self.name}.s{at:x} = {{}};", f"{self.name}[{at}] = {{}}", value)

    def use(self):
        k, name, count = self.k, self.name, self.count
        for at in k.rng.sample(range(count), 2):
            k.assign(Code(f"{name}.s{at:x}", f"{name}[{at}]"))
        if k.layout.startswith("gid") and count <= SLOTS:
            start = f"gid * {SLOTS}"
            k.line(
                f"vstore{count}(convert_uint{count}({name}), 0, out + {start});",
                f"out[{start} : {start} + {count}] = [a % 2**32 for a in {name}]",
            )


def short_lived(k):
    vector = Vector(k)
    vector.change()
    vector.use()


def of_pixels(k):
    """Bytes or shorts that meet only those in the same place, so they can stay together."""
    vector, name = Vector(k, ["uchar", "short"]), k.fresh("pixel")
    count = k.declare("int", k.make.index(4)).c
    with k.nested(f"for (int {name} = 0; {name} < {count}; {name}++)", f"for _ in range({count})"):
        for _ in range(3):
            vector.change(vector.loaded())
    vector.use()


def long_lived(k):
    """It is carried round a loop or through a branch, and past other statements."""
    vector, name = Vector(k), k.fresh("j")
    count = k.declare("int", k.rng.choice([k.make.index(4), same("q % 5")])).c
    loop = f"for (int {name} = 0; {name} < {count}; {name}++)", f"for {name} in range({count})"
    with k.nested(*loop) if k.rng.random() < 0.6 else k.when(k.make.condition(0)):
        vector.change()
        k.rng.choice([vector.change, vector.set_one])()
    k.meanwhile()
    vector.use()
