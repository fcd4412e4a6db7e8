/* Between contacts and packs. A contact's memory is its force in the last sub-step, friction included. */
#include "rigid.h"

enum { TASK_PACKS = 32 };

/* A point bears friction unless it is above the deepest by more than this part of the distance between them. */
#define LEVEL 0.02
/* So far that it never acts: the gap of a point that a lane lacks. */
#define NOWHERE 1e25F

typedef struct transfer {
    const step *work;
    bool impacts;
} transfer;

/* Where a manifold's friction acts, on each body. */
typedef struct patch {
    abut_vec3 centre[2];
    abut_vec3 lever[MOST_POINTS];
    double share[MOST_POINTS];
    double radius; /* the root of the mean square of the levers */
} patch;

LANES_INLINE patch patch_of(const manifold *own)
{
    const abut_contact *contacts = own->contacts, *deepest = contacts;
    patch made = {{contacts->on_a, contacts->on_b}, .share = {1}};
    if (own->count == 1)
        return made;
    for (uint32_t k = 1; k < own->count; k++)
        deepest = contacts[k].gap < deepest->gap ? &contacts[k] : deepest;
    double bearing = 0;
    for (uint32_t k = 0; k < own->count; k++) {
        const double rise = contacts[k].gap - deepest->gap;
        made.share[k] = rise * rise <= LEVEL * LEVEL * abut_square(abut_sub(contacts[k].on_a, deepest->on_a));
        bearing += made.share[k];
    }
    made.centre[0] = made.centre[1] = abut_zero();
    for (uint32_t k = 0; k < own->count; k++) {
        made.share[k] /= bearing;
        made.centre[0] = abut_madd(made.centre[0], made.share[k], contacts[k].on_a);
        made.centre[1] = abut_madd(made.centre[1], made.share[k], contacts[k].on_b);
    }
    for (uint32_t k = 0; k < own->count; k++) {
        made.lever[k] = abut_cross(abut_sub(contacts[k].on_a, made.centre[0]), contacts->normal);
        made.radius += made.share[k] * abut_square(made.lever[k]);
    }
    made.radius = sqrt(made.radius);
    return made;
}

/* The least speed at which a contact may part. An impact is seen early or late, by its gap, so both speeds are moved to
 * the instant of touching. What gravity gives in two steps is no impact. */
static double parting_speed(const step *work, const manifold *own, const abut_contact *contact, double gap)
{
    const body *a = &work->self->bodies.at[own->body[0]], *b = &work->self->bodies.at[own->body[1]];
    const double closing =
        abut_dot(abut_sub(body_velocity_at(a, contact->on_a), body_velocity_at(b, contact->on_b)), contact->normal);
    const abut_vec3 gravity = abut_scene_root(work->self->scene)->gravity;
    const double pull = (work->moves[own->body[0]] - work->moves[own->body[1]]) * abut_dot(gravity, contact->normal);
    const double e = own->touch->restitution, h = work->whole;
    if (e == 0 || closing <= 2 * h * abut_length(gravity) || (closing + pull * h) * h <= gap)
        return -abut_max(gap, 0) / h;
    return sqrt(abut_max(0, e * e * (closing * closing + 2 * pull * gap) - 2 * pull * gap));
}

static void fill_lane(const transfer *task, pack *to, uint32_t lane)
{
    const step *work = task->work;
    const manifold *own = &work->manifolds[work->order[to->first + lane]];
    const patch place = patch_of(own);
    const abut_vec3 normal = own->contacts->normal;
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t b = own->body[side];
        to->body[side][lane] = b;
        to->moves[side] |= (uint32_t)work->moves[b] << lane;
        if (b > 0)
            vec3x8_set_lane(&to->arm[side], lane,
                            abut_sub(place.centre[side], body_position(&work->self->bodies.at[b])));
    }
    abut_vec3 across = abut_zero();
    double twist = 0;
    for (uint32_t k = 0; k < own->count; k++) {
        const abut_contact *contact = &own->contacts[k];
        const abut_vec3 impulse = abut_scale(task->impacts ? 0 : work->h, contact->memory);
        const double along = abut_dot(impulse, normal), gap = contact->gap - own->touch->distance;
        point *at = &to->points[k];
        at->first_gap[lane] = (float)(task->impacts ? -parting_speed(work, own, contact, gap) : gap);
        at->impulse[lane] = (float)abut_max(along, 0);
        vec3x8_set_lane(&at->lever, lane, place.lever[k]);
        across = abut_add(across, abut_madd(impulse, -along, normal));
        twist -= abut_dot(place.lever[k], impulse);
    }
    vec3x8_set_lane(&to->normal, lane, normal);
    vec3x8_set_lane(&to->friction, lane, abut_madd(across, place.radius > 0 ? twist / place.radius : 0, normal));
    to->mu[lane] = (float)own->touch->friction;
    to->radius[lane] = (float)place.radius;
}

/* The motion that a unit impulse and torque at the centre give the second body against the first, there. */
LANES_INLINE pair3x8 answer(const pack *own, vec3x8 impulse, vec3x8 torque)
{
    pair3x8 sum = {0};
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 spin = vec3x8_add_product((vec3x8){0}, &own->inverse_inertia[side],
                                               vec3x8_add(vec3x8_cross(own->arm[side], impulse), torque));
        sum.low = vec3x8_add_product(vec3x8_add(sum.low, vec3x8_cross(spin, own->arm[side])), &own->inverse_mass[side],
                                     impulse);
        sum.high = vec3x8_add(sum.high, spin);
    }
    return sum;
}

/* Friction takes the least of its masses for every direction, so that a slide is opposed exactly. */
static float8 friction_mass_of(const pack *own)
{
    const vec3x8 n = own->normal, none = {0};
    const float8 sign = float8_select(n.z < 0, float8_all(-1), float8_all(1)), a = -1 / (sign + n.z);
    const vec3x8 u = {1 + sign * n.x * n.x * a, sign * n.x * n.y * a, -sign * n.x}, v = vec3x8_cross(n, u);
    const vec3x8 by_u = answer(own, u, none).low, twist = vec3x8_scale(own->radius, n);
    const pair3x8 by_twist = answer(own, none, twist);
    const float8 uu = vec3x8_dot(by_u, u), uv = vec3x8_dot(by_u, v), vv = vec3x8_dot(answer(own, v, none).low, v);
    const float8 across = (uu + vv) / 2 + float8_sqrt((uu - vv) * (uu - vv) / 4 + uv * uv);
    const float8 ut = vec3x8_dot(by_twist.low, u), vt = vec3x8_dot(by_twist.low, v);
    return float8_inverse(float8_max(across, vec3x8_dot(by_twist.high, twist)) + float8_sqrt(ut * ut + vt * vt));
}

static void fill_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    const step *work = task->work;
    for (size_t p = begin; p < end; p++) {
        pack *own = work->packs[p];
        *own = (pack){.first = own->first, .lanes = own->lanes, .point_count = own->point_count};
        for (uint32_t k = 0; k < own->point_count; k++)
            own->points[k] = (point){.first_gap = float8_all(NOWHERE)};
        for (uint32_t lane = 0; lane < own->lanes; lane++)
            fill_lane(task, own, lane);
        for (uint32_t side = 0; side < 2; side++) {
            own->inverse_mass[side] = pair3x8_gather(work->inverse_mass, own->body[side]);
            own->inverse_inertia[side] = pair3x8_gather(work->inverse_inertia, own->body[side]);
        }
        for (uint32_t k = 0; k < own->point_count; k++) {
            point *at = &own->points[k];
            const pair3x8 moved = answer(own, own->normal, at->lever);
            for (uint32_t j = 0; j < own->point_count; j++)
                at->coupling[j] = vec3x8_dot(moved.low, own->normal) + vec3x8_dot(moved.high, own->points[j].lever);
            at->mass = float8_select(at->first_gap < NOWHERE, float8_inverse(at->coupling[k]), float8_all(0));
            at->gap = at->first_gap;
        }
        own->friction_mass = friction_mass_of(own);
    }
}

void packs_fill(const step *work, bool impacts)
{
    abut_parallel_for(work->pack_count, TASK_PACKS, fill_packs, &(transfer){work, impacts});
}

/* One point's part of a manifold's impulses. */
LANES_INLINE abut_vec3 impulse_at(const patch *place, uint32_t k, abut_vec3 normal, float along, abut_vec3 friction)
{
    const double twist = abut_dot(friction, normal);
    const abut_vec3 across =
        abut_madd(abut_madd(friction, -twist, normal), place->radius > 0 ? -twist / place->radius : 0, place->lever[k]);
    return abut_madd(abut_scale(place->share[k], across), (double)along, normal);
}

static void store_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    const step *work = task->work;
    const double per_step = 1 / work->whole, per_substep = 1 / work->h;
    for (size_t p = begin; p < end; p++) {
        const pack *from = work->packs[p];
        for (uint32_t lane = 0; lane < from->lanes; lane++) {
            const manifold *own = &work->manifolds[work->order[from->first + lane]];
            const patch place = patch_of(own);
            const abut_vec3 normal = own->contacts->normal, last = vec3x8_lane(&from->friction, lane),
                            total = vec3x8_lane(&from->friction_total, lane);
            for (uint32_t k = 0; k < own->count; k++) {
                abut_contact *contact = &own->contacts[k];
                contact->force = abut_madd(contact->force, per_step,
                                           impulse_at(&place, k, normal, from->points[k].total[lane], total));
                if (!task->impacts)
                    contact->memory =
                        abut_scale(per_substep, impulse_at(&place, k, normal, from->points[k].impulse[lane], last));
            }
        }
    }
}

void packs_store(const step *work, bool impacts)
{
    abut_parallel_for(work->pack_count, TASK_PACKS, store_packs, &(transfer){work, impacts});
}
