/* Groups the scene's contacts into manifolds between bodies. */
#include "rigid.h"

enum { SEGMENT_CONTACTS = 128, TASK_CONTACTS = 2048 };

/* Normals within about a tenth of a degree count as equal. */
#define ALIGNED (1 - 2e-6)
/* An overlap opens by at most this fraction of the smaller radius in a step, as leftover speed throws bodies. */
#define OPENING 0.014
/* The gap that an open mesh keeps, over its length, and that a lone point keeps, over the size of what it meets. */
#define SHELL_GAP 0.004
#define POINT_GAP 1e-6

enum { AHEAD = 16 }; /* contacts are prefetched this far ahead */

static uint32_t body_of(const solver *self, const abut_model *model, uint32_t element)
{
    const uint32_t first = self->first_body[model->index], vertex = abut_model_vertex(model, element, 0);
    return first == 0 ? 0 : first + (uint32_t)abut_state_driver(model->state, vertex);
}

/* The proxies of a model outside the system are all alike, so the first stands for the rest, and stays in the cache. */
static uint32_t proxy_of(const solver *self, const abut_model *model, uint32_t element)
{
    return abut_model_proxy(model, self->first_body[model->index] != 0 ? element : 0);
}

/* The contact distance. Two meshes with no inside keep a slight gap, which tells their sides apart. */
static double distance_of(const solver *self, const abut_touch *touch)
{
    const proxy *a = &self->proxies[touch->a->first_proxy], *b = &self->proxies[touch->b->first_proxy];
    const bool a_is_thin = a->shell && a->mover != 0 && b->model->shape->mesh,
               b_is_thin = b->shell && b->mover != 0 && a->model->shape->mesh;
    if (!a_is_thin && !b_is_thin)
        return touch->distance;
    const double length = (double)fminf(a->size.length, b->size.length);
    return abut_max(touch->distance, length < HUGE_VAL
                                         ? SHELL_GAP * length
                                         : POINT_GAP * abut_max(a->model->typical_size, b->model->typical_size));
}

/* A range of one touch's contacts that splits no manifold. It writes its manifolds from `first` on. */
typedef struct segment {
    const abut_touch *touch;
    size_t begin, end, first, count;
} segment;

typedef struct grouping {
    const solver *self;
    segment *segments;
    manifold *manifolds;
    abut_vec3 down;
} grouping;

static void summarise(manifold *mf, abut_vec3 down, bool planar)
{
    float gaps[3] = {INFINITY, INFINITY, INFINITY}; /* the smallest, in rising order */
    double force = 0;
    for (const abut_contact *contact = mf->contacts; contact < mf->contacts + mf->count; contact++) {
        float gap = (float)(contact->gap - (double)mf->distance);
        for (uint32_t k = 0; k < 3; k++) {
            const float smaller = gap < gaps[k] ? gap : gaps[k];
            gap = gap < gaps[k] ? gaps[k] : gap;
            gaps[k] = smaller;
        }
        force += abut_dot(contact->history, contact->normal);
    }
    mf->gap = gaps[0];
    mf->flat_gap = gaps[planar ? 1 : 2];
    mf->force = (float)abut_max(force, 0);
    mf->slope = (float)abut_dot(mf->contacts->normal, down);
}

static void group_segment(const grouping *job, segment *part)
{
    const solver *self = job->self;
    const abut_touch *touch = part->touch;
    const float opening = (float)(OPENING / self->dt);
    const float friction = (float)touch->friction, restitution = (float)touch->restitution,
                distance = (float)distance_of(self, touch);
    const bool one_way[2] = {touch->a->state->mapping.one_way, touch->b->state->mapping.one_way};
    const bool conveys = abut_model_conveys(touch->a) || abut_model_conveys(touch->b);
    manifold *const start = job->manifolds + part->first, *next = start, *last = NULL;
    for (size_t k = part->begin; k < part->end; k++) {
        abut_contact *contact = &touch->contacts[k];
        if (k + AHEAD < part->end) {
            __builtin_prefetch(&contact[AHEAD].i);
            __builtin_prefetch(&contact[AHEAD].normal);
            __builtin_prefetch(&contact[AHEAD].history);
        }
        const bool same = last && contact[-1].i == contact->i && contact[-1].j == contact->j;
        const uint32_t a = same ? last->body[0] : body_of(self, touch->a, contact->i),
                       b = same ? last->body[1] : body_of(self, touch->b, contact->j);
        const bool joins = last && last->body[0] == a && last->body[1] == b &&
                           abut_dot(last->contacts->normal, contact->normal) > ALIGNED;
        if (joins && touch->shares[k] != 0 && last->count < MAX_POINTS) {
            last->count++;
            continue;
        }
        if (a == b || touch->shares[k] == 0 || !(self->bodies.at[a].moves || self->bodies.at[b].moves)) {
            last = NULL;
            continue;
        }
        if (joins)
            last->piece = true;
        const uint32_t first = proxy_of(self, touch->a, contact->i), second = proxy_of(self, touch->b, contact->j);
        const float radii[2] = {self->proxies[first].size.radius, self->proxies[second].size.radius},
                    radius = radii[0] < radii[1] ? radii[0] : radii[1];
        last = next++;
        *last = (manifold){.contacts = contact,
                           .count = 1,
                           .body = {a, b},
                           .proxy = {first, second},
                           .friction = friction,
                           .restitution = restitution,
                           .distance = distance,
                           .max_speed = opening * (radius < INFINITY ? radius : (float)ABUT_MAX_LENGTH),
                           .one_way = {one_way[0], one_way[1]},
                           .conveys = conveys,
                           .piece = joins};
    }
    for (manifold *mf = start; mf < next; mf++)
        summarise(mf, job->down, touch->a->shape->planar || touch->b->shape->planar);
    part->count = (size_t)(next - start);
}

static void group_segments(void *data, size_t begin, size_t end)
{
    const grouping *job = data;
    for (segment *part = job->segments + begin; part < job->segments + end; part++) {
        if (part > job->segments + begin)
            part->first = part[-1].first + part[-1].count;
        group_segment(job, part);
    }
}

static bool same_bodies(const solver *self, const abut_contact *one, const abut_contact *other)
{
    return body_of(self, one->a, one->i) == body_of(self, other->a, other->i) &&
           body_of(self, one->b, one->j) == body_of(self, other->b, other->j);
}

void manifolds_find(event *ev, const abut_touch *touches, size_t count)
{
    const solver *self = ev->self;
    size_t total = 0, parts = 0;
    for (size_t t = 0; t < count; t++)
        total += touches[t].count;
    grouping job = {self, ABUT_SCRATCH(segment, count + total / SEGMENT_CONTACTS), ABUT_SCRATCH(manifold, total),
                    down_of(self)};
    total = 0;
    for (const abut_touch *touch = touches; touch < touches + count; touch++)
        for (size_t begin = 0, end = 0; begin < touch->count && abut_response_of(touch)->kind == ABUT_BY_MULTIPLIER;
             begin = end) {
            end = touch->count - begin > SEGMENT_CONTACTS ? begin + SEGMENT_CONTACTS : touch->count;
            while (end < touch->count && same_bodies(self, &touch->contacts[end - 1], &touch->contacts[end]))
                end++;
            job.segments[parts++] = (segment){touch, begin, end, total};
            total += end - begin;
        }
    /* The segments of one task follow each other without gaps, and those of different tasks are moved together. */
    const size_t tasks = total > TASK_CONTACTS ? abut_workers() : 1;
    abut_parallel_for(parts, parts / tasks + 1, group_segments, &job);
    ev->manifolds = job.manifolds;
    ev->manifold_count = 0;
    for (const segment *part = job.segments; part < job.segments + parts; part++) {
        if (part->first != ev->manifold_count)
            memmove(job.manifolds + ev->manifold_count, job.manifolds + part->first, part->count * sizeof(manifold));
        ev->manifold_count += part->count;
    }
}
