// A stencil: one step of heat flow on a plate, through a local tile with a halo.
#define TILE 16

__kernel void heat(__global const float *in, __global const float *power, __global float *out,
                   int width, int height, float rate)
{
    __local float tile[TILE + 2][TILE + 2];
    int x = get_global_id(0), y = get_global_id(1);
    int tx = get_local_id(0) + 1, ty = get_local_id(1) + 1;
    tile[ty][tx] = in[y * width + x];
    if (tx == 1)
        tile[ty][0] = in[y * width + max(x - 1, 0)];
    if (tx == TILE)
        tile[ty][TILE + 1] = in[y * width + min(x + 1, width - 1)];
    if (ty == 1)
        tile[0][tx] = in[max(y - 1, 0) * width + x];
    if (ty == TILE)
        tile[TILE + 1][tx] = in[min(y + 1, height - 1) * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);

    float around = tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx];
    out[y * width + x] = tile[ty][tx] + rate * (around - 4.0f * tile[ty][tx]) + power[y * width + x];
}
