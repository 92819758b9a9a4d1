"""Random integer expressions, each written twice: in OpenCL C and in Python."""

from typing import NamedTuple

INPUT_LENGTH = 1024
TYPES = {
    prefix + name: (bits, not prefix)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
}
PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 251]
COMMON_TYPES = [*TYPES, "int", "uint", "int", "uint"]


class Code(NamedTuple):
    c: str
    python: str


def same(text):
    return Code(text, text)


def fill(c, python, *parts):
    return Code(c.format(*(p.c for p in parts)), python.format(*(p.python for p in parts)))


def cast(type, value):
    bits, signed = TYPES[type]
    half, mask = signed << (bits - 1), (1 << bits) - 1
    return fill(f"({type})({{}})", f"(((({{}}) + {half}) & {mask}) - {half})", value)


def quotient(a, b):
    """C's division, for the reference."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


class Expressions:
    """Nothing here overflows a signed type or leaves an array."""

    def __init__(self, rng, variables):
        self.rng = rng
        self.variables = variables  # name -> type
        self.counters = []

    def shared(self):
        """A small number that is the same for the whole group."""
        return same(self.rng.choice(["p", "q", "p", "q", "group", str(self.rng.randrange(1, 40))]))

    def regular(self, depth=2):
        """An int made of ids in the ways that indices are, which may be negative."""
        rng = self.rng
        if depth == 0 or rng.random() < 0.25:
            return same(rng.choice(["x", "x", "gid", "gid", "lx", "lid", "y", *self.counters]))
        a, s, k = self.regular(depth - 1), self.shared(), same(str(rng.choice([1, 2, 3, 4, 7, 16])))
        return rng.choice(
            [
                fill("({} + {})", "({} + {})", a, s),
                fill("({} - {})", "({} - {})", a, k),
                fill("({1} - {0})", "({1} - {0})", a, s),
                fill("({} * {})", "({} * {})", a, k),
                fill("({} + y * {})", "({} + y * {})", a, s),
                fill("({} & {})", "({} & {})", a, rng.choice([s, k, same("63")])),
                fill("({} ^ {})", "({} ^ {})", a, rng.choice([s, k])),
                fill("({} >> ({} & 7))", "({} >> ({} & 7))", a, rng.choice([s, k])),
                fill("({} / ({} + 1))", "quotient({}, {} + 1)", a, s),
                fill("({0} % ({1} + 1))", "({0} - quotient({0}, {1} + 1) * ({1} + 1))", a, s),
                fill("min({}, {})", "min({}, {})", a, s),
                fill("(int)abs({} - {})", "abs({} - {})", a, s),
                fill("({0} > {1} ? 2 * {1} - {0} : {0})", "min({0}, 2 * {1} - {0})", a, s),
                fill("({0} > 0 ? {0} - 1 : {1})", "({0} - 1 if {0} > 0 else {1})", a, s),
                cast("int", cast(rng.choice(["uchar", "char", "ushort"]), a)),
                cast("int", cast(rng.choice(["uchar", "char"]), fill("{} + 122", "{} + 122", a))),
            ]
        )

    def wrapping(self):
        """An index that passes the end of its type between neighbouring work-items."""
        type = self.rng.choice(["uint", "uint", "int", "ushort", "uchar", "ulong"])
        bits, signed = TYPES[type]
        start = (1 << bits - signed) - self.rng.randrange(1, 12)
        moved = fill(f"{start}ul + {{}}", f"{start} + {{}}", self.regular(1))
        return cast(type, self.rng.choice([moved, moved, same("far")]))

    def index(self, length):
        """A number in [0, length)."""
        rng, last = self.rng, length - 1
        kind = rng.random()
        if kind < 0.1:
            mirrored = f"min({{0}}, {2 * last} - {{0}})"
            return fill(mirrored, mirrored, self.index(2 * last + 1))
        if kind < 0.5:
            return fill(f"clamp({{}}, 0, {last})", f"min(max({{}}, 0), {last})", self.regular())
        source = self.regular() if kind < 0.7 else self.shared() if kind < 0.8 else self.value(1)
        return fill(f"({{}} % {length}u)", f"({{}} % {length})", cast("uint", source))

    def load(self):
        rng, kind = self.rng, self.rng.random()
        if kind < 0.2:
            checked = f"(ulong){{0}} < {INPUT_LENGTH} ? in[{{0}}] : 7"
            return fill(
                f"({checked})",
                f"(data[{{0}}] if 0 <= {{0}} < {INPUT_LENGTH} else 7)",
                self.rng.choice([self.regular, self.wrapping])(),
            )
        if kind < 0.4:
            type = rng.choice(["uchar", "short", "ulong"])
            at = self.index(INPUT_LENGTH * 32 // TYPES[type][0])
            return fill(f"((global const {type} *)in)[{{}}]", f"views['{type}'][{{}}]", at)
        if kind < 0.55:
            return fill("table[{}]", "table[{}]", self.index(6))
        if kind < 0.7:
            return self.look_up()
        return fill("in[{}]", "data[{}]", self.index(INPUT_LENGTH))

    def look_up(self):
        """In a table that may be small enough for registers."""
        rng, key = self.rng, cast("uint", self.value(0))
        if rng.random() < 0.3:
            type = rng.choice(["uchar", "short", "uint"])
            at = self.index(len(PRIMES))
            return fill(f"{type}_primes[{{}}]", f"{PRIMES}[{{}}]", at)
        type, start = rng.choice(["uchar", "short", "uint"]), self.shared()
        at = rng.choice(["{1} & 7", "{1} >> 28", "{1} % 23u", "{1} >> 8 & 63", "({1} & 255) + 1"])
        twin = f"views['{type}'][{{0}} + ({at.replace('23u', '23')})]"
        return fill(f"((global const {type} *)in + {{0}})[{at}]", twin, start, key)

    def value(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.15:
            kind = rng.random()
            if kind < 0.75:
                return same(rng.choice(list(self.variables)))
            return self.regular(1) if kind < 0.93 else self.wrapping()
        kind = rng.randrange(13)
        if kind < 3:
            return self.load()
        type = rng.choice(COMMON_TYPES)
        wide = "ulong" if TYPES[type][0] == 64 else "uint"
        a, b = self.value(depth - 1), self.value(depth - 1)
        if kind < 7:
            operator = rng.choice("+-*^|&+")
            form = f"({{}} {operator} {{}})"
            return cast(type, fill(form, form, cast(wide, a), cast(wide, b)))
        if kind == 7:
            form = f"({{}} {rng.choice(['<<', '>>'])} ({{}} & 7))"
            return cast(
                type, fill(form, form, cast(wide if "<" in form else type, a), cast("int", b))
            )
        if kind == 8:
            divisor = cast(type, fill("({} & 63) + 1", "({} & 63) + 1", b))
            return cast(type, fill("{} / {}", "quotient({}, {})", cast(type, a), divisor))
        if kind == 9:
            form = rng.choice(["min", "max"]) + "({}, {})"
            return fill(form, form, cast(type, a), cast(type, b))
        if kind == 12:  # both halves of a product, as in a random number generator
            form = rng.choice(["{0} * {1} >> 32 ^ {0} * {1}", "({0} * {1} >> 32) + {1}"])
            words = (cast("ulong", cast("uint", each)) for each in (a, b))
            if rng.random() < 0.4:  # a second round, whose operand LLVM knows to be a word
                form = "(({0} * {1} >> 32 ^ {1}) * 3449720151 >> 32) + {0}"
            return cast(type, fill(form, form, *words))
        if kind == 10:
            real = rng.choice(["float", "double"])
            exact = f"(int)(({real})({{}} & 1023) * ({real})({{}} & 1023) * 0.5f + 3.0f)"
            return fill(exact, "(({} & 1023) * ({} & 1023) // 2 + 3)", a, b)
        return fill(
            "({0} ? {1} : {2})",
            "({1} if {0} else {2})",
            self.condition(0),
            cast(type, a),
            cast(type, b),
        )

    def condition(self, depth=1):
        rng, kind = self.rng, self.rng.random()
        form = f"({{}} {rng.choice(['<', '>', '<=', '>=', '==', '!=', '<'])} {{}})"
        if depth and kind < 0.2:
            c, python = rng.choice([("&&", "and"), ("||", "or")])
            return fill(
                f"({{}} {c} {{}})", f"({{}} {python} {{}})", self.condition(0), self.condition(0)
            )
        if kind < 0.5:
            type = rng.choice(["int", "int", "uint", "long"])
            return fill(form, form, cast(type, self.regular()), cast(type, self.shared()))
        if kind < 0.62:
            return self.shared_condition()
        if kind < 0.8:
            bits = f"(({{}} & {rng.choice([1, 3, 6, 24])}) != 0)"
            return fill(bits, bits, self.value(depth))
        type = rng.choice(COMMON_TYPES)
        return fill(form, form, cast(type, self.value(depth)), cast(type, self.value(0)))

    def shared_condition(self):
        form = f"(({{}} & {self.rng.choice([1, 2, 3])}) != 0)"
        return fill(form, form, self.shared())
