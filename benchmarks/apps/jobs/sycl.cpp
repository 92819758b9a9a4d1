// The kernels of sycl.py, written as SYCL's tutorials write them. Each function waits for its work.
#include <sycl/sycl.hpp>

static sycl::queue *queue;

extern "C" {

void choose_device(bool gpu) {
    queue = new sycl::queue(gpu ? sycl::gpu_selector_v : sycl::cpu_selector_v,
                            sycl::property::queue::in_order());
}

float *allocate(size_t count) { return sycl::malloc_shared<float>(count, *queue); }

void element_wise(float *out, const float *x, const float *y, size_t count) {
    queue->parallel_for(count, [=](sycl::id<1> i) {
        out[i] = sycl::exp(-x[i] * x[i]) * sycl::sin(y[i]) + x[i];
    }).wait();
}

void reduction(float *out, const float *x, const float *y, size_t count) {
    *out = 0;
    queue->parallel_for(sycl::range(count), sycl::reduction(out, sycl::plus<>()),
                        [=](sycl::id<1> i, auto &sum) { sum += x[i] * y[i]; }).wait();
}

// A bitonic network. The count is a power of two.
void sort(float *out, const float *x, size_t count) {
    queue->copy(x, out, count);
    for (unsigned run = 2; run <= count; run *= 2)
        for (unsigned gap = run / 2; gap; gap /= 2)
            queue->parallel_for(count / 2, [=](sycl::id<1> id) {
                unsigned pair = id, low = 2 * pair - (pair & (gap - 1));
                float a = out[low], b = out[low + gap];
                bool swaps = (a > b) == !(low & run);
                out[low] = swaps ? b : a;
                out[low + gap] = swaps ? a : b;
            });
    queue->wait();
}

// `u` has a border of one cell around its n by n.
void stencil(float *out, const float *u, size_t n) {
    queue->parallel_for(sycl::range(n, n), [=](sycl::id<2> at) {
        const float *centre = u + (at[0] + 1) * (n + 2) + at[1] + 1;
        out[at[0] * n + at[1]] = centre[-1] + centre[1] + *(centre - n - 2) + centre[n + 2];
    }).wait();
}

void tiled_product(float *out, const float *a, const float *b, size_t n) {
    constexpr int TILE = 16;
    queue->submit([&](sycl::handler &handler) {
        sycl::local_accessor<float, 2> left({TILE, TILE}, handler), right({TILE, TILE}, handler);
        handler.parallel_for(sycl::nd_range<2>({n, n}, {TILE, TILE}), [=](sycl::nd_item<2> item) {
            size_t row = item.get_global_id(0), column = item.get_global_id(1);
            size_t y = item.get_local_id(0), x = item.get_local_id(1);
            float sum = 0;
            for (size_t start = 0; start < n; start += TILE) {
                left[y][x] = a[row * n + start + x];
                right[y][x] = b[(start + y) * n + column];
                sycl::group_barrier(item.get_group());
                for (int k = 0; k < TILE; k++)
                    sum += left[y][k] * right[k][x];
                sycl::group_barrier(item.get_group());
            }
            out[row * n + column] = sum;
        });
    }).wait();
}
}
