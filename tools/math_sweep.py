"""Finds the worst error of each one-argument float function over all 2^32 inputs.

    LANECL_PLAN=tuned lanecl run -- python tools/math_sweep.py [NAME ...]

The reference is the device's own double version, which the tests hold against long double.
"""

from __future__ import annotations

import argparse

import numpy as np
import pyopencl

NAMES = """
    exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan sinpi cospi tanpi asin acos atan asinpi
    acospi atanpi sinh cosh tanh asinh acosh atanh erf erfc cbrt rsqrt sqrt degrees radians
    ceil floor rint round trunc logb
"""
WORK_ITEMS = 1 << 20
SOURCE = """
double ulp_error(float got, double want)
{
    const double beyond = 0x1p128;
    double size = clamp(fabs(want), 0x1p-126, 0x1p127);
    double per_ulp = as_double(as_ulong(0x1p23) + as_ulong(1.0) - (as_ulong(size) & 0x7ffUL << 52));
    double error = fabs(clamp((double)got, -beyond, beyond) - clamp(want, -beyond, beyond));
    bool wrong_zero = want == 0 & got == 0 & signbit(got) != signbit(want);
    return (isnan(got) != isnan(want)) | wrong_zero ? INFINITY : error * per_ulp;
}

bool is_misrounded(float got, double want)
{
    return as_uint(got) != as_uint((float)want) & !(isnan(got) & isnan((float)want));
}

kernel void sweep(global double *errors, global float *places)
{
    double worst = 0;
    float place = 0;
    for (uint high = 0; high < (1U << 31) / WORK_ITEMS; high++) {
        float x = as_float(high * WORK_ITEMS + (uint)get_global_id(0));
        if (x > LIMIT)
            continue;
        /* Both signs at once: a function that works on fabs(x) is then computed only once. */
        float2 got = NAME((float2)(x, -x));
        double2 want = NAME((double2)(x, -(double)x));
        if (is_misrounded(got.x, want.x) | is_misrounded(got.y, want.y)) {
            double positive = ulp_error(got.x, want.x), negative = ulp_error(got.y, want.y);
            double error = max(positive, negative);
            place = error > worst ? copysign(x, (float)(positive - negative)) : place;
            worst = max(error, worst);
        }
    }
    errors[get_global_id(0)] = worst;
    places[get_global_id(0)] = place;
}
"""


def sweep(queue: pyopencl.CommandQueue, name: str, limit: str) -> tuple[float, float]:
    """The worst error in ulp, and an input that has it; 0 if all are correctly rounded."""
    program = pyopencl.Program(queue.context, SOURCE)
    program.build([f"-DNAME={name}", f"-DLIMIT={limit}", f"-DWORK_ITEMS={WORK_ITEMS}", "-w"])
    errors, places = results = np.empty(WORK_ITEMS, "d"), np.empty(WORK_ITEMS, "f")
    buffers = [pyopencl.Buffer(queue.context, 0, result.nbytes) for result in results]
    program.sweep(queue, (WORK_ITEMS,), (256,), *buffers)
    for result, buffer in zip(results, buffers, strict=True):
        pyopencl.enqueue_copy(queue, result, buffer)
    return float(errors.max()), float(places[errors.argmax()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES.split(), metavar="NAME")
    parser.add_argument("--limit", default="INFINITY", help="skip larger inputs, as in 0x1p17f")
    options = parser.parse_args()
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    for name in options.names:
        error, place = sweep(queue, name, options.limit)
        verdict = f"{error:.3f} ulp at {place:.9g}" if error else "correctly rounded"
        print(f"{name:8} {verdict}", flush=True)


if __name__ == "__main__":
    main()
