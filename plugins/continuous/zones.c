/* The last resort. Movers that keep colliding join a zone, which makes the step as one rigid piece, so nothing in it
 * can meet. It goes with whatever in it cannot be moved, or else with its centre of mass. */
#include "guard.h"

/* As a part of the motion: two that differ by less are the same. */
#define SAME 1e-9

typedef struct zone {
    uint32_t members;
    double mass;
    abut_vec3 shift;     /* times that mass */
    const mover *driver; /* NULL if all can be moved */
    bool held;           /* some may not go every way */
    bool torn;           /* it has drivers that part ways */
    bool grown;
} zone;

static bool can_shift(const mover *own, abut_vec3 way)
{
    return weight_of(own) > 0 &&
           abut_distance(abut_state_project(own->root, own->index, way), way) <= SAME * abut_length(way);
}

static bool is_driven(const mover *own)
{
    return weight_of(own) == 0 || abut_state_is_locked(own->root, own->index);
}

static bool can_turn(const mover *own)
{
    return own->root->rigid && weight_of(own) > 0 && !abut_state_is_locked(own->root, own->root->count + own->index);
}

/* A driver that is free to turn does not. */
static motion motion_with(const mover *driver, const mover *own)
{
    const abut_vec3 turn = can_turn(driver) ? abut_zero() : driver->by[PATH].angular,
                    arm = abut_sub(own->x0, driver->x0);
    return (motion){abut_add(driver->by[PATH].linear, abut_square(turn) > 0
                                                          ? abut_sub(abut_rotate(abut_quat_from_rotvec(turn), arm), arm)
                                                          : abut_zero()),
                    turn};
}

static zone *survey(guard *self)
{
    zone *all = ABUT_SCRATCH_ZEROED(zone, self->movers.count);
    for (uint32_t k = 0; k < self->movers.count; k++) {
        const mover *own = &self->movers.at[k];
        zone *in = &all[abut_sets_find(self->zones, k)];
        in->members++;
        in->driver = !in->driver && is_driven(own) ? own : in->driver;
        if (!is_driven(own)) {
            in->mass += 1 / weight_of(own);
            in->shift = abut_madd(in->shift, 1 / weight_of(own), own->by[PATH].linear);
        }
    }
    for (uint32_t k = 0; k < self->movers.count; k++) {
        const mover *own = &self->movers.at[k];
        zone *in = &all[abut_sets_find(self->zones, k)];
        const motion with = in->driver ? motion_with(in->driver, own) : (motion){in->shift};
        const double scale = abut_length(with.linear) + abut_length(own->by[PATH].linear);
        if (!is_driven(own))
            *(in->driver ? &in->torn : &in->held) |= !can_shift(own, with.linear);
        else
            in->torn |= abut_distance(with.linear, own->by[PATH].linear) > SAME * scale;
        if (own->root->rigid && !can_turn(own) && is_driven(own))
            in->torn |= abut_distance(with.angular, own->by[PATH].angular) > SAME * abut_length(with.angular);
    }
    return all;
}

static void move_with(mover *own, const zone *in, double h)
{
    const motion with = in->driver ? motion_with(in->driver, own)
                                   : (motion){in->held ? abut_zero() : abut_scale(1 / in->mass, in->shift)};
    if (!is_driven(own))
        own->by[PATH].linear =
            abut_add(own->by[PATH].linear,
                     abut_state_project(own->root, own->index, abut_sub(with.linear, own->by[PATH].linear)));
    if (can_turn(own) || (own->root->rigid && !is_driven(own)))
        own->by[PATH].angular = abut_state_project(own->root, own->root->count + own->index, with.angular);
    if (!is_driven(own) && !own->root->rigid)
        own->by[VELOCITY].linear = abut_scale(1 / h, own->by[PATH].linear);
    own->changed = !is_driven(own) || can_turn(own);
}

bool zones_grow(guard *self, size_t first, double h)
{
    if (!self->zones) {
        self->zones = abut_sets_make(self->movers.count);
        self->zoned = ABUT_SCRATCH_ZEROED(bool, self->movers.count);
    }
    const size_t mark = abut_scratch_mark();
    bool *joined = ABUT_SCRATCH_ZEROED(bool, self->movers.count), any = false;
    for (row *own = self->rows.at + first; own < self->rows.at + self->rows.count; own++) {
        const term *terms = self->terms.at + own->first;
        own->struck = true;
        for (uint32_t k = 1; k < own->count; k++)
            if (abut_sets_find(self->zones, terms[0].mover) != abut_sets_find(self->zones, terms[k].mover)) {
                abut_sets_join(self->zones, terms[0].mover, terms[k].mover);
                any = joined[terms[0].mover] = true;
            }
    }
    zone *all = survey(self);
    for (uint32_t k = 0; k < self->movers.count; k++)
        all[abut_sets_find(self->zones, k)].grown |= joined[k];
    for (uint32_t k = 0; k < self->movers.count; k++) {
        const zone *in = &all[abut_sets_find(self->zones, k)];
        self->zoned[k] = in->members > 1 && !in->torn;
        if (in->grown)
            move_with(&self->movers.at[k], in, h);
    }
    abut_scratch_release(mark);
    return any;
}
