// A transform: the cosine transform of each 8 x 8 block of a picture, a block a work-group.
__kernel void dct(__global const float *in, __global float *out, __constant float *basis, uint width)
{
    __local float half_done[8][8];
    uint u = get_local_id(0), v = get_local_id(1);
    uint corner = get_group_id(1) * 8 * width + get_group_id(0) * 8;

    float sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += basis[u * 8 + k] * in[corner + v * width + k];
    half_done[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += basis[v * 8 + k] * half_done[k][u];
    out[corner + v * width + u] = sum;
}
