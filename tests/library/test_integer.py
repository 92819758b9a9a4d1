"""The integer functions against Python's unbounded integers."""

import numpy as np
import pytest

from tests.library.values import (
    COUNT,
    INTEGERS,
    bits_of,
    check,
    integer_name,
    limits,
    operands,
    wrapped,
)


def references(name):
    bits, (low, high) = bits_of(name), limits(name)
    signed, unsigned = integer_name(bits, True), integer_name(bits, False)

    def saturated(value):
        return min(max(value, low), high)

    def digits(value):
        return f"{value % (1 << bits):0{bits}b}"

    def field(value):
        return int(digits(value)[-7:-2], 2)

    return {
        "min(x, y)": (name, lambda x, y, z: min(x, y)),
        "max(x, y)": (name, lambda x, y, z: max(x, y)),
        "clamp(x, min(y, z), max(y, z))": (name, lambda x, y, z: sorted((x, y, z))[1]),
        f"clamp(x, ({name})3, ({name})99)": (name, lambda x, y, z: sorted((x, 3, 99))[1]),
        "abs(x)": (unsigned, lambda x, y, z: abs(x)),
        "abs_diff(x, y)": (unsigned, lambda x, y, z: abs(x - y)),
        "add_sat(x, y)": (name, lambda x, y, z: saturated(x + y)),
        "sub_sat(x, y)": (name, lambda x, y, z: saturated(x - y)),
        "hadd(x, y)": (name, lambda x, y, z: (x + y) >> 1),
        "rhadd(x, y)": (name, lambda x, y, z: (x + y + 1) >> 1),
        "mul_hi(x, y)": (name, lambda x, y, z: x * y >> bits),
        "mad_hi(x, y, z)": (name, lambda x, y, z: (x * y >> bits) + z),
        "mad_sat(x, y, z)": (name, lambda x, y, z: saturated(x * y + z)),
        "clz(x)": (name, lambda x, y, z: bits - len(digits(x).lstrip("0"))),
        "ctz(x)": (name, lambda x, y, z: bits - len(digits(x).rstrip("0"))),
        "popcount(x)": (name, lambda x, y, z: digits(x).count("1")),
        "rotate(x, y)": (name, lambda x, y, z: int((digits(x) * 2)[y % bits :][:bits], 2)),
        "bit_reverse(x)": (name, lambda x, y, z: int(digits(x)[::-1], 2)),
        "bitfield_insert(x, y, 2, 5)": (name, lambda x, y, z: x & ~124 | y % 32 << 2),
        f"bitfield_insert(x, y, 0, {bits})": (name, lambda x, y, z: y),
        f"bitfield_insert(x, y, {bits}, 0)": (name, lambda x, y, z: x),
        "bitfield_extract_unsigned(x, 2, 5)": (unsigned, lambda x, y, z: field(x)),
        "bitfield_extract_signed(x, 2, 5)": (signed, lambda x, y, z: (field(x) ^ 16) - 16),
        f"bitfield_extract_signed(x, 0, {bits})": (signed, lambda x, y, z: x),
        "bitfield_extract_signed(x, 3, 0)": (signed, lambda x, y, z: 0),
    }


@pytest.mark.parametrize(
    ("name", "width"), [*((name, 1) for name in INTEGERS), ("uchar", 4), ("long", 2), ("int", 3)]
)
def test_integer_functions(ocl, name, width):
    inputs = {operand: operands(name, seed) for seed, operand in enumerate("xyz")}
    columns = [array.tolist() for array in inputs.values()]
    expected = {
        expression: wrapped(map(reference, *columns), result)
        for expression, (result, reference) in references(name).items()
    }
    check(ocl, expected, inputs, width)


def test_upsample_and_24_bit_products(ocl):
    inputs, expected = {}, {}
    for name in ("char", "uchar", "short", "ushort", "int", "uint"):
        bits = bits_of(name)
        high = inputs[f"{name}_high"] = operands(name, 1)
        low = inputs[f"{name}_low"] = operands(integer_name(bits, False), 2)
        joined = [int(h) * 2**bits + int(x) for h, x in zip(high, low, strict=True)]
        wide = integer_name(2 * bits, not name.startswith("u"))
        expected[f"upsample({name}_high, {name}_low)"] = wrapped(joined, wide)
    for name in ("int", "uint"):
        x, y = inputs[f"{name}_high"] >> 8, inputs[f"{name}_high"] >> 26
        expected[f"mul24({name}_high >> 8, {name}_high >> 26)"] = x * y
        expected[f"mad24({name}_high >> 8, {name}_high >> 26, ({name})7)"] = x * y + 7
    check(ocl, expected, inputs)


def test_a_signed_product_of_24_bits_wraps(ocl):
    source = """kernel void k(global int *o) {
        int x = o[0] & 0x7fffff; o[0] = mul24(x, x) < 0; o[1] = mad24(x, 1000, 5) / 4; }"""
    (out,) = ocl.run(source, 1, np.int32([0x7FFFFF, 0]))
    assert out.tolist() == [1, int((0x7FFFFF * 1000 - 2**33 + 5) / 4)]


def test_dot_products(ocl):
    inputs = {"a": operands("uint", 1), "b": operands("uint", 2), "c": operands("uint", 3)}
    expected = {}
    for signs in ("uu", "ss", "us", "su"):
        result = "uint" if signs == "uu" else "int"
        left, right = ("uchar" if sign == "u" else "char" for sign in signs)
        a, b = inputs["a"].view(INTEGERS[left]), inputs["b"].view(INTEGERS[right])
        products = (a.astype("i8") * b).reshape(COUNT, 4).sum(axis=1)
        sums = np.clip(products + inputs["c"].view(INTEGERS[result]), *limits(result))
        vectors, start = f"as_{left}4(a), as_{right}4(b)", f"as_{result}(c)"
        expected |= {
            f"dot({vectors})": wrapped(products, result),
            f"dot_4x8packed_{signs}_{result}(a, b)": wrapped(products, result),
            f"dot_acc_sat({vectors}, {start})": wrapped(sums, result),
            f"dot_acc_sat_4x8packed_{signs}_{result}(a, b, {start})": wrapped(sums, result),
        }
    check(ocl, expected, inputs)
