// A wavefront of short launches: a global alignment's table, an anti-diagonal of tiles a launch.
#define TILE 16

__kernel void wavefront(__global const uchar *first, __global const uchar *second,
                        __global int *table, int pitch, int diagonal, int leftmost)
{
    __local int tile[TILE + 1][TILE + 1];
    int lid = get_local_id(0), across = leftmost + get_group_id(0);
    int top = (diagonal - across) * TILE, left = across * TILE;
    table += top * pitch + left;
    tile[0][lid + 1] = table[lid + 1];
    tile[lid + 1][0] = table[(lid + 1) * pitch];
    if (lid == 0)
        tile[0][0] = table[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < 2 * TILE - 1; step++) {
        int x = step - lid;
        if (x >= 0 && x < TILE) {
            int match = first[top + lid] == second[left + x] ? 2 : -1;
            tile[lid + 1][x + 1] = max(tile[lid][x] + match, max(tile[lid][x + 1], tile[lid + 1][x]) - 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int y = 1; y <= TILE; y++)
        table[y * pitch + lid + 1] = tile[y][lid + 1];
}
