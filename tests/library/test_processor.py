"""What each architecture does in its own way."""

import numpy as np
import pytest

from lanecl.runtime.devices.cpu import machine
from tests.math.helpers import call

EDGES = [0, -0.0, np.inf, -np.inf, np.nan, 2**31, -(2**31), 2**32, 3e9, -3e9, 1e19, -1e19, -1, 300]


@pytest.mark.parametrize(("name", "power"), [("half_recip", -1), ("half_rsqrt", -0.5)])
def test_estimates_have_eleven_bits_and_keep_special_values(ocl, name, power):
    x = np.float32([0, np.inf, np.nan, *np.geomspace(2e-38, 4e37, 4093)])
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(call(ocl, name, x), x.astype("f8") ** power, rtol=2**-11)


@pytest.mark.parametrize("real", ["float", "double"])
def test_a_conversion_out_of_range_is_the_same_for_one_value_as_for_lanes(ocl, real):
    forms = ["(int)x", "(uint)x", "(long)x", "(ulong)x", "(uchar)x", "(short)x"]
    forms += ["convert_int_rte(x)", "convert_uint_rtp(x)"]
    source = f"""
        long8 all_forms({real} x) {{ return (long8)({", ".join(forms)}); }}
        __attribute__((noinline)) void alone(global long8 *out, {real} x) {{ *out = all_forms(x); }}
        kernel void k(global long8 *lanes, global long8 *single, global double *in) {{
            int i = get_global_id(0);
            lanes[i] = all_forms(in[i]);
            alone(single + i, in[i]);
        }}"""
    out = np.zeros((64, 8), "i8")
    lanes, single, _ = ocl.run(source, 64, out, out.copy(), np.resize(EDGES, 64))
    np.testing.assert_array_equal(lanes, single)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"vendor_id": "AuthenticAMD"}, ("AuthenticAMD", 0x1022)),
        ({"CPU implementer": "0x41"}, ("Arm", 0x13B5)),
        ({"BogoMIPS": "48.00"}, ("unknown", 0)),
    ],
)
def test_the_vendor_is_read_from_either_form_of_cpuinfo(monkeypatch, fields, expected):
    monkeypatch.setattr(machine, "_processor", fields)
    assert machine.vendor() == expected
