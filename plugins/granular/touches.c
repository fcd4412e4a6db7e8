/* From the intersectors' hits to touches that a law can act on. */
#include "shapes.h"

/* A manifold of more points is no stiffer than one of this many. */
#define WHOLE_SPRINGS 4.0

typedef struct search {
    const step *now;
    bool press;
} search;

static bool can_move(const abut_model *model)
{
    const abut_state *root = model->state->root;
    return model->moving || root->solver.home || root->scripted || root->solver.constraints.count > 0;
}

static double reduced_radius(const grains *all, const couple *of, uint32_t i, uint32_t j)
{
    const double radius = abut_pair_radius(&(abut_pair){of->a, of->b, i, j});
    return radius > 0 ? radius : all->grain_size / 2;
}

/* Sets what the side adds to a touch, and returns its inverse mass along the normal at `middle`. */
static double hold_side(const grains *all, touch *own, const abut_model *model, uint32_t side, abut_vec3 shift,
                        abut_vec3 middle)
{
    const uint32_t element = side ? own->j : own->i, place = own->bodies[side];
    const abut_vec3 point = abut_sub(own->point, shift);
    if (place < all->count) {
        const body *at = &all->bodies[place];
        own->arms[side] = abut_sub(point, at->x);
        const abut_vec3 turning = abut_cross(abut_sub(abut_sub(middle, shift), at->x), own->normal);
        if (owner_of(all, model)->plain)
            return at->inverse_mass + at->inverse_inertia * abut_square(turning);
        const wrench unit = {double4_of(own->normal), double4_of(turning)}, yield = bodies_yield(all, place, &unit);
        return double4_sum3(unit.linear * yield.linear + unit.angular * yield.angular);
    }
    own->arms[side] = abut_zero();
    if (!can_move(model))
        return 0;
    abut_anchor anchor;
    abut_model_anchor(model, element, point, side ? abut_neg(own->normal) : own->normal, &anchor);
    own->drift[0] = abut_madd(own->drift[0], side ? 1 : -1, abut_anchor_velocity(&anchor));
    const abut_state *root = model->state->root;
    const uint32_t carrier = abut_model_frame(model, element);
    if (carrier != ABUT_NONE)
        own->drift[1] = abut_madd(own->drift[1], side ? 1 : -1, root->v[root->count + carrier]);
    return abut_anchor_inverse_mass(&anchor, own->normal);
}

const trace *touch_recall(const touch *own, const trace *earlier, uint32_t count, bool alone)
{
    const abut_contact_id id = {own->i, own->j, own->feature, own->normal};
    const trace *best = NULL;
    double best_match = SAME_FACE;
    for (const trace *old = earlier; old < earlier + count && best_match < ABUT_SAME_CONTACT; old++) {
        const double match =
            abut_history_match(id, (abut_contact_id){old->i, old->j, old->feature, old->normal}, alone && count == 1);
        best = match > best_match ? old : best;
        best_match = abut_max(match, best_match);
    }
    return best;
}

/* The velocities belong to the middle of the last step, so the spin of a round body must act at its arm of that time,
 * as it does in balls.c. */
static void turn_arms_back(const grains *all, const couple *of, touch *own, abut_vec3 last_normal)
{
    const abut_vec3 rims = abut_madd(abut_scale(abut_model_radius(of->a, own->i), all->bodies[own->bodies[0]].spin),
                                     abut_model_radius(of->b, own->j), all->bodies[own->bodies[1]].spin);
    own->drift[0] = abut_madd(own->drift[0], 0.5, abut_cross(abut_sub(last_normal, own->normal), rims));
}

/* 0 if it has none. */
static double size_of(const grains *all, const abut_model *model, uint32_t element)
{
    const double *sizes = all->scales[model->index].sizes;
    return sizes ? sizes[element] : 0;
}

/* Sets a touch's size and its depth of passage, given the inverse mass of each side. */
static void find_sizes(const grains *all, const couple *of, touch *own, const double inverse_masses[2])
{
    const abut_model *const models[] = {of->a, of->b};
    const double sizes[] = {size_of(all, of->a, own->i), size_of(all, of->b, own->j)};
    bool has_wall = false;
    double thickness = 0;
    own->size = NO_SIZE;
    for (uint32_t side = 0; side < 2; side++) {
        const bool yields = inverse_masses[side] > 0 && sizes[side] > 0;
        own->size = yields ? abut_min(own->size, sizes[side]) : own->size;
        has_wall |= !yields;
        thickness += yields || !models[side]->shape->mesh ? sizes[side] : 0;
    }
    const double skins = own->depth + own->gap;
    if (has_wall && own->size < NO_SIZE && !of->a->outwards && !of->b->outwards)
        own->passage = thickness + skins;
    if (own->size == NO_SIZE && inverse_masses[0] + inverse_masses[1] > 0) /* of a mesh that deforms */
        own->size = abut_max(all->grain_size / 2, skins);
}

void touch_complete(const grains *all, uint32_t image, touch *own, abut_vec3 middle, double points, const trace *last)
{
    const couple *of = &all->shapes->now.couples.at[own->couple];
    const law *by = &all->shapes->now.laws.at[of->law];
    const bool on_plane = of->a->outwards || of->b->outwards;
    own->drift[0] = own->drift[1] = abut_zero();
    const double inverse_masses[] = {hold_side(all, own, of->a, 0, abut_zero(), middle),
                                     hold_side(all, own, of->b, 1, double4_vec(all->shifts[image]), middle)};
    const double mobility = inverse_masses[0] + inverse_masses[1];
    own->size = own->passage = NO_SIZE;
    if (!on_plane || by->hardens > 0)
        find_sizes(all, of, own, inverse_masses);
    own->mass = mobility > 0 ? 1 / (mobility * points) : 0;
    own->share = points > WHOLE_SPRINGS ? WHOLE_SPRINGS / points : 1;
    own->radius = by->curved + by->rolling > 0 || by->other ? reduced_radius(all, of, own->i, own->j) : 0;
    own->before = last ? last->after : (memory){.closing = 0};
    if (!on_plane && last && !all->solver->implicit && (of->a->radius || of->b->radius))
        turn_arms_back(all, of, own, last->normal);
}

/* The touches that face the same way are one manifold. Its points share the mass that the couple has at their middle,
 * so that a face rebounds as a single point does. */
static void complete(const grains *all, const batch *own, const couple *of, touch *touches, uint32_t count)
{
    for (touch *each = touches; each < touches + count; each++) {
        abut_vec3 middle = each->point;
        double points = 1;
        for (const touch *other = touches; other < touches + count; other++)
            if (other != each && other->depth > 0 && abut_dot(other->normal, each->normal) > SAME_FACE)
                middle = abut_lerp(middle, other->point, 1 / ++points);
        touch_complete(all, own->image, each, middle, points,
                       touch_recall(each, own->traces.at + of->first_touch, of->touches, count == 1));
    }
}

/* Of hits with one site, the first of the deepest counts. */
static bool is_outdone(const abut_found *found, const uint32_t *members, uint32_t count, uint32_t k)
{
    const abut_hit *own = &found[members[k]].hit;
    for (uint32_t n = 0; n < count && own->site != 0; n++) {
        const abut_hit *other = &found[members[n]].hit;
        if (n != k && other->site == own->site &&
            (abut_hit_gap(other) < abut_hit_gap(own) || (abut_hit_gap(other) == abut_hit_gap(own) && n < k)))
            return true;
    }
    return false;
}

/* Its bodies are fetched meanwhile. */
void touch_start(const grains *all, const couple *of, const abut_found *from, touch *made)
{
    made->couple = from->entry;
    made->i = from->i;
    made->j = from->j;
    made->feature = from->hit.feature;
    made->bodies[0] = bodies_find(all, of->a, from->i);
    made->bodies[1] = bodies_find(all, of->b, from->j);
    for (uint32_t side = 0; side < 2; side++) {
        __builtin_prefetch(&all->bodies[made->bodies[side]].x);
        __builtin_prefetch(&all->bodies[made->bodies[side]].spin);
    }
    made->point = abut_lerp(from->hit.on_a, from->hit.on_b, 0.5);
    made->normal = from->hit.normal;
    made->gap = abut_hit_gap(&from->hit);
    made->depth = all->method->contact + of->a->skin + of->b->skin - made->gap;
}

/* Starts the touches of a couple from its hits, and returns their number. */
static uint32_t take_couple(const grains *all, const couple *of, const abut_found *found, const uint32_t *members,
                            uint32_t count, touch *touches)
{
    touch *made = touches;
    for (uint32_t k = 0; k < count; k++) {
        touch_start(all, of, &found[members[k]], made);
        made += (made->depth > 0 || all->solver->implicit) && !is_outdone(found, members, count, k);
    }
    return (uint32_t)(made - touches);
}

/* Copies a couple's complete touches from its group, unless `touches` is NULL, and returns their number. */
static uint32_t take_from_group(const roster *list, const couple *of, touch *touches)
{
    const couple_group *group = &list->groups.at[of->group - 1];
    uint32_t count = 0;
    for (const touch *each = group->touches.at; each < group->touches.at + group->touches.count; each++) {
        if (&list->couples.at[each->couple] != of)
            continue;
        if (touches)
            touches[count] = *each;
        count++;
    }
    return count;
}

static abut_buckets sort_by_couple(const batch *own, const abut_found *found, size_t count)
{
    uint32_t *of_hit = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        of_hit[k] = found[k].entry - own->first_couple;
    return abut_buckets_make(of_hit, count, own->couples);
}

static void keep_hits(batch *own, const abut_found *found, size_t count)
{
    const abut_buckets sorted = sort_by_couple(own, found, count);
    own->hits.count = own->first_hit.count = 0;
    for (uint32_t c = 0; c < own->couples; c++) {
        const uint32_t *members = sorted.members + sorted.start[c], hits = sorted.start[c + 1] - sorted.start[c];
        ABUT_PUSH(own->first_hit, (uint32_t)own->hits.count);
        for (uint32_t k = 0; k < hits; k++)
            if (!is_outdone(found, members, hits, k))
                ABUT_PUSH(own->hits, found[members[k]]);
    }
    ABUT_PUSH(own->first_hit, (uint32_t)own->hits.count);
}

/* Returns the batch's touches, on the scratch stack, and puts their traces in place of the last step's. */
static touch *take_hits(const grains *all, batch *own, const abut_found *found, size_t count)
{
    const roster *list = &all->shapes->now;
    couple *couples = list->couples.at + own->first_couple;
    uint32_t *first = ABUT_SCRATCH(uint32_t, own->couples + 1);
    const abut_buckets sorted = sort_by_couple(own, found, count);
    const bool waits = own->waits;
    size_t capacity = count;
    for (uint32_t c = 0; waits && c < own->couples; c++)
        capacity += couples[c].group ? take_from_group(list, &couples[c], NULL) : 0;
    touch *touches = ABUT_SCRATCH(touch, capacity);
    first[0] = 0;
    for (uint32_t c = 0; c < own->couples; c++) {
        const uint32_t hits = sorted.start[c + 1] - sorted.start[c];
        first[c + 1] = first[c];
        if (waits && couples[c].group)
            first[c + 1] += take_from_group(list, &couples[c], touches + first[c]);
        else if (hits > 0)
            first[c + 1] +=
                take_couple(all, &couples[c], found, sorted.members + sorted.start[c], hits, touches + first[c]);
    }
    for (uint32_t c = 0; c < own->couples; c++) {
        if (first[c + 1] > first[c] && !couples[c].group)
            complete(all, own, &couples[c], touches + first[c], first[c + 1] - first[c]);
        couples[c].first_touch = first[c];
        couples[c].touches = first[c + 1] - first[c];
    }
    ABUT_RESIZE(own->traces, first[own->couples]);
    for (size_t k = 0; k < own->traces.count; k++) {
        const touch *from = &touches[k];
        own->traces.at[k] = (trace){from->i, from->j, from->feature, from->normal, from->before};
    }
    return touches;
}

static bool loads_a_state(const grains *all, const touch *own)
{
    const couple *of = &all->shapes->now.couples.at[own->couple];
    return (own->bodies[0] == all->count && takes_loads(of->a)) || (own->bodies[1] == all->count && takes_loads(of->b));
}

static void keep_touches(const step *now, batch *own, const touch *touches)
{
    const grains *all = now->all;
    const bool keeps_all = now->reports || all->solver->implicit;
    own->touches.count = 0;
    for (const touch *each = touches; each < touches + own->traces.count; each++)
        if (keeps_all || loads_a_state(all, each))
            ABUT_PUSH(own->touches, *each);
}

/* Intersectors read the states, so for a while each second element is put where its image is. */
static void collide_images(const grains *all, const batch *own, const abut_pair *pairs, abut_hits *hits)
{
    for (const abut_pair *pair = pairs; pair < pairs + own->pairs; pair++) {
        abut_vec3 *x = &pair->b->state->x[abut_model_vertex(pair->b, pair->j, 0)];
        const abut_vec3 home = *x;
        *x = abut_add(home, double4_vec(all->shifts[own->image]));
        own->collide(pair, 1, hits);
        *x = home;
    }
}

static void finish_batch(const search *work, batch *own, const abut_found *found, size_t count)
{
    const size_t mark = abut_scratch_mark();
    touch *touches = take_hits(work->now->all, own, found, count);
    if (work->press)
        batch_press(work->now, own, touches, 0);
    keep_touches(work->now, own, touches);
    abut_scratch_release(mark);
}

static void touch_batches(void *data, size_t begin, size_t end)
{
    const search *work = data;
    const grains *all = work->now->all;
    const shape_list *list = all->shapes;
    abut_hits *hits = &list->hits[abut_worker() * (size_t)APART];
    hits->method = all->method;
    hits->caches = list->now.caches.at;
    hits->cache_size = list->cache_size;
    for (batch *own = list->now.batches.at + begin; own < list->now.batches.at + end; own++) {
        hits->found.count = 0;
        if (own->image == 0)
            own->collide(list->now.pairs.at + own->first_pair, own->pairs, hits);
        else
            collide_images(all, own, list->now.pairs.at + own->first_pair, hits);
        const size_t mark = abut_scratch_mark();
        if (own->waits)
            keep_hits(own, hits->found.at, hits->found.count);
        else
            finish_batch(work, own, hits->found.at, hits->found.count);
        abut_scratch_release(mark);
    }
}

static void touch_groups(void *data, size_t begin, size_t end)
{
    const grains *all = ((const search *)data)->now->all;
    for (size_t k = begin; k < end; k++)
        seams_touch(all, &all->shapes->now.groups.at[k]);
}

static void finish_waiting(void *data, size_t begin, size_t end)
{
    const search *work = data;
    batch *batches = work->now->all->shapes->now.batches.at;
    for (batch *own = batches + begin; own < batches + end; own++)
        if (own->waits)
            finish_batch(work, own, own->hits.at, own->hits.count);
}

static void show_exposed(void *data, size_t begin, size_t end)
{
    const grains *all = ((const search *)data)->now->all;
    for (size_t k = begin; k < end; k++)
        body_show(all, all->shapes->exposed.at[k]);
}

void shapes_touch(const step *now, double reach, bool press)
{
    const grains *all = now->all;
    const shape_list *list = all->shapes;
    if (list->now.batches.count == 0)
        return;
    search work = {now, press};
    abut_parallel_for(list->exposed.count, TASK_EXPOSED, show_exposed, &work);
    const double alarm = all->method->alarm;
    all->method->alarm = abut_min(alarm, all->method->contact) + reach;
    const size_t task_batches = abut_grain(list->now.direct_batches, list->now.pairs.count, TASK_PAIRS);
    abut_parallel_for(list->now.direct_batches, task_batches, touch_batches, &work);
    if (list->now.groups.count > 0) {
        abut_parallel_for(list->now.groups.count, TASK_GROUPS, touch_groups, &work);
        abut_parallel_for(list->now.direct_batches, task_batches, finish_waiting, &work);
    }
    touch_batches(&work, list->now.direct_batches, list->now.batches.count);
    all->method->alarm = alarm;
}
