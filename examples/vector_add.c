/* Adds two vectors, checks the sum and prints the times.
 *
 *     cc vector_add.c -o vector_add -lOpenCL && lanecl run -- ./vector_add
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef LANECL_DEMO /* `make demo` needs no Khronos headers: it includes lanecl's own */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#endif

static const char *source =
    "kernel void add(global const float *a, global const float *b, global float *sum) {\n"
    "    size_t i = get_global_id(0);\n"
    "    sum[i] = a[i] + b[i];\n"
    "}\n";

static void check(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with error %d\n", step, status);
    exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void) {
    enum { COUNT = 1 << 22 };
    static float vectors[3][COUNT];
    for (int i = 0; i < COUNT; i++) {
        vectors[0][i] = i;
        vectors[1][i] = i % 7;
    }

    double started = milliseconds();
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking its name");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "creating a program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "add", &status);
    check(status, "creating a kernel");

    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) {
        buffers[i] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof vectors[i], vectors[i], &status);
        check(status, "creating a buffer");
        check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]), "setting an argument");
    }

    size_t size = COUNT;
    double finished[2];
    for (int run = 0; run < 2; run++) {
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL), "launch");
        check(clFinish(queue), "waiting");
        finished[run] = milliseconds();
    }
    status = clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof vectors[2], vectors[2], 0,
                                 NULL, NULL);
    check(status, "reading the sum");

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += vectors[2][i] != vectors[0][i] + vectors[1][i];
    printf("%s\n%d additions, %d wrong: first result after %.1f ms, the next in %.2f ms\n", name,
           COUNT, wrong, finished[0] - started, finished[1] - finished[0]);

    for (int i = 0; i < 3; i++) clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return wrong != 0;
}
