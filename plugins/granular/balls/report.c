/* Names the balls' contacts by their models and elements, for results, messages and saved history. */
#include "balls.h"

static void name_side(const grains *dem, uint32_t place, const abut_model **model, uint32_t *element)
{
    const wall *plane = place > dem->count ? &dem->balls->planes.at[place - plane_place(dem, 0)] : NULL;
    *model = plane ? plane->model : model_at(dem, place);
    *element = plane ? plane->element : dem->origins[place].index;
}

static abut_pair sides_of(const grains *dem, uint32_t first, uint32_t second)
{
    abut_pair pair = {0};
    name_side(dem, first, &pair.a, &pair.i);
    name_side(dem, second, &pair.b, &pair.j);
    return pair;
}

static uint32_t first_place(const grains *dem, const ball_block *block, ball_pair pair)
{
    return ((uint32_t)(block - dem->balls->blocks) << dem->balls->block_bits) + pair_first(pair);
}

void report_contact(const grains *dem, ball_block *block, const run *of, ball_pair pair, abut_vec3 normal, double depth,
                    abut_vec3 force)
{
    const uint32_t first = first_place(dem, block, pair);
    const halo_entry second = second_of(dem, block, of, pair);
    const abut_pair is = sides_of(dem, first, second.place);
    bool swap = abut_model_global_index(is.b, is.j) < abut_model_global_index(is.a, is.i);
    if (is.a != is.b)
        abut_models_intersector(is.a, is.b, &swap);
    /* Across a periodic side, the points are given in the image of the side that is reported first. */
    const abut_vec3 centre = double4_vec(double4_of(dem->bodies[first].x) - (double)swap * dem->shifts[second.image]),
                    on_first = abut_madd(centre, dem->bodies[first].radius, normal),
                    on_second = abut_madd(on_first, -depth, normal);
    const uint64_t key = abut_unordered(is.a->first_proxy + is.i, is.b->first_proxy + is.j);
    ABUT_PUSH(block->contacts, swap ? (abut_contact){is.b, is.a, is.j, is.i, key, .gap = -depth, .on_a = on_second,
                                                     on_first, abut_neg(normal), abut_neg(force)}
                                    : (abut_contact){is.a, is.b, is.i, is.j, key, .gap = -depth, .on_a = on_first,
                                                     on_second, normal, force});
}

abut_contact *balls_report(const grains *dem, abut_contact *contacts)
{
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (size_t k = 0; k < block->contacts.count; k++)
            *contacts++ = block->contacts.at[k];
    return contacts;
}

/* A held pair at the present positions, without its history. Sets its depth. */
static abut_held_contact contact_of(const grains *dem, const ball_block *block, const run *of, size_t k, double *depth)
{
    const uint32_t first = first_place(dem, block, of->pairs[k]);
    const halo_entry second = second_of(dem, block, of, of->pairs[k]);
    const body *ball = &dem->bodies[first];
    abut_held_contact held = {sides_of(dem, first, second.place), of->by.response};
    abut_vec3 span;
    if (of->kind == ON_PLANE) {
        span = abut_sub(abut_model_point(held.sides.b, held.sides.j, 0), ball->x);
        held.normal = abut_neg(abut_plane_normal(held.sides.b, held.sides.j));
        *depth = ball->radius - abut_dot(span, held.normal);
    } else {
        span = abut_sub(abut_add(dem->bodies[second.place].x, double4_vec(dem->shifts[second.image])), ball->x);
        held.normal = abut_unit_or(span, abut_vec(1, 0, 0));
        *depth = ball->radius + dem->bodies[second.place].radius - abut_length(span);
    }
    held.arms[0] = abut_scale(ball->radius - *depth / 2, held.normal);
    held.arms[1] = abut_sub(held.arms[0], span);
    return held;
}

void balls_list_held(const grains *dem, abut_held_sink *sink, void *data)
{
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++)
            for (size_t k = 0; k < of->held; k++) {
                double numbers[MAX_HISTORY] = {0}, depth = 0;
                for (size_t n = 0; n < dem->history.width; n++)
                    numbers[n] = (double)*history_at(of, dem->history.width, k, n);
                abut_held_contact held = contact_of(dem, block, of, k, &depth);
                held.history = history_unpack(dem->history, numbers);
                sink(data, &held);
            }
}

void balls_deepest(const grains *dem, abut_pair *pair)
{
    double deepest = -HUGE_VAL;
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++)
            for (size_t k = 0; k < of->held && of->by.hardens; k++) {
                double depth = 0;
                const abut_pair sides = contact_of(dem, block, of, k, &depth).sides;
                const double size =
                    abut_min(sides.a->radius[sides.i], of->kind == ON_PLANE ? HUGE_VAL : sides.b->radius[sides.j]);
                if (depth / size <= deepest)
                    continue;
                deepest = depth / size;
                *pair = of->kind == ON_PLANE ? (abut_pair){sides.b, sides.a, sides.j, sides.i} : sides;
            }
}
