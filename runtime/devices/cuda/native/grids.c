#include "runtime/devices/cuda/native/grids.h"

#include "runtime/native/clock.h"
#include "runtime/native/hash.h"
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_ROW = 3,
    MISSES_BEFORE_EDITING = 8, /* making a graph takes as long as starting it several times over */
    UNUSED_NS = 1000000000     /* sooner, a cycle of too many rows would make each graph anew */
};

struct graph {
    void *definition, *executable;
    uint64_t hash, used_ns;
    uint32_t count;
    struct graph_node {
        void *handle;
        struct stored_grid stored;
    } nodes[];
};

int grid_start(const struct grid *grid, const uint64_t *words, const uint64_t first_group[3],
               void *stream)
{
    static const struct cuda_launch_attribute early_start = {
        CUDA_LAUNCH_PROGRAMMATIC_SERIALISATION, {1}};
    uint64_t placement[] = {first_group[0], first_group[1], first_group[2], grid->is_reversed};
    const void *parameters[] = {words, placement};
    struct cuda_launch launch = {.shared_bytes = grid->shared_bytes,
                                 .stream = stream,
                                 .attributes = &early_start,
                                 .attribute_count = grid->starts_early};
    memcpy(launch.grid, grid->blocks, sizeof launch.grid);
    memcpy(launch.block, grid->threads, sizeof launch.block);
    return cuda.launch(&launch, grid->entry, parameters, NULL);
}

static size_t used_bytes(const struct stored_grid *stored)
{
    return offsetof(struct stored_grid, words) + stored->word_count * sizeof *stored->words;
}

static uint64_t hash_of(const struct stored_grid *row, uint32_t count)
{
    uint64_t hash = count, word;
    for (uint32_t i = 0; i < count; i++) {
        for (size_t at = 0; at < used_bytes(row + i); at += sizeof word) {
            memcpy(&word, (const char *)(row + i) + at, sizeof word);
            hash = hash_with(hash, word);
        }
    }
    return hash;
}

static bool holds(const struct graph_node *node, const struct stored_grid *stored)
{
    return !memcmp(&node->stored, stored, used_bytes(stored));
}

/* Adds the node, or changes it if the graph is finished. */
static int set_node(struct graph *graph, struct graph_node *node, const struct stored_grid *stored)
{
    const struct grid *grid = &stored->grid;
    uint64_t placement[] = {0, 0, 0, grid->is_reversed};
    const void *parameters[] = {stored->words, placement};
    struct cuda_kernel_node kernel = {
        .entry = grid->entry, .shared_bytes = grid->shared_bytes, .parameters = parameters};
    memcpy(kernel.grid, grid->blocks, sizeof kernel.grid);
    memcpy(kernel.block, grid->threads, sizeof kernel.block);
    memcpy(&node->stored, stored, used_bytes(stored));
    if (graph->executable)
        return cuda.edit_node(graph->executable, node->handle, &kernel);
    if (node == graph->nodes || !grid->starts_early || !cuda.add_edges)
        return cuda.add_node(&node->handle, graph->definition,
                             node == graph->nodes ? NULL : &node[-1].handle, node != graph->nodes,
                             &kernel);
    static const struct cuda_edge early = {.from_port = CUDA_PORT_PROGRAMMATIC,
                                           .type = CUDA_EDGE_PROGRAMMATIC};
    int result = cuda.add_node(&node->handle, graph->definition, NULL, 0, &kernel);
    return result ? result
                  : cuda.add_edges(graph->definition, &node[-1].handle, &node->handle, &early, 1);
}

/* CUDA keeps what the card has yet to run. */
static void destroy(struct graph **place)
{
    struct graph *graph = *place;
    if (graph && graph->executable)
        cuda.destroy_executable(graph->executable);
    if (graph && graph->definition)
        cuda.destroy_graph(graph->definition);
    free(graph);
    *place = NULL;
}

/* Makes the graph at `place`, or edits the one that is there. Leaves NULL if CUDA refuses. */
static void fill(struct graph **place, const struct stored_grid *row, uint32_t count)
{
    bool is_new = !*place;
    if (is_new && !(*place = calloc(1, sizeof **place + count * sizeof(struct graph_node))))
        return;
    struct graph *graph = *place;
    graph->count = count;
    int result = is_new ? cuda.create_graph(&graph->definition, 0) : 0;
    for (uint32_t i = 0; i < count && !result; i++)
        if (!holds(graph->nodes + i, row + i))
            result = set_node(graph, graph->nodes + i, row + i);
    if (is_new && !result)
        result = cuda.instantiate(&graph->executable, graph->definition, 0);
    if (result)
        destroy(place);
}

static bool is_for(const struct graph *graph, const struct stored_grid *row, uint32_t count)
{
    uint32_t equal = 0;
    while (graph->count == count && equal < count && holds(graph->nodes + equal, row + equal))
        equal++;
    return equal == count;
}

/* A row gets a graph of its own when it comes for the second time. */
static struct graph *kept_graph(struct graphs *graphs, const struct stored_grid *row, uint32_t count)
{
    uint64_t hash = hash_of(row, count), now = clock_ns();
    struct graph **vacant = NULL;
    for (struct graph **place = graphs->kept; place < graphs->kept + KEPT_GRAPHS; place++) {
        if (*place && (*place)->hash == hash && is_for(*place, row, count)) {
            (*place)->used_ns = now;
            return *place;
        }
        if (!*place || (!vacant && now - (*place)->used_ns > UNUSED_NS))
            vacant = place;
    }
    uint64_t *seen = &graphs->seen[hash >> 56], *other = &graphs->seen[hash >> 48 & 255];
    if (!vacant || (*seen != hash && *other != hash)) {
        *seen = *other = hash;
        return NULL;
    }
    destroy(vacant);
    fill(vacant, row, count);
    if (*vacant)
        (*vacant)->hash = hash, (*vacant)->used_ns = now;
    return *vacant;
}

static struct graph *graph_for(struct graphs *graphs, const struct stored_grid *row, uint32_t count)
{
    struct graph *graph = kept_graph(graphs, row, count);
    if (graph || count != USUAL_ROW || ++graphs->misses < MISSES_BEFORE_EDITING)
        return graph;
    struct graph **place = &graphs->edited[graphs->misses % EDITED_GRAPHS];
    for (uint32_t i = 0; *place && i < count; i++)
        if ((*place)->nodes[i].stored.grid.starts_early != row[i].grid.starts_early)
            destroy(place); /* An edge cannot be edited. */
    fill(place, row, count);
    return *place;
}

int grids_start(struct graphs *graphs, const struct card *card, const struct stored_grid *row,
                uint32_t count, void *stream)
{
    uint64_t unloads = __atomic_load_n(&card->unloads, __ATOMIC_RELAXED);
    if (graphs->unloads != unloads) { /* New code may have got the entry of code that is gone. */
        for (int i = 0; i < KEPT_GRAPHS; i++)
            destroy(&graphs->kept[i]);
        for (int i = 0; i < EDITED_GRAPHS; i++)
            destroy(&graphs->edited[i]);
        *graphs = (struct graphs){.unloads = unloads};
    }
    const struct graph *graph = count < SHORTEST_ROW ? NULL : graph_for(graphs, row, count);
    if (graph)
        return cuda.start_graph(graph->executable, stream);
    int result = 0;
    for (uint32_t i = 0; i < count && !result; i++)
        result = grid_start(&row[i].grid, row[i].words, (uint64_t[3]){0}, stream);
    return result;
}
