/* Turns the intersectors' hits into contact points that a law can act on. */
#include "shapes.h"

/* A manifold of more points is no stiffer than one of this many. */
#define WHOLE_SPRINGS 4.0

typedef struct collide_task {
    const step *now;
    bool forces;
} collide_task;

static bool can_move(const abut_model *model)
{
    const abut_state *root = model->state->root;
    return model->moving || root->solver.home || root->scripted || root->solver.constraints.count > 0;
}

double point_radius(const grains *dem, const abut_pair *pair)
{
    const double radius = abut_pair_radius(pair);
    return radius > 0 ? radius : dem->grain_size / 2;
}

/* Sets one side's lever arm and velocity in a contact point. Returns its inverse mass along the normal at `middle`. */
static double attach_side(const grains *dem, contact_point *cp, const abut_model *model, uint32_t side, abut_vec3 shift,
                          abut_vec3 middle)
{
    const uint32_t element = side ? cp->j : cp->i, place = cp->bodies[side];
    const abut_vec3 point = abut_sub(cp->point, shift);
    if (place < dem->count) {
        const body *at = &dem->bodies[place];
        cp->arms[side] = abut_sub(point, at->x);
        const abut_vec3 turning = abut_cross(abut_sub(abut_sub(middle, shift), at->x), cp->normal);
        if (owner_of(dem, model)->plain)
            return at->inverse_mass + at->inverse_inertia * abut_square(turning);
        const wrench unit = {double4_of(cp->normal), double4_of(turning)}, rates = bodies_accel(dem, place, &unit);
        return double4_sum3(unit.linear * rates.linear + unit.angular * rates.angular);
    }
    cp->arms[side] = abut_zero();
    if (!can_move(model))
        return 0;
    abut_anchor anchor;
    abut_model_anchor(model, element, point, side ? abut_neg(cp->normal) : cp->normal, &anchor);
    cp->drift[0] = abut_madd(cp->drift[0], side ? 1 : -1, abut_anchor_velocity(&anchor));
    const abut_state *root = model->state->root;
    const uint32_t carrier = abut_model_frame(model, element);
    if (carrier != ABUT_NONE)
        cp->drift[1] = abut_madd(cp->drift[1], side ? 1 : -1, root->v[root->count + carrier]);
    return abut_anchor_inverse_mass(&anchor, cp->normal);
}

const point_history *point_match(const contact_point *cp, const point_history *earlier, uint32_t count, bool alone)
{
    const abut_contact_id id = {cp->i, cp->j, cp->feature, cp->normal};
    const point_history *best = NULL;
    double best_match = SAME_FACE;
    for (const point_history *old = earlier; old < earlier + count && best_match < ABUT_SAME_CONTACT; old++) {
        const double match =
            abut_history_match(id, (abut_contact_id){old->i, old->j, old->feature, old->normal}, alone && count == 1);
        best = match > best_match ? old : best;
        best_match = abut_max(match, best_match);
    }
    return best;
}

/* The velocities belong to the middle of the last step, so the spin of a round body must act at its arm of that time,
 * as it does in balls/geometry.h. */
static void use_midstep_arms(const grains *dem, const candidate *cand, contact_point *cp, abut_vec3 last_normal)
{
    const abut_vec3 rims = abut_madd(abut_scale(abut_model_radius(cand->a, cp->i), dem->bodies[cp->bodies[0]].spin),
                                     abut_model_radius(cand->b, cp->j), dem->bodies[cp->bodies[1]].spin);
    cp->drift[0] = abut_madd(cp->drift[0], 0.5, abut_cross(abut_sub(last_normal, cp->normal), rims));
}

/* An element's size, or 0 if it has none. */
static double size_of(const grains *dem, const abut_model *model, uint32_t element)
{
    const double *sizes = dem->scales[model->index].sizes;
    return sizes ? sizes[element] : 0;
}

/* Sets a point's size and its tunnelling depth, given the inverse mass of each side. */
static void find_sizes(const grains *dem, const candidate *cand, contact_point *cp, const double inv_masses[2])
{
    const abut_model *const models[] = {cand->a, cand->b};
    const double sizes[] = {size_of(dem, cand->a, cp->i), size_of(dem, cand->b, cp->j)};
    bool has_wall = false;
    double thickness = 0;
    cp->size = ABUT_NO_SIZE;
    for (uint32_t side = 0; side < 2; side++) {
        const bool yields = inv_masses[side] > 0 && sizes[side] > 0;
        cp->size = yields ? abut_min(cp->size, sizes[side]) : cp->size;
        has_wall |= !yields;
        thickness += yields || !models[side]->shape->mesh ? sizes[side] : 0;
    }
    const double skins = cp->depth + cp->gap;
    if (has_wall && cp->size < ABUT_NO_SIZE && !cand->a->outwards && !cand->b->outwards)
        cp->tunnel_depth = thickness + skins;
    if (cp->size == ABUT_NO_SIZE && inv_masses[0] + inv_masses[1] > 0) /* a deformable mesh */
        cp->size = abut_max(dem->grain_size / 2, skins);
}

void point_complete(const grains *dem, uint32_t image, contact_point *cp, abut_vec3 middle, double total, past before)
{
    const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
    const law *by = &dem->shapes->now.laws.at[cand->law];
    const bool on_plane = cand->a->outwards || cand->b->outwards;
    cp->drift[0] = abut_surface_slip(cand->a, cp->i, cand->b, cp->j, cp->normal);
    cp->drift[1] = abut_zero();
    const double inv_masses[] = {attach_side(dem, cp, cand->a, 0, abut_zero(), middle),
                                 attach_side(dem, cp, cand->b, 1, double4_vec(dem->shifts[image]), middle)};
    const double inverse_mass = inv_masses[0] + inv_masses[1];
    cp->size = cp->tunnel_depth = ABUT_NO_SIZE;
    if (!on_plane || by->hardens)
        find_sizes(dem, cand, cp, inv_masses);
    cp->mass = inverse_mass > 0 ? 1 / (inverse_mass * total) : 0;
    cp->share = total > WHOLE_SPRINGS ? WHOLE_SPRINGS / total : 1;
    const bool rounded = cand->a->radius || cand->b->radius;
    cp->radius = rounded ? point_radius(dem, &(abut_pair){cand->a, cand->b, cp->i, cp->j})
                         : dem->shapes->now.radii.at[cand->law];
    cp->before = before;
    if (!on_plane && before.numbers && !dem->solver->implicit && rounded)
        use_midstep_arms(dem, cand, cp, before.normal);
}

/* Points with similar normals are one manifold. They share the effective mass at their centroid, so that a face
 * rebounds as a single point does. */
static void complete(const grains *dem, const pair_batch *batch, const candidate *cand, contact_point *points,
                     uint32_t count)
{
    for (contact_point *cp = points; cp < points + count; cp++) {
        abut_vec3 middle = cp->point;
        double total = 1;
        for (const contact_point *other = points; other < points + count; other++)
            if (other != cp && other->depth > 0 && abut_dot(other->normal, cp->normal) > SAME_FACE)
                middle = abut_lerp(middle, other->point, 1 / ++total);
        const point_history *last = point_match(cp, batch->history.at + cand->first_point, cand->points, count == 1);
        point_complete(dem, batch->image, cp, middle, total, past_of(dem, batch, &batch->old_numbers, last));
    }
}

/* Of hits with the same site, only the deepest counts, and the first on a tie. */
static bool is_duplicate(const abut_found *found, const uint32_t *members, uint32_t count, uint32_t k)
{
    const abut_hit *hit = &found[members[k]].hit;
    for (uint32_t n = 0; n < count && hit->site != 0; n++) {
        const abut_hit *other = &found[members[n]].hit;
        if (n != k && other->site == hit->site &&
            (abut_hit_gap(other) < abut_hit_gap(hit) || (abut_hit_gap(other) == abut_hit_gap(hit) && n < k)))
            return true;
    }
    return false;
}

/* Also prefetches the bodies, for point_complete. */
void point_start(const grains *dem, const candidate *cand, const abut_found *from, contact_point *cp)
{
    cp->cand = from->entry;
    cp->i = from->i;
    cp->j = from->j;
    cp->feature = from->hit.feature;
    cp->bodies[0] = bodies_find(dem, cand->a, from->i);
    cp->bodies[1] = bodies_find(dem, cand->b, from->j);
    for (uint32_t side = 0; side < 2; side++) {
        __builtin_prefetch(&dem->bodies[cp->bodies[side]].x);
        __builtin_prefetch(&dem->bodies[cp->bodies[side]].spin);
    }
    cp->point = abut_lerp(from->hit.on_a, from->hit.on_b, 0.5);
    cp->normal = from->hit.normal;
    cp->gap = abut_hit_gap(&from->hit);
    cp->depth = dem->method->contact + cand->a->skin + cand->b->skin - cp->gap;
}

bool point_is_wanted(const grains *dem, const contact_point *cp)
{
    const pair_table *list = &dem->shapes->now;
    return cp->depth > 0 || dem->solver->implicit ||
           (dem->range > 0 && cp->depth > -list->laws.at[list->cands.at[cp->cand].law].range);
}

/* Starts a candidate's points from its hits, and returns their number. */
static uint32_t take_points(const grains *dem, const candidate *cand, const abut_found *found, const uint32_t *members,
                            uint32_t count, contact_point *points)
{
    contact_point *cp = points;
    for (uint32_t k = 0; k < count; k++) {
        point_start(dem, cand, &found[members[k]], cp);
        cp += point_is_wanted(dem, cp) && !is_duplicate(found, members, count, k);
    }
    return (uint32_t)(cp - points);
}

/* Copies a candidate's finished points from its group, unless `points` is NULL, and returns their number. */
static uint32_t take_from_group(const pair_table *list, const candidate *cand, contact_point *points)
{
    const seam_group *group = &list->groups.at[cand->group - 1];
    uint32_t count = 0;
    for (const contact_point *cp = group->points.at; cp < group->points.at + group->points.count; cp++) {
        if (&list->cands.at[cp->cand] != cand)
            continue;
        if (points)
            points[count] = *cp;
        count++;
    }
    return count;
}

static abut_buckets sort_by_candidate(const pair_batch *batch, const abut_found *found, size_t count)
{
    uint32_t *of_hit = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        of_hit[k] = found[k].entry - batch->first_cand;
    return abut_buckets_make(of_hit, count, batch->cands);
}

static void keep_hits(pair_batch *batch, const abut_found *found, size_t count)
{
    const abut_buckets sorted = sort_by_candidate(batch, found, count);
    batch->hits.count = batch->first_hit.count = 0;
    for (uint32_t c = 0; c < batch->cands; c++) {
        const uint32_t *members = sorted.members + sorted.start[c], hits = sorted.start[c + 1] - sorted.start[c];
        ABUT_PUSH(batch->first_hit, (uint32_t)batch->hits.count);
        for (uint32_t k = 0; k < hits; k++)
            if (!is_duplicate(found, members, hits, k))
                ABUT_PUSH(batch->hits, found[members[k]]);
    }
    ABUT_PUSH(batch->first_hit, (uint32_t)batch->hits.count);
}

/* Returns the batch's points, in scratch memory, and replaces the last step's history by theirs. */
static contact_point *take_hits(const grains *dem, pair_batch *batch, const abut_found *found, size_t count)
{
    const pair_table *list = &dem->shapes->now;
    candidate *cands = list->cands.at + batch->first_cand;
    uint32_t *first = ABUT_SCRATCH(uint32_t, batch->cands + 1);
    const abut_buckets sorted = sort_by_candidate(batch, found, count);
    const bool waits = batch->waits;
    const abut_reals latest = batch->numbers;
    batch->numbers = batch->old_numbers;
    batch->old_numbers = latest;
    size_t capacity = count;
    for (uint32_t c = 0; waits && c < batch->cands; c++)
        capacity += cands[c].group ? take_from_group(list, &cands[c], NULL) : 0;
    contact_point *points = ABUT_SCRATCH(contact_point, capacity);
    first[0] = 0;
    for (uint32_t c = 0; c < batch->cands; c++) {
        const uint32_t hits = sorted.start[c + 1] - sorted.start[c];
        first[c + 1] = first[c];
        if (waits && cands[c].group)
            first[c + 1] += take_from_group(list, &cands[c], points + first[c]);
        else if (hits > 0)
            first[c + 1] +=
                take_points(dem, &cands[c], found, sorted.members + sorted.start[c], hits, points + first[c]);
    }
    for (uint32_t c = 0; c < batch->cands; c++) {
        if (first[c + 1] > first[c] && !cands[c].group)
            complete(dem, batch, &cands[c], points + first[c], first[c + 1] - first[c]);
        cands[c].first_point = first[c];
        cands[c].points = first[c + 1] - first[c];
    }
    ABUT_RESIZE(batch->history, first[batch->cands]);
    ABUT_RESIZE(batch->numbers, batch->history.count * dem->history.width);
    for (size_t k = 0; k < batch->history.count; k++) {
        const contact_point *from = &points[k];
        batch->history.at[k] = (point_history){from->i, from->j, from->feature, from->normal, from->point};
    }
    return points;
}

static bool loads_a_state(const grains *dem, const contact_point *cp)
{
    const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
    return (cp->bodies[0] == dem->count && takes_loads(cand->a)) ||
           (cp->bodies[1] == dem->count && takes_loads(cand->b));
}

static bool is_on_servo(const grains *dem, const contact_point *cp)
{
    return dem->servos.count > 0 && ((cp->bodies[0] < dem->count && owner_at(dem, cp->bodies[0])->driver) ||
                                     (cp->bodies[1] < dem->count && owner_at(dem, cp->bodies[1])->driver));
}

static void keep_points(const step *now, pair_batch *batch, const contact_point *points)
{
    const grains *dem = now->dem;
    const bool keeps_all = now->reports || dem->solver->implicit;
    batch->points.count = 0;
    for (const contact_point *cp = points; cp < points + batch->history.count; cp++)
        if (keeps_all || loads_a_state(dem, cp) || is_on_servo(dem, cp))
            ABUT_PUSH(batch->points, *cp);
}

/* Intersectors read the states, so each second element is moved to its periodic image for the call. */
static void collide_images(const grains *dem, const pair_batch *batch, const abut_pair *pairs, abut_hits *hits)
{
    for (const abut_pair *pair = pairs; pair < pairs + batch->pairs; pair++) {
        abut_vec3 *x = &pair->b->state->x[abut_model_vertex(pair->b, pair->j, 0)];
        const abut_vec3 home = *x;
        *x = abut_add(home, double4_vec(dem->shifts[batch->image]));
        batch->collide(pair, 1, hits);
        *x = home;
    }
}

static void finish_batch(const collide_task *task, pair_batch *batch, const abut_found *found, size_t count)
{
    const size_t mark = abut_scratch_mark();
    contact_point *points = take_hits(task->now->dem, batch, found, count);
    if (task->forces)
        batch_forces(task->now, batch, points, 0);
    keep_points(task->now, batch, points);
    abut_scratch_release(mark);
}

static void collide_batches(void *data, size_t begin, size_t end)
{
    const collide_task *task = data;
    const grains *dem = task->now->dem;
    const shape_list *list = dem->shapes;
    abut_hits *hits = &list->hits[abut_worker() * (size_t)APART];
    hits->method = dem->method;
    hits->caches = list->now.caches.at;
    hits->cache_size = list->cache_size;
    for (pair_batch *batch = list->now.batches.at + begin; batch < list->now.batches.at + end; batch++) {
        hits->found.count = 0;
        if (batch->image == 0)
            batch->collide(list->now.pairs.at + batch->first_pair, batch->pairs, hits);
        else
            collide_images(dem, batch, list->now.pairs.at + batch->first_pair, hits);
        const size_t mark = abut_scratch_mark();
        if (batch->waits)
            keep_hits(batch, hits->found.at, hits->found.count);
        else
            finish_batch(task, batch, hits->found.at, hits->found.count);
        abut_scratch_release(mark);
    }
}

static void collide_groups(void *data, size_t begin, size_t end)
{
    const grains *dem = ((const collide_task *)data)->now->dem;
    for (size_t k = begin; k < end; k++)
        seams_collide(dem, &dem->shapes->now.groups.at[k]);
}

static void finish_waiting(void *data, size_t begin, size_t end)
{
    const collide_task *task = data;
    pair_batch *batches = task->now->dem->shapes->now.batches.at;
    for (pair_batch *batch = batches + begin; batch < batches + end; batch++)
        if (batch->waits)
            finish_batch(task, batch, batch->hits.at, batch->hits.count);
}

static void show_exposed(void *data, size_t begin, size_t end)
{
    const grains *dem = ((const collide_task *)data)->now->dem;
    for (size_t k = begin; k < end; k++)
        body_show(dem, dem->shapes->exposed.at[k]);
}

void shapes_collide(const step *now, double reach, bool forces)
{
    const grains *dem = now->dem;
    const shape_list *list = dem->shapes;
    if (list->now.batches.count == 0)
        return;
    collide_task task = {now, forces};
    abut_parallel_for(list->exposed.count, TASK_EXPOSED, show_exposed, &task);
    const double alarm = dem->method->alarm;
    dem->method->alarm = abut_min(alarm, dem->method->contact) + reach + dem->range;
    const size_t task_batches = abut_grain(list->now.direct_batches, list->now.pairs.count, TASK_PAIRS);
    abut_parallel_for(list->now.direct_batches, task_batches, collide_batches, &task);
    if (list->now.groups.count > 0) {
        abut_parallel_for(list->now.groups.count, TASK_GROUPS, collide_groups, &task);
        abut_parallel_for(list->now.direct_batches, task_batches, finish_waiting, &task);
    }
    collide_batches(&task, list->now.direct_batches, list->now.batches.count);
    dem->method->alarm = alarm;
}
