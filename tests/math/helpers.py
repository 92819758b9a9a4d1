"""Runs an expression over arrays, and judges the result."""

import numpy as np
import pyopencl as cl

from tests.math import reference
from tests.support.emulation import unemulated

TYPE_NAMES = {np.dtype(dtype): name for name, dtype in reference.TYPES.items()}
TYPE_NAMES |= {np.dtype("i4"): "int", np.dtype("u2"): "ushort"}
TYPE_NAMES |= {np.dtype("u4"): "uint", np.dtype("u8"): "ulong"}
SAMPLES = 20_000


def type_name(array):
    """A second axis makes vectors. Three-component ones are stored as four."""
    return TYPE_NAMES[array.dtype] + "".join(map(str, array.shape[1:]))


def apply(ocl, statement, options="", **arrays):
    """Runs `statement` for each index, with each array's element under the array's name."""
    parameters = ", ".join(f"global {type_name(a)} *{name}_" for name, a in arrays.items())
    loads = "".join(f"{type_name(a)} {name} = {name}_[i];" for name, a in arrays.items())
    stores = "".join(f"{name}_[i] = {name};" for name in arrays)
    source = f"kernel void k({parameters}) {{ int i = get_global_id(0); "
    source += f"{loads} {statement}; {stores} }}"
    padded = [np.pad(a, [(0, 0), (0, 1)]) if a.shape[1:] == (3,) else a for a in arrays.values()]
    results = ocl.run(source, len(padded[0]), *padded, options=options)
    return {
        name: result[..., :3] if array.shape[1:] == (3,) else result
        for (name, array), result in zip(arrays.items(), results, strict=True)
    }


def call(ocl, name, *arguments, like=None, options=""):
    named = dict(zip("abc", arguments, strict=False))
    result = np.zeros_like(arguments[0] if like is None else like)
    statement = f"result = {name}({', '.join(named)})"
    return apply(ocl, statement, options, result=result, **named)["result"]


def assert_within(errors, bound, got, arguments):
    worst = np.unravel_index((errors - bound).argmax(), errors.shape)
    inputs = [argument[worst[0]] for argument in arguments]
    assert np.all(errors <= bound), f"{inputs} gives {got[worst]!r}: error {errors[worst]:.3g}"


def assert_ulps(got, want, bound, arguments, signed_zero=True):
    errors = reference.ulp_errors(got, np.asarray(want, reference.LONG), signed_zero)
    assert_within(errors, bound, got, arguments)


def check_function(ocl, name, real):
    function = reference.FUNCTIONS[name]
    arguments = reference.inputs(name, function.parameters, reference.TYPES[real], SAMPLES)
    bound = function.half_ulps if real == "half" else function.ulps

    def check(options=""):
        got = call(ocl, name, *arguments, options=options)
        assert_within(unemulated(reference.errors_of, name, arguments, got), bound, got, arguments)

    if (name, real) == ("sqrt", "float") and ocl.device.type & cl.device_type.GPU:
        check("-cl-fp32-correctly-rounded-divide-sqrt")
        bound = 3  # the specification's, without that option
    check()
