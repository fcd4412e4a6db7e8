/* Intersectors: the narrow-phase tests that turn pairs of elements into contact points. [any worker] */
#pragma once

#include <abut/model.h>

/* The interface of intersection methods. Such a component's struct starts with an abut_method, and its functions
 * are an abut_method_base or NULL. */
#define ABUT_METHOD_ID "abut.method/1"

/* The distances that every intersection method has. */
typedef struct abut_method {
    double alarm;                   /* m: a smaller gap makes a contact */
    double contact;                 /* m: the gap that responses keep */
    const struct abut_method *base; /* set by the core: the struct of the method that it builds on, or NULL */
} abut_method;

/* Makes a method build on another, which then serves each pair of shapes that no intersector names the new method for.
 * The base gets the same two distances, and defaults for the rest. It must not itself build on another. */
typedef struct abut_method_base {
    size_t size;
    const char *name; /* of the base, such as "ExactIntersection" */
} abut_method_base;

/* For the intersectors of a method that others may build on: that method's own struct, given `hits->method`. */
static inline const void *abut_method_root(const abut_method *method)
{
    return method->base ? method->base : method;
}

/* The attributes alarmDistance and contactDistance, for ABUT_INCLUDE. */
ABUT_API const abut_attribute abut_method_attributes[];
/* An `init` for an intersection method, which checks those two distances. [while loading] */
ABUT_API bool abut_method_init(abut_component *component);

/* A candidate pair: element i of a and element j of b, whose boxes overlap. */
typedef struct abut_pair {
    const abut_model *a, *b;
    uint32_t i, j;
    uint32_t entry;   /* in the pair table */
    float look_ahead; /* m: how much nearer they may come before they are tested again */
} abut_pair;

/* A bit of a feature id that keeps its meaning from one mesh element to the next, as a sliding body's corner does. */
#define ABUT_ROAMING 0x80000000U

/* A hit, with the pair that it belongs to. */
typedef struct abut_found {
    abut_hit hit;
    uint32_t entry, i, j;
} abut_found;

/* An intersector's output buffer, and the caches of its pairs. It is borrowed for one call. */
typedef struct abut_hits {
    const abut_method *method;
    ABUT_ARRAY(abut_found) found;
    char *caches; /* cache_size bytes for each entry */
    size_t cache_size;
} abut_hits;

/* The gap below which the pair is in contact: the alarm distance, both skins and the look-ahead. */
static inline double abut_reach(const abut_hits *hits, const abut_pair *pair)
{
    return hits->method->alarm + pair->a->skin + pair->b->skin + (double)pair->look_ahead;
}

/* Appends a copy of a hit to the buffer, which grows as needed. */
static inline void abut_hits_add(abut_hits *hits, const abut_pair *pair, abut_hit hit)
{
    ABUT_RESERVE(hits->found, hits->found.count + 1);
    abut_found *found = &hits->found.at[hits->found.count++];
    found->hit = hit;
    found->entry = pair->entry;
    found->i = pair->i;
    found->j = pair->j;
}

/* The pair's cache_size bytes, which last as long as its boxes overlap and start as zeros. NULL if a mesh or a
 * part of a body is in it. A checkpoint restores them unchecked, so test a count or an index before you use it. */
static inline void *abut_hits_cache(const abut_hits *hits, const abut_pair *pair)
{
    const bool has_one = hits->cache_size > 0 && !pair->a->shape->mesh && !pair->b->shape->mesh;
    return has_one ? hits->caches + pair->entry * hits->cache_size : NULL;
}

/* Reports an error bound on the pair's gap, in m. The worst of a step becomes a warning, once for each two models. [any
 * worker] */
ABUT_API void abut_pair_doubt(const abut_pair *pair, double error);

/* An intersector's function: tests a batch of at least one pair, and adds their hits. The pairs have the same two
 * shapes, those of two models are adjacent, and all are borrowed until it returns. [any worker; calls run at once] */
typedef void abut_collide(const abut_pair *pairs, size_t count, abut_hits *hits);

/* Defines `name`, an abut_collide, from `void one(const abut_pair *, abut_hits *)`. */
#define ABUT_COLLIDE_EACH(name, one) \
    void name(const abut_pair *pairs, size_t count, abut_hits *hits) \
    { \
        for (size_t k = 0; k < count; k++) \
            one(&pairs[k], hits); \
    }

/* An entry of the IntersectionMap: the test for one pair of shapes. */
typedef struct abut_intersector {
    /* Names of shapes, in the order in which `collide` wants them, or "*" for any that has a support function, or
     * "*implicit" for any that has nodes. Of two models of one shape, a is the later in the scene; within one model, i
     * is below j. */
    const char *shape_a, *shape_b;
    abut_collide *collide; /* NULL to ignore such pairs on purpose */
    const char *help;      /* a few words for `abut pairs` */
    const char *methods;   /* the names of the intersection methods that it serves; NULL for all */
    size_t cache_size;
    /* Optional. False if the method's settings turn this cell off. */
    bool (*enabled)(const abut_method *method);
    /* It gives two balls, or a plane and a ball, their one exact contact and does nothing else, so a loop may use a
     * faster kernel of its own in its place. A plugin that takes the cell and leaves this unset is always called. */
    bool plain_balls;
    /* Its hits depend only on the poses of the two elements. In a large scene of rigid bodies, the contacts of faceted
     * shapes that hardly move are then carried over without a call. */
    bool steady;
} abut_intersector;
