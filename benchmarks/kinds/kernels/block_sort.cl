// A sorting network: each work-group sorts its block in local memory, an element a work-item.
__kernel void block_sort(__global const float *in, __global float *out, __local float *keys)
{
    int i = get_local_id(0), size = get_local_size(0);
    keys[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= size; run <<= 1)
        for (int step = run >> 1; step > 0; step >>= 1) {
            float mine = keys[i], other = keys[i ^ step];
            bool wants_less = ((i & run) == 0) == ((i & step) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            keys[i] = (mine < other) == wants_less ? mine : other;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = keys[i];
}
