/* The history of all contacts, whichever list holds them. */
#include "shapes.h"

double held_list(void *data, abut_held_sink *sink, void *sink_data)
{
    grains *dem = data;
    if (dem->decomp && dem->begun) /* they are a step behind */
        ghosts_refresh(dem, true);
    balls_list_held(dem, sink, sink_data);
    shapes_list_held(dem, sink, sink_data);
    return dem->stepping.impact_speed;
}

/* The normal of a contact from the balls' list, which keeps none. */
static abut_vec3 normal_of(const grains *dem, const abut_pair *pair)
{
    if (pair->a->outwards || pair->b->outwards)
        return pair->a->outwards ? abut_plane_normal(pair->a, pair->i) : abut_neg(abut_plane_normal(pair->b, pair->j));
    const abut_vec3 span = abut_sub(abut_model_point(pair->b, pair->j, 0), abut_model_point(pair->a, pair->i, 0));
    return abut_unit(dem->domain ? domain_shortest(dem->domain, span) : span);
}

static void swap_sides(abut_held_contact *contact)
{
    const abut_pair was = contact->sides;
    contact->sides = (abut_pair){was.b, was.a, was.j, was.i};
    contact->normal = abut_neg(contact->normal);
    for (uint32_t k = 0; k < ABUT_HISTORY_VECTORS; k++)
        contact->history.vectors[k] = abut_neg(contact->history.vectors[k]);
}

void held_inherit(const grains *dem, const abut_held_contact *contact)
{
    double numbers[MAX_HISTORY] = {0};
    abut_held_contact held = *contact;
    const abut_pair *sides = &held.sides;
    if (!dem->manager || sides->a->proxy_count == 0 || sides->b->proxy_count == 0)
        return;
    if (balls_take(dem, sides->a, sides->b)) {
        history_pack(dem->history, &held.history, numbers);
        balls_inherit(dem, sides, numbers);
        return;
    }
    if (abut_square(held.normal) == 0) {
        bool swap = abut_model_global_index(sides->b, sides->j) < abut_model_global_index(sides->a, sides->i);
        if (sides->a != sides->b)
            abut_models_intersector(sides->a, sides->b, &swap);
        if (swap)
            swap_sides(&held);
        held.normal = normal_of(dem, sides);
    }
    history_pack(dem->history, &held.history, numbers);
    const abut_vec3 point = abut_add(dem->bodies[bodies_find(dem, sides->a, sides->i)].x, contact->arms[0]);
    shapes_inherit(dem, sides, (point_history){.feature = held.feature, .normal = held.normal, .point = point}, numbers,
                   NULL);
}
