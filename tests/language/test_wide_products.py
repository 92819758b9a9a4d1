"""Shorts from the upper bits of a long product keep their sign, however they come to be vectors."""

import numpy as np
import pytest

COUNT = 1024
HELPER = """__attribute__((noinline)) short8 scaled(short8 a, short8 b) {
    return convert_short8(convert_long8(a) * convert_long8(b) >> SHIFT);
}"""
VECTORS = "vload8(i, a), vload8(i, b)"
FORMS = {
    "items": (COUNT, "out[i] = (long)a[i] * b[i] >> SHIFT;"),
    "loop": (1, f"for (; i < {COUNT}; i++) out[i] = (long)a[i] * b[i] >> SHIFT;"),
    "vectors": (COUNT // 8, f"vstore8(inlined({VECTORS}), i, out);"),
    "call": (COUNT // 8, f"vstore8(scaled({VECTORS}), i, out);"),
}


@pytest.mark.parametrize("shift", [20, 32, 40])
@pytest.mark.parametrize("form", FORMS)
def test_the_sign_is_kept(ocl, form, shift):
    a, b = np.random.default_rng(1).integers(-30000, 30000, (2, COUNT), "i2")
    items, body = FORMS[form]
    inlined = HELPER.replace("noinline", "always_inline").replace("scaled", "inlined")
    source = f"""#define SHIFT {shift}\n{HELPER}\n{inlined}
    kernel void k(global short *restrict out, global short *restrict a, global short *restrict b) {{
        int i = get_global_id(0);
        {body}
    }}"""
    got = ocl.run(source, items, np.zeros(COUNT, "i2"), a, b)[0]
    np.testing.assert_array_equal(got, (a.astype("i8") * b >> shift).astype("i2"))
