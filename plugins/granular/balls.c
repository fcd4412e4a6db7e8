/* The forces between balls, four pairs at a time. */
#include "balls.h"

/* Pairs are filtered and then evaluated in runs that fit the L1 cache. Bodies are prefetched AHEAD pairs in advance. */
enum { RUN = 512, AHEAD = 32 };

typedef struct block_task {
    const grains *dem;
    ball_block *block;
    timing when;
    bool reports, needs_virial; /* contacts are wanted; the virial is */
    uint32_t begin, size;       /* the places of the block's bodies */
    wrench *wrenches;
    const float4 *old; /* the next history row to read */
    float4 *fresh;     /* the next to write */
    law4 laws;
    depths4 deepest;
    double back_to_middle; /* s: minus half the last step */
} block_task;

/* b's row less a's, but for the last lane, which is their sum. */
LANES_INLINE double4 row_between(const abut_vec3 *a, const abut_vec3 *b)
{
    return double4_load3(b) + (double4){-1, -1, -1, 1} * double4_load3(a);
}

LANES_INLINE void load_spans(const grains *dem, const ball_pair pairs[4], double4 spans[4])
{
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        spans[k] = row_between(&dem->bodies[pair_first(pairs[k])].x, &dem->bodies[pair_second(pairs[k])].x) +
                   dem->shifts[pair_image(pairs[k])];
    double4_transpose(spans);
}

/* A block outgrows the inner caches, and the hardware cannot predict the second bodies of its pairs. */
LANES_INLINE void prefetch(const grains *dem, const ball_block *block, size_t first)
{
    if (first + AHEAD + 4 > block->count)
        return;
    const ball_pair *pairs = block->pairs + first + AHEAD;
    __builtin_prefetch(&dem->bodies[pair_first(pairs[0])]);
    __builtin_prefetch(&dem->bodies[pair_first(pairs[2])]);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        __builtin_prefetch(&dem->bodies[pair_second(pairs[k])].x);
        __builtin_prefetch(&dem->bodies[pair_second(pairs[k])].spin);
    }
}

/* Lists the pairs that touch now or did before, and returns their number. */
LANES_INLINE size_t filter(const grains *dem, const ball_block *block, size_t begin, size_t end, uint32_t *chosen)
{
    size_t count = 0;
    for (size_t first = begin; first < end; first += 4) {
        prefetch(dem, block, first);
        const ball_pair *pairs = block->pairs + first;
        double4 spans[4];
        load_spans(dem, pairs, spans);
        const uint32_t touching =
            mask4_bits(spans[0] * spans[0] + spans[1] * spans[1] + spans[2] * spans[2] < spans[3] * spans[3]);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            chosen[count] = (uint32_t)first + k;
            count += (touching >> k | pairs[k]) & TOUCHED;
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

static void report(const block_task *task, ball_pair pair, abut_vec3 normal, double depth, abut_vec3 force)
{
    const grains *dem = task->dem;
    const uint32_t first = pair_first(pair), second = pair_second(pair);
    const abut_model *a = model_at(dem, first), *b = model_at(dem, second);
    const uint32_t i = dem->origins[first].index, j = dem->origins[second].index;
    bool swap = abut_model_global_index(b, j) < abut_model_global_index(a, i);
    if (a != b)
        abut_models_intersector(a, b, &swap);
    /* Across a periodic side, the points are given in the image of the side that is reported first. */
    const abut_vec3 centre =
                        double4_vec(double4_of(dem->bodies[first].x) - (double)swap * dem->shifts[pair_image(pair)]),
                    on_first = abut_madd(centre, dem->bodies[first].radius, normal),
                    on_second = abut_madd(on_first, -depth, normal);
    ABUT_PUSH(task->block->contacts,
              swap ? (abut_contact){b, a, j, i, abut_unordered(a->first_proxy + i, b->first_proxy + j), .gap = -depth,
                                    .on_a = on_second, on_first, abut_neg(normal), abut_neg(force)}
                   : (abut_contact){a, b, i, j, abut_unordered(a->first_proxy + i, b->first_proxy + j), .gap = -depth,
                                    .on_a = on_first, on_second, normal, force});
}

static inline double size_of(const body *a, const body *b)
{
    return abut_min(a->inverse_mass > 0 ? a->radius : NO_SIZE, b->inverse_mass > 0 ? b->radius : NO_SIZE);
}

/* The contact divides the line of centres in the ratio of the radii: at `scale` times each. The velocities belong to
 * the middle of the last step, so the spins act at the lever arms of that time. With the present arms, a ball that
 * rolls round another would seem to slip, and its friction would wedge it into any groove. */
LANES_INLINE contact4 measure(const block_task *task, const ball_pair pairs[4], double4 *scale, double4 *distance)
{
    const body *bodies = task->dem->bodies;
    double4 spans[4], rates[4], rims[4], spins[4], radii;
    load_spans(task->dem, pairs, spans);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const body *a = &bodies[pair_first(pairs[k])], *b = &bodies[pair_second(pairs[k])];
        rates[k] = row_between(&a->v, &b->v);
        rims[k] = a->radius * double4_load3(&a->spin) + b->radius * double4_load3(&b->spin);
        spins[k] = row_between(&a->spin, &b->spin);
        radii[k] = a->radius * b->radius;
    }
    /* Coincident centres separate along x. */
    const vec3x4 span = {spans[0] + 1e-140, spans[1], spans[2]}, velocity = columns_of(rates);
    *distance = vec3x4_length(span);
    const double4 per_reach = 1 / (spans[3] + 1e-140);
    *scale = *distance * per_reach;
    contact4 at = {vec3x4_scale(1 / *distance, span), .depth = spans[3] - *distance,
                   .mass = double4_select(rates[3] > 0, 1 / rates[3], double4_all(0)), .radius = radii * per_reach,
                   .share = double4_all(1)};
    const vec3x4 middle_span = vec3x4_madd(span, double4_all(task->back_to_middle), velocity);
    at.velocity = vec3x4_madd(velocity, per_reach, vec3x4_cross(middle_span, columns_of(rims)));
    for (uint32_t k = 0; k < 4 && task->laws.any_hardens; k++)
        at.size[k] = size_of(&bodies[pair_first(pairs[k])], &bodies[pair_second(pairs[k])]);
    if (task->laws.any_rolling)
        at.spin = columns_of(spins);
    return at;
}

LANES_INLINE void scatter(const block_task *task, const ball_pair pairs[4], const forces4 *reply, vec3x4 turning)
{
    double4 forces[4], torques[4], rolling[4] = {{0}};
    wrench elsewhere = {0};
    vec3x4_split(reply->force, forces);
    vec3x4_split(turning, torques);
    if (task->laws.any_rolling)
        vec3x4_split(reply->torque, rolling);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t a = pair_first(pairs[k]), b = pair_second(pairs[k]);
        wrench *on_a = a - task->begin < task->size ? &task->wrenches[a] : &elsewhere,
               *on_b = b - task->begin < task->size ? &task->wrenches[b] : &elsewhere;
        on_a->linear -= forces[k];
        on_a->angular += task->dem->bodies[a].radius * torques[k] - rolling[k];
        on_b->linear += forces[k];
        on_b->angular += task->dem->bodies[b].radius * torques[k] + rolling[k];
    }
}

LANES_INLINE void load_history(block_task *task, const ball_pair pairs[4], float4 rows[2][4])
{
    static const float4 none[2];
    const size_t rolls = task->block->rolls;
    const float4 *next = task->old;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const float4 *const places[] = {none, next}, *from = places[pairs[k] & TOUCHED];
        rows[0][k] = from[0];
        rows[1][k] = from[rolls];
        next += (pairs[k] & TOUCHED) << rolls;
    }
    task->old = next;
}

LANES_INLINE void store_history(block_task *task, uint32_t touching, float4 rows[2][4])
{
    const size_t rolls = task->block->rolls;
    float4 *next = task->fresh;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        next[rolls] = rows[1][k];
        next[0] = rows[0][k];
        next += (touching >> k & TOUCHED) << rolls;
    }
    task->fresh = next;
}

LANES_INLINE void evaluate(block_task *task, const uint32_t chosen[4], contact_sums *sums)
{
    ball_block *block = task->block;
    const ball_pair pairs[4] = {block->pairs[chosen[0]], block->pairs[chosen[1]], block->pairs[chosen[2]],
                                block->pairs[chosen[3]]};
    if (block->law_of.count > 0) {
        const law *laws = block->laws.at;
        const uint32_t *of = block->law_of.at;
        law4_gather(&task->laws, (const law *const[]){&laws[of[chosen[0]]], &laws[of[chosen[1]]], &laws[of[chosen[2]]],
                                                      &laws[of[chosen[3]]]});
    }
    double4 scale, distance, unused;
    const contact4 at = measure(task, pairs, &scale, &distance);
    history4 history = {0};
    float4 rows[2][4];
    load_history(task, pairs, rows);
    load_floats(rows[0], &history.shear, &history.closing);
    if (task->laws.any_rolling)
        load_floats(rows[1], &history.twist, &unused);
    const forces4 reply = law_apply(&task->laws, &task->when, &at, &history);
    if (task->laws.any_hardens) {
        const depths4 gauge = law_depths(&task->laws, &task->when, &at);
        task->deepest = (depths4){double4_max(task->deepest.depth, gauge.depth),
                                  double4_max(task->deepest.next_depth, gauge.next_depth)};
    }
    store_floats(rows[0], history.shear, history.closing);
    if (block->rolls)
        store_floats(rows[1], history.twist, double4_all(0));
    const uint32_t touching = mask4_bits(at.depth > 0);
    store_history(task, touching, rows);
    scatter(task, pairs, &reply, vec3x4_scale(scale, vec3x4_cross(reply.force, at.normal)));

    /* A pair counts in the block of its first body. */
    uint32_t counted = 0, across = 0;
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        block->pairs[chosen[k]] = (pairs[k] & ~(ball_pair)TOUCHED) | (touching >> k & TOUCHED);
        counted |= (uint32_t)(pair_first(pairs[k]) >= task->begin) << k;
        across |= (uint32_t)(pair_second(pairs[k]) >= task->dem->present) << k;
    }
    counted &= touching;
    sums->contacts += (counted & 1U) + (counted >> 1U & 1U) + (counted >> 2U & 1U) + (counted >> 3U);
    across &= counted;
    if (!task->reports && !task->needs_virial && !across)
        return;
    const double4 virial = distance * vec3x4_dot(reply.force, at.normal);
    for (uint32_t k = 0; k < 4; k++) {
        const double foreign = across >> k & 1U ? 0.5 : 0; /* a ghost's own rank counts the other half */
        sums->foreign += foreign;
        sums->virial += counted >> k & 1U ? (1 - foreign) * virial[k] : 0;
        if (counted >> k & 1U && task->reports)
            report(task, pairs[k], vec3x4_lane(at.normal, k), at.depth[k], vec3x4_lane(reply.force, k));
    }
}

static void evaluate_block(void *data, size_t b, size_t end)
{
    (void)end;
    const step *now = data;
    const grains *dem = now->dem;
    const uint32_t begin = (uint32_t)b << dem->balls->block_bits, max = 1U << dem->balls->block_bits;
    ball_block *block = &dem->balls->blocks[b];
    const uint32_t rest = dem->seen > begin ? dem->seen - begin : 0;
    block_task task = {dem,
                       block,
                       now->when,
                       now->reports,
                       domain_needs_virial(dem->domain),
                       begin,
                       rest < max ? rest : max,
                       now->wrenches,
                       block->history.at,
                       .back_to_middle = -now->when.elapsed / 2};
    history_rows fresh = dem->balls->spares[abut_worker()].history;
    fresh.count = 0;
    memset(now->wrenches + begin, 0, task.size * sizeof(wrench));
    block->contacts.count = 0;
    contact_sums sums = {0};
    if (block->laws.count > 0)
        law4_gather(&task.laws, (const law *const[]){block->laws.at, block->laws.at, block->laws.at, block->laws.at});
    for (size_t first = 0; first < block->count; first += RUN) {
        uint32_t chosen[RUN + PADDING];
        const size_t count = filter(dem, block, first, block->count - first > RUN ? first + RUN : block->count, chosen);
        for (uint32_t k = 0; k < PADDING; k++)
            chosen[count + k] = (uint32_t)block->count;
        history_reserve(&fresh, (count + PADDING) << block->rolls);
        task.fresh = fresh.at + fresh.count;
        for (size_t k = 0; k < count; k += 4)
            evaluate(&task, chosen + k, &sums);
        fresh.count = (size_t)(task.fresh - fresh.at);
    }
    dem->balls->spares[abut_worker()].history = block->history;
    block->history = fresh;
    sums.depth = -double4_min_of(-task.deepest.depth)[0];
    sums.next_depth = -double4_min_of(-task.deepest.next_depth)[0];
    block->sums = sums;
}

contact_sums balls_forces(const step *now)
{
    const ball_list *list = now->dem->balls;
    abut_parallel_for(list->block_count, 1, evaluate_block, &(step[]){*now});
    contact_sums sums = {0};
    for (const ball_block *block = list->blocks; block < list->blocks + list->block_count; block++)
        sums = sums_join(sums, block->sums);
    return sums;
}

void balls_deepest(const grains *dem, abut_pair *pair)
{
    double deepest = 0;
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (size_t k = 0; k < block->count; k++) {
            const uint32_t first = pair_first(block->pairs[k]), second = pair_second(block->pairs[k]);
            const body *a = &dem->bodies[first], *b = &dem->bodies[second];
            const double distance =
                abut_distance(a->x, abut_add(b->x, double4_vec(dem->shifts[pair_image(block->pairs[k])])));
            const double depth = block->laws.at[block->law_of.count > 0 ? block->law_of.at[k] : 0].hardens *
                                 (a->radius + b->radius - distance) / size_of(a, b);
            if (depth <= deepest)
                continue;
            deepest = depth;
            *pair = (abut_pair){model_at(dem, first), model_at(dem, second), dem->origins[first].index,
                                dem->origins[second].index};
        }
}

abut_contact *balls_report(const grains *dem, abut_contact *contacts)
{
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (size_t k = 0; k < block->contacts.count; k++)
            *contacts++ = block->contacts.at[k];
    return contacts;
}
