/* Between contacts and packs. A contact's memory is its force in the last sub-step, friction included. */
#include "soft.h"

#include <string.h>

enum { TASK_PACKS = 32 };

/* A point bears friction unless it is above the deepest by more than this part of the distance between them. */
#define LEVEL 0.02F
/* How much more the loads count than an even share. */
#define BY_LOAD 40.0F
/* So far that it never acts: the gap of a point that a lane lacks. */
#define NOWHERE 1e25F
/* In radians: two bodies that turn by less in a span count as not turning. */
#define SLIGHT_TURN 1e-4F

typedef struct transfer {
    const step *work;
    bool impacts;
} transfer;

static const uint32_t every_lane[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

static const manifold *manifold_in(const step *work, const pack *own, uint32_t lane)
{
    return &work->of.manifolds[work->order[own->first + lane]];
}

/* Contacts lie in another order than packs, so those of the next pack are fetched ahead, and the manifolds after it. */
static void fetch_ahead(const step *work, size_t p, size_t from, size_t to)
{
    for (uint32_t lane = 0; p + 2 < work->pack_count && lane < work->packs[p + 2]->lanes; lane++)
        __builtin_prefetch(manifold_in(work, work->packs[p + 2], lane));
    for (uint32_t lane = 0; p + 1 < work->pack_count && lane < work->packs[p + 1]->lanes; lane++) {
        const manifold *own = manifold_in(work, work->packs[p + 1], lane);
        for (uint32_t k = 0; k < own->count; k++)
            for (size_t byte = from; byte < to + 63; byte += 64)
                __builtin_prefetch((const char *)&own->contacts[k] + (byte < to ? byte : to - 1));
    }
}

/* What the lanes read from their contacts, before it is turned into vectors. */
typedef struct intake {
    float8 arms[LANES]; /* from each body to the first contact */
    float8 normal[LANES];
    float8 pieces;                    /* 1 or 0 */
    uint32_t pushed[2][LANES];        /* the bodies whose inverses count */
    float8 points[MAX_POINTS][LANES]; /* the way from the first contact, and the memory */
} intake;

LANES_INLINE void read_lane(const transfer *task, pack *to, uint32_t lane, intake *read)
{
    const step *work = task->work;
    const manifold *own = manifold_in(work, to, lane);
    const abut_contact *first = own->contacts;
    read->pieces[lane] = own->piece;
    for (uint32_t side = 0; side < 2; side++) {
        to->body[side][lane] = own->body[side];
        to->moves[side] |= (uint32_t)is_pushed(work, own, side) << lane;
        read->pushed[side][lane] = own->held[side] ? 0 : own->body[side];
    }
    read->arms[lane] = float8_of(abut_sub(first->on_a, work->position[own->body[0]]),
                                 abut_sub(first->on_b, work->position[own->body[1]]));
    read->normal[lane] = float8_of(first->normal, abut_zero());
    to->fastest[lane] = own->fastest;
    to->mu[lane] = own->friction;
    for (uint32_t k = 0; k < own->count; k++) {
        const double gap = first[k].gap - (double)own->distance;
        read->points[k][lane] = float8_of(abut_sub(first[k].on_a, first->on_a), first[k].history);
        to->points[k].gap[lane] = (float)gap;
        to->points[k].first_gap[lane] = (float)(task->impacts ? -parting_speed(&work->of, own, &first[k]) : gap);
    }
}

/* Sets each point's share of the friction, and returns the way from the first contact to the centre. A piece of a face
 * is loaded unevenly, so there the shares follow the last step's loads. Otherwise its friction would turn the body. */
LANES_INLINE vec3x8 share_friction(pack *own, const pair3x8 *points, float8 pieces, uint32_t count)
{
    float8 loads[MAX_POINTS], total = {0};
    for (uint32_t k = 0; k < count; k++) {
        loads[k] = pieces * float8_max(vec3x8_dot(points[k].high, own->normal), float8_all(0));
        total += loads[k];
    }
    float8 deepest = own->points[0].gap, bearing = {0};
    vec3x8 lowest = points[0].low, centre = {0};
    for (uint32_t k = 1; k < count; k++) {
        const mask8 deeper = own->points[k].gap < deepest;
        deepest = float8_select(deeper, own->points[k].gap, deepest);
        lowest =
            vec3x8_madd(lowest, float8_select(deeper, float8_all(1), float8_all(0)), vec3x8_sub(points[k].low, lowest));
    }
    for (uint32_t k = 0; k < count; k++) {
        const vec3x8 apart = vec3x8_sub(points[k].low, lowest);
        const mask8 level = own->points[k].gap - deepest <= LEVEL * float8_sqrt(vec3x8_dot(apart, apart));
        own->points[k].share = float8_select(level, 1 + BY_LOAD * (loads[k] / (total + 1e-35F)), float8_all(0));
        bearing += own->points[k].share;
    }
    for (uint32_t k = 0; k < count; k++) {
        own->points[k].share /= bearing;
        centre = vec3x8_madd(centre, own->points[k].share, points[k].low);
    }
    return centre;
}

/* Sets the geometry, and the impulses of so many `seconds` of the remembered forces. */
LANES_INLINE void take_in(pack *own, const intake *read, float seconds, uint32_t count)
{
    pair3x8 points[MAX_POINTS];
    for (uint32_t k = 0; k < count; k++)
        points[k] = pair3x8_gather(read->points[k], every_lane);
    const pair3x8 arms = pair3x8_gather(read->arms, every_lane);
    const vec3x8 normal = own->normal = vec3x8_gather(read->normal, every_lane, 0);
    const vec3x8 centre = share_friction(own, points, read->pieces, count);
    own->arm[0] = vec3x8_add(arms.low, centre);
    own->arm[1] = vec3x8_add(arms.high, centre);
    vec3x8 across = {0};
    float8 twist = {0}, spread = {0};
    for (uint32_t k = 0; k < count; k++) {
        point *at = &own->points[k];
        const vec3x8 impulse = vec3x8_scale(float8_all(seconds), points[k].high);
        const float8 along = vec3x8_dot(impulse, normal);
        at->lever = vec3x8_cross(vec3x8_sub(points[k].low, centre), normal);
        at->impulse = float8_max(along, float8_all(0));
        at->total = float8_all(0);
        across = vec3x8_add(across, vec3x8_madd(impulse, -along, normal));
        twist -= vec3x8_dot(at->lever, impulse);
        spread += at->share * vec3x8_dot(at->lever, at->lever);
    }
    own->radius = float8_sqrt(spread);
    own->friction = vec3x8_madd(across, twist * float8_inverse(own->radius), normal);
    own->friction_total = (vec3x8){0};
}

/* The motion that a unit impulse and torque at the centre give the second body against the first, there. */
LANES_INLINE pair3x8 answer(const pack *own, vec3x8 impulse, vec3x8 torque)
{
    pair3x8 sum = {0};
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 spin =
            add_divided((vec3x8){0}, vec3x8_add(vec3x8_cross(own->arm[side], impulse), torque), own, BY_INERTIA + side);
        sum.low = add_divided(vec3x8_add(sum.low, vec3x8_cross(spin, own->arm[side])), impulse, own, BY_MASS + side);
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

LANES_INLINE void take_inverses(const step *work, size_t p, const intake *read)
{
    pack *own = work->packs[p];
    for (uint32_t divisor = 0; divisor < DIVISORS; divisor++) {
        const pair3x8 m = pair3x8_gather(divisor < BY_INERTIA ? work->inverse_mass : work->inverse_inertia,
                                         read->pushed[divisor % 2]);
        const bool directed = mask8_any((m.low.x != m.low.y) | (m.low.x != m.low.z) | (m.high.x != 0) |
                                        (m.high.y != 0) | (m.high.z != 0));
        own->inverses[divisor] = m.low.x;
        own->tensors[divisor] = directed ? &work->tensors[divisor][p] : NULL;
        if (directed)
            work->tensors[divisor][p] = m;
    }
}

/* For the lanes whose bodies turn as one, as common_spin tells it. */
LANES_INLINE void find_turning(const step *work, size_t p)
{
    pack *own = work->packs[p];
    const pair3x8 a = pair3x8_gather(work->velocity, own->body[0]), b = pair3x8_gather(work->velocity, own->body[1]);
    const vec3x8 apart = vec3x8_sub(a.high, b.high);
    const float8 square = vec3x8_dot(a.high, a.high);
    const float slight = SLIGHT_TURN / (float)work->of.length;
    const mask8 as_one = (25 * vec3x8_dot(apart, apart) < square) & (square > slight * slight);
    own->turning = mask8_any(as_one) ? &work->turnings[p] : NULL;
    if (own->turning)
        work->turnings[p] = vec3x8_scale(float8_select(as_one, float8_all(0.5F), float8_all(0)),
                                         vec3x8_cross(vec3x8_add(a.high, b.high), vec3x8_sub(b.low, a.low)));
}

LANES_INLINE void fill_pack(const transfer *task, size_t p, uint32_t count)
{
    const step *work = task->work;
    pack *own = work->packs[p];
    intake read;
    memset(&read, 0, offsetof(intake, points) + count * sizeof read.points[0]);
    memset(own->body, 0, sizeof own->body);
    own->moves[0] = own->moves[1] = 0;
    own->mu = own->fastest = float8_all(0);
    for (uint32_t k = 0; k < count; k++)
        own->points[k].first_gap = own->points[k].gap = float8_all(NOWHERE);
    for (uint32_t lane = 0; lane < own->lanes; lane++)
        read_lane(task, own, lane, &read);
    take_in(own, &read, task->impacts ? 0 : (float)work->of.h, count);
    take_inverses(work, p, &read);
    find_turning(work, p);
    const vec3x8 shift =
        add_divided(add_divided((vec3x8){0}, own->normal, own, BY_MASS), own->normal, own, BY_MASS + 1);
    const float8 whole_mass = float8_inverse(vec3x8_dot(shift, own->normal));
    for (uint32_t k = 0; k < count; k++) {
        point *at = &own->points[k];
        const pair3x8 moved = answer(own, own->normal, at->lever);
        for (uint32_t j = 0; j < count; j++)
            at->coupling[j] = vec3x8_dot(moved.low, own->normal) + vec3x8_dot(moved.high, own->points[j].lever);
        at->mass = float8_select(at->gap < NOWHERE, float8_inverse(at->coupling[k]), float8_all(0));
        at->gap = at->first_gap;
        /* A corner has little mass, and would sink deep. Its spring goes halfway to its share of the bodies' mass. */
        const float8 lightness = at->share * at->coupling[k] * whole_mass;
        at->spring = SPRING * float8_sqrt(-float8_max(-float8_max(lightness, float8_all(1)), float8_all(-4)));
    }
    own->friction_mass = friction_mass_of(own);
}

static void fill_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    for (size_t p = begin; p < end; p++) {
        const uint32_t count = task->work->packs[p]->point_count;
        fetch_ahead(task->work, p, offsetof(abut_contact, gap), sizeof(abut_contact));
        if (count == 1)
            fill_pack(task, p, 1);
        else
            fill_pack(task, p, count);
    }
}

void packs_fill(const step *work, bool impacts)
{
    abut_parallel_for(work->pack_count, TASK_PACKS, fill_packs, &(transfer){work, impacts});
}

/* One point's part of its manifold's impulses. */
LANES_INLINE vec3x8 impulse_at(const pack *own, const point *at, float8 along, vec3x8 friction)
{
    const float8 twist = vec3x8_dot(friction, own->normal);
    const vec3x8 across =
        vec3x8_madd(vec3x8_madd(friction, -twist, own->normal), -twist * float8_inverse(own->radius), at->lever);
    return vec3x8_madd(vec3x8_scale(at->share, across), along, own->normal);
}

/* The force of a blow in a short span must not start a longer one, where it would throw the bodies apart. So there a
 * memory may double, or hold the impulse of a usual sub-step, of which this one is a `part`. */
static abut_vec3 memory_after(abut_vec3 before, abut_vec3 force, double part)
{
    return abut_scale(abut_clamp(2 * abut_length(before) / (abut_length(force) + 1e-290), part, 1), force);
}

static void store_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    const step *work = task->work;
    const float8 per_step = float8_all((float)(1 / work->of.self->dt)),
                 per_substep = float8_all((float)(1 / work->of.h));
    const double part = work->of.length < work->of.self->dt ? USUAL_SUBSTEPS * work->of.h / work->of.self->dt : 1;
    for (size_t p = begin; p < end; p++) {
        const pack *own = work->packs[p];
        float8 forces[MAX_POINTS][LANES]; /* the mean, and the last */
        fetch_ahead(work, p, offsetof(abut_contact, force), sizeof(abut_contact));
        for (uint32_t k = 0; k < own->point_count; k++) {
            const point *at = &own->points[k];
            pair3x8_scatter(forces[k], every_lane, 0xff,
                            (pair3x8){vec3x8_scale(per_step, impulse_at(own, at, at->total, own->friction_total)),
                                      vec3x8_scale(per_substep, impulse_at(own, at, at->impulse, own->friction))});
        }
        for (uint32_t lane = 0; lane < own->lanes; lane++) {
            const manifold *to = manifold_in(work, own, lane);
            for (uint32_t k = 0; k < to->count; k++) {
                to->contacts[k].force = abut_add(to->contacts[k].force, float8_vec(forces[k][lane], 0));
                const abut_vec3 last = float8_vec(forces[k][lane], 1);
                if (!task->impacts)
                    to->contacts[k].history = part < 1 ? memory_after(to->contacts[k].history, last, part) : last;
            }
        }
    }
}

void packs_store(const step *work, bool impacts)
{
    abut_parallel_for(work->pack_count, TASK_PACKS, store_packs, &(transfer){work, impacts});
}
