/* Hosts that make life hard for a driver: `host SCENARIO`. Python hosts load it as a library. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../../runtime/native/processor.h"

#include "client.h"

void compute(int factor) {
    struct client client = open_client(factor);
    launch(&client, 5, NULL);
    read_and_expect(&client, factor, 5);
    close_client(&client);
}

static void *compute_in_thread(void *index) {
    compute(1 + (long)index % 2);
    return NULL;
}

static void plain(void) { compute(3); }
static void racing_threads(void) { run_threads(32, compute_in_thread, 1 << 20); }
static void small_stack(void) { run_threads(1, compute_in_thread, 128 << 10); }

static void closed_streams(void) {
    for (int stream = 0; stream < 3; stream++) close(stream);
    compute(3);
    /* What the host writes to its closed streams must not reach the compiler or the cache. */
    for (int stream = 0; stream < 3; stream++) EXPECT(fcntl(stream, F_GETFD) == -1);
    compute(4);
}

static void directory_as_stdin(void) {
    dup2(open("/", O_RDONLY), STDIN_FILENO);
    compute(3);
    char byte;
    EXPECT(read(STDIN_FILENO, &byte, 1) == -1 && errno == EISDIR);
}

struct process_state {
    void *handlers[NSIG];
    sigset_t blocked;
    char locale[256], folder[4096];
    float_state float_mode;
    int rounding, variables;
};

static void observe(struct process_state *state) {
    memset(state, 0, sizeof *state);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action)) state->handlers[number] = action.sa_handler;
    }
    pthread_sigmask(SIG_BLOCK, NULL, &state->blocked);
    strcpy(state->locale, setlocale(LC_ALL, NULL));
    EXPECT(getcwd(state->folder, sizeof state->folder));
    state->float_mode = float_mode();
    state->rounding = fegetround();
    while (environ[state->variables]) state->variables++;
}

static void state_is_kept(void) {
    struct process_state before, after;
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    set_float_mode(float_mode() | FLUSH_DENORMALS);
    observe(&before);
    for (int factor = 3; factor < 5; factor++) compute(factor);
    observe(&after);
    EXPECT(!memcmp(&before, &after, sizeof before));
}

/* A host that takes its signals with sigwait loses them to any thread that does not block them. */
static void signals_reach_the_host(void) {
    compute(3);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    compute(3);
    EXPECT(sigwaitinfo(&set, NULL) == SIGUSR1);
}

static void ignored_children(void) {
    signal(SIGCHLD, SIG_IGN);
    compute(3);
    compute(4);
}

static void deleted_working_folder(void) {
    char name[] = "gone-XXXXXX";
    EXPECT(mkdtemp(name) && !chdir(name));
    char *path = getcwd(NULL, 0);
    EXPECT(!rmdir(path));
    free(path);
    compute(3);
}

static pid_t start_child(void (*work)(void)) {
    pid_t child = fork();
    if (!child) {
        alarm(120);
        work();
        exit(0);
    }
    return child;
}

static void expect_success(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void in_child(void (*work)(void)) { expect_success(start_child(work)); }

static void compute_and_fork_again(void) {
    compute(4);
    in_child(plain);
}

static atomic_bool forks_done;

static void *fork_or_compute(void *index) {
    if (index) {
        while (!forks_done) compute(3);
        return NULL;
    }
    /* Without waiting between them, so that they fall in each phase of the driver's start. */
    pid_t children[12];
    for (int i = 0; i < 12; i++) {
        usleep(4000);
        children[i] = start_child(plain);
    }
    forks_done = 1;
    for (int i = 0; i < 12; i++) expect_success(children[i]);
    return NULL;
}

static void forks(void) {
    in_child(plain);
    compute(3);
    in_child(compute_and_fork_again);
    compute(5);
}

static void forks_beside_busy_threads(void) {
    in_child(plain); /* fills the cache */
    cl_uint platforms;
    OK(clGetPlatformIDs(0, NULL, &platforms)); /* the loader's own start is not safe from forks */
    run_threads(3, fork_or_compute, 1 << 20);
}

static void exit_in_flight(void) {
    struct client client = open_client(3);
    for (int i = 0; i < 5000; i++) launch(&client, i, NULL);
    cl_event never = clCreateUserEvent(client.context, NULL);
    OK(clEnqueueBarrierWithWaitList(client.queue, 1, &never, NULL));
    launch(&client, 0, NULL);
}

/* Orphans come to this process, which waits for them all: one that stays makes it hang. */
static void nothing_outlives_the_host(void) {
    OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
    in_child(exit_in_flight);
    alarm(120);
    while (wait(NULL) > 0) continue;
}

static void memory_cap(void) {
    struct client client = open_client(3);
    launch(&client, 1, NULL);
    OK(clFinish(client.queue));
    long pages;
    FILE *usage = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(usage, "%ld", &pages) == 1);
    fclose(usage);
    struct rlimit cap = {pages * getpagesize() + (64 << 20), RLIM_INFINITY};
    OK(setrlimit(RLIMIT_AS, &cap));
    cl_int status;
    EXPECT(!clCreateBuffer(client.context, 0, 128 << 20, NULL, &status));
    EXPECT(status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY);
    launch(&client, 2, NULL);
    read_and_expect(&client, 3, 2);
}

static struct client late_client;

static void finish_late_client(void) {
    launch(&late_client, 7, NULL);
    read_and_expect(&late_client, 3, 7);
    close_client(&late_client);
    puts("released at exit");
}

void release_at_exit(void) {
    atexit(finish_late_client);
    late_client = open_client(3);
}

#define SCENARIO(name) {#name, name}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(plain),          SCENARIO(racing_threads),     SCENARIO(small_stack),
    SCENARIO(closed_streams), SCENARIO(directory_as_stdin), SCENARIO(deleted_working_folder),
    SCENARIO(state_is_kept),  SCENARIO(ignored_children),   SCENARIO(signals_reach_the_host),
    SCENARIO(forks),          SCENARIO(exit_in_flight),     SCENARIO(forks_beside_busy_threads),
    SCENARIO(memory_cap),     SCENARIO(release_at_exit),    SCENARIO(nothing_outlives_the_host),
};

int main(int count, char **words) {
    EXPECT(count == 2);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, words[1])) continue;
        scenarios[i].run();
        return 0;
    }
    return 2;
}
