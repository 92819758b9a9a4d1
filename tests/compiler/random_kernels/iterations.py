"""Loops over private arrays and rows, whose iterations may run side by side if independent.

The numbers are small and whole, so floats hold them exactly. test_iterations.py has the rounding.
"""

from tests.compiler.random_kernels.expressions import INPUT_LENGTH, Code, fill, same

LENGTH = 50
HELPERS = "typedef struct { float first, second; int third; } cell;"
FIELDS = ["first", "second", "third"]


def over_cells(k):
    """Fills an array of structs, and goes through it again."""
    name, start = k.fresh("c"), k.declare("int", k.make.index(INPUT_LENGTH - 2 * LENGTH)).c
    k.line(f"cell {name}[{LENGTH}];", f"{name} = [[0] * 3 for _ in range({LENGTH})]")
    with k.nested(f"for (int i = 0; i < {LENGTH}; i++)", f"for i in range({LENGTH})"):
        for at in range(3):
            source = f"[{start} + i + {at}] >> {at} & 63"
            k.line(
                "{} = {};", "{} = {}", _field(name, "i", at), Code(f"in{source}", f"data{source}")
            )
    k.rng.choice([_sums, _sums, _search])(k, name, start)
    k.assign(fill("(int){}", "{}", _field(name, k.make.index(LENGTH), k.rng.randrange(3))))


def over_row(k):
    """Reads a stretch of the input that is far from the neighbours'."""
    total, at = k.declare("uint", k.word(0)).c, "[gid % 20 * 50 + i]"
    step = k.rng.choice(["{0} + ({1} >> 3)", "{0} ^ {1}", "{0} * 3 + {1}", "{0} + ({1} & 1) * i"])
    with _loop(k):
        python = f"{total} = ({step.format(total, 'data' + at)}) % 2**32"
        k.line(f"{total} = {step.format(total, 'in' + at)};", python)
    k.assign(same(total))


def over_column(k):
    """Reads, in stretches, what the other rows of its group read too."""
    total, name = k.declare("uint", k.word(0)).c, k.fresh("column")
    count = k.declare("int", k.rng.choice([k.make.index(9), same("9"), same("q % 9")])).c
    at, loop = f"[({name} + i) * 16 + lx % 64]", '_Pragma("nounroll") for'
    outer = f"(int {name} = 0; {name} < {count}; {name} += 2)"
    with (
        k.nested(f"{loop} {outer}", f"for {name} in range(0, {count}, 2)"),
        k.nested(f"{loop} (int i = 0; i < q; i++)", "for i in range(q)"),
    ):
        k.line(f"{total} = {total} * 3 + in{at};", f"{total} = ({total} * 3 + data{at}) % 2**32")
    k.assign(same(total))


def _field(name, index, at):
    index = same(index) if isinstance(index, str) else index
    return fill(f"{name}[{{}}].{FIELDS[at]}", f"{name}[{{}}][{at}]", index)


def _loop(k):
    """Its counter stays from 1 to below LENGTH - 9."""
    c, python = k.rng.choice(
        [
            ("int i = 1; i < 33; i++", "range(1, 33)"),
            ("int i = 1; i <= {0}; i++", "range(1, {0} + 1)"),
            ("uint i = 1; i < {0}; i += 2", "range(1, {0}, 2)"),
            ("int i = {0}; i > 0; i--", "range({0}, 0, -1)"),
            ("long i = 1; i != {0} + 1; i++", "range(1, {0} + 1)"),
        ]
    )
    count = k.declare("int", k.rng.choice([same("q"), k.make.index(40)]))
    return k.nested(f"for ({c})", f"for i in {python}", count)


def _term(k, name, start):
    loaded = k.rng.choice([f"[{start} + i] & 15", f"[{start} + i * i % 64] & 15"])
    a, b = (_field(name, "i", at) for at in k.rng.sample(range(3), 2))
    form = "(({0} * 3 - {1}) * ({2}) + {0} * {1} - ({1} + 2) * ({0} - 7))"
    return fill(form, form, a, b, Code(f"(int)(in{loaded})", f"data{loaded}"))


def _sums(k, name, start):
    rng, real, whole, bits = k.rng, k.fresh("f"), k.fresh("h"), k.declare("uint", k.word(0)).c
    k.line(f"float2 {real} = 1; int {whole} = p;", f"{real} = [1, 1]; {whole} = p")
    with _loop(k):
        term = k.declare("float", _term(k, name, start))
        guard = rng.choice([f"{bits} & 1", f"{term.c} > 900", "i != q", "1"])
        with k.when(same(guard)):
            for at in rng.sample(range(2), rng.randrange(1, 3)):
                form = rng.choice(["+= {}", "-= {}", "+= {} * 2"])
                k.line(f"{real}.s{at} {form};", f"{real}[{at}] {form}", term)
            if rng.random() < 0.5:
                operator = rng.choice(["+=", "-=", "^=", "|="])
                k.line(f"{whole} {operator} (int){{}};", f"{whole} {operator} {{}}", term)
            if rng.random() < 0.7:
                index = rng.choice(["i", "i", "i", "i + 1", "i - 1", "i + 7", "i + 8"])
                place = _field(name, index, rng.randrange(3))
                k.line("{} = (int){} & 31;", "{} = {} & 31", place, term)
        k.line(f"{bits} >>= 1;", f"{bits} >>= 1")
    k.assign(Code(f"((int){real}.x + (int){real}.y * 3L)", f"({real}[0] + {real}[1] * 3)"))
    k.assign(Code(f"({whole} + (long){bits})", f"({whole} + {bits})"))


def _search(k, name, _):
    at, a, b = k.fresh("j"), *k.rng.sample(range(3), 2)
    form = f"{{0}} * {{0}} + {{1}} * {{1}} - {{0}} * 3 > {k.rng.choice([3000, 6000, 7000])} + p"
    found = fill(form, form, _field(name, at, a), _field(name, at, b))
    k.line(f"int {at} = 0; bool {at}found = false;", f"{at} = 0; {at}found = False")
    with k.nested(f"for (; {at} < 41 && !{at}found; {at}++)", f"while {at} < 41 and not {at}found"):
        k.line(f"{at}found = {{}};", f"{at}found = {{}}; {at} += 1", found)
    k.assign(same(f"({at} * 2 + {at}found)"))
