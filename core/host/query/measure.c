/* Replaces a scene's contacts by the closest points of each two solids or meshes. */
#include "host/query/proximity.h"

typedef struct request {
    abut_scene *scene;
    double within;
    bool by_twos;
} request;

/* Replaces a list by the placed colliders of a proxy: one solid, or a whole mesh. */
static void place_proxy(abut_scene *scene, const abut_model *model, uint32_t proxy, colliders *list)
{
    list->count = 0;
    if (!model->shape->mesh) {
        ABUT_PUSH(*list, (collider){model, NULL, proxy, ABUT_NONE, .box = model->boxes[proxy]});
        return;
    }
    const colliders *pieces = colliders_of_model(scene, model);
    for (size_t k = 0; k < pieces->count; k++)
        colliders_add(scene, list, &pieces->at[k]);
}

static void measure_proxies(const request *args, const colliders *these, const colliders *those)
{
    contact_list *found = &args->scene->pipeline->contacts;
    collider_pair pair = {.scene = args->scene, .kind = ABUT_SIGNED_DISTANCE, .within = args->within};
    abut_contact nearest = no_contact();
    for (size_t k = 0; k < these->count; k++) {
        pair.a = &these->at[k];
        pair_measure_against(&pair, those, &nearest);
    }
    nearest.pair = found->count;
    if (nearest.a)
        ABUT_PUSH(*found, nearest);
}

static void measure_models(const request *args, const abut_model *a, const abut_model *b)
{
    if (a->proxy_count == 0 || b->proxy_count == 0 || (a == b && a->proxy_count == 1) ||
        (a->state == b->state && (a->shape->mesh || b->shape->mesh)) || !intersectors_serve(args->scene, a, b))
        return;
    colliders *sides = args->scene->host->queries.sides;
    for (uint32_t p = 0; p < a->proxy_count; p += args->by_twos ? 2 : 1) {
        place_proxy(args->scene, a, p, &sides[0]);
        for (uint32_t q = a == b ? p + 1 : 0; q < b->proxy_count && !(args->by_twos && q > p + 1); q++) {
            if (!a->shape->mesh && !b->shape->mesh && box_gap(&a->boxes[p], &b->boxes[q]) > args->within)
                continue;
            place_proxy(args->scene, b, q, &sides[1]);
            measure_proxies(args, &sides[0], &sides[1]);
        }
    }
}

static void measure_all(void *data)
{
    const request *args = data;
    pipeline *stages = args->scene->pipeline;
    host_settle(args->scene);
    if (!intersectors_prepare(args->scene))
        return;
    stillness_update(args->scene);
    bounds_update(stages);
    contacts_set_aside(stages);
    stages->made_by = MEASURING;
    stages->contacts.count = stages->touches.count = 0;
    for (size_t a = 0; a < stages->models.count; a++)
        for (size_t b = a; b < (args->by_twos ? a + 1 : stages->models.count); b++)
            measure_models(args, stages->models.at[a], stages->models.at[b]);
}

abut_status abut_scene_measure(abut_scene *scene, double within, bool by_twos)
{
    if (!(within >= 0))
        return host_refuse(scene, "no two bodies are within %g m; give a length of 0 or more", within);
    return host_check(scene) == ABUT_OK ? abut_scene_call(scene, measure_all, &(request){scene, within, by_twos})
                                        : ABUT_ERR_INPUT;
}
