/* Impacts of a solid with anything, by conservative advancement (Mirtich 1996): time moves on by as much as the present
 * gap allows at the greatest rate at which it could shrink. Responses let solids sink into each other a little, so an
 * impact is an overlap that grows beyond a small part of the thinner one. But a mesh whose response keeps a gap may
 * not touch a solid at all. */
#include "ccd.h"

enum { MAX_ADVANCES = 4000, FEW_ADVANCES = 40 };

/* In radians: a rotation that even MAX_ADVANCES could not follow, so only FEW_ADVANCES are spent on it. */
#define FAST_SPIN 1e4

/* As fractions of a pair's thickness: the overlap that is allowed, and a move too short for tunnelling. */
#define ALLOWED 0.05
#define SAFE_MOVE 0.5
/* In the same unit: an overlap of concave solids that has no single way out. */
#define TANGLED 0.2
/* Nothing tunnels through a half-space, so there a sheet is as thick as these fractions of its elements or travel. */
#define SHEET_ON_PLANE 0.1
#define POINT_ON_PLANE 1e-4

typedef struct pair_side {
    collider *col;
    uint32_t element;
    const uint32_t *points;
    const ccd_body *frame; /* NULL unless one carries it */
    double swing;          /* m: how far its core is from that frame */
} pair_side;

typedef struct toi_query {
    ccd *self;
    const model_pair *pair;
    pair_side sides[2];
    double thickness;
    abut_cell cell;                          /* unless both are convex solids in space */
    abut_hit hits[ABUT_MANIFOLD_POINTS + 1]; /* the deepest first */
    size_t hit_count;
    bool gave_up; /* the search has given up, so the two count as touching where it stopped */
} toi_query;

static pair_side side_of(const ccd *self, collider *col, uint32_t feature)
{
    pair_side side = {col, col->top->elements.at[feature], points_of(col->top, feature)};
    side.frame = abut_model_frame(col->model, side.element) == ABUT_NONE ? NULL : carrier_of(self, col, side.points[0]);
    for (uint32_t k = 0; k < col->top->arity && side.frame; k++)
        side.swing = abut_max(side.swing, abut_distance(col->x0[side.points[k]], side.frame->x0));
    side.swing += col->reach ? col->reach[feature] : 0;
    return side;
}

static void pose(const ccd *self, const pair_side *at, double time)
{
    collider *col = at->col;
    for (uint32_t k = 0; k < col->top->arity; k++) {
        const uint32_t point = at->points[k];
        col->posed.x[point] =
            at->frame ? path_point(self, col, point, time) : abut_lerp(col->x0[point], col->x1[point], time);
        if (col->q0)
            col->posed.q[point] = at->frame && time < 1
                                      ? abut_quat_advance(col->q0[point], abut_scale(time, at->frame->by[PATH].angular))
                                      : col->model->state->q[point];
    }
}

/* The furthest that a side's points travel along a direction in the step, not counting a frame's rotation. */
static double travel_along(const pair_side *at, abut_vec3 direction)
{
    double max = at->frame ? abut_dot(at->frame->by[PATH].linear, direction) : -HUGE_VAL;
    for (uint32_t k = 0; k < at->col->top->arity && !at->frame; k++)
        max = abut_max(max, abut_dot(abut_sub(at->col->x1[at->points[k]], at->col->x0[at->points[k]]), direction));
    return max;
}

/* The greatest relative travel of a point of one side and a point of the other. */
static double greatest_travel(const toi_query *task)
{
    double max = 0;
    for (uint32_t n = 0; n < task->sides[0].col->top->arity * task->sides[1].col->top->arity; n++) {
        abut_vec3 shifts[2];
        for (uint32_t side = 0; side < 2; side++) {
            const pair_side *at = &task->sides[side];
            const uint32_t arity = task->sides[0].col->top->arity, point = at->points[side ? n / arity : n % arity];
            shifts[side] = at->frame ? at->frame->by[PATH].linear : abut_sub(at->col->x1[point], at->col->x0[point]);
        }
        max = abut_max(max, abut_distance(shifts[0], shifts[1]));
    }
    return max;
}

/* A bound on the travel due to rotation: along a direction, or along any if that is NULL. */
static double swing_along(const toi_query *task, const abut_vec3 *direction)
{
    double sum = 0;
    for (const pair_side *at = task->sides; at < task->sides + 2; at++)
        if (at->frame)
            sum += at->swing * abut_length(direction ? abut_cross(at->frame->by[PATH].angular, *direction)
                                                     : at->frame->by[PATH].angular);
    return sum;
}

static bool spins_fast(const pair_side *at)
{
    return at->frame && at->swing > 0 && abut_length(at->frame->by[PATH].angular) > FAST_SPIN;
}

static void keep_hit(toi_query *task, abut_hit given, bool swapped)
{
    const abut_hit hit = swapped ? (abut_hit){given.on_b, given.on_a, abut_neg(given.normal)} : given;
    const bool leads = task->hit_count == 0 || abut_hit_gap(&hit) < abut_hit_gap(task->hits);
    if (task->hit_count > 0 && task->hit_count < ABUT_COUNT(task->hits))
        task->hits[task->hit_count] = leads ? task->hits[0] : hit;
    task->hit_count += task->hit_count < ABUT_COUNT(task->hits);
    if (leads)
        task->hits[0] = hit;
}

static void query_intersector(toi_query *task, double within)
{
    const pair_side *a = &task->sides[task->cell.swapped], *b = &task->sides[!task->cell.swapped];
    abut_hits *hits = &task->self->hits;
    abut_method *method = task->self->exact->self;
    method->alarm = abut_max(0, within);
    hits->method = method;
    hits->found.count = 0;
    task->cell.intersector->collide(&(abut_pair){a->col->shadow, b->col->shadow, a->element, b->element}, 1, hits);
    for (size_t k = 0; k < hits->found.count; k++)
        keep_hit(task, hits->found.at[k].hit, task->cell.swapped);
}

static void query_convex(toi_query *task, double within, bool whole)
{
    const abut_vec3 origin = task->sides[1].col->posed.x[task->sides[1].points[0]];
    const abut_convex a = abut_convex_make(task->sides[0].col->shadow, task->sides[0].element, origin),
                      b = abut_convex_make(task->sides[1].col->shadow, task->sides[1].element, origin);
    abut_separation apart;
    if (!abut_convex_separate(&a, &b, abut_max(0, within + a.radius + b.radius), &apart))
        return;
    task->hits[0] = (abut_hit){abut_madd(apart.on_a, a.radius, apart.normal),
                               abut_madd(apart.on_b, -b.radius, apart.normal), apart.normal};
    task->hit_count = 1 + (whole && a.model->shape->face && b.model->shape->face
                               ? abut_convex_clip(&a, &b, apart.normal, task->hits + 1)
                               : 0);
    for (abut_hit *hit = task->hits; hit < task->hits + task->hit_count; hit++)
        *hit = (abut_hit){abut_add(origin, hit->on_a), abut_add(origin, hit->on_b), hit->normal};
}

/* Tests a mesh element's corners against a plane, whose intersector would give a shared corner to only one element. */
static void query_corners(toi_query *task, uint32_t plane_side)
{
    const pair_side *plane = &task->sides[plane_side], *sheet = &task->sides[1 - plane_side];
    const abut_vec3 normal = abut_plane_normal(plane->col->model, plane->element);
    for (uint32_t k = 0; k < sheet->col->top->arity; k++) {
        const abut_vec3 corner = sheet->col->posed.x[sheet->points[k]];
        const abut_vec3 foot =
            abut_madd(corner, -abut_dot(abut_sub(corner, plane->col->x1[plane->points[0]]), normal), normal);
        keep_hit(task, (abut_hit){foot, corner, normal}, plane_side == 1);
    }
}

/* The gap at a time. If it exceeds `within`, that may be returned instead, with no hit. */
static double gap_at(toi_query *task, double time, double within, bool whole)
{
    pose(task->self, &task->sides[0], time);
    pose(task->self, &task->sides[1], time);
    task->hit_count = 0;
    const collider *a = task->pair->a, *b = task->pair->b;
    if ((a->model->outwards && b->swept) || (b->model->outwards && a->swept))
        query_corners(task, a->swept != NULL);
    else if (task->cell.intersector)
        query_intersector(task, within);
    else
        query_convex(task, within, whole);
    return task->hit_count > 0 ? abut_hit_gap(task->hits) : within;
}

static bool is_convex(const abut_model *model)
{
    return model->shape->support || model->outwards;
}

/* How far a posed body reaches along a direction, beyond a point on it; infinity if that is not known. */
static double overhang(const pair_side *at, abut_vec3 point, abut_vec3 direction)
{
    const abut_model *model = at->col->shadow;
    if (is_convex(model))
        return model->outwards && abut_dot(abut_plane_normal(model, at->element), direction) < 1 - 1e-12 ? HUGE_VAL : 0;
    double scale = 1, max = -INFINITY;
    const abut_points *points =
        model->shape->nodes ? &model->shape->nodes(model, at->element, &scale)->bvh.of.points : &at->col->outline;
    if (points->count == 0)
        return INFINITY;
    const abut_convex frame = abut_convex_make(model, at->element, point);
    const abut_vec3 local = abut_apply_transposed(frame.axes, direction);
    for (size_t k = 0; k < points->count; k++)
        max = abut_max(abut_dot(points->at[k], local), max);
    return abut_max(0, scale * max + abut_dot(frame.offset, direction));
}

/* How long a separating plane keeps the two apart. Only the motion along its normal counts. */
static double time_by_plane(const toi_query *task, double clearance)
{
    const abut_hit *hit = task->hits;
    const abut_vec3 back = abut_neg(hit->normal);
    clearance -= overhang(&task->sides[0], hit->on_a, hit->normal) + overhang(&task->sides[1], hit->on_b, back);
    const double closing = travel_along(&task->sides[0], hit->normal) + travel_along(&task->sides[1], back),
                 swing = swing_along(task, &hit->normal);
    if (!(clearance > 0) || closing + swing <= 0)
        return clearance > 0 ? HUGE_VAL : 0;
    return abut_max(clearance / (closing + swing),
                    abut_min(closing > 0 ? clearance / closing : HUGE_VAL,
                             swing > 0 ? SAFE_MOVE * task->thickness / swing : HUGE_VAL));
}

/* The first time at which the gap is within `near` of `floor`, or infinity. Motion that is not known to close the gap
 * advances by SAFE_MOVE at a time. Queries on concave solids are slow for wide gaps, and so are limited in range. */
static double advance(toi_query *task, double floor, double near)
{
    const collider *a = task->pair->a, *b = task->pair->b;
    const bool convex = is_convex(a->model) && is_convex(b->model);
    const double whole = greatest_travel(task) + swing_along(task, NULL);
    const double horizon =
        convex
            ? HUGE_VAL
            : abut_max(0.5 * abut_min(a->size > 0 ? a->size : b->size, b->size > 0 ? b->size : a->size), whole / 1000);
    const uint32_t max = spins_fast(&task->sides[0]) || spins_fast(&task->sides[1]) ? FEW_ADVANCES : MAX_ADVANCES;
    double time = 0;
    for (uint32_t k = 0; k < max; k++) {
        const double clearance =
            gap_at(task, time, abut_min(horizon, (1 - time) * whole) + abut_max(0, floor) + 2 * near, false) - floor;
        if (clearance <= near)
            return time;
        const double span = abut_max(task->hit_count > 0 ? time_by_plane(task, clearance) : 0,
                                     abut_max(clearance, convex ? 0 : SAFE_MOVE * task->thickness) / whole);
        if (time == 1 || time + clearance / whole > 1 || span == HUGE_VAL)
            return INFINITY;
        time = abut_min(1, time + span);
    }
    task->gave_up = true;
    return time;
}

/* A safe move may have gone deep. Bisection finds where the gap reached `floor`, so that the normal is right. */
static double bisect(toi_query *task, double time, double floor, double near)
{
    const double whole = greatest_travel(task) + swing_along(task, NULL);
    double before = abut_max(0, time - SAFE_MOVE * task->thickness / whole);
    for (uint32_t k = 0; k < 6 && gap_at(task, time, 0, false) < floor - near; k++) {
        const double middle = (before + time) / 2;
        *(gap_at(task, middle, abut_max(0, floor) + 2 * near, false) <= floor + near ? &time : &before) = middle;
    }
    return time;
}

static void add_hits(toi_query *task, uint32_t index, double time, double target, double slack)
{
    gap_at(task, time, abut_max(0, target) + slack + (task->gave_up ? task->pair->a->size + task->pair->b->size : 0),
           true);
    const double within =
        abut_max(abut_max(0, target) + slack, task->hit_count > 0 && task->gave_up ? abut_hit_gap(task->hits) : 0);
    for (const abut_hit *hit = task->hits; hit < task->hits + task->hit_count; hit++) {
        if (abut_hit_gap(hit) > within)
            continue;
        impact found = {index,
                        {task->sides[0].element, task->sides[1].element},
                        .point = abut_lerp(hit->on_a, hit->on_b, 0.5),
                        .normal = hit->normal,
                        .time = time,
                        .deficit = target - abut_hit_gap(hit),
                        .slack = slack};
        for (uint32_t side = 0; side < 2; side++) {
            const pair_side *at = &task->sides[side];
            abut_model_anchor(at->col->shadow, at->element, side ? hit->on_b : hit->on_a,
                              side ? abut_neg(hit->normal) : hit->normal, &found.anchors[side]);
            found.anchors[side].state = at->col->model->state;
        }
        ABUT_PUSH(task->self->impacts, found);
    }
}

static double pair_thickness(const collider *a, uint32_t i, const collider *b, uint32_t j)
{
    const double halves[] = {a->thickness ? a->thickness[i] : 0, b->thickness ? b->thickness[j] : 0};
    return halves[0] > 0 && halves[1] > 0 ? abut_min(halves[0], halves[1]) : halves[0] + halves[1];
}

/* Sets the pair's thickness and intersector. False if no intersector can find their gap. */
static bool prepare(toi_query *task, const candidate *cand)
{
    const abut_model *a = task->pair->a->model, *b = task->pair->b->model;
    task->thickness = pair_thickness(task->pair->a, cand->i, task->pair->b, cand->j);
    if (task->thickness == 0 && (a->outwards || b->outwards))
        task->thickness =
            abut_max(SHEET_ON_PLANE * (a->outwards ? b : a)->typical_size, POINT_ON_PLANE * greatest_travel(task));
    if (a->shape->support && b->shape->support && !a->shape->planar && !b->shape->planar)
        return true;
    task->cell = abut_cell_find(abut_scene_context(task->self->scene), task->self->exact->type, a->shape, b->shape);
    return task->cell.intersector && task->cell.intersector->collide;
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

void solids_begin(ccd *self)
{
    abut_hash_map_free(&self->tangled);
    size_t count = 0;
    const abut_touch *touches = abut_scene_touches(self->scene, &count);
    for (const abut_touch *touch = touches; touch < touches + count; touch++) {
        if (!may_tangle(touch->a, touch->b))
            continue;
        const collider *a = &self->colliders.at[self->collider_of[touch->a->index]],
                       *b = &self->colliders.at[self->collider_of[touch->b->index]];
        for (const abut_contact *contact = touch->contacts; contact < touch->contacts + touch->count; contact++)
            if (contact->gap < -TANGLED * pair_thickness(a, contact->i, b, contact->j))
                abut_hash_map_add(&self->tangled, key_of(contact->a, contact->i, contact->b, contact->j), true);
    }
}

/* Concave solids that start deep in each other overlap in several places, and a push at one deepens another. Rounds of
 * impacts would never end, so they are left to their response. Not every loop has contacts for solids_begin to read. */
static bool are_tangled(toi_query *task, const candidate *cand)
{
    const abut_model *a = task->pair->a->model, *b = task->pair->b->model;
    if (!may_tangle(a, b))
        return false;
    const uint64_t key = key_of(a, cand->i, b, cand->j);
    const uint32_t known = abut_hash_map_get(&task->self->tangled, key);
    if (known != ABUT_NONE)
        return known;
    return abut_hash_map_add(&task->self->tangled, key, gap_at(task, 0, 0, false) < -TANGLED * task->thickness);
}

void solid_add_impacts(ccd *self, const candidate *cand)
{
    toi_query task;
    task.self = self;
    task.pair = &self->pairs.at[cand->pair];
    task.sides[0] = side_of(self, task.pair->a, cand->i);
    task.sides[1] = side_of(self, task.pair->b, cand->j);
    task.cell = (abut_cell){0};
    task.gave_up = false;
    if (!prepare(&task, cand) || are_tangled(&task, cand))
        return;
    const double allowed = ALLOWED * task.thickness, buffer = task.pair->buffer,
                 whole = greatest_travel(&task) + swing_along(&task, NULL);
    const bool slow = whole <= SAFE_MOVE * task.thickness;
    const bool keeps_gap = allowed == 0 || (task.pair->distance > 0 && (task.pair->a->swept || task.pair->b->swept));
    const double end = slow ? gap_at(&task, 1, keeps_gap ? buffer : 0, false) : 0;
    if (slow && end > (keeps_gap ? buffer / 4 : -allowed))
        return;
    const double start = gap_at(&task, 0, task.pair->reach + buffer, false);
    const bool strict = keeps_gap && start > 0;
    const double near = (strict ? abut_min(start, buffer) : allowed) / 8,
                 floor = strict ? near : abut_min(-allowed, start - 2 * near);
    /* Things without thickness have no side once they touch. */
    if (!(near > 0) || (slow && end > start - 1e-5 * near))
        return;
    double time = advance(&task, floor, near);
    time = time <= 1 ? bisect(&task, time, floor, near) : slow ? 1 : HUGE_VAL;
    const double min_gap = strict ? buffer : abut_min(0, start + near);
    if (time <= 1)
        add_hits(&task, cand->pair, time, start > 0 ? abut_max(min_gap, gap_to_leave(task.pair, start)) : min_gap,
                 strict ? buffer : abut_max(allowed, buffer));
}
