// A wavefront: the edit distance of two strings a work-group, one anti-diagonal at a time.
#define LENGTH 128

__kernel void alignment(__global const uchar *first, __global const uchar *second,
                        __global int *distance)
{
    __local int diagonals[3][LENGTH + 1];
    __local uchar columns[LENGTH];
    int row = get_local_id(0) + 1;
    uchar mine = first[get_global_id(0)];
    columns[row - 1] = second[get_global_id(0)];

    for (int d = 0; d <= 2 * LENGTH; d++) {
        __local int *now = diagonals[d % 3], *last = diagonals[(d + 2) % 3];
        __local int *older = diagonals[(d + 1) % 3];
        int column = d - row;
        if (row == 1)
            now[0] = d;
        if (column == 0)
            now[row] = row;
        else if (column > 0 && column <= LENGTH)
            now[row] = min(older[row - 1] + (mine != columns[column - 1]),
                           min(last[row], last[row - 1]) + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row == LENGTH)
        distance[get_group_id(0)] = diagonals[2 * LENGTH % 3][LENGTH];
}
