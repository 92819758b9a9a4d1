/* c = a b, where a is m by k and b is k by n, all in rows.
 *
 * A group takes a tile of c at a time. It copies a panel of b to local memory, where it stays in
 * the second-level cache, and passes strips of a over it. A work-item keeps two columns of a strip
 * in registers.
 */
#ifdef ISA_AVX512
#define STRIP_ROWS 12
#else
#define STRIP_ROWS 6
#endif
#define TILE_ROWS 516
#define TILE_COLUMNS 256
#define PANEL_DEPTH 256
#define STRIP_PITCH (PANEL_DEPTH + 16) /* keeps a strip's rows in different cache sets */

kernel __attribute__((reqd_work_group_size(16, 1, 1))) void
lanecl_matrix_multiply(global const float *a, global const float *b, global float *c, uint m,
                       uint n, uint k)
{
    local float panel[TILE_COLUMNS * PANEL_DEPTH]; /* in slices of 32 columns */
    local float strip[STRIP_ROWS][STRIP_PITCH];
    size_t lane = get_local_id(0);
    size_t across = ((size_t)n + TILE_COLUMNS - 1) / TILE_COLUMNS;
    size_t tiles = across * (((size_t)m + TILE_ROWS - 1) / TILE_ROWS);
    local float *own = panel + lane;

    for (size_t tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        size_t top = tile / across * TILE_ROWS, left = tile % across * TILE_COLUMNS;
        size_t bottom = min(top + TILE_ROWS, (size_t)m);
        size_t width = min(n - left, (size_t)TILE_COLUMNS);
        for (size_t front = 0; front < k || !front; front += PANEL_DEPTH) {
            size_t depth = min(k - front, (size_t)PANEL_DEPTH);
            for (size_t z = 0; z < depth; z++)
                for (size_t x = 0; x < width; x += 32) {
                    global const float *from = b + (front + z) * n + left + x + lane;
                    own[x * PANEL_DEPTH + z * 32] = x + lane < width ? from[0] : 0;
                    own[x * PANEL_DEPTH + z * 32 + 16] = x + lane + 16 < width ? from[16] : 0;
                }
            for (size_t y = top; y < bottom; y += STRIP_ROWS) {
                barrier(CLK_LOCAL_MEM_FENCE);
                for (size_t row = 0; row < STRIP_ROWS; row++)
                    for (size_t z = 0; z < depth; z += 16)
                        if (z + lane < depth)
                            strip[row][z + lane] = a[min(y + row, bottom - 1) * k + front + z + lane];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (size_t x = 0; x < width; x += 32) {
                    float first[STRIP_ROWS] = {0}, second[STRIP_ROWS] = {0};
                    local const float *columns = own + x * PANEL_DEPTH;
#pragma unroll 2
                    for (size_t z = 0; z < depth; z++) {
#pragma unroll
                        for (int row = 0; row < STRIP_ROWS; row++) {
                            first[row] += strip[row][z] * columns[z * 32];
                            second[row] += strip[row][z] * columns[z * 32 + 16];
                        }
                    }
#pragma unroll
                    for (int row = 0; row < STRIP_ROWS; row++) {
                        global float *to = c + (y + row) * n + left + x + lane;
                        if (y + row < bottom && x + lane < width)
                            to[0] = first[row] + (front ? to[0] : 0);
                        if (y + row < bottom && x + lane + 16 < width)
                            to[16] = second[row] + (front ? to[16] : 0);
                    }
                }
            }
        }
    }
}
