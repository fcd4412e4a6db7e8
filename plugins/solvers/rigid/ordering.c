/* The order of an island's bodies that keeps its matrix narrow: reverse Cuthill-McKee, from a body at one end. */
#include "rigid.h"

#include <string.h>

/* The island's bodies, by their places in it, and which of them touch. */
typedef struct contact_graph {
    size_t count;
    uint32_t *ends; /* two for each edge */
    abut_buckets at;
    uint32_t *order, *rank;
} contact_graph;

/* Breadth first from a body, and on from any that this does not reach. */
static void visit(const contact_graph *graph, uint32_t start)
{
    memset(graph->rank, 0xff, graph->count * sizeof *graph->rank);
    uint32_t found = 0;
    for (uint32_t done = 0, unseen = 0; done < graph->count; done++) {
        while (done == found && graph->rank[start] != ABUT_NONE)
            start = unseen++;
        if (done == found)
            graph->order[graph->rank[start] = found++] = start;
        const uint32_t own = graph->order[done];
        for (uint32_t k = graph->at.start[own]; k < graph->at.start[own + 1]; k++) {
            const uint32_t other = graph->ends[graph->at.members[k] ^ 1U];
            if (graph->rank[other] == ABUT_NONE)
                graph->order[graph->rank[other] = found++] = other;
        }
    }
}

double order_bodies(const event *at, const island *own)
{
    const solver *self = at->self;
    if (own->body_count < 3)
        return (double)own->body_count;
    const size_t mark = abut_scratch_mark(), count = own->body_count;
    contact_graph graph = {count, ABUT_SCRATCH(uint32_t, 2 * own->manifold_count),
                           .order = ABUT_SCRATCH(uint32_t, count), .rank = ABUT_SCRATCH(uint32_t, count)};
    uint32_t *before = memcpy(ABUT_SCRATCH(uint32_t, count), own->bodies, count * sizeof *before);
    for (uint32_t k = 0; k < count; k++)
        self->place[before[k]] = k;
    size_t ends = 0;
    for (size_t m = 0; m < own->manifold_count; m++) {
        const uint32_t *sides = at->manifolds[own->manifolds[m]].body;
        for (uint32_t side = 0; side < 2 && self->bodies.at[sides[0]].moves && self->bodies.at[sides[1]].moves; side++)
            graph.ends[ends++] = self->place[sides[side]];
    }
    graph.at = abut_buckets_make(graph.ends, ends, count);
    visit(&graph, 0);
    visit(&graph, graph.order[count - 1]);

    double products = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t each = graph.order[k];
        uint32_t furthest = k;
        for (uint32_t n = graph.at.start[each]; n < graph.at.start[each + 1]; n++) {
            const uint32_t rank = graph.rank[graph.ends[graph.at.members[n] ^ 1U]];
            furthest = rank > furthest ? rank : furthest;
        }
        const double width = furthest - k + 1;
        products += width * (width + 1) / 2;
        own->bodies[count - 1 - k] = before[each];
    }
    abut_scratch_release(mark);
    return products;
}
