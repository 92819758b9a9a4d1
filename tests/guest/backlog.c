/* `backlog CASE ROUNDS`: a busy application that leaves work to the driver's own threads.
 * Prints the most that was ever outstanding, and how much there was in all.
 */
#include <stdatomic.h>

#include "client.h"

enum { THREADS = 16 };

static struct client shared;
static int rounds, destructor_us;
static atomic_bool released_all;
static atomic_long outstanding, most_outstanding;
static pthread_mutex_t destructor_lock = PTHREAD_MUTEX_INITIALIZER;

static void count_one(void) {
    long now = ++outstanding, most = most_outstanding;
    while (now > most && !atomic_compare_exchange_weak(&most_outstanding, &most, now)) continue;
}

static void event_ended(cl_event event, cl_int status, void *unused) {
    (void)event, (void)unused;
    OK(status);
    outstanding--;
}

static void buffer_ended(cl_mem buffer, void *unused) {
    (void)buffer, (void)unused;
    if (destructor_us && !released_all) usleep(destructor_us);
    pthread_mutex_lock(&destructor_lock);
    outstanding--;
    pthread_mutex_unlock(&destructor_lock);
}

static void call_back(cl_command_queue queue) {
    cl_event event;
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    count_one();
    OK(clSetEventCallback(event, CL_COMPLETE, event_ended, NULL));
    OK(clReleaseEvent(event));
}

static void release_in_use(cl_command_queue queue) {
    cl_mem buffer = clCreateBuffer(shared.context, 0, 64, NULL, NULL);
    cl_event gate = clCreateUserEvent(shared.context, NULL);
    count_one();
    OK(clSetMemObjectDestructorCallback(buffer, buffer_ended, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 64, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    OK(clFinish(queue));
}

static void (*step)(cl_command_queue);

static void *work(void *unused) {
    cl_command_queue queue = clCreateCommandQueue(shared.context, shared.device, 0, NULL);
    for (int round = 0; round < rounds; round++) step(queue);
    OK(clReleaseCommandQueue(queue));
    return unused;
}

int main(int count, char **words) {
    EXPECT(count == 3);
    rounds = atoi(words[2]);
    alarm(300);
    shared = open_client(1);
    step = strcmp(words[1], "callbacks") ? release_in_use : call_back;
    int is_blocked = !strcmp(words[1], "blocked_destructors");
    destructor_us = strcmp(words[1], "slow_destructors") ? 0 : 5000;
    if (is_blocked) pthread_mutex_lock(&destructor_lock);
    run_threads(THREADS, work, 2 << 20);
    released_all = 1;
    if (is_blocked) pthread_mutex_unlock(&destructor_lock);
    while (outstanding) usleep(1000);
    launch(&shared, 5, NULL);
    read_and_expect(&shared, 1, 5);
    close_client(&shared);
    printf("%ld %d\n", most_outstanding, THREADS * rounds);
}
