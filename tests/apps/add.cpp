// A client of the Khronos C++ bindings.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>

int main() {
    std::vector<int> values{1, 2, 3};
    cl::Program program("kernel void add(global int *v, int n) { v[get_global_id(0)] += n; }", true);
    cl::Buffer buffer(values.begin(), values.end(), false);
    cl::KernelFunctor<cl::Buffer, int>(program, "add")(cl::EnqueueArgs(values.size()), buffer, 10);
    cl::copy(buffer, values.begin(), values.end());
    std::cout << cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>();
    for (int value : values) std::cout << ' ' << value;
}
