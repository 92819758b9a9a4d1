/* The inclusive running sums of each row. One addition for each element keeps up with memory. */
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
lanecl_prefix_sum(global const uint *input, global uint *output, uint rows, uint columns)
{
    for (size_t row = get_group_id(0); row < rows; row += get_num_groups(0)) {
        uint total = 0;
        for (size_t at = row * columns; at < (row + 1) * columns; at++)
            output[at] = total += input[at];
    }
}
