// Table look-ups as in AES: ten rounds of sixteen look-ups for each block of four words.
__kernel void cipher(__global const uint4 *in, __global uint4 *out, __global const uint *tables,
                     __constant uint4 *keys)
{
    __local uint t[4][256];
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0))
        t[i / 256][i % 256] = tables[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    uint4 s = in[get_global_id(0)];
#define MIX(a, b, c, d) (t[0][a >> 24] ^ t[1][(b >> 16) & 255] ^ t[2][(c >> 8) & 255] ^ t[3][d & 255])
    for (int round = 0; round < 10; round++)
        s = keys[round] ^ (uint4)(MIX(s.x, s.y, s.z, s.w), MIX(s.y, s.z, s.w, s.x),
                                  MIX(s.z, s.w, s.x, s.y), MIX(s.w, s.x, s.y, s.z));
    out[get_global_id(0)] = s;
}
