/* The Courant-Friedrichs-Lewy step limit: nothing may travel more than a fraction of the smallest object. */
#include "dynamics/mechanics.h"

/* The limit is `cfl` times this, times the shortest edge over the greatest speed. */
#define FRACTION 0.1
/* An edge of a solid's box below this fraction of its longest belongs to a flat object, and is ignored. */
#define FLAT 1e-4

typedef struct cfl_settings {
    double alpha;
} cfl_settings;

const abut_attribute abut_cfl_attributes[] = {
    {"cfl", ABUT_FIELD(cfl_settings, alpha), "0", NULL,
     "Unless 0, sub-steps are shorter than this times 0.1, times the shortest edge of any object's box, over the "
     "greatest speed",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

/* The box's edge lengths, less what rounding to float has added. */
static abut_vec3 edges_of(const abut_box *box)
{
    double edges[3];
    for (uint32_t k = 0; k < 3; k++)
        edges[k] = (double)box->high[k] - (double)box->low[k] -
                   0x1p-21 * (fabs((double)box->high[k]) + fabs((double)box->low[k]));
    return abut_vec(edges[0], edges[1], edges[2]);
}

static double shortest_above(abut_vec3 edges, double min)
{
    return abut_min(edges.x > min ? edges.x : HUGE_VAL,
                    abut_min(edges.y > min ? edges.y : HUGE_VAL, edges.z > min ? edges.z : HUGE_VAL));
}

/* A mesh is one object, and counts as no thinner than its elements are long. */
static double shortest_edge(const abut_model *model, const abut_box *boxes)
{
    double shortest = INFINITY, element = 0;
    for (uint32_t i = 0; i < model->count; i++) {
        const abut_vec3 edges = edges_of(&boxes[i]);
        element += abut_max(0, abut_max_coordinate(edges)) / (double)model->count;
        if (!abut_model_is_absent(model, i))
            shortest = abut_min(shortest, shortest_above(edges, abut_max(0, FLAT * abut_max_coordinate(edges))));
    }
    if (!model->shape->mesh)
        return shortest;
    const abut_box whole = abut_box_around(boxes, model->count);
    return element > 0 ? abut_max(element, shortest_above(edges_of(&whole), -INFINITY)) : HUGE_VAL;
}

/* The greatest speed of any point of the model. Spin counts at the far corner of a solid's box, but not for a ball. */
static double greatest_speed(const abut_model *model, const abut_box *boxes)
{
    const abut_state *state = model->state;
    abut_vec3 *v = abut_is_mapped(state) ? ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(state)) : state->v;
    if (abut_is_mapped(state))
        abut_state_map_velocity(state, state->root->v, v);
    double speed = 0;
    for (uint32_t i = 0; i < model->count; i++) {
        const uint32_t first = abut_model_vertex(model, i, 0);
        double spin = 0;
        if (state->rigid && !abut_model_is_ball(model, i)) {
            const abut_box at = abut_box_make(state->x[first], state->x[first], 0);
            double square = 0;
            for (uint32_t k = 0; k < 3; k++)
                square +=
                    pow(abut_max((double)(boxes[i].high[k] - at.low[k]), (double)(at.high[k] - boxes[i].low[k])), 2);
            spin = abut_length(v[state->count + first]) * sqrt(square);
        }
        for (uint32_t k = 0; k < model->arity && !abut_model_is_absent(model, i); k++)
            speed = abut_max(speed, abut_length(v[abut_model_vertex(model, i, k)]) + spin);
    }
    return speed;
}

/* Returns the model's shortest edge, and raises *speed to its greatest. One that is still is measured only once. */
static double measure(const abut_model *model, double *speed)
{
    component_record *record = record_of(model->component);
    const uint32_t still = model->state->root->still;
    if (still && record->measured_at == still)
        return record->shortest_edge;
    const size_t mark = abut_scratch_mark();
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    abut_model_bounds(model, boxes);
    record->shortest_edge = shortest_edge(model, boxes);
    record->measured_at = still;
    *speed = abut_max(*speed, greatest_speed(model, boxes));
    abut_scratch_release(mark);
    return record->shortest_edge;
}

static bool has_edges(const abut_model *model)
{
    return model->active && !model->outwards && model->count > 0;
}

static double shortest_still_edge(const abut_scene *scene)
{
    stillness *kept = &scene->mechanics->stillness;
    const pipeline *stages = scene->pipeline;
    if (kept->measured_at == pipeline_public(stages)->live_revision)
        return kept->shortest_edge;
    kept->measured_at = pipeline_public(stages)->live_revision;
    kept->shortest_edge = INFINITY;
    for (size_t m = 0; m < stages->models.count; m++)
        if (has_edges(stages->models.at[m]) && stages->models.at[m]->state->root->still)
            kept->shortest_edge = abut_min(kept->shortest_edge, measure(stages->models.at[m], &(double){0}));
    return kept->shortest_edge;
}

double abut_cfl_step(void *self, const abut_scene *scene)
{
    const double alpha = ((const cfl_settings *)self)->alpha;
    if (!(alpha > 0))
        return HUGE_VAL;
    const abut_pipeline *shared = scene->pipeline->component ? pipeline_public(scene->pipeline) : NULL;
    const size_t count = shared ? shared->live.count : scene->pipeline->models.count;
    abut_model *const *models = shared ? shared->live.at : scene->pipeline->models.at;
    double edge = shared ? shortest_still_edge(scene) : HUGE_VAL, speed = 0, gravity = 0;
    for (size_t m = 0; m < count; m++) {
        if (!has_edges(models[m]))
            continue;
        edge = abut_min(edge, measure(models[m], &speed));
        const abut_state *root = models[m]->state->root;
        if (root->solver.home && root->mass)
            gravity = abut_max(gravity, abut_length(root->component->node->gravity));
    }
    edge = abut_reduce_value(scene, ABUT_MIN, edge);
    speed = abut_reduce_value(scene, ABUT_MAX, speed);
    /* The speed is that at the end of the step, after a free fall. */
    const double travel = abut_min(alpha * FRACTION * edge, 1e100);
    return abut_min(2 * travel / (speed + sqrt(speed * speed + 4 * gravity * travel) + 1e-190), 1e290);
}
