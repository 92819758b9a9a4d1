/* Transposes a matrix of 32-bit elements. Both sides are moved in whole cache lines. */
kernel __attribute__((reqd_work_group_size(16, 1, 1))) void
lanecl_transpose(global const uint *input, global uint *output, uint rows, uint columns)
{
    local uint tile[64][17];
    size_t lane = get_local_id(0);
    for (size_t top = get_group_id(0) * 64; top < rows; top += get_num_groups(0) * 64) {
        size_t height = min(rows - top, (size_t)64);
        for (size_t left = 0; left < columns; left += 16) {
            size_t width = min(columns - left, (size_t)16);
            for (size_t y = 0; y < height; y++)
                if (lane < width)
                    tile[y][lane] = input[(top + y) * columns + left + lane];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (size_t x = 0; x < width; x++)
                for (size_t y = 0; y < height; y += 16)
                    if (y + lane < height)
                        output[(left + x) * rows + top + y + lane] = tile[y + lane][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}
