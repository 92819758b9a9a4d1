"""Statements in which a work-item needs no other: stores, atomics, pointers, unions, long loops."""

from tests.compiler.random_kernels.expressions import INPUT_LENGTH, TYPES, Code, cast, fill, same
from tests.compiler.random_kernels.writer import SLOTS

COUNTERS = 8  # four sums, and one for each of EXTREMES
EXTREMES = {"or": "{} | {}", "xor": "{} ^ {}", "max": "max({}, {})", "min": "min({}, {})"}
HELPERS = """
typedef struct { short tag; ulong wide; uint words[2]; } record;
typedef union { ulong wide; uint words[2]; ushort halves[4]; uchar bytes[8]; } overlay;
record stir(record r, int at) { r.words[at] += r.tag; r.wide ^= r.words[0]; return r; }
__attribute__((noinline)) uint2 apart(uint2 v, uint *count) { *count += v.x & 3; return v.yx + 1; }
void add_by_swapping(volatile global uint *sum, uint value) {
    uint seen = *sum, old;
    while ((old = atomic_cmpxchg(sum, seen, seen + value)) != seen) seen = old;
}
"""


def compute(k):
    k.assign(k.make.value())


def write(k):
    if k.rng.random() < 0.45:
        k.line("table[{}] = {};", "table[{}] = {}", k.make.index(6), k.word())
        return
    first = k.rng.randrange(SLOTS)
    for slot in range(first, min(first + k.rng.choice([1, 1, 2, 4]), SLOTS)):
        k.store(slot, k.make.value(1), k.rng.choice(["=", "=", "+="]))


def atomic(k):
    """A shared counter takes one kind of operation, so that the order does not matter."""
    kind = k.rng.random()
    if kind < 0.5:
        function = k.rng.choice(["atomic_add"] * 3 + ["add_by_swapping"])
        k.line(f"{function}(sums + {{}}, {{}});", "sums[{}] += {}", k.make.index(4), k.word())
    elif kind < 0.75:
        at, (name, form) = k.rng.choice(list(enumerate(EXTREMES.items(), 4)))
        result = form.format(f"sums[{at}]", "{}")
        k.line(f"atomic_{name}(sums + {at}, {{}});", f"sums[{at}] = {result}", k.word())
    else:
        place, value = k.slot(k.rng.randrange(SLOTS)), k.declare("uint", k.word())
        c, python = k.rng.choice(
            [
                ("xchg(&{0}, {1})", "{1}"),
                ("sub(&{0}, {1})", "({0} - {1}) % 2**32"),
                ("cmpxchg(&{0}, 1, {1})", "{1} if {0} == 1 else {0}"),
            ]
        )
        old = k.declare("uint", Code("atomic_" + c.format(place, value.c), place))
        k.line("", f"{place} = {python.format(place, value.python)}")
        k.assign(old)


def record(k):
    name = k.fresh("r")
    k.line(
        f"record {name} = {{{{5, {{0}}, {{{{{{1}}, 9}}}}}}}};",
        f"{name} = [{{0}}, {{1}}, 9]",
        k.word(),
        k.word(0),
    )
    k.line(f"{name} = stir({name}, {{}});", f"{name}[1 + {{}}] += 5", k.make.index(2))
    k.assign(Code(f"{name}.wide + {name}.words[1]", f"({name}[0] ^ {name}[1] % 2**32) + {name}[2]"))


def call(k):
    count, other = k.declare("uint", k.word()).c, k.fresh("w")
    k.line(f"uint2 {other} = apart((uint2)({{}}, 4), &{count});", f"{other} = {{}}", k.word(0))
    k.assign(Code(f"({count} ^ {other}.y)", f"(({count} + {other} % 4) ^ ({other} + 1)) % 2**32"))


def union(k):
    name = k.fresh("u")

    def member():
        field, type, code, count = k.rng.choice(
            [("words", "uint", "I", 2), ("halves", "ushort", "H", 4), ("bytes", "uchar", "B", 8)]
        )
        at = k.rng.choice([k.make.index(count), same(str(k.rng.randrange(count)))])
        return type, fill(f"{name}.{field}[{{}}]", f"{name}.cast('{code}')[{{}}]", at)

    k.line(
        f"overlay {name} = {{{{{{}}}}}};",
        f"{name} = memoryview(bytearray({{}}.to_bytes(8, 'little')))",
        cast("ulong", k.make.value(1)),
    )
    type, place = member()
    k.line("{} = {};", "{} = {}", place, cast(type, k.make.value(0)))
    k.assign(k.rng.choice([member()[1], Code(f"{name}.wide", f"{name}.cast('Q')[0]")]))


def pointer(k):
    """One that leads into either of two objects. The twin holds a list and an index."""
    name, at = k.fresh("a"), k.declare("int", k.make.index(6)).c
    space, slot = k.rng.choice(["private", "private", ""]), k.layout.format(k.rng.randrange(SLOTS))
    k.line(f"uint {name}own = {{}};", f"{name}own = [{{}}]", k.word(0))
    other = Code(f"&{name}own", f"({name}own, 0)")
    if not space:
        other = Code(f"(uint *)&out[{slot}]", f"(out, {slot})")
    k.line(
        f"{space} uint *{name} = {{0}} ? ({space} uint *)table + {at} : {{1}};",
        f"{name}, {name}at = (table, {at}) if {{0}} else {{1}}",
        k.make.condition(0),
        other,
    )
    k.meanwhile()
    k.line(f"*{name} ^= {{}};", f"{name}[{name}at] ^= {{}}", k.word(0))
    k.assign(Code(f"(*{name} + (ulong){name}own)", f"({name}[{name}at] + {name}own[0])"))


def near_overflow(k):
    """Signed arithmetic that would overflow in the work-items that skip it."""
    id = k.rng.choice(["x", "lx", "gid"])
    guard, value = k.rng.choice(
        [
            (f"{id} <= q", f"{id} + (2147483647 - q)"),
            (f"{id} >= q", f"{id} - q + (-2147483647 - (p & 1))"),
            (f"{id} < 4", f"{id} * 536870912 + q"),
        ]
    )
    with k.when(same(guard)):
        wide = k.declare("long", Code(f"(long)({value})", value)).c
        k.assign(Code(f"({wide} + in[{wide} & 1023])", f"({wide} + data[{wide} & 1023])"))


def strided_loop(k):
    name = k.fresh("j")
    start, step = k.rng.choice([("gid", "n"), ("x", "64"), ("lid", "size")])
    limit = k.rng.choice([str(INPUT_LENGTH), "700 + p"]) if step != "size" else "3 * size + q"
    with k.nested(
        f"for (int {name} = {start}; {name} < {limit}; {name} += {step})",
        f"for {name} in range({start}, {limit}, {step})",
    ):
        k.assign(Code(f"in[{name} & 1023]", f"data[{name} & 1023]"))


def long_loop(k):
    """Over neighbouring elements, as a kernel that was written for a processor does."""
    name, start = k.fresh("j"), k.declare("int", k.make.index(INPUT_LENGTH - 64)).c
    count, total = k.rng.choice(["q", "q + 9", "32"]), k.declare("uint", k.word(0)).c
    loop = f"for (int {name} = 0; {name} < {count}; {name}++)", f"for {name} in range({count})"
    element = Code(f"in[{start} + {name}]", f"data[{start} + {name}]")
    if k.rng.random() < 0.5:
        k.line(f"uint {name}kept[49];", f"{name}kept = [0] * 49")
        with k.nested(*loop):
            form = f"{name}kept[{name}] = {{}} ^ {total}"
            k.line(form + ";", form, element)
        element = same(f"{name}kept[{count} - 1 - {name}]")
    with k.nested(*loop):
        form = k.rng.choice(["{0} + ({1} >> 3)", "{0} ^ {1}", "max({0}, {1})", "{0} * 5 + {1}"])
        k.line(f"{total} = {form};", f"{total} = ({form}) % 2**32", same(total), element)
    k.assign(same(total))


def pixel(k):
    """A few small neighbours, which travel in words. Some lie at the end of a page."""
    type, name = k.rng.choice(["uchar", "uchar", "uchar", "short", "uint"]), k.fresh("e")
    count = k.rng.choice([3, 3, 3, 5, 6, 7])
    at = k.declare("int", k.make.index(INPUT_LENGTH * 32 // TYPES[type][0] // count)).c
    k.line(f"global const {type} *{name} = (global const {type} *)in + {count} * {at};", "")
    members = [Code(f"{name}[{i}]", f"views['{type}'][{count} * {at} + {i}]") for i in range(count)]
    mixed = " + ".join(f"{{}} * {2 * i + 1}" for i in range(count))
    k.assign(cast("uint", fill(mixed, mixed, *(cast("uint", each) for each in members))))
    if k.uses_groups:
        k.line(f"vstore3((uchar3)({name}[2], {name}[0], {name}[1] ^ 1), lid, pixels);", "")
        back = fill(
            "((volatile local uchar *)pixels)[3 * lid + {3}]",
            "[{2}, {0}, {1} ^ 1][{3}] & 255",
            *members[:3],
            k.make.index(3),
        )
        k.assign(back)


def insertion_sort(k):
    name, count = k.fresh("s"), k.rng.choice([3, 4, 5])
    values = ", ".join(["{}"] * count)
    words = (k.word(0) if at else k.word() for at in range(count))
    k.line(f"uint {name}[] = {{{{{values}}}}};", f"{name} = sorted([{values}])", *words)
    k.line('_Pragma("unroll")', "")
    k.line(f"for (int i = 1; i < {count}; i++) {{{{ uint moved = {name}[i]; int j = i;", "")
    k.line(f"    for (; j > 0 && moved < {name}[j - 1]; j--) {name}[j] = {name}[j - 1];", "")
    k.line(f"    {name}[j] = moved; }}}}", "")
    k.assign(same(f"{name}[{k.rng.randrange(count)}]"))


def majorities(k):
    """Rounds that pass their words on, as a hash's do."""
    a, b, c = (k.declare("uint", k.word(0)).c for _ in range(3))
    for _ in range(3):
        most = f"{a} & {b} | {c} & ({a} ^ {b})"
        a, b, c = k.declare("uint", cast("uint", same(f"({most}) * 5 + 1"))).c, a, b
    k.assign(same(a))


def many_sums(k):
    """A block of a matrix product, in small whole numbers, which floats hold exactly."""
    name, at = k.fresh("m"), k.declare("int", k.make.index(INPUT_LENGTH - 16)).c
    type, cells = k.rng.choice(["float", "float", "double"]), range(k.rng.choice([9, 16, 20]))
    count = k.declare("int", k.rng.choice([k.make.index(4), same("q % 5")])).c
    k.line(f"{type} {name}[{len(cells)}] = {{{{0}}}};", f"{name} = [0] * {len(cells)}")
    with k.nested(f"for (int i = 0; i < {count}; i++)", f"for i in range({count})"):
        for cell in cells:
            left, right = f"[{at} + i + {cell % 4}] & 255", f"[p + i + {cell // 4}] & 255"
            k.line(
                f"{name}[{cell}] += ({type})(in{left}) * ({type})(in{right});",
                f"{name}[{cell}] += (data{left}) * (data{right})",
            )
    terms = [f"{name}[{cell}] * {cell + 1}" for cell in cells]
    k.assign(Code(" + ".join(f"(uint){term}" for term in terms), " + ".join(terms)))


def swap(k):
    """A compare-and-exchange, of two private elements or of two of the work-item's own slots."""
    place = k.rng.choice([k.slot, "table[{}]".format])
    changed, first, second = (place(k.declare("int", k.make.index(6)).c) for _ in range(3))
    k.line(f"{changed} ^= {{}};", f"{changed} ^= {{}}", k.word(0))
    is_up = k.declare("uint", fill("({} & q) == 0", "({} & q) == 0", k.make.regular(1))).c
    a, b = (k.declare("uint", same(each)).c for each in (first, second))
    with k.when(same(k.rng.choice([f"{a} > {b}", f"({a} < {b}) == {is_up}"]))):
        k.line(f"{first} = {b}; {second} = {a};", f"{first} = {b}; {second} = {a}")
    k.assign(Code(f"*(volatile uint *)&{changed}", changed))  # or LLVM loads it in the branch


def search(k):
    """For the index of the least element, or for how many are less than one of them."""
    name, best = k.fresh("least"), k.declare("int", k.rng.choice([same("0"), k.make.index(6)])).c
    start, count = k.declare("int", k.make.index(900)).c, k.rng.choice(["6", "q % 7"])
    type = k.rng.choice(["uchar", "short"])
    row = Code(f"((global const {type} *)in + {start})", f"views['{type}'][{start} :]")
    k.line("", f"{name}row = {{}}", row)
    array, total = (
        k.rng.choice([same("table"), Code(row.c, f"{name}row")]),
        k.declare("int", same("0")),
    )
    loop = f"for (int {name} = 0; {name} < {count}; {name}++)", f"for {name} in range({count})"
    with k.nested(*loop):
        form = f"{total.c} += {{0}}[{name}] < {{0}}[3]"
        k.line(form + ";", form, array)
        form = f"{{0}}[{name}] < {{0}}[{best}]"
        with k.when(fill(form, form, array)):
            k.line(f"{best} = {name};", f"{best} = {name}")
    k.assign(same(f"({best} + 8 * {total.c})"))


def butterfly(k):
    """Indices that depend on a step, which may or may not be a small power of two."""
    id, step = k.rng.choice(["x", "gid", "lx"]), k.rng.choice(["(1 << (q & 7))", "(p + 1)", "p"])
    forms = ["{0} ^ {1}", "2 * {0} - ({0} & ({1} - 1))", "{0} >> (q & 7)", "{0} % ({1} | !{1})"]
    form = k.rng.choice(forms).format(id, step)
    at = k.declare("uint", Code(form, f"({form.replace(f'!{step}', f'(not {step})')}) % 2**32")).c
    with k.when(same(k.rng.choice(["1", f"{at} > {id}", f"({id} & q) == 0"]))):
        k.assign(Code(f"in[{at} & 1023]", f"data[{at} & 1023]"))


COMMON = [compute, compute, compute, write, write]
RARE = [atomic, atomic, record, call, union, pointer, near_overflow, strided_loop, long_loop]
RARE += [search, swap, butterfly, butterfly, many_sums, pixel, pixel, insertion_sort]
RARE += [majorities]
