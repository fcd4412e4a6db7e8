/* ContinuousCollision: alternates detection and correction in rounds after each step. */
#include "ccd.h"

static void start(void *data, abut_scene *scene)
{
    ccd *self = data;
    self->scene = scene;
    self->pipeline = abut_scene_stage(scene, ABUT_PIPELINE_ID)->self;
    self->periodic = abut_find(abut_scene_root(scene), ABUT_DOMAIN_ID, ABUT_DOWN) != NULL;
    colliders_start(self);
}

static void give_up(ccd *self, const impact_row *first)
{
    const model_pair *pair = &self->pairs.at[first->at.pair];
    if (abut_scene_status(self->scene) != ABUT_OK)
        return;
    abut_error(
        pair->a->model->component, NULL,
        "in step %llu it could not be kept from crossing %s near (%g, %g, %g), since constraints force them together; "
        "leave room between the paths that those prescribe",
        (unsigned long long)abut_scene_stats(self->scene)->steps,
        pair->a == pair->b ? "itself" : abut_path(pair->b->model->component), first->at.point.x, first->at.point.y,
        first->at.point.z);
}

static void store_velocities(const ccd *self)
{
    for (const term *at = self->terms.at; at < self->terms.at + self->terms.count; at++) {
        const ccd_body *body = &self->bodies.at[at->body];
        body->root->v[body->index] = body->by[VELOCITY].linear;
        if (body->root->rigid)
            body->root->v[body->root->count + body->index] = body->by[VELOCITY].angular;
    }
}

static void report_impacts(const ccd *self)
{
    for (const impact_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        const model_pair *pair = &self->pairs.at[row->at.pair];
        if (!row->stale)
            abut_note_impact(&(abut_pair){pair->a->model, pair->b->model, row->at.elements[0], row->at.elements[1]},
                             &(abut_hit){row->at.point, row->at.point, row->at.normal},
                             abut_madd(row->tangent, row->impulse, row->at.normal));
    }
}

static size_t enforce(void *data, double h)
{
    ccd *self = data;
    self->rows.count = self->terms.count = self->attitudes.count = 0;
    solids_begin(self);
    paths_take(self, h);
    const abut_vec3 *shifts = strain_begin(self);
    for (int32_t round = 0;; round++) {
        const size_t first = self->rows.count, first_term = self->terms.count;
        paths_refresh(self, round == 0);
        search_impacts(self);
        if (self->impacts.count == 0)
            break;
        rows_add(self);
        if (round < self->rounds) {
            rows_bend_paths(self, first);
        } else if (!zones_grow(self, first, h)) {
            give_up(self, &self->rows.at[first]);
            break;
        }
        /* An impact that was deferred, or that no body could respond to, must be tested again. The side that
         * moves sees to that. */
        for (const term *at = self->terms.at + first_term; at < self->terms.at + self->terms.count; at++) {
            self->bodies.at[at->body].first = INFINITY;
            self->bodies.at[at->body].changed = !is_at_rest(&self->bodies.at[at->body]);
        }
    }
    if (self->rows.count > 0) {
        rows_change_velocities(self, h);
        strain_check(self, shifts);
        report_impacts(self);
    }
    store_velocities(self);
    return self->rows.count;
}

static bool finish(abut_component *component)
{
    ccd *self = component->self;
    self->exact = abut_spawn(component, NULL, ABUT_METHOD_ID, "ExactIntersection?alarmDistance=0&contactDistance=0");
    return self->exact != NULL;
}

static const abut_attribute attributes[] = {
    {"rounds", ABUT_FIELD(ccd, rounds), "16", NULL,
     "Of bending paths. What collides after them makes the step as one rigid piece", .flags = ABUT_NOT_NEGATIVE,
     .max = 10000},
    {0},
};

static const abut_component_type type = {
    .name = "ContinuousCollision",
    .help = "Follows every body through each step and stops it at impacts, for a pipeline with continuous=\"1\"",
    .interface_id = ABUT_CCD_ID,
    .functions = &(const abut_ccd){sizeof(abut_ccd), start, paths_begin, enforce},
    .self_size = sizeof(ccd),
    .attributes = attributes,
    .flags = ABUT_DEFAULT | ABUT_LATE,
    .finish = finish,
};

ABUT_PLUGIN("continuous", ABUT_COMPONENTS(&type));
