/* `children ROUNDS`: threads launch recursions that mix every kind of child, on one device queue.
 * Prints the resident memory in KiB after the first quarter of the rounds, and at the end.
 */
#include "client.h"

enum { THREADS = 3 };

static const char *source =
    "#define GO(size, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL,"
    "    ndrange_1D(size), __VA_ARGS__)\n"
    "void split(global int *o, int first, int n) {"
    "    int m = n / 2;"
    "    if (n == 1) {"
    "        o[first] += first;"
    "    } else if (n == 32 && first % 64) {"
    "        GO(n, ^{ o[first + get_global_id(0)] += first + get_global_id(0); });"
    "    } else if (n == 16 && first % 128 == 0) {"
    "        clk_event_t gate = create_user_event(), done;"
    "        GO(1, 1, &gate, &done, ^{ split(o, first, m); });"
    "        GO(1, 1, &done, NULL, ^{ split(o, first + m, m); });"
    "        GO(1, ^{ set_user_event_status(gate, CL_COMPLETE), release_event(gate); });"
    "    } else {"
    "        GO(1, ^{ split(o, first, m); });"
    "        GO(1, ^{ split(o, first + m, m); });"
    "    }"
    "}"
    "kernel void k(global int *o, int offset) {"
    "    int i = get_global_id(0);"
    "    o[i] = offset;"
    "    if (i % 256 == 0) split(o, i, 256);"
    "}";

static struct client shared;
static cl_program program;
static long rounds;

static void print_resident_memory(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    printf("%ld\n", pages * getpagesize() / 1024);
}

static void *work(void *index) {
    struct client client = shared;
    OK(clRetainContext(client.context));
    client.queue = clCreateCommandQueue(client.context, client.device, 0, NULL);
    client.kernel = clCreateKernel(program, "k", NULL);
    client.buffer = clCreateBuffer(client.context, 0, COUNT * sizeof(int), NULL, NULL);
    for (long round = 0; round < rounds; round++) {
        launch(&client, round, NULL);
        read_and_expect(&client, 1, round);
        if (!index && round == rounds / 4)
            print_resident_memory();
    }
    close_client(&client);
    return NULL;
}

int main(int count, char **words) {
    EXPECT(count == 2);
    rounds = atol(words[1]);
    shared = open_client(1);
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    EXPECT(clCreateCommandQueueWithProperties(shared.context, shared.device, properties, NULL));
    program = clCreateProgramWithSource(shared.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
    run_threads(THREADS, work, 8 << 20);
    print_resident_memory();
    return 0;
}
