"""Seeded operands, and a kernel that evaluates many expressions on them at once."""

import numpy as np

INTEGERS = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2",
    "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
}  # fmt: skip
FLOATS = {"half": "f2", "float": "f4", "double": "f8"}
DTYPES = {name: np.dtype(code) for name, code in (INTEGERS | FLOATS).items()}
PRELUDE = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
CL3 = "-cl-std=CL3.0"
COUNT = 48 * 13  # a multiple of every vector width, leaving a part-filled last run of lanes


def bits_of(name):
    return DTYPES[name].itemsize * 8


def integer_name(bits, signed):
    return next(n for n in INTEGERS if bits_of(n) == bits and n.startswith("u") != signed)


def vector(name, width):
    return name if width == 1 else f"{name}{width}"


def limits(name):
    info = np.iinfo(DTYPES[name])
    return int(info.min), int(info.max)


def wrapped(numbers, name):
    """Python integers, cut to the type's bits."""
    unsigned = np.array([int(n) % (1 << bits_of(name)) for n in numbers], f"u{bits_of(name) // 8}")
    return unsigned.view(DTYPES[name])


def operands(name, seed, count=COUNT):
    """Edge values, values near powers of two, and values of every magnitude."""
    random, dtype, bits = np.random.default_rng(seed), DTYPES[name], bits_of(name)
    anything = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    if name in INTEGERS:
        low, high = limits(name)
        edges = wrapped([0, 1, 2, -1, -2, low, low + 1, high, high - 1], name)
        shifted = anything >> random.integers(0, bits, count).astype(dtype)
        powers = wrapped([(1 << p) + d for p in range(bits) for d in (-1, 0, 1)], name)
    else:
        info = np.finfo(dtype)
        ends = [0, 0.5, 1.5, 2.5, 127.5, 254.5, 255.5, np.inf, np.nan, info.max, info.tiny]
        edges = np.array([*ends, info.smallest_subnormal], dtype)
        with np.errstate(over="ignore"):
            shifted = (random.random(count) * 2.0 ** random.integers(-28, 36, count)).astype(dtype)
            powers = (2.0 ** np.array([7, 8, 15, 16, 31, 32, 63, 64])).astype(dtype)
        powers = np.concatenate([powers, np.nextafter(powers, dtype.type(0))])
        edges, shifted, powers = (np.concatenate([x, -x]) for x in (edges, shifted, powers))
    pools = [random.choice(pool, count) for pool in (anything, edges, shifted, powers)]
    return np.choose(random.integers(0, len(pools), count), pools)


def expression_kernel(expressions, types, width=1):
    """`expressions` maps OpenCL C to its result's element type, and `types` each operand's."""
    load, store = "{}[i]", "{1}[i] = {0}"
    if width > 1:
        load, store = f"vload{width}(i, {{}})", f"vstore{width}({{}}, i, {{}})"
    parameters = [f"global const {type_} *{name}_in" for name, type_ in types.items()]
    lines = [f"{vector(t, width)} {n} = {load.format(n + '_in')};" for n, t in types.items()]
    for row, (expression, type_) in enumerate(expressions.items()):
        place = f"((global {type_} *)(out + {row} * row_size))"
        lines.append(store.format(f"({expression})", place) + ";")
    body = "\n".join(lines)
    return f"""{PRELUDE}
        kernel void k(global ulong *out, uint row_size, {", ".join(parameters)}) {{
            size_t i = get_global_id(0);
            {body}
        }}"""


def check(ocl, expected, inputs, width=1, local=None):
    """Each expression gives its array, bit for bit, but for masked elements and NaN payloads."""
    name_of = {dtype: name for name, dtype in DTYPES.items()}
    count = len(next(iter(inputs.values())))
    source = expression_kernel(
        {expression: name_of[want.dtype] for expression, want in expected.items()},
        {name: name_of[array.dtype] for name, array in inputs.items()},
        width,
    )
    out = np.zeros((len(expected), count), "u8")
    arguments = (out, np.uint32(count), *inputs.values())
    rows = ocl.run(source, count // width, *arguments, local=local, options=CL3)[0]
    for row, (expression, want) in zip(rows, expected.items(), strict=True):
        got, plain = row.view(want.dtype)[:count], np.ma.getdata(want)
        word = f"u{want.dtype.itemsize}"
        wrong = (got.view(word) != plain.view(word)) & ~((got != got) & (plain != plain))
        for i in np.flatnonzero(wrong & ~np.ma.getmaskarray(want)):
            given = {name: array[i] for name, array in inputs.items()}
            raise AssertionError(f"{expression} at {i} of {given}: {got[i]!r}, not {plain[i]!r}")
