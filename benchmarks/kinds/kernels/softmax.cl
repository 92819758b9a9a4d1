// Row reductions: the softmax of one row a work-group.
float across_group(__local float *partial, float value, bool greatest)
{
    int lid = get_local_id(0);
    partial[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        if (lid < s)
            partial[lid] = greatest ? fmax(partial[lid], partial[lid + s])
                                    : partial[lid] + partial[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

__kernel void softmax(__global const float *in, __global float *out, int columns,
                      __local float *partial)
{
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float greatest = -INFINITY, total = 0.0f;
    for (int j = get_local_id(0); j < columns; j += get_local_size(0))
        greatest = fmax(greatest, in[j]);
    greatest = across_group(partial, greatest, true);
    for (int j = get_local_id(0); j < columns; j += get_local_size(0))
        total += exp(in[j] - greatest);
    total = across_group(partial, total, false);
    for (int j = get_local_id(0); j < columns; j += get_local_size(0))
        out[j] = exp(in[j] - greatest) / total;
}
