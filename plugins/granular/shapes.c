/* Computes the forces at contact points, and applies them to bodies and states. */
#include "shapes.h"

/* Points go to their law in batches of this many fours. */
enum { GROUPS = 8 };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define VECTORS(member) \
    vec3x4_gather((const abut_vec3 *const[]){&t[0]->member, &t[1]->member, &t[2]->member, &t[3]->member})
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define NUMBERS(member) ((double4){t[0]->member, t[1]->member, t[2]->member, t[3]->member})

LANES_INLINE abut_contact4 measure(const grains *dem, contact_point *const t[4], double ahead)
{
    abut_contact4 at = {VECTORS(normal), VECTORS(drift[0]), NUMBERS(depth), NUMBERS(mass),
                        NUMBERS(radius), NUMBERS(share),    NUMBERS(size),  VECTORS(drift[1])};
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const body *b[4] = {&dem->bodies[t[0]->bodies[side]], &dem->bodies[t[1]->bodies[side]],
                            &dem->bodies[t[2]->bodies[side]], &dem->bodies[t[3]->bodies[side]]};
        const vec3x4 v = vec3x4_gather((const abut_vec3 *const[]){&b[0]->v, &b[1]->v, &b[2]->v, &b[3]->v}),
                     spin =
                         vec3x4_gather((const abut_vec3 *const[]){&b[0]->spin, &b[1]->spin, &b[2]->spin, &b[3]->spin});
        const double4 sign = double4_all(side ? 1 : -1);
        at.velocity = vec3x4_madd(at.velocity, sign, vec3x4_add(v, vec3x4_cross(spin, VECTORS(arms[side]))));
        at.spin = vec3x4_madd(at.spin, sign, spin);
    }
    at.depth -= ahead * vec3x4_dot(at.velocity, at.normal);
    return at;
}

static bool is_active(const contact_point *cp)
{
    return cp->depth > 0 || abut_square(cp->force) > 0;
}

static void make_wrenches(const grains *dem, pair_batch *batch, const contact_point *points)
{
    ABUT_RESIZE(batch->wrenches, batch->history.count);
    for (size_t k = 0; k < batch->wrenches.count; k++) {
        const contact_point *from = &points[k];
        const bool foreign = is_ghost_at(dem, from->bodies[0]);
        contact_wrench *w = &batch->wrenches.at[k];
        batch->sums.contacts += is_active(from);
        batch->sums.foreign += foreign && is_active(from);
        w->force = from->force;
        w->virial = foreign ? 0 : abut_dot(from->force, abut_sub(from->arms[0], from->arms[1]));
        for (uint32_t side = 0; side < 2; side++) {
            w->bodies[side] = from->bodies[side];
            w->torques[side] = abut_add(abut_cross(from->arms[side], from->force), from->torque);
        }
    }
}

static abut_pair pair_of(const grains *dem, const contact_point *cp)
{
    const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
    return (abut_pair){cand->a, cand->b, cp->i, cp->j};
}

static void note_depths(const step *now, pair_batch *batch, contact_point *const t[4], const law *by,
                        const abut_contact4 *at)
{
    const double4 tunnel_depth = NUMBERS(tunnel_depth), closing = -vec3x4_dot(at->velocity, at->normal);
    const uint32_t passes = mask4_bits((closing > 0) & (at->depth + now->h * closing > tunnel_depth));
    if (passes)
        batch->tunnelling = pair_of(now->dem, t[__builtin_ctz(passes)]);
    if (!by->hardens && !now->dem->stepping.curved)
        return;
    const depths4 gauge = law_depths(by, &now->when, at, at->depth > 0);
    const contact_sums deepest = sums_of_depths(gauge);
    if (deepest.depth > batch->sums.depth)
        batch->deepest = pair_of(now->dem, t[double4_argmin(-gauge.depth)]);
    batch->sums = sums_join(batch->sums, deepest);
}

/* The points of one group of four. Spare lanes repeat its first. */
LANES_INLINE void group_of(contact_point *points, size_t count, size_t group, contact_point *t[4])
{
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++)
        t[k] = &points[4 * group + (4 * group + k < count ? k : 0)];
}

LANES_INLINE void load_history(const grains *dem, contact_point *const t[4], double4 *history)
{
    static const double none[MAX_HISTORY];
    const double *from[4];
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++)
        from[k] = t[k]->before.numbers ? t[k]->before.numbers : none;
    const double4 sign = NUMBERS(before.sign);
    for (size_t n = 0; n < dem->history.width; n++) {
        const double4 number = {from[0][n], from[1][n], from[2][n], from[3][n]};
        history[n] = n < 3 * (size_t)dem->history.vectors ? sign * number : number;
    }
}

/* Evaluates at most 4 GROUPS points that share a batched law. `numbers` gets their history. */
static void evaluate(const step *now, pair_batch *batch, const law *by, contact_point *points, size_t count,
                     double *numbers, double ahead)
{
    const grains *dem = now->dem;
    const size_t groups = (count + 3) / 4, width = dem->history.width;
    abut_contact4 contacts[GROUPS];
    abut_force4 forces[GROUPS];
    double4 history[GROUPS * MAX_HISTORY];
    contact_point *t[4];
    for (size_t g = 0; g < groups; g++) {
        group_of(points, count, g, t);
        contacts[g] = measure(dem, t, ahead);
        load_history(dem, t, history + g * width);
    }
    by->batched->evaluate(&(abut_law_batch){law_call(by, &now->when), groups, contacts, forces, history,
                                            dem->history.vectors, dem->history.scalars});
    for (size_t g = 0; g < groups; g++) {
        abut_force4 *found = &forces[g];
        const mask4 acts = contacts[g].depth > -by->range;
        if (mask4_bits(acts) != 0xfU)
            forces_mask(found, acts);
        group_of(points, count, g, t);
        note_depths(now, batch, t, by, &contacts[g]);
        for (uint32_t k = 0; k < 4 && 4 * g + k < count; k++) {
            for (size_t n = 0; n < width; n++)
                *numbers++ = acts[k] ? history[g * width + n][k] : 0;
            t[k]->force = vec3x4_lane(found->force, k);
            t[k]->torque = by->torque ? vec3x4_lane(found->torque, k) : abut_zero();
            t[k]->along = found->normal_stiffness[k] * now->when.elapsed + found->normal_damping[k];
            t[k]->across = found->tangent_stiffness[k] * now->when.elapsed + found->tangent_damping[k];
            t[k]->about = by->torque ? found->rolling_stiffness[k] * now->when.elapsed + found->rolling_damping[k] : 0;
        }
    }
}

void batch_forces(const step *now, pair_batch *batch, contact_point *points, double ahead)
{
    const pair_table *list = &now->dem->shapes->now;
    batch->sums = (contact_sums){0};
    batch->tunnelling.a = NULL;
    for (size_t first = 0, end = 1; first < batch->history.count; first = end++) {
        const uint32_t number = list->cands.at[points[first].cand].law;
        const law *by = &list->laws.at[number];
        while (end < batch->history.count && (!by->batched || end - first < 4 * (size_t)GROUPS) &&
               list->cands.at[points[end].cand].law == number)
            end++;
        double *numbers = batch->numbers.at + first * now->dem->history.width;
        if (by->batched) {
            evaluate(now, batch, by, points + first, end - first, numbers, ahead);
            continue;
        }
        other_laws_forces(now, points + first, end - first, numbers, ahead);
        for (size_t g = 0; 4 * g < end - first; g++) {
            contact_point *t[4];
            group_of(points + first, end - first, g, t);
            const abut_contact4 at = measure(now->dem, t, ahead);
            note_depths(now, batch, t, by, &at);
        }
    }
    make_wrenches(now->dem, batch, points);
}

static void load_side(const contact_point *cp, const abut_model *model, uint32_t side)
{
    abut_state *root = model->state->root;
    const uint32_t element = side ? cp->j : cp->i;
    const double sign = side ? 1 : -1;
    if (!takes_loads(model))
        return;
    abut_anchor anchor;
    abut_model_anchor(model, element, cp->point, abut_scale(-sign, cp->normal), &anchor);
    abut_anchor_load(&anchor, abut_scale(sign, cp->force));
    const uint32_t carrier = abut_model_frame(model, element);
    if (carrier != ABUT_NONE)
        root->load[root->count + carrier] = abut_madd(root->load[root->count + carrier], sign, cp->torque);
}

static void load_states(const grains *dem, const pair_batch *batch)
{
    for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++) {
        const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
        for (uint32_t side = 0; side < 2; side++)
            if (cp->bodies[side] == dem->count)
                load_side(cp, side ? cand->b : cand->a, side);
            else if (cp->mass > 0) /* walls that cross each other press on nothing */
                servos_note(dem, cp->bodies[side], abut_scale(side ? 1 : -1, cp->force), cp->normal, cp->along,
                            cp->across);
    }
}

contact_sums shapes_apply(const grains *dem, wrench *wrenches, bool loads)
{
    const pair_table *list = &dem->shapes->now;
    contact_sums sums = {0};
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++) {
        sums = sums_join(sums, batch->sums);
        for (const contact_wrench *w = batch->wrenches.at; w < batch->wrenches.at + batch->wrenches.count; w++) {
            sums.virial += w->virial;
#pragma GCC unroll 2
            for (uint32_t side = 0; side < 2; side++) {
                const double sign = side ? 1 : -1;
                wrench_add(&wrenches[dem->slots[w->bodies[side]]],
                           (wrench){sign * double4_of(w->force), sign * double4_of(w->torques[side])});
            }
        }
        if (loads)
            load_states(dem, batch);
    }
    return sums;
}

double shapes_deepest(const grains *dem, abut_pair *pair)
{
    const pair_table *list = &dem->shapes->now;
    double depth = 0;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        if (batch->sums.depth > depth) {
            depth = batch->sums.depth;
            *pair = batch->deepest;
        }
    return depth;
}

const abut_pair *shapes_tunnelling(const grains *dem)
{
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        if (batch->tunnelling.a)
            return &batch->tunnelling;
    return NULL;
}

abut_contact *shapes_report(const grains *dem, abut_contact *contacts)
{
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++) {
            const candidate *cand = &list->cands.at[cp->cand];
            if (is_active(cp))
                *contacts++ = contact_of_point(cand, cp);
        }
    return contacts;
}

void shapes_list_held(const grains *dem, abut_held_sink *sink, void *data)
{
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (const candidate *cand = list->cands.at + batch->first_cand;
             cand < list->cands.at + batch->first_cand + batch->cands; cand++)
            for (size_t k = cand->first_point; k < cand->first_point + cand->points; k++) {
                const point_history *point = &batch->history.at[k];
                const abut_vec3 centres[] = {dem->bodies[bodies_find(dem, cand->a, point->i)].x,
                                             abut_add(dem->bodies[bodies_find(dem, cand->b, point->j)].x,
                                                      double4_vec(dem->shifts[batch->image]))};
                sink(data,
                     &(abut_held_contact){{cand->a, cand->b, point->i, point->j},
                                          list->laws.at[cand->law].response,
                                          point->feature,
                                          point->normal,
                                          {abut_sub(point->point, centres[0]), abut_sub(point->point, centres[1])},
                                          history_unpack(dem->history, batch->numbers.at + k * dem->history.width)});
            }
}
