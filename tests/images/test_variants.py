"""Folding the format and the sampler into a kernel changes no bit of its result."""

SCRIPT = '''
    import hashlib
    import numpy as np
    import pyopencl as cl
    from tests.support.kernels import Harness

    ocl = Harness()
    kernel = ocl.kernel("""
        kernel void k(image2d_t in, sampler_t sampler, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) * 0.37f - 1));
        }""")
    noise = np.random.default_rng(1).random((12, 20, 4))
    for channel_type, mode, pixels in (
        (cl.channel_type.UNORM_INT8, cl.addressing_mode.CLAMP_TO_EDGE, np.uint8(256 * noise)),
        (cl.channel_type.FLOAT, cl.addressing_mode.CLAMP, np.float32(noise)),
    ):
        pair = cl.ImageFormat(cl.channel_order.RGBA, channel_type)
        copy = cl.mem_flags.COPY_HOST_PTR
        source = cl.create_image(ocl.context, copy, pair, (20, 12), hostbuf=pixels)
        target = cl.create_image(ocl.context, 0, pair, (61, 45))
        sampler = cl.Sampler(ocl.context, False, mode, cl.filter_mode.LINEAR)
        ocl.run(kernel, (64, 48), source, sampler, target, local=(16, 16))
        result = np.empty((45, 61, 4), pixels.dtype)
        cl.enqueue_copy(ocl.queue, result, target, origin=(0, 0), region=(61, 45))
        assert len(np.unique(result)) > 100
        print(hashlib.sha256(result).hexdigest())
'''


def test_plans_agree(run_python):
    general, *others = (
        run_python(SCRIPT, LANECL_PLAN=plan).stdout for plan in ("general", "scalar", "tuned")
    )
    assert others == [general, general]
