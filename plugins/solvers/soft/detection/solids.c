/* Continuous detection for pairs with a solid. A shallow overlap has a signed gap that tells the way out, so a path
 * need only be kept from sinking deeper than a fraction of the pair's thickness. That takes few steps of conservative
 * advancement, even for bodies that slide or roll on each other. */
#include "detection.h"

enum { MAX_ADVANCES = 20000, TASK_PAIRS = 32 };

/* How deep a pair may sink undetected, as fractions of its thickness and of an element's size. */
#define SHALLOW 0.5
#define OF_ELEMENT 0.25

/* An element at the start or the end of its path. */
typedef struct posed {
    const collider *of;
    uint32_t element;
    const abut_vec3 *x;
    const abut_quat *q;
} posed;

static posed at_start(const collider *col, uint32_t element)
{
    return (posed){col, element, col->start_x, col->start_q};
}

static posed at_present(const collider *col, uint32_t element)
{
    return (posed){col, element, col->model->state->x, col->model->state->q};
}

/* The support function of a convex element along a unit direction. */
static double support_along(posed at, abut_vec3 direction)
{
    const abut_model *model = at.of->model;
    const uint32_t first = abut_model_vertex(model, at.element, 0);
    double max = abut_dot(at.x[first], direction);
    if (model->state->rigid) {
        const abut_vec3 local = abut_unrotate(at.q[first], direction);
        max += abut_dot(model->shape->support(model, at.element, local), local);
    }
    for (uint32_t k = 1; k < model->arity; k++)
        max = abut_max(max, abut_dot(at.x[abut_model_vertex(model, at.element, k)], direction));
    return max + abut_model_radius(model, at.element);
}

static double width_between(posed a, posed b, abut_vec3 direction)
{
    if (a.of->model->outwards)
        return -support_along(b, abut_neg(direction)) - abut_dot(a.x[a.element], direction);
    return -support_along(b, abut_neg(direction)) - support_along(a, direction);
}

/* Whether support_along is valid for a model. */
static bool is_convex(const collider *col)
{
    const abut_model *model = col->model;
    if (!model->shape->support || model->shape->planar)
        return false;
    return model->state->rigid ? model->arity == 1 : model->arity > 1 || !model->shape->face;
}

/* How far a rotating element strays from the straight paths of its points. */
static double bulge_of(const detection *self, const collider *col, uint32_t element)
{
    const double angle = col->extent[element].outer > 0 ? element_angle(self, col->model, element) : 0;
    return abut_min(2, angle * angle / 4) * col->extent[element].outer;
}

static abut_vec3 centre_of(const abut_model *model, uint32_t element)
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++)
        sum = abut_add(sum, abut_model_point(model, element, k));
    return abut_scale(1.0 / model->arity, sum);
}

/* A likely separating axis from a to b: the larger element's normal towards the centre of the smaller. */
static abut_vec3 likely_direction(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    if (a->outwards)
        return abut_plane_normal(a, i);
    const bool from_b = a->arity == 1 && a->shape->mesh   ? true
                        : b->arity == 1 && b->shape->mesh ? false
                                                          : b->typical_size > a->typical_size;
    const abut_convex larger =
        from_b ? abut_convex_make(b, j, centre_of(a, i)) : abut_convex_make(a, i, centre_of(b, j));
    abut_vec3 normal;
    abut_convex_distance(&larger, abut_zero(), &normal);
    return from_b ? abut_neg(normal) : normal;
}

double solids_clearance(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    if (!(is_convex(a) || a->model->outwards) || !is_convex(b))
        return -INFINITY;
    const abut_vec3 direction = likely_direction(a->model, pair->i, b->model, pair->j);
    return abut_min(width_between(at_start(a, pair->i), at_start(b, pair->j), direction),
                    width_between(at_present(a, pair->i), at_present(b, pair->j), direction)) -
           bulge_of(self, a, pair->i) - bulge_of(self, b, pair->j);
}

static double harmless_depth(const detection *self, const candidate *pair)
{
    const collider *const both[2] = {&self->colliders[pair->a], &self->colliders[pair->b]};
    const double inner[2] = {both[0]->extent[pair->i].inner, both[1]->extent[pair->j].inner};
    double depth = inner[0] + inner[1];
    for (uint32_t side = 0; side < 2; side++) {
        if (both[side]->model->typical_size > 0)
            depth = abut_min(depth, abut_max(inner[side], OF_ELEMENT * both[side]->model->typical_size));
        if (!is_convex(both[!side]) && inner[side] > 0) /* the nodes of a concave solid measure no depth beyond that */
            depth = abut_min(depth, inner[side]);
    }
    return abut_max(SHALLOW * depth, resting_gap(self, both[0], both[1]));
}

/* The most by which the distance between any two of their points changes in the whole step. */
static double relative_travel(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    double square = 0;
    for (uint32_t p = 0; p < a->model->arity; p++)
        for (uint32_t q = 0; q < b->model->arity; q++) {
            const uint32_t one = abut_model_vertex(a->model, pair->i, p),
                           other = abut_model_vertex(b->model, pair->j, q);
            square = abut_max(square, abut_square(abut_sub(abut_sub(a->model->state->x[one], a->start_x[one]),
                                                           abut_sub(b->model->state->x[other], b->start_x[other]))));
        }
    return sqrt(square) + element_angle(self, a->model, pair->i) * a->extent[pair->i].outer +
           element_angle(self, b->model, pair->j) * b->extent[pair->j].outer;
}

bool solids_may_tunnel(const detection *self, const candidate *pair, double clearance)
{
    if (self->colliders[pair->a].model->outwards || self->colliders[pair->b].model->outwards)
        return false;
    const double depth = harmless_depth(self, pair);
    return clearance < -depth && relative_travel(self, pair) > depth;
}

/* A pair's state in conservative advancement. */
typedef struct advance {
    double travel, depth;
    double first_overlap; /* m: its gap at the start, if that is negative */
    double due;           /* the time of its next test */
    bool blocked;
} advance;

typedef struct advance_job {
    const detection *self;
    const candidate *pairs;
    advance *advances;
    double time;
} advance_job;

/* The signed gap at the present pose, or `limit` if that is less. */
static double gap_of(const detection *self, const candidate *pair, double limit)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    if (!is_convex(a) || !is_convex(b))
        return intersector_gap(self, pair, limit);
    const abut_vec3 origin = a->model->typical_size < b->model->typical_size ? abut_model_point(a->model, pair->i, 0)
                                                                             : abut_model_point(b->model, pair->j, 0);
    const abut_convex one = abut_convex_make(a->model, pair->i, origin),
                      other = abut_convex_make(b->model, pair->j, origin);
    abut_separation found;
    const double radii = one.radius + other.radius;
    return abut_convex_separate(&one, &other, limit + radii, &found) ? abut_min(limit, found.distance - radii) : limit;
}

static void advance_pairs(void *data, size_t begin, size_t end)
{
    const advance_job *job = data;
    for (size_t k = begin; k < end; k++) {
        advance *state = &job->advances[k];
        const candidate *pair = &job->pairs[k];
        if (state->due > job->time)
            continue;
        const double gap = gap_of(job->self, pair, (1 - job->time) * state->travel);
        state->first_overlap = job->time == 0 ? abut_min(0, gap) : state->first_overlap;
        const double allowance = gap - state->first_overlap + state->depth;
        state->blocked = allowance < state->depth / 2 &&
                         intersect(job->self, pair, candidate_reach(job->self, pair), job->time, true) > 0;
        const double stride = abut_max(allowance, state->depth / 2) / state->travel;
        /* Times are multiples of powers of two, so that many pairs share a pose, and none depends on another. */
        const double unit = exp2(floor(log2(stride / 2)));
        state->due = state->blocked || job->time + stride >= 1 ? HUGE_VAL : floor((job->time + stride) / unit) * unit;
    }
}

void solids_follow(detection *self, candidate_list *fast)
{
    if (fast->count == 0)
        return;
    const size_t mark = abut_scratch_mark();
    advance_job job = {self, fast->at, ABUT_SCRATCH(advance, fast->count), 0};
    for (size_t k = 0; k < fast->count; k++)
        job.advances[k] = (advance){relative_travel(self, &fast->at[k]), harmless_depth(self, &fast->at[k])};
    for (uint32_t advances = 0; job.time < 1 && !self->undecided; advances++) {
        self->undecided = advances == MAX_ADVANCES;
        self->pose(self->pose_data, job.time);
        abut_parallel_for(fast->count, TASK_PAIRS, advance_pairs, &job);
        job.time = INFINITY;
        for (size_t k = 0; k < fast->count; k++)
            job.time = abut_min(job.time, job.advances[k].due);
    }
    self->pose(self->pose_data, 1);
    size_t kept = 0;
    for (size_t k = 0; k < fast->count; k++)
        if (!job.advances[k].blocked)
            fast->at[kept++] = fast->at[k];
    fast->count = kept;
    abut_scratch_release(mark);
}
