// Boost.Compute's algorithms against the standard library's.
#define CL_TARGET_OPENCL_VERSION 300
#include <algorithm>
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/max_element.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/mapped_view.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/types/struct.hpp>
#include <cassert>
#include <numeric>
#include <random>

namespace compute = boost::compute;

struct __attribute__((packed)) Record {
    char tag;
    int value;
};
BOOST_COMPUTE_ADAPT_STRUCT(Record, Record, (tag, value))

template <class Iterator> std::vector<int> download(Iterator first, Iterator last)
{
    std::vector<int> result(last - first);
    compute::copy(first, last, result.begin());
    return result;
}

int main()
{
    std::mt19937 random(1);
    std::vector<int> host(100003), want(host.size());
    std::generate(host.begin(), host.end(), [&] { return int(random() % 2001) - 1000; });
    compute::vector<int> values(host), out(host.size());

    compute::inclusive_scan(values.begin(), values.end(), out.begin());
    std::partial_sum(host.begin(), host.end(), want.begin());
    assert(download(out.begin(), out.end()) == want);

    assert(*compute::max_element(out.begin(), out.end()) == *max_element(want.begin(), want.end()));

    auto end = compute::copy_if(values.begin(), values.end(), out.begin(), compute::lambda::_1 > 0);
    want.clear();
    std::copy_if(host.begin(), host.end(), back_inserter(want), [](int n) { return n > 0; });
    assert(download(out.begin(), end) == want);

    compute::mapped_view<int> unaligned(host.data() + 1, host.size() - 1);
    int sum = 0;
    compute::reduce(unaligned.begin(), unaligned.end(), &sum);
    assert(sum == std::accumulate(host.begin() + 1, host.end(), 0));

    std::vector<Record> records;
    want.clear();
    for (int value : host) {
        records.push_back({char(value % 7), value});
        want.push_back(value % 7 * value);
    }
    compute::vector<Record> packed(records);
    BOOST_COMPUTE_FUNCTION(int, product, (Record r), { return r.tag * r.value; });
    compute::transform(packed.begin(), packed.end(), out.begin(), product);
    assert(download(out.begin(), out.end()) == want);

    compute::sort(values.begin(), values.end());
    std::sort(host.begin(), host.end());
    assert(download(values.begin(), values.end()) == host);
}
