/* c = a b, where a is m by k and b is k by n, all in rows.
 *
 * A group is one vector of lanes, and takes a tile of c at a time. It copies a panel of b to local
 * memory, where it stays in the second-level cache, and passes strips of a over it. A work-item
 * keeps two columns of a strip's results in registers.
 */
#if VECTOR_BYTES >= 64
#define LANES 16
#define STRIP_ROWS 12
#else
#define LANES 8
#define STRIP_ROWS 6
#endif
#define SLICE (2 * LANES) /* the columns that are done at once */
#define TILE_ROWS 516
#define TILE_COLUMNS 256
#define PANEL_DEPTH 256
#define STRIP_PITCH (PANEL_DEPTH + 16) /* keeps a strip's rows in different cache sets */
#define EACH_ROW _Pragma("unroll") for (int row = 0; row < STRIP_ROWS; row++)

/* The panel is stored slice by slice, so that each is read in order. */
static void copy_panel(local float *panel, global const float *b, size_t pitch, size_t depth,
                       size_t width)
{
    size_t lane = get_local_id(0);
    for (size_t z = 0; z < depth; z++) {
        global const float *from = b + z * pitch + lane;
        local float *to = panel + z * SLICE + lane;
        size_t x = 0;
        for (; x + SLICE <= width; x += SLICE) {
            to[x * PANEL_DEPTH] = from[x];
            to[x * PANEL_DEPTH + LANES] = from[x + LANES];
        }
        if (x < width) {
            to[x * PANEL_DEPTH] = x + lane < width ? from[x] : 0;
            to[x * PANEL_DEPTH + LANES] = x + lane + LANES < width ? from[x + LANES] : 0;
        }
    }
}

static void copy_strip(local float *strip, global const float *a, size_t pitch, size_t height,
                       size_t depth)
{
    size_t lane = get_local_id(0), z = 0;
    for (; z + LANES <= depth; z += LANES)
        EACH_ROW
            strip[row * STRIP_PITCH + z + lane] = a[(row < height ? row : 0) * pitch + z + lane];
#pragma nounroll
    for (size_t row = 0; row < height; row++)
        if (z + lane < depth)
            strip[row * STRIP_PITCH + z + lane] = a[row * pitch + z + lane];
}

static void multiply_slice(global float *c, size_t pitch, local const float *strip,
                           local const float *slice, size_t height, size_t width, size_t depth,
                           bool adds)
{
    size_t lane = get_local_id(0);
    float first[STRIP_ROWS] = {0}, second[STRIP_ROWS] = {0};
#pragma unroll 4
    for (size_t z = 0; z < depth; z++)
        EACH_ROW {
            first[row] += strip[row * STRIP_PITCH + z] * slice[z * SLICE + lane];
            second[row] += strip[row * STRIP_PITCH + z] * slice[z * SLICE + lane + LANES];
        }
    c += lane;
    if (adds && height == STRIP_ROWS && width >= SLICE) {
        EACH_ROW {
            c[row * pitch] += first[row];
            c[row * pitch + LANES] += second[row];
        }
        return;
    }
    float results[STRIP_ROWS][2];
    EACH_ROW results[row][0] = first[row], results[row][1] = second[row];
#pragma nounroll
    for (size_t part = 0; part < 2 * height; part++) {
        size_t at = part / 2 * pitch + part % 2 * LANES;
        if (lane + part % 2 * LANES < width)
            c[at] = results[part / 2][part % 2] + (adds ? c[at] : 0);
    }
}

kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void
lanecl_matrix_multiply(global const float *a, global const float *b, global float *c, uint m,
                       uint n, uint k)
{
    local float panel[TILE_COLUMNS * PANEL_DEPTH], strip[STRIP_ROWS * STRIP_PITCH];
    size_t across = ((size_t)n + TILE_COLUMNS - 1) / TILE_COLUMNS;
    size_t tiles = across * (((size_t)m + TILE_ROWS - 1) / TILE_ROWS);
    /* The tiles are spread evenly over the groups, whether there are more of those or fewer. */
    size_t group = get_group_id(0), groups = get_num_groups(0);
    for (size_t tile = group * tiles / groups; tile < (group + 1) * tiles / groups; tile++) {
        size_t top = tile / across * TILE_ROWS, left = tile % across * TILE_COLUMNS;
        size_t bottom = min(top + TILE_ROWS, (size_t)m);
        size_t width = min(n - left, (size_t)TILE_COLUMNS);
        for (size_t front = 0; front < k || !front; front += PANEL_DEPTH) {
            size_t depth = min(k - front, (size_t)PANEL_DEPTH);
            copy_panel(panel, b + front * n + left, n, depth, width);
            for (size_t y = top; y < bottom; y += STRIP_ROWS) {
                size_t height = min(bottom - y, (size_t)STRIP_ROWS);
                barrier(CLK_LOCAL_MEM_FENCE);
                copy_strip(strip, a + y * k + front, k, height, depth);
                barrier(CLK_LOCAL_MEM_FENCE);
                for (size_t x = 0; x < width; x += SLICE)
                    multiply_slice(c + y * n + left + x, n, strip, panel + x * PANEL_DEPTH, height,
                                   width - x, depth, front);
            }
        }
    }
}
