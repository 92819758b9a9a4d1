// Heat spreads through a rod whose ends are insulated, so its total stays the same.
//
//   icpx -fsycl -O2 sycl_heat.cpp -o heat
//   lanecl run -- ./heat
#include <cstdio>
#include <sycl/sycl.hpp>
#include <utility>

int main() {
    constexpr size_t CELLS = 1 << 16;
    constexpr int STEPS = 1000;
    sycl::queue queue(sycl::property::queue::in_order{});
    auto platform = queue.get_device().get_platform();
    std::printf("Running on %s\n", platform.get_info<sycl::info::platform::name>().c_str());

    double *now = sycl::malloc_shared<double>(CELLS, queue);
    double *next = sycl::malloc_shared<double>(CELLS, queue);
    double *total = sycl::malloc_shared<double>(1, queue);
    *total = 0;

    queue.parallel_for(CELLS, [=](size_t i) { now[i] = i == CELLS / 2 ? 1000 : 0; });
    for (int step = 0; step < STEPS; step++) {
        queue.parallel_for(CELLS, [=](size_t i) {
            double left = now[i ? i - 1 : i], right = now[i + 1 < CELLS ? i + 1 : i];
            next[i] = now[i] + 0.25 * (left - 2 * now[i] + right);
        });
        std::swap(now, next);
    }
    queue.parallel_for(sycl::range(CELLS), sycl::reduction(total, sycl::plus<>()),
                       [=](sycl::id<1> i, auto &sum) { sum += now[i]; });
    queue.wait();

    std::printf("After %d steps the peak is %.3f and the total %.3f\n", STEPS, now[CELLS / 2],
                *total);
    for (double *block : {now, next, total})
        sycl::free(block, queue);
}
