/* `soak CALLS`: 16 threads build, launch, map and release, and check every result.
 * Prints the resident memory in KiB after the first quarter of the calls, and at the end.
 */
#include <stdatomic.h>

#include "client.h"

enum { THREADS = 16, FACTORS = 4, CALLS_PER_ROUND = 5 };

static struct client shared;
static long rounds;
static atomic_long callbacks_due;

static void count_callback(cl_event event, cl_int status, void *unused) {
    (void)event, (void)unused;
    OK(status);
    callbacks_due--;
}

static void map_and_expect(const struct client *client, cl_event after, int factor, int offset) {
    int *values = clEnqueueMapBuffer(client->queue, client->buffer, CL_TRUE, CL_MAP_READ, 0,
                                     COUNT * sizeof(int), 1, &after, NULL, NULL);
    EXPECT(values);
    expect_values(values, factor, offset);
    OK(clEnqueueUnmapMemObject(client->queue, client->buffer, values, 0, NULL, NULL));
}

static void *work(void *index) {
    unsigned seed = (long)index;
    int factor = 1;
    struct client client = shared;
    /* Half of the threads share one queue. */
    if (seed % 2)
        client.queue = clCreateCommandQueue(shared.context, shared.device, 0, NULL);
    else
        OK(clRetainCommandQueue(client.queue));
    client.kernel = build_kernel(client.context, factor);
    OK(clRetainContext(client.context));
    client.buffer = clCreateBuffer(client.context, 0, COUNT * sizeof(int), NULL, NULL);

    for (long round = 0; round < rounds; round++) {
        int choice = rand_r(&seed) % 100, offset = rand_r(&seed) % 1000;
        if (choice == 0) {
            OK(clReleaseKernel(client.kernel));
            factor = 1 + offset % FACTORS;
            client.kernel = build_kernel(client.context, factor);
        } else if (choice < 10) {
            OK(clReleaseMemObject(client.buffer));
            client.buffer = clCreateBuffer(client.context, 0, COUNT * sizeof(int), NULL, NULL);
        }
        cl_event done;
        launch(&client, offset, &done);
        if (choice % 16 == 1) {
            callbacks_due++;
            OK(clSetEventCallback(done, CL_COMPLETE, count_callback, NULL));
        }
        if (choice % 2)
            map_and_expect(&client, done, factor, offset);
        else
            read_and_expect(&client, factor, offset);
        OK(clReleaseEvent(done));
    }
    close_client(&client);
    return NULL;
}

static long resident_kib(void) {
    long pages;
    FILE *usage = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(usage, "%*d %ld", &pages) == 1);
    fclose(usage);
    return pages * getpagesize() / 1024;
}

/* The tuner loads its modules once, when a kernel first gets hot: before the first reading. */
static void start_tuner(void) {
    size_t size = 1 << 24;
    struct client client = shared;
    client.buffer = clCreateBuffer(client.context, 0, size * sizeof(int), NULL, NULL);
    launch(&client, 0, NULL);
    for (int i = 0; i < 40; i++)
        OK(clEnqueueNDRangeKernel(client.queue, client.kernel, 1, NULL, &size, NULL, 0, NULL,
                                  NULL));
    OK(clFinish(client.queue));
    OK(clReleaseMemObject(client.buffer));
}

int main(int count, char **words) {
    EXPECT(count == 2);
    shared = open_client(1);
    start_tuner();
    for (int quarters = 1; quarters <= 3; quarters += 2) {
        rounds = atol(words[1]) * quarters / (4 * THREADS * CALLS_PER_ROUND);
        run_threads(THREADS, work, 2 << 20);
        while (callbacks_due) usleep(1000);
        printf("%ld\n", resident_kib());
    }
    close_client(&shared);
}
