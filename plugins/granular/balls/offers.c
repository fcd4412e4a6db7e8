/* Decides which pairs the balls' list takes, and collects them from the broad phase. */
#include "offers.h"

/* Larger blocks share fewer pairs; more of them keep more workers busy. */
enum { MIN_BITS = 9, MAX_BITS = 11, WANTED_BLOCKS = 8 };

_Static_assert(MAX_BITS <= (int)MAX_BLOCK_BITS, "a pair must hold an index in a block");

/* Whether a model may lie flush with a plane as one floor, which only the intersectors' list can weld. */
static bool may_be_floor(const grains *dem, const abut_model *model)
{
    if (model->proxy_count == 0 || model->outwards || dem->scales[model->index].round)
        return false;
    bool obstacle = dem->scales[model->index].kind != FREE_BODY;
    for (uint32_t e = 0; e < model->count && !obstacle; e++)
        obstacle = abut_model_is_obstacle(model, e);
    return obstacle;
}

/* A plane on a frame must be at the centre of a body of the loop, or of one that no force moves. */
static bool is_plain_plane(const grains *dem, const abut_model *model)
{
    const abut_state *state = model->state;
    return model->outwards && model->proxy_count > 0 && model->skin == 0 && !abut_is_mapped(state) &&
           (owner_of(dem, model) || !state->solver.home);
}

static void list_planes(const grains *dem)
{
    ball_list *list = dem->balls;
    bool has_floors = false;
    for (size_t m = 0; m < dem->model_count; m++)
        has_floors |= may_be_floor(dem, dem->models[m]);
    list->first_plane = ABUT_NEW(uint32_t, dem->model_count);
    for (size_t m = 0; m < dem->model_count; m++) {
        const bool taken = !has_floors && is_plain_plane(dem, dem->models[m]);
        list->first_plane[m] = taken ? (uint32_t)list->planes.count : ABUT_NONE;
        for (uint32_t e = 0; e < dem->models[m]->count && taken; e++)
            ABUT_PUSH(list->planes, (wall){dem->models[m], e});
    }
}

void balls_start(grains *dem)
{
    ball_list *list = dem->balls = ABUT_NEW(ball_list, 1);
    list->block_bits = MIN_BITS;
    while (list->block_bits < MAX_BITS && dem->count >> list->block_bits > WANTED_BLOCKS)
        list->block_bits++;
    list->block_count = (dem->count >> list->block_bits) + 1;
    list->blocks = ABUT_NEW(ball_block, list->block_count);
    list->offered = ABUT_NEW(offers, (size_t)list->block_count * abut_workers());
    list->first_delivery = ABUT_NEW(uint32_t, (size_t)wave_count(list) * ROUTES + 1);
    list_planes(dem);
}

void balls_release(const grains *dem)
{
    const ball_list *list = dem->balls;
    balls_forget(dem);
    for (const ball_block *block = list->blocks; block < list->blocks + list->block_count; block++)
        FREE_ALL(block->runs.at, block->halo.at, block->contacts.at);
    for (size_t k = 0; k < (size_t)list->block_count * abut_workers(); k++)
        FREE_ALL(list->offered[k].inner.at, list->offered[k].others.at);
    FREE_ALL(list->blocks, list->offered, list->planes.at, list->first_plane, list->deliveries.at, list->first_delivery,
             dem->balls);
}

static bool is_side(const grains *dem, const abut_model *model)
{
    return is_balls(dem, model) || dem->balls->first_plane[model->index] != ABUT_NONE;
}

bool balls_take(const grains *dem, const abut_model *a, const abut_model *b)
{
    if (!is_side(dem, a) || !is_side(dem, b) || (a->outwards && b->outwards))
        return false;
    bool swapped = false;
    const abut_intersector *cell = abut_models_intersector(a, b, &swapped);
    return cell && cell->plain_balls && ((const abut_response *)response_between(dem, a, b)->type->functions)->batched;
}

/* Each array reserves the last rebuild's size at once, since arrays that grew step by step would fragment the heap. */
static inline void offer_pair(const grains *dem, offers *of_worker, uint32_t a, uint32_t b, uint32_t image)
{
    const uint32_t first = a < b ? a : b, second = a < b ? b : a, bits = dem->balls->block_bits,
                   mask = (1U << bits) - 1;
    offers *to = &of_worker[first >> bits];
    if (second >> bits == first >> bits && image == 0 && second < dem->present) {
        if (!to->inner.at)
            ABUT_RESERVE(to->inner, to->expected[0] + to->expected[0] / 16 + 1);
        ABUT_PUSH(to->inner, pair_make(first & mask, second & mask));
    } else {
        if (!to->others.at)
            ABUT_RESERVE(to->others, to->expected[1] + to->expected[1] / 16 + 1);
        ABUT_PUSH(to->others, offer_make(first & mask, (halo_entry){second, a < b ? image : image_opposite(image)}));
    }
}

static void offer_on_planes(const grains *dem, offers *of_worker, const abut_pair *pairs, size_t count)
{
    const uint32_t mask = (1U << dem->balls->block_bits) - 1;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        const abut_pair is = pair->a->outwards ? *pair : (abut_pair){pair->b, pair->a, pair->j, pair->i};
        const uint32_t place = place_of_side(dem, is.b, is.j);
        const body *ball = &dem->bodies[place];
        if (abut_dot(abut_sub(ball->x, abut_model_point(is.a, is.i, 0)), abut_plane_normal(is.a, is.i)) <
            ball->radius + dem->listed_gap)
            ABUT_PUSH(of_worker[place >> dem->balls->block_bits].others,
                      offer_make(place & mask, (halo_entry){place_of_side(dem, is.a, is.i), 0}));
    }
}

/* A ghost is in the halo even of its own block, since it takes no force. */
void balls_offer(const grains *dem, const abut_pair *pairs, size_t count)
{
    const ball_list *list = dem->balls;
    offers *of_worker = list->offered + (size_t)abut_worker() * list->block_count;
    if (pairs->a->outwards || pairs->b->outwards) {
        offer_on_planes(dem, of_worker, pairs, count);
        return;
    }
    const uint32_t *of_a = dem->places + owner_of(dem, pairs->a)->first,
                   *of_b = dem->places + owner_of(dem, pairs->b)->first;
    const size_t mark = abut_scratch_mark();
    abut_keyed *near = ABUT_SCRATCH(abut_keyed, count);
    size_t kept = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t a = of_a[pair->i], b = of_b[pair->j];
        const body *p = &dem->bodies[a], *q = &dem->bodies[b];
        const double4 span = double4_load3(&q->x) - double4_load3(&p->x) + dem->shifts[pair->entry];
        const double reach = p->radius + q->radius + dem->listed_gap;
        near[kept] = (abut_keyed){pair->entry, a, b};
        kept += double4_sum3(span * span) < reach * reach;
    }
    for (const abut_keyed *pair = near; pair < near + kept; pair++)
        offer_pair(dem, of_worker, pair->first, pair->second, (uint32_t)pair->key);
    abut_scratch_release(mark);
}
