// A 5x5 median filter of bytes, by insertion into a sorted window.
__kernel void median(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    uchar window[25];
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            uchar value = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            int at = count++;
            for (; at > 0 && window[at - 1] > value; at--)
                window[at] = window[at - 1];
            window[at] = value;
        }
    out[y * width + x] = window[12];
}

// The same by a partial selection sort, with a swap under a branch.
__kernel void median_by_swaps(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    uchar window[25];
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            window[count++] = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    for (int i = 0; i <= 12; i++)
        for (int j = i + 1; j < 25; j++)
            if (window[j] < window[i]) {
                uchar least = window[j];
                window[j] = window[i];
                window[i] = least;
            }
    out[y * width + x] = window[12];
}
