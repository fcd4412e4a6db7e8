/* Copies contacts into SIMD packs and back. A contact's history is its force in the last sub-step, with friction. */
#include "soft.h"

enum { TASK_PACKS = 32 };

/* A point bears friction unless it is above the deepest by more than this fraction of the distance between them. */
#define LEVEL 0.02F
/* The weight of a point's load in its share of friction, against 1 for an even share. */
#define LOAD_WEIGHT 40.0F
/* The gap of an unused point in a lane: so wide that it never acts. */
#define UNUSED_GAP 1e25F
/* In radians: two bodies that turn by less in a span count as not turning. */
#define SMALL_ANGLE 1e-4F

typedef struct transfer {
    const step *st;
    bool impacts;
} transfer;

static const uint32_t every_lane[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

static const manifold *manifold_in(const step *st, const pack *pk, uint32_t lane)
{
    return &st->of.manifolds[st->order[pk->first + lane]];
}

/* Contacts are not in pack order, so this prefetches those of the next pack, and the manifolds of the one after. */
static void prefetch(const step *st, size_t p, size_t from, size_t to)
{
    for (uint32_t lane = 0; p + 2 < st->pack_count && lane < st->packs[p + 2]->lanes; lane++)
        __builtin_prefetch(manifold_in(st, st->packs[p + 2], lane));
    for (uint32_t lane = 0; p + 1 < st->pack_count && lane < st->packs[p + 1]->lanes; lane++) {
        const manifold *mf = manifold_in(st, st->packs[p + 1], lane);
        for (uint32_t k = 0; k < mf->count; k++)
            for (size_t byte = from; byte < to + 63; byte += 64)
                __builtin_prefetch((const char *)&mf->contacts[k] + (byte < to ? byte : to - 1));
    }
}

/* Contact data by lane, before it is transposed into vectors. */
typedef struct staging {
    float8 arms[LANES];               /* from each body to the first contact */
    float8 normal[LANES];             /* and the slip */
    bool conveys;                     /* some lane has a slip */
    float8 pieces;                    /* each manifold's `piece`, as 1 or 0 */
    uint32_t pushed[2][LANES];        /* the bodies whose inverses count */
    float8 points[MAX_POINTS][LANES]; /* the offset from the first contact, and the history */
} staging;

LANES_INLINE void read_lane(const transfer *task, pack *to, uint32_t lane, staging *read)
{
    const step *st = task->st;
    const manifold *mf = manifold_in(st, to, lane);
    const abut_contact *first = mf->contacts;
    read->pieces[lane] = mf->piece;
    for (uint32_t side = 0; side < 2; side++) {
        to->body[side][lane] = mf->body[side];
        to->moves[side] |= (uint32_t)is_pushed(st, mf, side) << lane;
        read->pushed[side][lane] = mf->one_way[side] ? 0 : mf->body[side];
    }
    read->arms[lane] =
        float8_of(abut_sub(first->on_a, st->position[mf->body[0]]), abut_sub(first->on_b, st->position[mf->body[1]]));
    read->normal[lane] = float8_of(first->normal, manifold_slip(mf));
    read->conveys |= mf->conveys;
    to->max_speed[lane] = mf->max_speed;
    to->mu[lane] = mf->friction;
    for (uint32_t k = 0; k < mf->count; k++) {
        const double gap = first[k].gap - (double)mf->distance;
        read->points[k][lane] = float8_of(abut_sub(first[k].on_a, first->on_a), first[k].history);
        to->points[k].gap[lane] = (float)gap;
        to->points[k].first_gap[lane] = (float)(task->impacts ? -separating_speed(&st->of, mf, &first[k]) : gap);
    }
}

/* Sets each point's share of the friction, and returns the offset from the first contact to the centre. A piece of a
 * face is loaded unevenly, so its shares follow the last step's loads; otherwise friction would rotate the body. */
LANES_INLINE vec3x8 share_friction(pack *pk, const pair3x8 *points, float8 pieces, uint32_t count)
{
    float8 loads[MAX_POINTS], total = {0};
    for (uint32_t k = 0; k < count; k++) {
        loads[k] = pieces * float8_max(vec3x8_dot(points[k].high, pk->normal), float8_all(0));
        total += loads[k];
    }
    float8 deepest = pk->points[0].gap, bearing = {0};
    vec3x8 lowest = points[0].low, centre = {0};
    for (uint32_t k = 1; k < count; k++) {
        const mask8 deeper = pk->points[k].gap < deepest;
        deepest = float8_select(deeper, pk->points[k].gap, deepest);
        lowest =
            vec3x8_madd(lowest, float8_select(deeper, float8_all(1), float8_all(0)), vec3x8_sub(points[k].low, lowest));
    }
    for (uint32_t k = 0; k < count; k++) {
        const vec3x8 apart = vec3x8_sub(points[k].low, lowest);
        const mask8 level = pk->points[k].gap - deepest <= LEVEL * float8_sqrt(vec3x8_dot(apart, apart));
        pk->points[k].share = float8_select(level, 1 + LOAD_WEIGHT * (loads[k] / (total + 1e-35F)), float8_all(0));
        bearing += pk->points[k].share;
    }
    for (uint32_t k = 0; k < count; k++) {
        pk->points[k].share /= bearing;
        centre = vec3x8_madd(centre, pk->points[k].share, points[k].low);
    }
    return centre;
}

/* Sets the geometry, and warm-start impulses of the history forces over `seconds`. */
LANES_INLINE void load_points(pack *pk, const staging *read, float seconds, uint32_t count)
{
    pair3x8 points[MAX_POINTS];
    for (uint32_t k = 0; k < count; k++)
        points[k] = pair3x8_gather(read->points[k], every_lane);
    const pair3x8 arms = pair3x8_gather(read->arms, every_lane);
    const vec3x8 normal = pk->normal = vec3x8_gather(read->normal, every_lane, 0);
    const vec3x8 centre = share_friction(pk, points, read->pieces, count);
    pk->arm[0] = vec3x8_add(arms.low, centre);
    pk->arm[1] = vec3x8_add(arms.high, centre);
    vec3x8 across = {0};
    float8 twist = {0}, spread = {0};
    for (uint32_t k = 0; k < count; k++) {
        point *pt = &pk->points[k];
        const vec3x8 impulse = vec3x8_scale(float8_all(seconds), points[k].high);
        const float8 along = vec3x8_dot(impulse, normal);
        pt->lever = vec3x8_cross(vec3x8_sub(points[k].low, centre), normal);
        pt->impulse = float8_max(along, float8_all(0));
        pt->total = float8_all(0);
        across = vec3x8_add(across, vec3x8_madd(impulse, -along, normal));
        twist -= vec3x8_dot(pt->lever, impulse);
        spread += pt->share * vec3x8_dot(pt->lever, pt->lever);
    }
    pk->radius = float8_sqrt(spread);
    pk->friction = vec3x8_madd(across, twist * float8_inverse(pk->radius), normal);
    pk->friction_total = (vec3x8){0};
}

/* The relative velocity and spin at the centre that an impulse and a torque there cause. */
LANES_INLINE pair3x8 response(const pack *pk, vec3x8 impulse, vec3x8 torque)
{
    pair3x8 sum = {0};
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 spin =
            add_divided((vec3x8){0}, vec3x8_add(vec3x8_cross(pk->arm[side], impulse), torque), pk, BY_INERTIA + side);
        sum.low = add_divided(vec3x8_add(sum.low, vec3x8_cross(spin, pk->arm[side])), impulse, pk, BY_MASS + side);
        sum.high = vec3x8_add(sum.high, spin);
    }
    return sum;
}

/* Friction uses its smallest effective mass in every direction, so that the impulse opposes the slip exactly. */
static float8 friction_mass_of(const pack *pk)
{
    const vec3x8 n = pk->normal, none = {0};
    const float8 sign = float8_select(n.z < 0, float8_all(-1), float8_all(1)), a = -1 / (sign + n.z);
    const vec3x8 u = {1 + sign * n.x * n.x * a, sign * n.x * n.y * a, -sign * n.x}, v = vec3x8_cross(n, u);
    const vec3x8 by_u = response(pk, u, none).low, twist = vec3x8_scale(pk->radius, n);
    const pair3x8 by_twist = response(pk, none, twist);
    const float8 uu = vec3x8_dot(by_u, u), uv = vec3x8_dot(by_u, v), vv = vec3x8_dot(response(pk, v, none).low, v);
    const float8 across = (uu + vv) / 2 + float8_sqrt((uu - vv) * (uu - vv) / 4 + uv * uv);
    const float8 ut = vec3x8_dot(by_twist.low, u), vt = vec3x8_dot(by_twist.low, v);
    return float8_inverse(float8_max(across, vec3x8_dot(by_twist.high, twist)) + float8_sqrt(ut * ut + vt * vt));
}

LANES_INLINE void load_inverses(const step *st, size_t p, const staging *read)
{
    pack *pk = st->packs[p];
    for (uint32_t divisor = 0; divisor < DIVISORS; divisor++) {
        const pair3x8 m =
            pair3x8_gather(divisor < BY_INERTIA ? st->inverse_mass : st->inverse_inertia, read->pushed[divisor % 2]);
        const bool anisotropic = mask8_any((m.low.x != m.low.y) | (m.low.x != m.low.z) | (m.high.x != 0) |
                                           (m.high.y != 0) | (m.high.z != 0));
        pk->inverses[divisor] = m.low.x;
        pk->tensors[divisor] = anisotropic ? &st->tensors[divisor][p] : NULL;
        if (anisotropic)
            st->tensors[divisor][p] = m;
    }
}

/* Sets `turning` for the lanes whose bodies rotate as one, by the test of common_spin. */
LANES_INLINE void find_turning(const step *st, size_t p)
{
    pack *pk = st->packs[p];
    const pair3x8 a = pair3x8_gather(st->velocity, pk->body[0]), b = pair3x8_gather(st->velocity, pk->body[1]);
    const vec3x8 apart = vec3x8_sub(a.high, b.high);
    const float8 square = vec3x8_dot(a.high, a.high);
    const float slight = SMALL_ANGLE / (float)st->of.length;
    const mask8 as_one = (25 * vec3x8_dot(apart, apart) < square) & (square > slight * slight);
    pk->turning = mask8_any(as_one) ? &st->turnings[p] : NULL;
    if (pk->turning)
        st->turnings[p] = vec3x8_scale(float8_select(as_one, float8_all(0.5F), float8_all(0)),
                                       vec3x8_cross(vec3x8_add(a.high, b.high), vec3x8_sub(b.low, a.low)));
}

LANES_INLINE void fill_pack(const transfer *task, size_t p, uint32_t count)
{
    const step *st = task->st;
    pack *pk = st->packs[p];
    staging read;
    memset(&read, 0, offsetof(staging, points) + count * sizeof read.points[0]);
    memset(pk->body, 0, sizeof pk->body);
    pk->moves[0] = pk->moves[1] = 0;
    pk->mu = pk->max_speed = float8_all(0);
    for (uint32_t k = 0; k < count; k++)
        pk->points[k].first_gap = pk->points[k].gap = float8_all(UNUSED_GAP);
    for (uint32_t lane = 0; lane < pk->lanes; lane++)
        read_lane(task, pk, lane, &read);
    load_points(pk, &read, task->impacts ? 0 : (float)st->of.h, count);
    load_inverses(st, p, &read);
    find_turning(st, p);
    pk->slip = read.conveys ? &st->slips[p] : NULL;
    if (read.conveys)
        st->slips[p] = pair3x8_gather(read.normal, every_lane).high;
    const vec3x8 shift = add_divided(add_divided((vec3x8){0}, pk->normal, pk, BY_MASS), pk->normal, pk, BY_MASS + 1);
    const float phase = phase_of(&st->of);
    const float8 whole_mass = float8_inverse(vec3x8_dot(shift, pk->normal));
    for (uint32_t k = 0; k < count; k++) {
        point *pt = &pk->points[k];
        const pair3x8 moved = response(pk, pk->normal, pt->lever);
        for (uint32_t j = 0; j < count; j++)
            pt->coupling[j] = vec3x8_dot(moved.low, pk->normal) + vec3x8_dot(moved.high, pk->points[j].lever);
        pt->mass = float8_select(pt->gap < UNUSED_GAP, float8_inverse(pt->coupling[k]), float8_all(0));
        pt->gap = pt->first_gap;
        /* A corner has little mass, and would sink deep. Its spring goes halfway to its share of the bodies' mass. */
        const float8 lightness = pt->share * pt->coupling[k] * whole_mass;
        pt->spring = phase * (2 * DAMPING + phase) *
                     float8_sqrt(-float8_max(-float8_max(lightness, float8_all(1)), float8_all(-4)));
    }
    pk->friction_mass = friction_mass_of(pk);
}

static void fill_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    for (size_t p = begin; p < end; p++) {
        const uint32_t count = task->st->packs[p]->point_count;
        prefetch(task->st, p, offsetof(abut_contact, gap), sizeof(abut_contact));
        if (count == 1)
            fill_pack(task, p, 1);
        else
            fill_pack(task, p, count);
    }
}

void packs_fill(const step *st, bool impacts)
{
    abut_parallel_for(st->pack_count, TASK_PACKS, fill_packs, &(transfer){st, impacts});
}

/* One point's part of its manifold's impulses. */
LANES_INLINE vec3x8 impulse_at(const pack *pk, const point *pt, float8 along, vec3x8 friction)
{
    const float8 twist = vec3x8_dot(friction, pk->normal);
    const vec3x8 across =
        vec3x8_madd(vec3x8_madd(friction, -twist, pk->normal), -twist * float8_inverse(pk->radius), pt->lever);
    return vec3x8_madd(vec3x8_scale(pt->share, across), along, pk->normal);
}

/* An impact's force in a short span must not warm-start a longer one, where it would throw the bodies apart. So the
 * history may only double, or hold the impulse of a usual sub-step, of which this one is a `fraction`. */
static abut_vec3 limit_history(abut_vec3 before, abut_vec3 force, double fraction)
{
    return abut_scale(abut_clamp(2 * abut_length(before) / (abut_length(force) + 1e-290), fraction, 1), force);
}

static void store_packs(void *data, size_t begin, size_t end)
{
    const transfer *task = data;
    const step *st = task->st;
    const float8 per_step = float8_all((float)(1 / st->of.self->dt)), per_substep = float8_all((float)(1 / st->of.h));
    const double fraction = st->of.length < st->of.self->dt ? USUAL_SUBSTEPS * st->of.h / st->of.self->dt : 1;
    for (size_t p = begin; p < end; p++) {
        const pack *pk = st->packs[p];
        float8 forces[MAX_POINTS][LANES]; /* the mean, and the last */
        prefetch(st, p, offsetof(abut_contact, force), sizeof(abut_contact));
        for (uint32_t k = 0; k < pk->point_count; k++) {
            const point *pt = &pk->points[k];
            pair3x8_scatter(forces[k], every_lane, 0xff,
                            (pair3x8){vec3x8_scale(per_step, impulse_at(pk, pt, pt->total, pk->friction_total)),
                                      vec3x8_scale(per_substep, impulse_at(pk, pt, pt->impulse, pk->friction))});
        }
        for (uint32_t lane = 0; lane < pk->lanes; lane++) {
            const manifold *to = manifold_in(st, pk, lane);
            for (uint32_t k = 0; k < to->count; k++) {
                to->contacts[k].force = abut_add(to->contacts[k].force, float8_vec(forces[k][lane], 0));
                const abut_vec3 last = float8_vec(forces[k][lane], 1);
                if (!task->impacts)
                    to->contacts[k].history =
                        fraction < 1 ? limit_history(to->contacts[k].history, last, fraction) : last;
            }
        }
    }
}

void packs_store(const step *st, bool impacts)
{
    abut_parallel_for(st->pack_count, TASK_PACKS, store_packs, &(transfer){st, impacts});
}
