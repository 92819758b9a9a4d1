// A neural network's 3x3 convolution of small pictures with many channels, one output a work-item.
__kernel void layer(__global const float *in, __global const float *weights, __global float *out,
                    int channels, int size)
{
    int id = get_global_id(0), x = id % size, y = id / size % size, filter = id / (size * size);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int row = y + ky - 1, column = x + kx - 1;
                if (row >= 0 && row < size && column >= 0 && column < size)
                    sum += in[(c * size + row) * size + column] *
                           weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
    out[id] = fmax(sum, 0.0f);
}
