/* Finds the grains that start near each other, and makes their bonds. */
#include "cement.h"

/* In sizes of the finest grain: the default gap, the greatest, and what is added to it for rounding. */
#define USUAL_GAP 0.005
#define MAX_GAP 4.0
#define ROUNDING 1e-9

typedef ABUT_ARRAY(abut_pair) pair_list;

typedef struct search {
    const abut_state *state;
    pair_list *found; /* for each worker */
} search;

/* Two grains, by their lower frame and their higher, at their nearest points. */
typedef struct neighbours {
    uint32_t frames[2];
    double gap, radius;
    abut_vec3 span, point; /* from the first one's centre */
} neighbours;

typedef ABUT_ARRAY(neighbours) neighbour_list;

static void collect(void *data, const abut_pair *pairs, size_t count)
{
    const search *task = data;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++)
        if (pair->a->state->root == task->state && pair->b->state->root == task->state &&
            abut_model_frame(pair->a, pair->i) != ABUT_NONE && abut_model_frame(pair->b, pair->j) != ABUT_NONE)
            ABUT_PUSH(task->found[abut_worker()], *pair);
}

static double size_of(const grains *dem, const abut_model *model, uint32_t element)
{
    const double *sizes = dem->scales[model->index].sizes;
    return sizes && sizes[element] > 0 ? sizes[element] : dem->grain_size / 2;
}

/* Adds the nearest of the pair's hits, if it has one within the gap. The pair's `entry` is its periodic image. */
static void measure_pair(const grains *dem, abut_pair pair, double within, abut_hits *hits, neighbour_list *list)
{
    const abut_vec3 shift = double4_vec(dem->shifts[pair.entry]);
    abut_vec3 *x = &pair.b->state->x[abut_model_vertex(pair.b, pair.j, 0)];
    const abut_vec3 home = *x;
    bool swapped = false;
    pair.entry = 0;
    hits->found.count = 0;
    memset(hits->caches, 0, hits->cache_size);
    *x = abut_add(home, shift);
    abut_models_intersector(pair.a, pair.b, &swapped)->collide(&pair, 1, hits);
    *x = home;
    const abut_hit *nearest = NULL;
    for (const abut_found *found = hits->found.at; found < hits->found.at + hits->found.count; found++)
        if (abut_hit_gap(&found->hit) <= (nearest ? abut_hit_gap(nearest) : within))
            nearest = &found->hit;
    if (!nearest)
        return;
    const uint32_t a = abut_model_frame(pair.a, pair.i), b = abut_model_frame(pair.b, pair.j);
    const abut_vec3 *centres = pair.a->state->root->x, span = abut_sub(abut_add(centres[b], shift), centres[a]),
                    point = abut_sub(abut_lerp(nearest->on_a, nearest->on_b, 0.5), centres[a]);
    const double gap = abut_hit_gap(nearest),
                 radius = abut_min(size_of(dem, pair.a, pair.i), size_of(dem, pair.b, pair.j));
    ABUT_PUSH(*list, a < b ? (neighbours){{a, b}, gap, radius, span, point}
                           : (neighbours){{b, a}, gap, radius, abut_neg(span), abut_sub(point, span)});
}

static neighbour_list find_neighbours(const grains *dem, const abut_state *state, double within)
{
    search task = {state, ABUT_SCRATCH_ZEROED(pair_list, abut_workers())};
    abut_scene_neighbours(dem->scene, within, collect, &task);
    if (dem->domain)
        images_neighbours(dem, collect, &task);
    const size_t cache_size = abut_scene_cache_size(dem->scene);
    abut_hits hits = {dem->method, .caches = ABUT_SCRATCH(char, cache_size), .cache_size = cache_size};
    neighbour_list list = {0};
    const double alarm = dem->method->alarm;
    dem->method->alarm = 2 * within;
    for (const pair_list *pairs = task.found; pairs < task.found + abut_workers(); pairs++) {
        for (size_t k = 0; k < pairs->count; k++)
            measure_pair(dem, pairs->at[k], within, &hits, &list);
        abut_free(pairs->at);
    }
    dem->method->alarm = alarm;
    abut_free(hits.found.at);
    return list;
}

/* Of several pairs of elements of two grains, the nearest counts. Ties go by the geometry, and so not by the threads.
 */
static bool is_nearer(const neighbours *a, const neighbours *b)
{
    return a->gap != b->gap ? a->gap < b->gap : memcmp(&a->point, &b->point, sizeof a->point) < 0;
}

static void add_bond(cement *self, const neighbours *pair)
{
    const abut_quat *q = self->bonds.state->q;
    const abut_beam beam = {abut_unrotate(q[pair->frames[0]], pair->span),
                            abut_quat_mul(abut_quat_inverse(q[pair->frames[0]]), q[pair->frames[1]]),
                            self->radius_ratio * pair->radius,
                            abut_clamp(abut_dot(pair->point, pair->span) / abut_square(pair->span), 0, 1)};
    ABUT_PUSH(self->bonds.pairs, pair->frames[0]);
    ABUT_PUSH(self->bonds.pairs, pair->frames[1]);
    ABUT_PUSH(self->bonds.fates, ABUT_INTACT);
    ABUT_RESIZE(self->bonds.beams, self->bonds.beams.count + BEAM_WIDTH);
    memcpy(self->bonds.beams.at + self->bonds.beams.count - BEAM_WIDTH, &beam, sizeof beam);
}

bool cement_make(grains *dem, cement *self)
{
    const double within = abut_is_set(self->component, "within") ? self->within : USUAL_GAP * dem->grain_size;
    if (within > MAX_GAP * dem->grain_size)
        return abut_error(self->component, "within",
                          "within is %g, which is over %g times the grains' size of %g; lower it", within, MAX_GAP,
                          dem->grain_size);
    const size_t mark = abut_scratch_mark();
    const neighbour_list list = find_neighbours(dem, self->bonds.state, within + ROUNDING * dem->grain_size);
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, list.count);
    for (uint32_t k = 0; k < list.count; k++)
        order[k] = (abut_keyed){abut_unordered(list.at[k].frames[0], list.at[k].frames[1]), k};
    abut_sort(order, list.count);
    for (size_t begin = 0, end = 1; begin < list.count; begin = end++) {
        const neighbours *best = &list.at[order[begin].first];
        for (; end < list.count && order[end].key == order[begin].key; end++)
            best = is_nearer(&list.at[order[end].first], best) ? &list.at[order[end].first] : best;
        if (abut_square(best->span) > 0)
            add_bond(self, best);
    }
    abut_free(list.at);
    abut_scratch_release(mark);
    if (self->bonds.fates.count == 0)
        abut_warn(self->component, "within",
                  "it cements nothing, since no two of its node's grains start within %g; raise within, or include a "
                  "medium that has settled",
                  within);
    return true;
}
