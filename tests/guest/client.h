/* A small OpenCL application, in parts. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OK(call) EXPECT((call) == CL_SUCCESS)

static void fail(const char *what, int line) {
    fprintf(stderr, "line %d: %s\n", line, what);
    _exit(1);
}

enum { COUNT = 1024 };

struct client {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
};

/* The kernel stores `factor * i + offset` in element i. */
static cl_kernel build_kernel(cl_context context, int factor) {
    const char *source = "kernel void k(global int *o, int offset) {"
                         "    o[get_global_id(0)] = FACTOR * get_global_id(0) + offset; }";
    char options[32];
    snprintf(options, sizeof options, "-DFACTOR=%d", factor);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    return kernel;
}

static struct client open_client(int factor) {
    struct client client;
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &client.device, NULL));
    client.context = clCreateContext(NULL, 1, &client.device, NULL, NULL, NULL);
    client.queue = clCreateCommandQueue(client.context, client.device, 0, NULL);
    client.kernel = build_kernel(client.context, factor);
    client.buffer = clCreateBuffer(client.context, 0, COUNT * sizeof(int), NULL, NULL);
    return client;
}

static void launch(const struct client *client, int offset, cl_event *event) {
    size_t size = COUNT;
    OK(clSetKernelArg(client->kernel, 0, sizeof client->buffer, &client->buffer));
    OK(clSetKernelArg(client->kernel, 1, sizeof offset, &offset));
    OK(clEnqueueNDRangeKernel(client->queue, client->kernel, 1, NULL, &size, NULL, 0, NULL, event));
}

static void expect_values(const int *values, int factor, int offset) {
    for (int i = 0; i < COUNT; i++) EXPECT(values[i] == factor * i + offset);
}

static void read_and_expect(const struct client *client, int factor, int offset) {
    int values[COUNT];
    OK(clEnqueueReadBuffer(client->queue, client->buffer, CL_TRUE, 0, sizeof values, values, 0,
                           NULL, NULL));
    expect_values(values, factor, offset);
}

static void close_client(const struct client *client) {
    OK(clReleaseContext(client->context));
    OK(clReleaseMemObject(client->buffer));
    OK(clReleaseKernel(client->kernel));
    OK(clReleaseCommandQueue(client->queue));
}

static void run_threads(int count, void *(*work)(void *), size_t stack_bytes) {
    pthread_t threads[count];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    for (long i = 0; i < count; i++) OK(pthread_create(&threads[i], &attributes, work, (void *)i));
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
