// Graph search: one level of a breadth-first search, a vertex a work-item.
__kernel void expand(__global const int *first_edge, __global const int *targets,
                     __global const int *level, __global uchar *reached, int vertices, int current)
{
    int v = get_global_id(0);
    if (v < vertices && level[v] == current)
        for (int e = first_edge[v]; e < first_edge[v + 1]; e++)
            reached[targets[e]] = 1;
}

__kernel void settle(__global int *level, __global const uchar *reached, int vertices, int current)
{
    int v = get_global_id(0);
    if (v < vertices && reached[v] && level[v] < 0)
        level[v] = current + 1;
}
