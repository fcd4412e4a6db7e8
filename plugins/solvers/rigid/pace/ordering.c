/* Orders an island's bodies to keep its matrix profile narrow. A breadth-first search from a peripheral body suits a
 * heap (Cuthill and McKee 1969); a depth-first one suits branches on a common base. Either is then reversed. */
#include "pace.h"

/* The adjacency of an island's bodies, which are numbered by `place`. */
typedef struct contact_graph {
    size_t count;
    uint32_t *ends; /* two for each edge */
    abut_buckets at;
    uint32_t *order, *rank;
} contact_graph;

/* Starts at `start`, and restarts at any body that is not reached. */
static void breadth_first(const contact_graph *graph, uint32_t start)
{
    memset(graph->rank, 0xff, graph->count * sizeof *graph->rank);
    uint32_t found = 0;
    for (uint32_t done = 0, unseen = 0; done < graph->count; done++) {
        while (done == found && graph->rank[start] != ABUT_NONE)
            start = unseen++;
        if (done == found)
            graph->order[graph->rank[start] = found++] = start;
        const uint32_t node = graph->order[done];
        for (uint32_t k = graph->at.start[node]; k < graph->at.start[node + 1]; k++) {
            const uint32_t other = graph->ends[graph->at.members[k] ^ 1U];
            if (graph->rank[other] == ABUT_NONE)
                graph->order[graph->rank[other] = found++] = other;
        }
    }
}

/* Starts at the body with most contacts, and restarts at any that is not reached. */
static void depth_first(const contact_graph *graph)
{
    const uint32_t *start = graph->at.start;
    uint32_t *stack = ABUT_SCRATCH(uint32_t, start[graph->count] + graph->count + 1), hub = 0, found = 0;
    size_t depth = 0;
    for (uint32_t k = 0; k < graph->count; k++) {
        hub = start[k + 1] - start[k] > start[hub + 1] - start[hub] ? k : hub;
        graph->rank[k] = ABUT_NONE;
        stack[depth++] = k;
    }
    for (stack[depth++] = hub; depth > 0;) {
        const uint32_t node = stack[--depth];
        if (graph->rank[node] != ABUT_NONE)
            continue;
        graph->order[graph->rank[node] = found++] = node;
        for (uint32_t k = start[node]; k < start[node + 1]; k++)
            stack[depth++] = graph->ends[graph->at.members[k] ^ 1U];
    }
}

/* A block row costs no more than a full triangle of its width, nor than the rows that it spans are wide. */
static double count_products(const contact_graph *graph)
{
    double products = 0, *widths_after = ABUT_SCRATCH(double, graph->count + 1);
    widths_after[graph->count] = 0;
    for (uint32_t k = (uint32_t)graph->count; k-- > 0;) {
        uint32_t furthest = k;
        for (uint32_t n = graph->at.start[graph->order[k]]; n < graph->at.start[graph->order[k] + 1]; n++) {
            const uint32_t rank = graph->rank[graph->ends[graph->at.members[n] ^ 1U]];
            furthest = rank > furthest ? rank : furthest;
        }
        const double width = furthest - k + 1;
        widths_after[k] = widths_after[k + 1] + width;
        products += abut_min(width * (width + 1) / 2, widths_after[k] - widths_after[furthest + 1]);
    }
    return products;
}

double order_bodies(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    if (isl->body_count < 3)
        return (double)isl->body_count;
    const size_t mark = abut_scratch_mark(), count = isl->body_count;
    contact_graph graph = {count, ABUT_SCRATCH(uint32_t, 2 * (isl->manifold_count + 3 * isl->joint_count)),
                           .order = ABUT_SCRATCH(uint32_t, count), .rank = ABUT_SCRATCH(uint32_t, count)};
    uint32_t *before = memcpy(ABUT_SCRATCH(uint32_t, count), isl->bodies, count * sizeof *before);
    for (uint32_t k = 0; k < count; k++)
        self->place[before[k]] = k;
    size_t ends = 0;
    for (size_t m = 0; m < isl->manifold_count; m++) {
        const uint32_t *sides = ev->manifolds[isl->manifolds[m]].body;
        for (uint32_t side = 0; side < 2 && self->bodies.at[sides[0]].moves && self->bodies.at[sides[1]].moves; side++)
            graph.ends[ends++] = self->place[sides[side]];
    }
    for (size_t j = 0; j < isl->joint_count; j++) {
        const joint *jt = &self->joints.at[isl->joints[j]];
        for (uint32_t b = 0; b < jt->body_count; b++)
            if (self->bodies.at[jt->body[b]].moves && jt->body[b] != jt->lead) {
                graph.ends[ends++] = self->place[jt->lead];
                graph.ends[ends++] = self->place[jt->body[b]];
            }
    }
    graph.at = abut_buckets_make(graph.ends, ends, count);
    breadth_first(&graph, 0);
    breadth_first(&graph, graph.order[count - 1]);
    double best = HUGE_VAL;
    for (uint32_t tries = 0; tries < 2 && best > 3 * (double)count; tries++) {
        if (tries > 0)
            depth_first(&graph);
        const double products = count_products(&graph);
        for (uint32_t k = 0; k < count && products < best; k++)
            isl->bodies[count - 1 - k] = before[graph.order[k]];
        best = abut_min(best, products);
    }
    abut_scratch_release(mark);
    return best;
}
