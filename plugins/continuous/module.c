/* ContinuousCollision: the rounds of a step. */
#include "guard.h"

static void start(void *data, abut_scene *scene)
{
    guard *self = data;
    self->scene = scene;
    self->periodic = abut_find(abut_scene_root(scene), ABUT_DOMAIN_ID, ABUT_DOWN) != NULL;
    parties_enrol(self);
}

static void begin(void *data)
{
    paths_begin(data);
}

static void give_up(guard *self, const row *first)
{
    const couple *of = &self->couples.at[first->at.couple];
    if (abut_scene_status(self->scene) != ABUT_OK)
        return;
    abut_error(
        of->a->model->component, NULL,
        "in step %llu it could not be kept from crossing %s near (%g, %g, %g), since constraints force them together; "
        "leave room between the paths that those prescribe",
        (unsigned long long)abut_scene_stats(self->scene)->steps,
        of->a == of->b ? "itself" : abut_path(of->b->model->component), first->at.point.x, first->at.point.y,
        first->at.point.z);
}

static void store_velocities(const guard *self)
{
    for (const term *at = self->terms.at; at < self->terms.at + self->terms.count; at++) {
        const mover *own = &self->movers.at[at->mover];
        own->root->v[own->index] = own->by[VELOCITY].linear;
        if (own->root->rigid)
            own->root->v[own->root->count + own->index] = own->by[VELOCITY].angular;
    }
}

static void report_impacts(const guard *self)
{
    for (const row *own = self->rows.at; own < self->rows.at + self->rows.count; own++) {
        const couple *of = &self->couples.at[own->at.couple];
        if (!own->stale)
            abut_note_impact(&(abut_pair){of->a->model, of->b->model, own->at.elements[0], own->at.elements[1]},
                             &(abut_hit){own->at.point, own->at.point, own->at.normal},
                             abut_madd(own->grip, own->impulse, own->at.normal));
    }
}

static size_t enforce(void *data, double h)
{
    guard *self = data;
    self->rows.count = self->terms.count = self->attitudes.count = 0;
    self->zones = NULL;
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
        /* An impact that was put off, or that nothing could answer, must be looked at again. */
        for (const term *at = self->terms.at + first_term; at < self->terms.at + self->terms.count; at++) {
            self->movers.at[at->mover].first = INFINITY;
            self->movers.at[at->mover].changed = true;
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
    guard *self = component->self;
    self->exact = abut_spawn(component, NULL, ABUT_METHOD_ID, "ExactIntersection?alarmDistance=0&contactDistance=0");
    return self->exact != NULL;
}

static const abut_attribute attributes[] = {
    {"rounds", ABUT_FIELD(guard, rounds), "16", NULL,
     "Of bending paths. What collides after them makes the step as one rigid piece", .flags = ABUT_NOT_NEGATIVE,
     .max = 10000},
    {0},
};

static const abut_component_type type = {
    .name = "ContinuousCollision",
    .help = "Follows every body through each step and stops it at impacts, for a pipeline with continuous=\"1\"",
    .interface_id = ABUT_CCD_ID,
    .functions = &(const abut_ccd){sizeof(abut_ccd), start, begin, enforce},
    .self_size = sizeof(guard),
    .attributes = attributes,
    .flags = ABUT_DEFAULT | ABUT_LATE,
    .finish = finish,
};

ABUT_PLUGIN("continuous", ABUT_COMPONENTS(&type));
