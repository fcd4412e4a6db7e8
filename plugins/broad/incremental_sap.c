/* Incremental sweep and prune (Baraff 1992; Cohen, Lin, Manocha and Ponamgi 1995). The ends of all boxes stay sorted on
 * three axes from step to step. Two boxes can only start to overlap when a low end passes a high one, so the work of a
 * step follows the motion, and the pairs that were found before are kept until their boxes part. */
#include <abut/abut.h>

/* Above SWAPS_PER_END swaps for each endpoint, a full sort is quicker. That bounds the cost of a jump. */
enum { SWAPS_PER_END = 256, PARALLEL_FROM = 512, TASK_PAIRS = 2048 };

/* An endpoint as a sort key. From the top bits down: the coordinate as an ordered integer, whether it is a high end,
 * and the proxy. So at one coordinate low ends come first, and boxes that touch overlap. */
typedef uint64_t endpoint;

#define HIGH_END ((endpoint)1 << 31U)

typedef ABUT_ARRAY(abut_overlap) overlap_list;

typedef struct axis_state {
    ABUT_ARRAY(endpoint) ends;
    overlap_list added; /* the pairs that this step added */
    bool gave_up;
} axis_state;

typedef struct sweep {
    axis_state axes[3];
    ABUT_ARRAY(abut_box) before; /* the boxes of the last step */
    overlap_list pairs;

    const abut_proxies *proxies; /* this and the next two last for one call */
    abut_overlap_sink *sink;
    void *data;
} sweep;

static uint32_t proxy_of(endpoint end)
{
    return (uint32_t)(end & (HIGH_END - 1));
}

/* The current key of an endpoint. `which` holds its proxy and HIGH_END. */
static endpoint end_now(const abut_box *boxes, endpoint which, uint32_t axis)
{
    const abut_box *box = &boxes[proxy_of(which)];
    const uint32_t bits = abut_float_key(which & HIGH_END ? box->high[axis] : box->low[axis]);
    return (endpoint)bits << 32U | (which & UINT32_MAX);
}

static bool overlap_now(const sweep *self, uint32_t a, uint32_t b)
{
    const abut_proxies *proxies = self->proxies;
    return abut_box_overlaps(&proxies->boxes[a], &proxies->boxes[b]) &&
           abut_models_collide(proxies->model[a], proxies->model[b]);
}

/* Handles a low end passing a high one. A new pair does that on every axis that separated it; the first adds it. */
static void on_swap(sweep *self, uint32_t axis, uint32_t a, uint32_t b)
{
    if (!overlap_now(self, a, b))
        return;
    const abut_box *p = &self->before.at[a], *q = &self->before.at[b];
    for (uint32_t k = 0; k < axis; k++)
        if (p->high[k] < q->low[k] || q->high[k] < p->low[k])
            return;
    ABUT_PUSH(self->axes[axis].added, (abut_overlap){a, b});
}

static void resort_axis(sweep *self, uint32_t axis)
{
    axis_state *state = &self->axes[axis];
    endpoint *ends = state->ends.at;
    size_t swaps = 0;
    state->added.count = 0;
    for (size_t i = 0; i < state->ends.count && swaps <= SWAPS_PER_END * state->ends.count; i++) {
        const endpoint end = end_now(self->proxies->boxes, ends[i], axis);
        size_t k = i;
        for (; k > 0 && ends[k - 1] > end; k--) {
            if (ends[k - 1] & ~end & HIGH_END)
                on_swap(self, axis, proxy_of(end), proxy_of(ends[k - 1]));
            ends[k] = ends[k - 1];
        }
        ends[k] = end;
        swaps += i - k;
    }
    state->gave_up = swaps > SWAPS_PER_END * state->ends.count;
}

static void resort_axes(void *data, size_t begin, size_t end)
{
    for (size_t axis = begin; axis < end; axis++)
        resort_axis(data, (uint32_t)axis);
}

/* Returns how many pairs overlap on this axis alone. */
static size_t sort_axis(sweep *self, uint32_t axis)
{
    const size_t count = 2 * self->proxies->count, mark = abut_scratch_mark();
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (abut_keyed){.key = end_now(self->proxies->boxes, i / 2 | (i % 2 ? HIGH_END : 0), axis)};
    abut_sort(sorted, count);
    ABUT_RESIZE(self->axes[axis].ends, count);
    size_t open = 0, overlaps = 0;
    for (size_t i = 0; i < count; i++) {
        self->axes[axis].ends.at[i] = sorted[i].key;
        open = sorted[i].key & HIGH_END ? open - 1 : open + 1;
        overlaps += sorted[i].key & HIGH_END ? open : 0;
    }
    abut_scratch_release(mark);
    return overlaps;
}

/* Sorts all three axes, and sweeps along the one on which the boxes are most spread out. */
static void rebuild(sweep *self)
{
    const size_t crowding[3] = {sort_axis(self, 0), sort_axis(self, 1), sort_axis(self, 2)};
    uint32_t axis = crowding[1] < crowding[0];
    axis = crowding[2] < crowding[axis] ? 2 : axis;
    const endpoint *ends = self->axes[axis].ends.at;
    self->pairs.count = 0;
    for (size_t i = 0; i < 2 * self->proxies->count; i++) {
        const uint32_t a = proxy_of(ends[i]);
        for (size_t k = i + 1; !(ends[i] & HIGH_END) && proxy_of(ends[k]) != a; k++)
            if (!(ends[k] & HIGH_END) && overlap_now(self, a, proxy_of(ends[k])))
                ABUT_PUSH(self->pairs, (abut_overlap){a, proxy_of(ends[k])});
    }
}

static bool update(sweep *self)
{
    const abut_box *boxes = self->proxies->boxes;
    abut_parallel_for(3, self->proxies->count >= PARALLEL_FROM ? 1 : 3, resort_axes, self);
    if (self->axes[0].gave_up || self->axes[1].gave_up || self->axes[2].gave_up)
        return false;
    size_t kept = 0;
    for (size_t k = 0; k < self->pairs.count; k++) {
        const abut_overlap pair = self->pairs.at[k];
        self->pairs.at[kept] = pair;
        kept += abut_box_overlaps(&boxes[pair.a], &boxes[pair.b]);
    }
    self->pairs.count = kept;
    for (uint32_t axis = 0; axis < 3; axis++)
        for (size_t k = 0; k < self->axes[axis].added.count; k++)
            ABUT_PUSH(self->pairs, self->axes[axis].added.at[k]);
    return true;
}

static void report(void *data, size_t begin, size_t end)
{
    const sweep *self = data;
    self->sink(self->data, self->pairs.at + begin, end - begin);
}

static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    sweep *self = data;
    self->proxies = proxies;
    self->sink = sink;
    self->data = sink_data;
    if (proxies->count >= HIGH_END)
        abut_out_of_memory();
    if (self->before.count != proxies->count || proxies->count == 0 || !update(self))
        rebuild(self);
    ABUT_RESIZE(self->before, proxies->count);
    memcpy(self->before.at, proxies->boxes, proxies->count * sizeof(abut_box));
    abut_parallel_for(self->pairs.count, TASK_PAIRS, report, self);
}

/* The proxies have new numbers, so the axes are sorted anew. */
static bool changed(abut_component *component, const abut_changes *changes)
{
    if (changes->phase == ABUT_APPLIED)
        ((sweep *)component->self)->before.count = 0;
    return true;
}

static const abut_attribute attributes[] = {
    ABUT_WITHOUT_EFFECT("box", "0", "this method covers all of space; remove it"),
    {0},
};

static const abut_component_type type = {
    .name = "IncrSAP",
    .help = "Sweep and prune on three axes that stay sorted from step to step; quick when little moves",
    .old_names = "IncrementalSAP IncrementalSweepAndPrune",
    .interface_id = ABUT_BROAD_PHASE_ID,
    .changed = changed,
    .functions = &(const abut_broad_phase){sizeof(abut_broad_phase), find},
    .self_size = sizeof(sweep),
    .attributes = attributes,
};

ABUT_PLUGIN("incremental_sap", ABUT_COMPONENTS(&type));
