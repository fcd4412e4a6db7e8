/* Detection that looks ahead, for an integrator that has a `forecast`. The integrator bounds how each proxy will move.
 * Boxes are swept by that motion, and a pair gets speculative contacts across any gap that it might close. Within a
 * step the integrator may then detect again, for the bodies that need it. [in an integrator's step] */
#pragma once

#include <abut/response.h>

/* A bound on how a proxy moves before it is next tested. All members are in m. */
typedef struct abut_travel {
    float shift[3]; /* the translation of its body */
    float spread;   /* no point deviates further from `shift`, as by rotating or falling */
    float margin;   /* a pair looks ahead by the smaller margin even at rest; infinite for an obstacle */
    float limit;    /* a pair that is slow to test looks ahead by at most the smaller limit */
    /* Its contacts may be carried over, and not found anew, until it has moved this far; 0 forbids that. For an
     * obstacle, any other value says that it has not moved since the last detection, and will not. */
    float slack;
} abut_travel;

/* The motion bound of an obstacle at rest, which all proxies have at first. */
static inline abut_travel abut_travel_none(void)
{
    const abut_travel none = {{0, 0, 0}, 0, INFINITY, INFINITY, 0};
    return none;
}

/* Whether the cost of testing two models grows with the gap across which they look, so that their `limit` applies.
 * That is so for two meshes, and for a concave solid with anything but a plane. */
static inline bool abut_travel_is_limited(const abut_model *a, const abut_model *b)
{
    return (a->shape->mesh && b->shape->mesh) ||
           (!(a->shape->support && b->shape->support) && !a->outwards && !b->outwards);
}

/* An upper bound on how much any gap between two proxies shrinks. */
static inline float abut_travel_between(const abut_travel *a, const abut_travel *b)
{
    const float x = b->shift[0] - a->shift[0], y = b->shift[1] - a->shift[1], z = b->shift[2] - a->shift[2];
    return sqrtf(x * x + y * y + z * z) + a->spread + b->spread;
}

/* The proxy that stands for an element. The model must take part in detection. [once loaded; any worker] */
static inline uint32_t abut_model_proxy(const abut_model *model, uint32_t element)
{
    return model->first_proxy + (model->shape->mesh ? 0 : element);
}

/* The pairs of proxies, as `first` and `second`, whose swept boxes overlapped at the start of this step. */
ABUT_API const abut_keyed *abut_scene_pairs(const abut_scene *scene, size_t *count);

/* Recomputes the swept boxes of some proxies, from their roots' present poses and their abut_travel, and returns all
 * the pairs that these proxies are in. The rest of the step is `repeats` times as long as the time that those bounds
 * cover. The result is valid until the next call. */
ABUT_API const abut_keyed *abut_scene_sweep(abut_scene *scene, const uint32_t *proxies, size_t proxy_count,
                                            double repeats, size_t *count);

/* Finds the contacts of the pairs that the last abut_scene_sweep returned. Both sides of each must be posed at the time
 * when their motion bounds start. The contacts inherit the history of those that they replace, whose forces still count
 * towards the step's. The result is valid until the next call, and a contact until its proxies are swept again. */
ABUT_API const abut_touch *abut_scene_detect_again(abut_scene *scene, size_t *count);

/* Puts some proxies to rest after this step, in which they have not moved. Those that are no obstacles make one island,
 * and must be in pairs only with each other and with obstacles at rest. Detection then leaves them alone, and reports
 * their last contacts, until an awake proxy comes near: it then calls the integrator's `wake`. */
ABUT_API void abut_scene_rest(abut_scene *scene, const uint32_t *proxies, size_t count);
/* Wakes an obstacle's proxy, or a whole island. Its contacts have acted for the part `elapsed` of the step: 1 between
 * steps. Within a step, abut_scene_sweep returns pairs with sleepers, which the integrator must wake and sweep too. */
ABUT_API void abut_scene_wake(abut_scene *scene, uint32_t proxy, double elapsed);

/* How thick and how long an element is, in m. */
typedef struct abut_extent {
    double inner; /* half its least width; 0 for a point, a line or a triangle without a radius */
    double outer; /* how far its core reaches from its frame; 0 for a ball, and for an element on particles */
} abut_extent;

/* Measures an element's thickness and reach. [once loaded] */
ABUT_TOOLKIT abut_extent abut_model_extent(const abut_model *model, uint32_t element);
