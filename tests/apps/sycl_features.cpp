// Each job makes DPC++ write another kind of SPIR-V. With an argument, one overruns its memory.
#include <complex>
#include <cstdio>
#include <sycl/sycl.hpp>
using namespace sycl;
namespace oneapi = ext::oneapi;

constexpr int COUNT = 256;
const nd_range<1> GROUPS(COUNT, 64);
constexpr specialization_id<int> FACTOR(3);
oneapi::experimental::device_global<int> shared_by_kernels;

queue q;
int *out = malloc_shared<int>(COUNT, q);

void expect(const char *job, event done, int index, int value) {
    done.wait_and_throw();
    std::printf("%s: %s\n", job, out[index] == value ? "right" : "WRONG");
    std::fill_n(out, COUNT, 0);
}

template <class Body> event in_groups(Body body) {
    return q.parallel_for(GROUPS, [=, out = out](nd_item<1> item) {
        out[item.get_global_id(0)] = body(item, int(item.get_local_id(0)));
    });
}

int main(int count, char **) {
    int *o = out;
    std::fill_n(o, COUNT, 0);
    if (count > 1) {
        q.parallel_for(GROUPS, [=](nd_item<1> item) {
             o[item.get_global_id(0) + 1] = 1; // one too far
         }).wait();
        return 0;
    }
    expect("complex", in_groups([](auto, int x) {
               return std::abs(std::exp(std::complex<float>(x, 1)) * std::complex<float>(3, 4));
           }), 2, 36);
    expect("narrow floats", in_groups([](auto, int x) {
               return float(sycl::sqrt(half(x * x))) + float(oneapi::bfloat16(float(x)));
           }), 5, 10);
    expect("bits", in_groups([](auto, int x) {
               unsigned product;
               return __builtin_bswap32(x << 24) + __builtin_mul_overflow(x, 1u << 31, &product);
           }), 7, 8);
    expect("work-group", in_groups([](auto item, int x) {
               auto all = item.get_group();
               return reduce_over_group(all, x, bit_or<>()) + group_broadcast(all, x, 5) +
                      inclusive_scan_over_group(all, short(1), plus<short>());
           }), 2, 63 + 5 + 3);
    expect("sub-group", in_groups([](auto item, int x) {
               auto lanes = item.get_sub_group();
               return shift_group_left(lanes, x, 1) + 10 * permute_group_by_xor(lanes, x, 3) +
                      100 * oneapi::group_ballot(lanes, x < 3).count();
           }), 2, 313);
    expect("local memory", in_groups([](auto item, int x) {
               auto &tile = *oneapi::group_local_memory<int[64]>(item.get_group());
               tile[x] += x;
               group_barrier(item.get_group());
               return tile[63 - x];
           }), 65, 62);
    expect("atomics", q.parallel_for(COUNT, [=](id<1>) {
               atomic_ref<int, memory_order::acq_rel, memory_scope::device>(*o) += 2;
           }), 0, 2 * COUNT);
    expect("hierarchy", q.submit([&](handler &h) {
               h.parallel_for_work_group(range(COUNT / 16), range(16), [=](group<1> all) {
                   int first = 100 * all.get_group_id(0);
                   all.parallel_for_work_item([&](h_item<1> item) {
                       o[item.get_global_id(0)] = first + item.get_local_id(0);
                   });
               });
           }), 18, 102);
    expect("specialisation", q.submit([&](handler &h) {
               h.set_specialization_constant<FACTOR>(7);
               h.parallel_for(COUNT, [=](item<1> i, kernel_handler constants) {
                   o[i] = i[0] * constants.get_specialization_constant<FACTOR>();
               });
           }), 6, 42);
    int five = 5;
    q.copy(&five, shared_by_kernels).wait();
    expect("device_global", q.single_task([=] { *o = shared_by_kernels; }), 0, 5);
}
