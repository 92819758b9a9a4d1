/* Drives the runtime's C alone, with more threads than cores. Usage: scheduler_checks NAME.
 * Link it with --wrap=pthread_mutex_lock. */
#include "runtime/native/channel.h"
#include "runtime/native/processor.h"
#include "runtime/scheduler/native/scheduler.h"
#include "runtime/scheduler/native/transfer.h"
#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 16, CLIENTS = 6, SECONDS_ALLOWED = 60 };

static atomic_ulong locks, calls;

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    atomic_fetch_add_explicit(&locks, 1, memory_order_relaxed);
    return __real_pthread_mutex_lock(mutex);
}

struct probe {
    struct command command;
    struct work work;
    void (*body)(struct probe *, uint64_t first, uint64_t end);
    atomic_ulong done, arrived;
    unsigned char *visits;
    struct probe *prerequisite;
    pthread_t thread;
    unsigned link;
};

static struct work plan(struct command *command)
{
    return ((struct probe *)command)->work;
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    struct probe *probe = (struct probe *)command;
    assert(first < end && end <= probe->work.count && float_mode() == DEFAULT_FLOAT_MODE);
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    if (probe->body)
        probe->body(probe, first, end);
    atomic_fetch_add_explicit(&probe->done, end - first, memory_order_relaxed);
    return true;
}

static struct work pieces(uint64_t count, uint64_t row, uint64_t cost_ns)
{
    return (struct work){.count = count, .row = row, .cost_ns = cost_ns};
}

static struct probe *new_probe(struct work work, void (*body)(struct probe *, uint64_t, uint64_t))
{
    static const struct command_class class = {.plan = plan, .run = run};
    struct probe *probe = command_create(&class, sizeof *probe, 0);
    memset(&probe->work, 0, sizeof *probe - sizeof probe->command);
    probe->work = work;
    probe->body = body;
    return probe;
}

static struct queue in_order = {.threads = THREADS, .in_order = true};

static void run_and_release(struct probe *probe)
{
    assert(queue_submit(&in_order, &probe->command, 0, NULL, false));
    assert(command_wait(&probe->command) == STATUS_COMPLETE && probe->done == probe->work.count);
    command_release(&probe->command);
}

/* A trillion pieces take a few locks for each thread, and a few thousand ranges. */
static void cost_per_piece(void)
{
    run_and_release(new_probe(pieces(1ul << 40, 1 << 20, COST_UNKNOWN), NULL));
    assert(locks < 16 * THREADS && calls <= 300 * THREADS);
}

static void meet(struct probe *probe, uint64_t first, uint64_t end)
{
    assert(first % probe->work.row == 0 && end % probe->work.row == 0);
    for (probe->arrived++; probe->arrived < THREADS;)
        sched_yield();
}

static void all_threads_take_part(void)
{
    for (int round = 0; round < 3; round++, usleep(5000))
        run_and_release(new_probe(pieces(7 * 3000, 7, COST_UNKNOWN), meet));
}

static void stall_at_start(struct probe *probe, uint64_t first, uint64_t end)
{
    while (first == 0 && probe->done < probe->work.count - end)
        sched_yield();
    assert(end - first < probe->work.count / THREADS / 2);
}

static void a_stalled_share_is_stolen(void)
{
    run_and_release(new_probe(pieces(1 << 20, 1, COST_UNKNOWN), stall_at_start));
}

static void slow_then_meet(struct probe *probe, uint64_t first, uint64_t end)
{
    (void)end;
    if (first == 0)
        usleep(5000);
    else
        meet(probe, 0, 0);
}

static void a_wrong_estimate_is_corrected(void)
{
    run_and_release(new_probe(pieces(4096, 1, 100), slow_then_meet));
}

static struct work waiting_pieces(uint64_t count, uint64_t cost_ns)
{
    return (struct work){.count = count, .row = 1, .cost_ns = cost_ns, .may_wait = true};
}

static void await_lower_pieces(struct probe *probe, uint64_t first, uint64_t end)
{
    assert(end == first + 1);
    while (probe->done < first)
        sched_yield();
}

static void the_lowest_piece_always_runs(void)
{
    for (uint64_t count = 1; count < 200; count += 13)
        run_and_release(new_probe(waiting_pieces(count, count % 2 ? 100 : COST_UNKNOWN),
                                  await_lower_pieces));
}

static void waiting_pieces_get_every_thread(void)
{
    for (uint64_t count = THREADS; count < 4 * THREADS; count *= 2)
        run_and_release(new_probe(waiting_pieces(count, 100), meet));
}

static void nobody_needs_to_wait(void)
{
    for (int round = 0; round < 30; round++, usleep(round * 100)) {
        struct probe *probe = new_probe(pieces(1, 1, 100), NULL);
        assert(queue_submit(&in_order, &probe->command, 0, NULL, false));
        while (command_status(&probe->command))
            sched_yield();
        command_release(&probe->command);
    }
}

static void follow(struct probe *probe, uint64_t first, uint64_t end)
{
    assert(!probe->prerequisite || probe->prerequisite->done == end - first);
}

static void a_flood_of_small_commands_keeps_its_order(void)
{
    enum { COMMANDS = 5000 };
    static struct probe *probes[COMMANDS];
    for (int i = 0; i < COMMANDS; i++) {
        probes[i] = new_probe(pieces(1, 1, 100), follow);
        probes[i]->prerequisite = i ? probes[i - 1] : NULL;
        assert(queue_submit(&in_order, &probes[i]->command, 0, NULL, false));
    }
    while (command_status(&probes[COMMANDS - 1]->command))
        sched_yield();
    for (int i = 0; i < COMMANDS; i++)
        command_release(&probes[i]->command);
}

enum { LINKS = 6000, LINK_PIECES = 200, LINK_NS = 60000 };
static unsigned link_cells[2][LINK_PIECES];

/* Each piece reads what a piece of another thread wrote in the command before. */
static void pass_on(struct probe *probe, uint64_t first, uint64_t end)
{
    unsigned link = probe->link;
    for (uint64_t piece = first; piece < end; piece++) {
        assert(link_cells[link % 2][LINK_PIECES - 1 - piece] == link);
        link_cells[(link + 1) % 2][piece] = link + 1;
    }
}

static struct command *submit_link(unsigned link, uint64_t cost_ns, struct command *gate)
{
    struct probe *probe = new_probe(pieces(LINK_PIECES, 1, cost_ns), pass_on);
    probe->link = link;
    assert(queue_submit(&in_order, &probe->command, gate && !link, &gate, false));
    return &probe->command;
}

static void a_chain_takes_about_one_lock_a_command(void)
{
    struct command *gate = command_create_user(NULL, 0);
    for (unsigned link = 0; link < LINKS; link++)
        command_release(submit_link(link, LINK_NS, gate));
    locks = 0;
    command_conclude(gate, STATUS_COMPLETE);
    queue_finish(&in_order);
    assert(link_cells[LINKS % 2][0] == LINKS);
    assert(locks < 2 * LINKS);
    command_release(gate);
}

static void a_chain_with_gaps_and_waits_keeps_its_order(void)
{
    static const uint64_t costs[] = {100, 9000, LINK_NS, LINK_NS, LINK_NS, COST_UNKNOWN};
    unsigned seed = 1;
    struct command *earlier = submit_link(0, LINK_NS, NULL);
    for (unsigned link = 1; link < LINKS / 2; link++) {
        struct command *command = submit_link(link, costs[rand_r(&seed) % 6], NULL);
        if (rand_r(&seed) % 4 == 0)
            command_wait(earlier);
        while (rand_r(&seed) % 64 == 0 && command_status(command))
            usleep(rand_r(&seed) % 100);
        command_release(earlier);
        earlier = command;
    }
    while (command_status(earlier))
        usleep(100);
    command_release(earlier);
}

static atomic_bool may_end;

static void await_the_host(struct probe *probe, uint64_t first, uint64_t end)
{
    (void)probe, (void)first, (void)end;
    while (!may_end)
        sched_yield();
}

static void a_waiter_stays_out_of_later_commands(void)
{
    for (int turn = 0; turn < 50; turn++) {
        struct probe *awaited = new_probe(pieces(64, 1, LINK_NS), NULL);
        struct probe *later = new_probe(pieces(64, 1, LINK_NS), await_the_host);
        may_end = false;
        assert(queue_submit(&in_order, &awaited->command, 0, NULL, true));
        assert(queue_submit(&in_order, &later->command, 0, NULL, true));
        command_wait(&awaited->command);
        may_end = true;
        while (command_status(&later->command))
            usleep(100);
        command_release(&awaited->command);
        command_release(&later->command);
    }
}

static void note_thread(struct probe *probe, uint64_t first, uint64_t end)
{
    (void)first, (void)end;
    probe->thread = pthread_self();
}

static void *wait_and_tell_who_ran(void *unused)
{
    struct probe *probe = new_probe(pieces(1, 1, 100), note_thread);
    set_float_mode(DEFAULT_FLOAT_MODE | FLUSH_DENORMALS);
    fesetround(FE_UPWARD);
    float_state own_mode = float_mode();
    assert(queue_submit(&in_order, &probe->command, 0, NULL, true));
    command_wait(&probe->command);
    assert(float_mode() == own_mode && fegetround() == FE_UPWARD);
    void *result = pthread_equal(probe->thread, pthread_self()) ? &in_order : unused;
    command_release(&probe->command);
    return result;
}

static void a_waiter_helps_if_its_stack_allows(void)
{
    assert(wait_and_tell_who_ran(NULL));
#ifndef __SANITIZE_THREAD__ /* It enlarges small stacks. */
    pthread_attr_t attributes;
    pthread_t thread;
    void *helped;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    assert(!pthread_create(&thread, &attributes, wait_and_tell_who_ran, NULL));
    assert(!pthread_join(thread, &helped) && !helped);
#endif
}

/* Plain reads and writes, so that ThreadSanitizer sees any missing order. */
static void visit(struct probe *probe, uint64_t first, uint64_t end)
{
    const struct probe *before = probe->prerequisite;
    for (uint64_t piece = first; piece < end; piece++)
        probe->visits[piece] += before ? before->visits[piece % before->work.count] : 1;
}

static void *random_graph(void *seed_as_pointer)
{
    enum { COMMANDS = 400 };
    static const uint64_t costs[] = {100, 30000, 300000, COST_UNKNOWN};
    unsigned seed = (unsigned)(uintptr_t)seed_as_pointer;
    struct queue queues[] = {{.threads = THREADS, .in_order = true}, {.threads = 3}};
    struct probe *probes[COMMANDS];
    for (int i = 0; i < COMMANDS; i++) {
        struct work work =
            pieces(1 + rand_r(&seed) % 3000, 1 + rand_r(&seed) % 70, costs[rand_r(&seed) % 4]);
        work.cost_is_certain = rand_r(&seed) % 2;
        work.may_wait = !work.cost_is_certain && rand_r(&seed) % 4 == 0;
        struct probe *probe = probes[i] = new_probe(work, visit);
        probe->visits = calloc(work.count, 1);
        probe->prerequisite = i && rand_r(&seed) % 2 ? probes[rand_r(&seed) % i] : NULL;
        command_add_flags(&probe->command, rand_r(&seed) % 16 ? 0 : rand_r(&seed) % 4);
        struct queue *queue = &queues[rand_r(&seed) % 2];
        struct command *before = (struct command *)probe->prerequisite;
        assert(queue_submit(queue, &probe->command, !!before, &before, false));
        if (rand_r(&seed) % 8 == 0)
            command_wait(&probes[rand_r(&seed) % (i + 1)]->command);
    }
    queue_finish(&queues[0]);
    queue_finish(&queues[1]);
    for (int i = 0; i < COMMANDS; i++) {
        for (uint64_t piece = 0; piece < probes[i]->work.count; piece++)
            assert(probes[i]->visits[piece] == 1);
        free(probes[i]->visits);
        command_release(&probes[i]->command);
    }
    return NULL;
}

static void random_graphs(void)
{
    pthread_t clients[CLIENTS];
    for (uintptr_t i = 0; i < CLIENTS; i++)
        assert(!pthread_create(&clients[i], NULL, random_graph, (void *)i));
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);
}

static void a_copy_drops_its_pin_and_concludes(void)
{
    enum { BYTES = (3 << 20) + 5 };
    char *source = malloc(BYTES), *target = malloc(BYTES);
    memset(source, 9, BYTES);
    struct resource resource = {1};
    struct place to = {.address = (uintptr_t)target}, from = {.address = (uintptr_t)source};
    struct command *copy = command_create_copy(&to, &from, &(struct extent){BYTES, 1, 1}, 1);
    command_use(copy, &resource);
    command_add_flags(copy, COMMAND_HAS_EPILOGUE);
    assert(command_watch(copy, STATUS_COMPLETE, 77));
    assert(queue_submit(&in_order, copy, 0, NULL, false));
    assert(channel_receive(CHANNEL_EPILOGUES) == (uintptr_t)copy && !memcmp(source, target, BYTES));
    assert(command_status(copy) == STATUS_RUNNING && command_conclude(copy, STATUS_COMPLETE));
    assert(channel_receive(CHANNEL_UNPINNED) == (uintptr_t)&resource);
    assert(channel_receive(CHANNEL_WATCHERS) == 77);
    command_release(copy);
    free(source);
    free(target);
}

#define CHECK(name)                                                                                \
    if (!strcmp(argv[argc - 1], #name))                                                            \
    return name(), 0

int main(int argc, char **argv)
{
    alarm(SECONDS_ALLOWED);
    scheduler_configure(THREADS);
    CHECK(cost_per_piece);
    CHECK(all_threads_take_part);
    CHECK(a_stalled_share_is_stolen);
    CHECK(a_wrong_estimate_is_corrected);
    CHECK(the_lowest_piece_always_runs);
    CHECK(waiting_pieces_get_every_thread);
    CHECK(nobody_needs_to_wait);
    CHECK(a_waiter_helps_if_its_stack_allows);
    CHECK(a_flood_of_small_commands_keeps_its_order);
    CHECK(a_chain_takes_about_one_lock_a_command);
    CHECK(a_chain_with_gaps_and_waits_keeps_its_order);
    CHECK(a_waiter_stays_out_of_later_commands);
    CHECK(random_graphs);
    CHECK(a_copy_drops_its_pin_and_concludes);
    return 2;
}
