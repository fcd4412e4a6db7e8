/* The forces between balls, four pairs at a time. */
#include "balls.h"

#include <string.h>

/* Pairs are sifted and then pressed in runs that stay in the nearest cache. */
enum { RUN = 512, AHEAD = 32 };

typedef struct pressing {
    const grains *all;
    block *own;
    tempo when;
    bool reports, weighs; /* contacts; the virial */
    uint32_t begin, size; /* its bodies */
    wrench *wrenches;
    const float4 *old; /* the next memory to be read */
    float4 *fresh;     /* and to be written */
    law4 laws;
    gauge4 deepest;
    double back_to_middle; /* s: minus half the last step */
} pressing;

/* b's row less a's, but for the last lane, which is their sum. */
LANES_INLINE double4 row_between(const abut_vec3 *a, const abut_vec3 *b)
{
    return double4_load3(b) + (double4){-1, -1, -1, 1} * double4_load3(a);
}

LANES_INLINE void load_spans(const grains *all, const ball_pair pairs[4], double4 spans[4])
{
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        spans[k] = row_between(&all->bodies[pair_first(pairs[k])].x, &all->bodies[pair_second(pairs[k])].x) +
                   all->shifts[pair_image(pairs[k])];
    double4_transpose(spans);
}

/* A block outgrows the nearer caches, and the second bodies of its pairs come in no order that a processor can foresee.
 */
LANES_INLINE void look_ahead(const grains *all, const block *own, size_t first)
{
    if (first + AHEAD + 4 > own->count)
        return;
    const ball_pair *pairs = own->pairs + first + AHEAD;
    __builtin_prefetch(&all->bodies[pair_first(pairs[0])]);
    __builtin_prefetch(&all->bodies[pair_first(pairs[2])]);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        __builtin_prefetch(&all->bodies[pair_second(pairs[k])].x);
        __builtin_prefetch(&all->bodies[pair_second(pairs[k])].spin);
    }
}

/* Lists the pairs that touch now or did before, and returns their number. */
LANES_INLINE size_t sift(const grains *all, const block *own, size_t begin, size_t end, uint32_t *chosen)
{
    size_t count = 0;
    for (size_t first = begin; first < end; first += 4) {
        look_ahead(all, own, first);
        const ball_pair *pairs = own->pairs + first;
        double4 spans[4];
        load_spans(all, pairs, spans);
        const uint32_t touch =
            mask4_bits(spans[0] * spans[0] + spans[1] * spans[1] + spans[2] * spans[2] < spans[3] * spans[3]);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            chosen[count] = (uint32_t)first + k;
            count += (touch >> k | pairs[k]) & TOUCHED;
        }
    }
    return count;
}

LANES_INLINE void load_floats(const float4 *from, vec3x4 *v, double4 *last)
{
    float4 rows[4] = {from[0], from[1], from[2], from[3]};
    float4_transpose(rows);
    *v = (vec3x4){double4_widen(rows[0]), double4_widen(rows[1]), double4_widen(rows[2])};
    *last = double4_widen(rows[3]);
}

LANES_INLINE void store_floats(float4 *to, vec3x4 v, double4 last)
{
    float4 rows[4] = {__builtin_convertvector(v.x, float4), __builtin_convertvector(v.y, float4),
                      __builtin_convertvector(v.z, float4), __builtin_convertvector(last, float4)};
    float4_transpose(rows);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        to[k] = rows[k];
}

LANES_INLINE vec3x4 columns_of(double4 rows[4])
{
    double4_transpose(rows);
    return (vec3x4){rows[0], rows[1], rows[2]};
}

static void report(const pressing *work, ball_pair pair, abut_vec3 normal, double depth, abut_vec3 force)
{
    const grains *all = work->all;
    const uint32_t first = pair_first(pair), second = pair_second(pair);
    const abut_model *a = model_at(all, first), *b = model_at(all, second);
    const uint32_t i = all->origins[first].index, j = all->origins[second].index;
    bool swap = abut_model_global_index(b, j) < abut_model_global_index(a, i);
    if (a != b)
        abut_models_intersector(a, b, &swap);
    /* Across a periodic side, the points lie by the one that is named first. */
    const abut_vec3 centre =
                        double4_vec(double4_of(all->bodies[first].x) - (double)swap * all->shifts[pair_image(pair)]),
                    on_first = abut_madd(centre, all->bodies[first].radius, normal),
                    on_second = abut_madd(on_first, -depth, normal);
    ABUT_PUSH(work->own->contacts,
              swap ? (abut_contact){b, a, j, i, abut_unordered(a->first_proxy + i, b->first_proxy + j), .gap = -depth,
                                    .on_a = on_second, on_first, abut_neg(normal), abut_neg(force)}
                   : (abut_contact){a, b, i, j, abut_unordered(a->first_proxy + i, b->first_proxy + j), .gap = -depth,
                                    .on_a = on_first, on_second, normal, force});
}

static inline double size_of(const body *a, const body *b)
{
    return abut_min(a->inverse_mass > 0 ? a->radius : NO_SIZE, b->inverse_mass > 0 ? b->radius : NO_SIZE);
}

/* The contact lies where the line of centres is divided as the radii are: at `scale` times each. The velocities belong
 * to the middle of the last step, so the spins act at the arms of that time. At the present ones, a ball that rolls
 * round another would seem to slip, and its friction would wedge it into any groove. */
LANES_INLINE contact4 measure(const pressing *work, const ball_pair pairs[4], double4 *scale, double4 *distance)
{
    const body *bodies = work->all->bodies;
    double4 spans[4], rates[4], rims[4], spins[4], radii;
    load_spans(work->all, pairs, spans);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const body *a = &bodies[pair_first(pairs[k])], *b = &bodies[pair_second(pairs[k])];
        rates[k] = row_between(&a->v, &b->v);
        rims[k] = a->radius * double4_load3(&a->spin) + b->radius * double4_load3(&b->spin);
        spins[k] = row_between(&a->spin, &b->spin);
        radii[k] = a->radius * b->radius;
    }
    /* Centres that coincide part along x. */
    const vec3x4 span = {spans[0] + 1e-140, spans[1], spans[2]}, velocity = columns_of(rates);
    *distance = vec3x4_length(span);
    const double4 per_reach = 1 / (spans[3] + 1e-140);
    *scale = *distance * per_reach;
    contact4 at = {vec3x4_scale(1 / *distance, span), .depth = spans[3] - *distance,
                   .mass = double4_select(rates[3] > 0, 1 / rates[3], double4_all(0)), .radius = radii * per_reach,
                   .share = double4_all(1)};
    const vec3x4 middle_span = vec3x4_madd(span, double4_all(work->back_to_middle), velocity);
    at.velocity = vec3x4_madd(velocity, per_reach, vec3x4_cross(middle_span, columns_of(rims)));
    for (uint32_t k = 0; k < 4 && work->laws.any_hardens; k++)
        at.size[k] = size_of(&bodies[pair_first(pairs[k])], &bodies[pair_second(pairs[k])]);
    if (work->laws.any_rolling)
        at.spin = columns_of(spins);
    return at;
}

LANES_INLINE void hand_out(const pressing *work, const ball_pair pairs[4], const reply4 *reply, vec3x4 turning)
{
    double4 forces[4], torques[4], couples[4] = {{0}};
    wrench elsewhere = {0};
    vec3x4_split(reply->force, forces);
    vec3x4_split(turning, torques);
    if (work->laws.any_rolling)
        vec3x4_split(reply->couple, couples);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t a = pair_first(pairs[k]), b = pair_second(pairs[k]);
        wrench *on_a = a - work->begin < work->size ? &work->wrenches[a] : &elsewhere,
               *on_b = b - work->begin < work->size ? &work->wrenches[b] : &elsewhere;
        on_a->linear -= forces[k];
        on_a->angular += work->all->bodies[a].radius * torques[k] - couples[k];
        on_b->linear += forces[k];
        on_b->angular += work->all->bodies[b].radius * torques[k] + couples[k];
    }
}

LANES_INLINE void recall(pressing *work, const ball_pair pairs[4], float4 rows[2][4])
{
    static const float4 none[2];
    const size_t rolls = work->own->rolls;
    const float4 *next = work->old;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const float4 *const places[] = {none, next}, *from = places[pairs[k] & TOUCHED];
        rows[0][k] = from[0];
        rows[1][k] = from[rolls];
        next += (pairs[k] & TOUCHED) << rolls;
    }
    work->old = next;
}

LANES_INLINE void remember(pressing *work, uint32_t touch, float4 rows[2][4])
{
    const size_t rolls = work->own->rolls;
    float4 *next = work->fresh;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        next[rolls] = rows[1][k];
        next[0] = rows[0][k];
        next += (touch >> k & TOUCHED) << rolls;
    }
    work->fresh = next;
}

LANES_INLINE void press(pressing *work, const uint32_t chosen[4], tally *sums)
{
    block *own = work->own;
    const ball_pair pairs[4] = {own->pairs[chosen[0]], own->pairs[chosen[1]], own->pairs[chosen[2]],
                                own->pairs[chosen[3]]};
    if (own->law_of.count > 0) {
        const law *laws = own->laws.at;
        const uint32_t *of = own->law_of.at;
        law4_gather(&work->laws, (const law *const[]){&laws[of[chosen[0]]], &laws[of[chosen[1]]], &laws[of[chosen[2]]],
                                                      &laws[of[chosen[3]]]});
    }
    double4 scale, distance, unused;
    const contact4 at = measure(work, pairs, &scale, &distance);
    memory4 kept = {0};
    float4 rows[2][4];
    recall(work, pairs, rows);
    load_floats(rows[0], &kept.shear, &kept.closing);
    if (work->laws.any_rolling)
        load_floats(rows[1], &kept.twist, &unused);
    const reply4 reply = law_apply(&work->laws, &work->when, &at, &kept);
    if (work->laws.any_hardens) {
        const gauge4 gauge = law_gauge(&work->laws, &work->when, &at);
        work->deepest = (gauge4){double4_max(work->deepest.depth, gauge.depth),
                                 double4_max(work->deepest.coming_depth, gauge.coming_depth)};
    }
    store_floats(rows[0], kept.shear, kept.closing);
    if (own->rolls)
        store_floats(rows[1], kept.twist, double4_all(0));
    const uint32_t touch = mask4_bits(at.depth > 0);
    remember(work, touch, rows);
    hand_out(work, pairs, &reply, vec3x4_scale(scale, vec3x4_cross(reply.force, at.normal)));

    /* A pair counts in the block of its first body. */
    uint32_t counted = 0, across = 0;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        own->pairs[chosen[k]] = (pairs[k] & ~(ball_pair)TOUCHED) | (touch >> k & TOUCHED);
        counted |= (uint32_t)(pair_first(pairs[k]) >= work->begin) << k;
        across |= (uint32_t)(pair_second(pairs[k]) >= work->all->present) << k;
    }
    counted &= touch;
    sums->contacts += (counted & 1U) + (counted >> 1U & 1U) + (counted >> 2U & 1U) + (counted >> 3U);
    across &= counted;
    if (!work->reports && !work->weighs && !across)
        return;
    const double4 virial = distance * vec3x4_dot(reply.force, at.normal);
    for (uint32_t k = 0; k < 4; k++) {
        const double foreign = across >> k & 1U ? 0.5 : 0; /* a ghost's own rank counts the other half */
        sums->foreign += foreign;
        sums->virial += counted >> k & 1U ? (1 - foreign) * virial[k] : 0;
        if (counted >> k & 1U && work->reports)
            report(work, pairs[k], vec3x4_lane(at.normal, k), at.depth[k], vec3x4_lane(reply.force, k));
    }
}

static void press_block(void *data, size_t b, size_t end)
{
    (void)end;
    const step *now = data;
    const grains *all = now->all;
    const uint32_t begin = (uint32_t)b << all->balls->block_bits, most = 1U << all->balls->block_bits;
    block *own = &all->balls->blocks[b];
    const uint32_t left = all->seen > begin ? all->seen - begin : 0;
    pressing work = {all,
                     own,
                     now->when,
                     now->reports,
                     domain_weighs(all->domain),
                     begin,
                     left < most ? left : most,
                     now->wrenches,
                     own->memories.at,
                     .back_to_middle = -now->when.elapsed / 2};
    memory_list fresh = all->balls->spares[abut_worker()].memories;
    fresh.count = 0;
    memset(now->wrenches + begin, 0, work.size * sizeof(wrench));
    own->contacts.count = 0;
    tally sums = {0};
    if (own->laws.count > 0)
        law4_gather(&work.laws, (const law *const[]){own->laws.at, own->laws.at, own->laws.at, own->laws.at});
    for (size_t first = 0; first < own->count; first += RUN) {
        uint32_t chosen[RUN + PADDING];
        const size_t count = sift(all, own, first, own->count - first > RUN ? first + RUN : own->count, chosen);
        for (uint32_t k = 0; k < PADDING; k++)
            chosen[count + k] = (uint32_t)own->count;
        memories_reserve(&fresh, (count + PADDING) << own->rolls);
        work.fresh = fresh.at + fresh.count;
        for (size_t k = 0; k < count; k += 4)
            press(&work, chosen + k, &sums);
        fresh.count = (size_t)(work.fresh - fresh.at);
    }
    all->balls->spares[abut_worker()].memories = own->memories;
    own->memories = fresh;
    sums.depth = -double4_least(-work.deepest.depth)[0];
    sums.coming_depth = -double4_least(-work.deepest.coming_depth)[0];
    own->sums = sums;
}

tally balls_press(const step *now)
{
    const ball_list *list = now->all->balls;
    abut_parallel_for(list->block_count, 1, press_block, &(step[]){*now});
    tally sums = {0};
    for (const block *own = list->blocks; own < list->blocks + list->block_count; own++)
        sums = tally_join(sums, own->sums);
    return sums;
}

void balls_deepest(const grains *all, abut_pair *pair)
{
    double deepest = 0;
    for (const block *own = all->balls->blocks; own < all->balls->blocks + all->balls->block_count; own++)
        for (size_t k = 0; k < own->count; k++) {
            const uint32_t first = pair_first(own->pairs[k]), second = pair_second(own->pairs[k]);
            const body *a = &all->bodies[first], *b = &all->bodies[second];
            const double distance =
                abut_distance(a->x, abut_add(b->x, double4_vec(all->shifts[pair_image(own->pairs[k])])));
            const double depth = own->laws.at[own->law_of.count > 0 ? own->law_of.at[k] : 0].hardens *
                                 (a->radius + b->radius - distance) / size_of(a, b);
            if (depth <= deepest)
                continue;
            deepest = depth;
            *pair = (abut_pair){model_at(all, first), model_at(all, second), all->origins[first].index,
                                all->origins[second].index};
        }
}

abut_contact *balls_report(const grains *all, abut_contact *contacts)
{
    for (const block *own = all->balls->blocks; own < all->balls->blocks + all->balls->block_count; own++)
        for (size_t k = 0; k < own->contacts.count; k++)
            *contacts++ = own->contacts.at[k];
    return contacts;
}
