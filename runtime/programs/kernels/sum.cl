/* The sum of each row. It is added up in doubles, in an order that the NDRange does not change. */
kernel __attribute__((reqd_work_group_size(16, 1, 1))) void
lanecl_sum(global const float *input, global float *sums, uint rows, uint columns)
{
    local double parts[16];
    size_t lane = get_local_id(0);
    for (size_t row = get_group_id(0); row < rows; row += get_num_groups(0)) {
        global const float *own = input + row * columns + lane;
        double even = 0, odd = 0;
        size_t x = 0;
        for (; x + 32 <= columns; x += 32) {
            even += own[x];
            odd += own[x + 16];
        }
        for (; x < columns; x += 16)
            if (x + lane < columns)
                even += own[x];
        parts[lane] = even + odd;
        barrier(CLK_LOCAL_MEM_FENCE);
        double total = 0;
        for (int part = 0; part < 16; part++)
            total += parts[part];
        if (lane == 0)
            sums[row] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
