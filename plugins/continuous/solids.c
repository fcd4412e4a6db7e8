/* Impacts of a solid with anything, by conservative advancement (Mirtich 1996): time moves on by as much as the present
 * gap allows at the greatest rate at which it could shrink. Responses let solids sink into each other a little, so an
 * impact is an overlap that grows beyond a small part of the thinner one. But a mesh whose response keeps a gap may
 * not touch a solid at all. */
#include "guard.h"

enum { MAX_ADVANCES = 4000, FEW_ADVANCES = 40 };

/* In radians: a turn that the most advances could not follow either, so only a few are spent on it. */
#define WHIRL 1e4

/* As parts of a pair's thickness: the overlap that is allowed, and a move that cannot take one through the other. */
#define ALLOWED 0.05
#define SAFE_MOVE 0.5
/* Likewise: an overlap of concave solids that has no single way out. */
#define TANGLED 0.2
/* Nothing passes through a half-space, so on one a sheet counts as this part of its elements thick, or of its travel.
 */
#define SHEET_ON_PLANE 0.1
#define POINT_ON_PLANE 1e-4

typedef struct body {
    party *own;
    uint32_t element;
    const uint32_t *points;
    const mover *frame; /* NULL unless one carries it */
    double swing;       /* m: how far its core is from that frame */
} body;

typedef struct chase {
    guard *self;
    const couple *of;
    body sides[2];
    double thickness;
    abut_cell cell;                          /* unless both are convex solids in space */
    abut_hit hits[ABUT_MANIFOLD_POINTS + 1]; /* the deepest first */
    size_t hit_count;
    bool weary; /* the search has given up, so they count as touching where it stopped */
} chase;

static body body_of(const guard *self, party *own, uint32_t feature)
{
    body made = {own, own->top->elements.at[feature], points_of(own->top, feature)};
    made.frame = abut_model_frame(own->model, made.element) == ABUT_NONE ? NULL : carrier_of(self, own, made.points[0]);
    for (uint32_t k = 0; k < own->top->arity && made.frame; k++)
        made.swing = abut_max(made.swing, abut_distance(own->x0[made.points[k]], made.frame->x0));
    made.swing += own->reach ? own->reach[feature] : 0;
    return made;
}

static void pose(const guard *self, const body *at, double time)
{
    party *own = at->own;
    for (uint32_t k = 0; k < own->top->arity; k++) {
        const uint32_t point = at->points[k];
        own->posed.x[point] =
            at->frame ? path_point(self, own, point, time) : abut_lerp(own->x0[point], own->x1[point], time);
        if (own->q0)
            own->posed.q[point] = at->frame && time < 1
                                      ? abut_quat_advance(own->q0[point], abut_scale(time, at->frame->by[PATH].angular))
                                      : own->model->state->q[point];
    }
}

/* The most by which its points travel along a direction in the step, not counting a frame's turn. */
static double travel_along(const body *at, abut_vec3 direction)
{
    double most = at->frame ? abut_dot(at->frame->by[PATH].linear, direction) : -HUGE_VAL;
    for (uint32_t k = 0; k < at->own->top->arity && !at->frame; k++)
        most = abut_max(most, abut_dot(abut_sub(at->own->x1[at->points[k]], at->own->x0[at->points[k]]), direction));
    return most;
}

/* The most that any point of one travels against any of the other. */
static double greatest_travel(const chase *work)
{
    double most = 0;
    for (uint32_t n = 0; n < work->sides[0].own->top->arity * work->sides[1].own->top->arity; n++) {
        abut_vec3 shifts[2];
        for (uint32_t side = 0; side < 2; side++) {
            const body *at = &work->sides[side];
            const uint32_t arity = work->sides[0].own->top->arity, point = at->points[side ? n / arity : n % arity];
            shifts[side] = at->frame ? at->frame->by[PATH].linear : abut_sub(at->own->x1[point], at->own->x0[point]);
        }
        most = abut_max(most, abut_distance(shifts[0], shifts[1]));
    }
    return most;
}

/* The same for the turns: along a direction, or along any if that is NULL. */
static double swing_along(const chase *work, const abut_vec3 *direction)
{
    double sum = 0;
    for (const body *at = work->sides; at < work->sides + 2; at++)
        if (at->frame)
            sum += at->swing * abut_length(direction ? abut_cross(at->frame->by[PATH].angular, *direction)
                                                     : at->frame->by[PATH].angular);
    return sum;
}

static bool whirls(const body *at)
{
    return at->frame && at->swing > 0 && abut_length(at->frame->by[PATH].angular) > WHIRL;
}

static void keep_hit(chase *work, abut_hit given, bool swapped)
{
    const abut_hit own = swapped ? (abut_hit){given.on_b, given.on_a, abut_neg(given.normal)} : given;
    const bool leads = work->hit_count == 0 || abut_hit_gap(&own) < abut_hit_gap(work->hits);
    if (work->hit_count > 0 && work->hit_count < ABUT_COUNT(work->hits))
        work->hits[work->hit_count] = leads ? work->hits[0] : own;
    work->hit_count += work->hit_count < ABUT_COUNT(work->hits);
    if (leads)
        work->hits[0] = own;
}

static void ask_intersector(chase *work, double within)
{
    const body *a = &work->sides[work->cell.swapped], *b = &work->sides[!work->cell.swapped];
    abut_hits *hits = &work->self->hits;
    abut_method *method = work->self->exact->self;
    method->alarm = abut_max(0, within);
    hits->method = method;
    hits->found.count = 0;
    work->cell.intersector->collide(&(abut_pair){a->own->shadow, b->own->shadow, a->element, b->element}, 1, hits);
    for (size_t k = 0; k < hits->found.count; k++)
        keep_hit(work, hits->found.at[k].hit, work->cell.swapped);
}

static void ask_supports(chase *work, double within, bool whole)
{
    const abut_vec3 origin = work->sides[1].own->posed.x[work->sides[1].points[0]];
    const abut_convex a = abut_convex_make(work->sides[0].own->shadow, work->sides[0].element, origin),
                      b = abut_convex_make(work->sides[1].own->shadow, work->sides[1].element, origin);
    abut_separation apart;
    if (!abut_convex_separate(&a, &b, abut_max(0, within + a.radius + b.radius), &apart))
        return;
    work->hits[0] = (abut_hit){abut_madd(apart.on_a, a.radius, apart.normal),
                               abut_madd(apart.on_b, -b.radius, apart.normal), apart.normal};
    work->hit_count = 1 + (whole && a.model->shape->face && b.model->shape->face
                               ? abut_convex_clip(&a, &b, apart.normal, work->hits + 1)
                               : 0);
    for (abut_hit *own = work->hits; own < work->hits + work->hit_count; own++)
        *own = (abut_hit){abut_add(origin, own->on_a), abut_add(origin, own->on_b), own->normal};
}

/* The plane's own intersector would leave each corner to one of the elements that share it. */
static void ask_corners(chase *work, uint32_t plane_side)
{
    const body *plane = &work->sides[plane_side], *sheet = &work->sides[1 - plane_side];
    const abut_vec3 normal = plane->own->model->outwards[plane->element];
    for (uint32_t k = 0; k < sheet->own->top->arity; k++) {
        const abut_vec3 corner = sheet->own->posed.x[sheet->points[k]];
        const abut_vec3 foot =
            abut_madd(corner, -abut_dot(abut_sub(corner, plane->own->x1[plane->points[0]]), normal), normal);
        keep_hit(work, (abut_hit){foot, corner, normal}, plane_side == 1);
    }
}

/* The gap at a time. It may be given as `within`, with no hit, if it is greater. */
static double gap_at(chase *work, double time, double within, bool whole)
{
    pose(work->self, &work->sides[0], time);
    pose(work->self, &work->sides[1], time);
    work->hit_count = 0;
    const party *a = work->of->a, *b = work->of->b;
    if ((a->model->outwards && b->trails) || (b->model->outwards && a->trails))
        ask_corners(work, a->trails != NULL);
    else if (work->cell.intersector)
        ask_intersector(work, within);
    else
        ask_supports(work, within, whole);
    return work->hit_count > 0 ? abut_hit_gap(work->hits) : within;
}

static bool is_convex(const abut_model *model)
{
    return model->shape->support || model->outwards;
}

/* How far a posed body reaches along a direction, beyond a point on it; infinity if that is not known. */
static double overhang(const body *at, abut_vec3 point, abut_vec3 direction)
{
    const abut_model *model = at->own->shadow;
    if (is_convex(model))
        return model->outwards && abut_dot(model->outwards[at->element], direction) < 1 - 1e-12 ? HUGE_VAL : 0;
    double scale = 1, most = -INFINITY;
    const abut_points *points =
        model->shape->nodes ? &model->shape->nodes(model, at->element, &scale)->bvh.of.points : &at->own->outline;
    if (points->count == 0)
        return INFINITY;
    const abut_convex frame = abut_convex_make(model, at->element, point);
    const abut_vec3 local = abut_apply_transposed(frame.axes, direction);
    for (size_t k = 0; k < points->count; k++)
        most = abut_max(abut_dot(points->at[k], local), most);
    return abut_max(0, scale * most + abut_dot(frame.offset, direction));
}

/* How long a plane between the two keeps them apart. Only the motion along its normal counts. */
static double time_by_plane(const chase *work, double room)
{
    const abut_hit *own = work->hits;
    const abut_vec3 back = abut_neg(own->normal);
    room -= overhang(&work->sides[0], own->on_a, own->normal) + overhang(&work->sides[1], own->on_b, back);
    const double closing = travel_along(&work->sides[0], own->normal) + travel_along(&work->sides[1], back),
                 swing = swing_along(work, &own->normal);
    if (!(room > 0) || closing + swing <= 0)
        return room > 0 ? HUGE_VAL : 0;
    return abut_max(room / (closing + swing), abut_min(closing > 0 ? room / closing : HUGE_VAL,
                                                       swing > 0 ? SAFE_MOVE * work->thickness / swing : HUGE_VAL));
}

/* The first time at which the gap is within `near` of the floor, or infinity. Motion that is not known to close the gap
 * may go on by a safe move at a time. A concave solid is slow to ask about wide gaps. */
static double advance(chase *work, double floor, double near)
{
    const party *a = work->of->a, *b = work->of->b;
    const bool convex = is_convex(a->model) && is_convex(b->model);
    const double whole = greatest_travel(work) + swing_along(work, NULL);
    const double horizon =
        convex
            ? HUGE_VAL
            : abut_max(0.5 * abut_min(a->size > 0 ? a->size : b->size, b->size > 0 ? b->size : a->size), whole / 1000);
    const uint32_t most = whirls(&work->sides[0]) || whirls(&work->sides[1]) ? FEW_ADVANCES : MAX_ADVANCES;
    double time = 0;
    for (uint32_t k = 0; k < most; k++) {
        const double room =
            gap_at(work, time, abut_min(horizon, (1 - time) * whole) + abut_max(0, floor) + 2 * near, false) - floor;
        if (room <= near)
            return time;
        const double span = abut_max(work->hit_count > 0 ? time_by_plane(work, room) : 0,
                                     abut_max(room, convex ? 0 : SAFE_MOVE * work->thickness) / whole);
        if (time == 1 || time + room / whole > 1 || span == HUGE_VAL)
            return INFINITY;
        time = abut_min(1, time + span);
    }
    work->weary = true;
    return time;
}

/* A safe move may have gone deep. Halving finds where the floor was met, so that the normal is the right one. */
static double back_up(chase *work, double time, double floor, double near)
{
    const double whole = greatest_travel(work) + swing_along(work, NULL);
    double before = abut_max(0, time - SAFE_MOVE * work->thickness / whole);
    for (uint32_t k = 0; k < 6 && gap_at(work, time, 0, false) < floor - near; k++) {
        const double middle = (before + time) / 2;
        *(gap_at(work, middle, abut_max(0, floor) + 2 * near, false) <= floor + near ? &time : &before) = middle;
    }
    return time;
}

static void add_hits(chase *work, uint32_t index, double time, double target, double slack)
{
    gap_at(work, time, abut_max(0, target) + slack + (work->weary ? work->of->a->size + work->of->b->size : 0), true);
    const double within =
        abut_max(abut_max(0, target) + slack, work->hit_count > 0 && work->weary ? abut_hit_gap(work->hits) : 0);
    for (const abut_hit *own = work->hits; own < work->hits + work->hit_count; own++) {
        if (abut_hit_gap(own) > within)
            continue;
        impact made = {index,
                       {work->sides[0].element, work->sides[1].element},
                       .point = abut_lerp(own->on_a, own->on_b, 0.5),
                       .normal = own->normal,
                       .time = time,
                       .lack = target - abut_hit_gap(own),
                       .slack = slack};
        for (uint32_t side = 0; side < 2; side++) {
            const body *at = &work->sides[side];
            abut_model_anchor(at->own->shadow, at->element, side ? own->on_b : own->on_a,
                              side ? abut_neg(own->normal) : own->normal, &made.anchors[side]);
            made.anchors[side].state = at->own->model->state;
        }
        ABUT_PUSH(work->self->impacts, made);
    }
}

static double pair_thickness(const party *a, uint32_t i, const party *b, uint32_t j)
{
    const double halves[] = {a->thickness ? a->thickness[i] : 0, b->thickness ? b->thickness[j] : 0};
    return halves[0] > 0 && halves[1] > 0 ? abut_min(halves[0], halves[1]) : halves[0] + halves[1];
}

/* False if nothing can tell their gap. */
static bool prepare(chase *work, const suspect *pair)
{
    const abut_model *a = work->of->a->model, *b = work->of->b->model;
    work->thickness = pair_thickness(work->of->a, pair->i, work->of->b, pair->j);
    if (work->thickness == 0 && (a->outwards || b->outwards))
        work->thickness =
            abut_max(SHEET_ON_PLANE * (a->outwards ? b : a)->typical_size, POINT_ON_PLANE * greatest_travel(work));
    if (a->shape->support && b->shape->support && !a->shape->planar && !b->shape->planar)
        return true;
    work->cell = abut_cell_find(abut_scene_context(work->self->scene), work->self->exact->type, a->shape, b->shape);
    return work->cell.intersector && work->cell.intersector->collide;
}

static uint64_t key_of(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    return abut_unordered(a->first_proxy + i, b->first_proxy + j);
}

/* Both are solids, and one is concave. */
static bool may_tangle(const abut_model *a, const abut_model *b)
{
    return !a->shape->mesh && !b->shape->mesh && !a->outwards && !b->outwards && !(is_convex(a) && is_convex(b));
}

void solids_begin(guard *self)
{
    abut_hash_map_free(&self->tangled);
    size_t count = 0;
    const abut_touch *touches = abut_scene_touches(self->scene, &count);
    for (const abut_touch *touch = touches; touch < touches + count; touch++) {
        if (!may_tangle(touch->a, touch->b))
            continue;
        const party *a = &self->parties.at[self->party_of[touch->a->index]],
                    *b = &self->parties.at[self->party_of[touch->b->index]];
        for (const abut_contact *own = touch->contacts; own < touch->contacts + touch->count; own++)
            if (own->gap < -TANGLED * pair_thickness(a, own->i, b, own->j))
                abut_hash_map_add(&self->tangled, key_of(own->a, own->i, own->b, own->j), true);
    }
}

/* Concave solids that start deep in each other overlap in several places, and a push at one deepens another. Rounds of
 * impacts would never end, so they are left to their response. A loop with lists of its own has no contacts to tell. */
static bool are_tangled(chase *work, const suspect *pair)
{
    const abut_model *a = work->of->a->model, *b = work->of->b->model;
    if (!may_tangle(a, b))
        return false;
    const uint64_t key = key_of(a, pair->i, b, pair->j);
    const uint32_t known = abut_hash_map_get(&work->self->tangled, key);
    if (known != ABUT_NONE)
        return known;
    return abut_hash_map_add(&work->self->tangled, key, gap_at(work, 0, 0, false) < -TANGLED * work->thickness);
}

void solid_add_impacts(guard *self, const suspect *pair)
{
    chase work;
    work.self = self;
    work.of = &self->couples.at[pair->couple];
    work.sides[0] = body_of(self, work.of->a, pair->i);
    work.sides[1] = body_of(self, work.of->b, pair->j);
    work.cell = (abut_cell){0};
    work.weary = false;
    if (!prepare(&work, pair) || are_tangled(&work, pair))
        return;
    const double allowed = ALLOWED * work.thickness, buffer = work.of->buffer,
                 whole = greatest_travel(&work) + swing_along(&work, NULL);
    const bool slow = whole <= SAFE_MOVE * work.thickness;
    const bool keeps_gap = allowed == 0 || (work.of->distance > 0 && (work.of->a->trails || work.of->b->trails));
    const double end = slow ? gap_at(&work, 1, keeps_gap ? buffer : 0, false) : 0;
    if (slow && end > (keeps_gap ? buffer / 4 : -allowed))
        return;
    const double start = gap_at(&work, 0, work.of->reach + buffer, false);
    const bool strict = keeps_gap && start > 0;
    const double near = (strict ? abut_min(start, buffer) : allowed) / 8,
                 floor = strict ? near : abut_min(-allowed, start - 2 * near);
    /* Things without thickness have no side once they touch. */
    if (!(near > 0) || (slow && end > start - 1e-5 * near))
        return;
    double time = advance(&work, floor, near);
    time = time <= 1 ? back_up(&work, time, floor, near) : slow ? 1 : HUGE_VAL;
    const double least = strict ? buffer : abut_min(0, start + near);
    if (time <= 1)
        add_hits(&work, pair->couple, time, start > 0 ? abut_max(least, gap_to_leave(work.of, start)) : least,
                 strict ? buffer : abut_max(allowed, buffer));
}
