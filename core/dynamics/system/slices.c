/* A state's stiffness in the sliced ELLPACK layout of Kreutzer, Hager, Wellein, Fehske and Bishop (2014). Within each
 * window the rows are sorted by length, and four of them make a slice, with one row per SIMD lane. */
#include "slices.h"

#include <abut/simd/geometry.h>

/* The next block of each of four rows. */
typedef struct slice_column {
    uint32_t slot[4];
} slice_column;

typedef struct slice {
    uint32_t row[4];
    uint32_t first, count; /* its columns */
} slice;

struct abut_slices {
    size_t slice_count, column_count;
    slice *slices;
    slice_column *columns;
    slice_column *sources; /* twice the edge of each block, plus 1 if it is transposed */
    mat3x4 *blocks;
};

static abut_buckets edges_by_slot(const abut_state *state)
{
    uint32_t *ends = ABUT_SCRATCH(uint32_t, 2 * state->solver.edges.count);
    for (size_t e = 0; e < state->solver.edges.count; e++) {
        ends[2 * e] = state->solver.edges.at[e].a;
        ends[2 * e + 1] = state->solver.edges.at[e].b;
    }
    return abut_buckets_make(ends, 2 * state->solver.edges.count, abut_slots(state));
}

/* A short last slice repeats its last row. */
static void choose_rows(struct abut_slices *layout, abut_buckets edges, size_t slots)
{
    abut_keyed *rows = ABUT_SCRATCH(abut_keyed, slots);
    for (uint32_t slot = 0; slot < slots; slot++)
        rows[slot] =
            (abut_keyed){(uint64_t)(slot / WINDOW_SLOTS) << 32U | (edges.start[slot + 1] - edges.start[slot]), slot};
    abut_sort(rows, slots);
    for (size_t s = 0; s < layout->slice_count; s++) {
        slice *group = &layout->slices[s];
        for (size_t lane = 0; lane < 4; lane++) {
            const abut_keyed *row = &rows[4 * s + lane < slots ? 4 * s + lane : slots - 1];
            group->row[lane] = row->first;
            group->count = (uint32_t)row->key;
        }
        group->first = (uint32_t)layout->column_count;
        layout->column_count += group->count;
    }
}

static struct abut_slices *lay_out(const abut_state *state)
{
    const size_t mark = abut_scratch_mark();
    const abut_buckets edges = edges_by_slot(state);
    struct abut_slices *layout = ABUT_NEW(struct abut_slices, 1);
    layout->slice_count = (abut_slots(state) + 3) / 4;
    layout->slices = ABUT_NEW(slice, layout->slice_count);
    choose_rows(layout, edges, abut_slots(state));
    layout->columns = ABUT_NEW(slice_column, layout->column_count);
    layout->sources = ABUT_NEW(slice_column, layout->column_count);
    layout->blocks = ABUT_NEW(mat3x4, layout->column_count);
    for (const slice *group = layout->slices; group < layout->slices + layout->slice_count; group++)
        for (uint32_t k = 0; k < 4 * group->count; k++) {
            const uint32_t lane = k % 4, row = group->row[lane], at = edges.start[row] + k / 4;
            const bool real = at < edges.start[row + 1];
            const abut_edge *edge = real ? &state->solver.edges.at[edges.members[at] / 2] : NULL;
            layout->sources[group->first + k / 4].slot[lane] =
                real ? edges.members[at] : 2 * (uint32_t)state->solver.edges.count;
            layout->columns[group->first + k / 4].slot[lane] = edge ? edge->a ^ edge->b ^ row : row;
        }
    abut_scratch_release(mark);
    return layout;
}

static void fill_columns(void *data, size_t begin, size_t end)
{
    const abut_state *state = data;
    const struct abut_slices *layout = state->solver.slices;
    const abut_mat3 *edge = state->solver.stiffness.edge;
    for (size_t c = begin; c < end; c++) {
        const uint32_t *source = layout->sources[c].slot;
        const mat3x4 m = mat3x4_gather((const abut_mat3 *const[]){&edge[source[0] / 2], &edge[source[1] / 2],
                                                                  &edge[source[2] / 2], &edge[source[3] / 2]});
        layout->blocks[c] = mat3x4_transpose_where(mask4_of_odd(source), m);
    }
}

void slices_fill(abut_state *state)
{
    if (!state->solver.slices)
        state->solver.slices = lay_out(state);
    abut_parallel_for(state->solver.slices->column_count, 2048, fill_columns, state);
}

void slices_multiply(const abut_state *state, size_t window, double factor, const abut_vec3 *x, abut_vec3 *y)
{
    const struct abut_slices *layout = state->solver.slices;
    const size_t first = window * (WINDOW_SLOTS / 4);
    const size_t end = first + WINDOW_SLOTS / 4 < layout->slice_count ? first + WINDOW_SLOTS / 4 : layout->slice_count;
    for (const slice *group = layout->slices + first; group < layout->slices + end; group++) {
        const vec3x4 here = vec3x4_at(x, group->row);
        vec3x4 sum = {{0}, {0}, {0}};
        for (uint32_t c = group->first; c < group->first + group->count; c++)
            sum = vec3x4_add(sum,
                             mat3x4_apply(&layout->blocks[c], vec3x4_sub(vec3x4_at(x, layout->columns[c].slot), here)));
        double4 rows[4];
        vec3x4_split(vec3x4_scale(double4_all(factor), sum), rows);
#pragma GCC unroll 4
        for (uint32_t lane = 0; lane < 4; lane++)
            y[group->row[lane]] = double4_vec(rows[lane]);
    }
}

void slices_free(abut_state *state)
{
    struct abut_slices *layout = state->solver.slices;
    if (!layout)
        return;
    abut_free(layout->slices);
    abut_free(layout->columns);
    abut_free(layout->sources);
    abut_free(layout->blocks);
    abut_free(layout);
}
