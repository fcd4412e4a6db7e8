/* Rigid impact zones, the last resort. Bodies that keep colliding join a zone, which makes the step as one rigid piece,
 * so nothing in it can collide. It follows a member that cannot be moved, or else its centre of mass. */
#include "ccd.h"

/* The relative tolerance within which two motions are the same. */
#define SAME 1e-9

typedef struct zone {
    uint32_t members;
    double mass;
    abut_vec3 shift;        /* the sum of mass times displacement */
    const ccd_body *driver; /* NULL if all can be moved */
    bool held;              /* a constraint keeps some member from following the centre of mass */
    bool torn;              /* some member cannot follow the driver */
    bool grown;
} zone;

static bool can_shift(const ccd_body *body, abut_vec3 shift)
{
    return inv_mass_of(body) > 0 &&
           abut_distance(abut_state_project(body->root, body->index, shift), shift) <= SAME * abut_length(shift);
}

static bool is_driven(const ccd_body *body)
{
    return inv_mass_of(body) == 0 || abut_state_is_locked(body->root, body->index);
}

static bool can_rotate(const ccd_body *body)
{
    return body->root->rigid && inv_mass_of(body) > 0 &&
           !abut_state_is_locked(body->root, body->root->count + body->index);
}

/* The motion of a body that is rigidly attached to the driver. A driver that is free to rotate is kept from it. */
static motion motion_with(const ccd_body *driver, const ccd_body *body)
{
    const abut_vec3 rotation = can_rotate(driver) ? abut_zero() : driver->by[PATH].angular,
                    arm = abut_sub(body->x0, driver->x0);
    return (motion){
        abut_add(driver->by[PATH].linear, abut_square(rotation) > 0
                                              ? abut_sub(abut_rotate(abut_quat_from_rotvec(rotation), arm), arm)
                                              : abut_zero()),
        rotation};
}

/* Returns the zones, by the index of each one's representative. The driver is the first body that can be one. */
static zone *measure_zones(ccd *self)
{
    zone *all = ABUT_SCRATCH(zone, self->bodies.count);
    for (size_t k = 0; k < self->active.count; k++)
        all[self->active.at[k]] = (zone){0};
    for (size_t k = 0; k < self->active.count; k++) {
        const ccd_body *body = active_body(self, k);
        zone *in = &all[abut_sets_find(self->zones, self->active.at[k])];
        in->members++;
        in->driver = (!in->driver || body < in->driver) && is_driven(body) ? body : in->driver;
        if (!is_driven(body)) {
            in->mass += 1 / inv_mass_of(body);
            in->shift = abut_madd(in->shift, 1 / inv_mass_of(body), body->by[PATH].linear);
        }
    }
    for (size_t k = 0; k < self->active.count; k++) {
        const ccd_body *body = active_body(self, k);
        zone *in = &all[abut_sets_find(self->zones, self->active.at[k])];
        const motion with = in->driver ? motion_with(in->driver, body) : (motion){in->shift};
        const double scale = abut_length(with.linear) + abut_length(body->by[PATH].linear);
        if (!is_driven(body))
            *(in->driver ? &in->torn : &in->held) |= !can_shift(body, with.linear);
        else
            in->torn |= abut_distance(with.linear, body->by[PATH].linear) > SAME * scale;
        if (body->root->rigid && !can_rotate(body) && is_driven(body))
            in->torn |= abut_distance(with.angular, body->by[PATH].angular) > SAME * abut_length(with.angular);
    }
    return all;
}

static void move_with(ccd_body *body, const zone *in, double h)
{
    const motion with = in->driver ? motion_with(in->driver, body)
                                   : (motion){in->held ? abut_zero() : abut_scale(1 / in->mass, in->shift)};
    if (!is_driven(body))
        body->by[PATH].linear =
            abut_add(body->by[PATH].linear,
                     abut_state_project(body->root, body->index, abut_sub(with.linear, body->by[PATH].linear)));
    if (can_rotate(body) || (body->root->rigid && !is_driven(body)))
        body->by[PATH].angular = abut_state_project(body->root, body->root->count + body->index, with.angular);
    if (!is_driven(body) && !body->root->rigid)
        body->by[VELOCITY].linear = abut_scale(1 / h, body->by[PATH].linear);
    body->changed = !is_driven(body) || can_rotate(body);
}

bool zones_grow(ccd *self, size_t first, double h)
{
    if (!self->zones)
        self->zones = paths_sets(self);
    const size_t mark = abut_scratch_mark();
    uint32_t *joined = ABUT_SCRATCH(uint32_t, self->terms.count); /* a body of each join */
    size_t joins = 0;
    for (impact_row *row = self->rows.at + first; row < self->rows.at + self->rows.count; row++) {
        const term *terms = self->terms.at + row->first;
        row->struck = true;
        for (uint32_t k = 1; k < row->count; k++)
            if (abut_sets_find(self->zones, terms[0].body) != abut_sets_find(self->zones, terms[k].body)) {
                abut_sets_join(self->zones, terms[0].body, terms[k].body);
                joined[joins++] = terms[0].body;
            }
    }
    zone *all = measure_zones(self);
    for (size_t k = 0; k < joins; k++)
        all[abut_sets_find(self->zones, joined[k])].grown = true;
    for (size_t k = 0; k < self->active.count; k++) {
        const uint32_t id = abut_sets_find(self->zones, self->active.at[k]);
        active_body(self, k)->zone = all[id].members > 1 && !all[id].torn ? id : ABUT_NONE;
        if (all[id].grown)
            move_with(active_body(self, k), &all[id], h);
    }
    abut_scratch_release(mark);
    return joins > 0;
}

uint32_t zone_of(const ccd *self, const collider *col, uint32_t point)
{
    const abut_state *state = col->model->state;
    const ccd_body *bodies = self->bodies.at + col->first_body;
    const uint32_t first = bodies[abut_state_driver(state, point)].zone;
    if (!abut_is_mapped(state))
        return first;
    const abut_map *map = &state->mapping.map;
    for (uint32_t t = map->start[point] + 1; t < map->start[point + 1]; t++)
        if (bodies[map->index[t]].zone != first)
            return ABUT_NONE;
    return first;
}
