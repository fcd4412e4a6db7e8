/* Collision models, and the shapes of their elements. [any worker] */
#pragma once

#include <abut/convex.h>
#include <abut/state.h>
#include <abut/topology.h>

/* The interface of collision models. The struct starts with an abut_model, and the functions are an abut_shape. */
#define ABUT_SHAPE_ID "abut.shape/1"
/* The interface of materials, which hold a response's values for the models in and below a node. No functions. */
#define ABUT_MATERIAL_ID "abut.material/1"

/* A collision model: a set of elements of one shape, on the points of one state. */
struct abut_model {
    /* The attributes that every model has. */
    bool active, moving, simulated, self_collision;
    double skin;                             /* m: widens both the alarm and the contact distance */
    double stiffness, friction, restitution; /* N^0.5, and pure numbers */
    const char *response;                    /* the name of the contact response that the model asks for */
    abut_reals groups;                       /* collision groups, which filter pairs of models */
    abut_vec3 surface_velocity;              /* m/s, in the axes of its frame */

    /* Set before any init. */
    abut_component *component;
    const abut_shape *shape;
    uint32_t index; /* among the scene's models. Edits renumber them; see changes.h */

    abut_state *state; /* set by abut_model_start */

    /* Set by the shape's finish. By default element i sits on point or frame i of the state. */
    size_t count;
    uint32_t arity;           /* points of each element */
    const uint32_t *vertices; /* those points; NULL for the default */
    const double *radius;     /* m, for each element; NULL for none */
    const abut_vec3 *half;    /* m: for each element on a frame, the half sizes of the box that holds its core */
    const abut_vec3
        *outwards; /* if each element is the half-space behind its point, their unit normals; see abut_plane_normal */
    abut_topology *topology; /* NULL, or with `around` filled */
    const uint8_t *owns;     /* for each triangle, ABUT_OWNS_... */
    /* For each line with exactly two triangles, their opposite corners, first that of the triangle which is wound along
     * the line. Otherwise ABUT_NONE. */
    const uint32_t *wings;
    bool both_sides; /* triangles also collide from behind */

    /* Kept by the core. */
    uint32_t shape_id;       /* in the IntersectionMap */
    uint32_t meshes_here;    /* bit n is set if a mesh model of arity n shares its state */
    const abut_model *cover; /* for lines and points: the triangle model on their state, unless its skin is thinner */
    double typical_size;     /* m: of an element, or of the whole model if its elements have none; at loading */
    abut_box *boxes;         /* for each element, grown by the skin and half the alarm distance */
    abut_box bounds;         /* around all of `boxes` */
    abut_vec3 parking;       /* a corner beyond its first bounds, from which the boxes of absent elements are stacked */
    uint32_t first_proxy;    /* a mesh has one proxy, any other model one for each element */
    uint32_t proxy_count;    /* 0 if it takes no part */
    abut_system *home;       /* the integrator's subtree that holds its node, or NULL */
};

/* Bits of abut_model.owns. A shared corner or side belongs to its first triangle. Side k starts at corner k. */
#define ABUT_OWNS_CORNER(k) (1U << (k))
#define ABUT_OWNS_SIDE(k) (8U << (k)) /* the triangle owns its side k */
#define ABUT_HALF_OF_QUAD 64U         /* the triangle is one half of a quad */
/* In abut_model.owns: the triangle lies between two cells of a volume, and so is no part of the surface. */
#define ABUT_INNER_FACE 128U

/* The attributes that every collision model has, for ABUT_INCLUDE. */
ABUT_API const abut_attribute abut_model_attributes[];

/* The first thing that a shape's finish does: finds the state, and gives the model one element on each of its points.
 * With `rigid`, a state of particles is an error. [while loading] */
ABUT_API bool abut_model_start(abut_component *component, bool rigid);
/* Returns a list attribute of reals, padded to the model's count with `otherwise`. Warns when it is too long. [while
 * loading] */
ABUT_API const double *abut_model_list(const abut_model *model, const char *attribute, double otherwise);

/* A list attribute with `width` reals for each element: given once for all, or once for each. NULL after an error.
 * [while loading] */
ABUT_API const double *abut_model_each(const abut_model *model, const char *attribute, size_t width);

/* A cache through which a scene's models share costly data. Returns the address of the pointer for this key, which is
 * NULL until one of them sets it. [while loading] */
ABUT_API const void **abut_model_shared(const abut_model *model, uint64_t key);

/* Sets the anchor for a contact at `point` of an element, whose surface normal there is `outwards`. A rounded element
 * on particles is anchored at its core, and then its radius is returned; otherwise 0. [any worker] */
ABUT_TOOLKIT double abut_model_anchor(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 outwards,
                                      abut_anchor *anchor);

/* The index in the state of one of an element's points. */
static inline uint32_t abut_model_vertex(const abut_model *model, uint32_t element, uint32_t corner)
{
    return model->vertices ? model->vertices[(size_t)element * model->arity + corner] : element;
}

/* The world position of one of an element's points, in m. */
static inline abut_vec3 abut_model_point(const abut_model *model, uint32_t element, uint32_t corner)
{
    return model->state->x[abut_model_vertex(model, element, corner)];
}

/* An element's radius, in m; 0 for a shape that has none. */
static inline double abut_model_radius(const abut_model *model, uint32_t element)
{
    return model->radius ? model->radius[element] : 0;
}

/* Whether an element is a sphere about its point, so that rotating its frame changes nothing. */
static inline bool abut_model_is_ball(const abut_model *model, uint32_t element)
{
    const abut_shape *shape = model->shape;
    if (model->arity != 1 || !shape->support || shape->face)
        return false;
    const abut_vec3 centre = model->state->rigid ? abut_zero() : abut_model_point(model, element, 0);
    return abut_square(abut_sub(shape->support(model, element, ABUT_GENERIC_DIRECTION), centre)) == 0;
}

/* Whether a model's elements have only flat faces and sharp edges. */
static inline bool abut_model_is_faceted(const abut_model *model)
{
    return !model->radius && (model->shape->polyhedron || model->shape->mesh || model->outwards);
}

/* The frame of the root that carries an element, or ABUT_NONE if no single one does. */
static inline uint32_t abut_model_frame(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    if (!state->root->rigid || state->mapping.max_terms > 1)
        return ABUT_NONE;
    if (!abut_is_mapped(state))
        return abut_model_vertex(model, element, 0);
    const uint32_t first = state->mapping.map.index[abut_model_vertex(model, element, 0)];
    for (uint32_t k = 1; k < model->arity; k++)
        if (state->mapping.map.index[abut_model_vertex(model, element, k)] != first)
            return ABUT_NONE;
    return first;
}

/* The unit normal of an element that is a half-space, in the axes of the world. */
static inline abut_vec3 abut_plane_normal(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    return state->rigid ? abut_rotate(state->q[abut_model_vertex(model, element, 0)], model->outwards[element])
                        : model->outwards[element];
}

/* Whether a model has a surfaceVelocity, as a belt does. */
static inline bool abut_model_conveys(const abut_model *model)
{
    return model->surface_velocity.x != 0 || model->surface_velocity.y != 0 || model->surface_velocity.z != 0;
}

/* An element's surfaceVelocity in the axes of the world, in m/s. It turns with the frame that carries the element. */
static inline abut_vec3 abut_surface_velocity(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    if (state->rigid)
        return abut_rotate(state->q[abut_model_vertex(model, element, 0)], model->surface_velocity);
    const uint32_t carrier = abut_model_frame(model, element);
    return carrier == ABUT_NONE ? model->surface_velocity
                                : abut_rotate(state->root->q[carrier], model->surface_velocity);
}

/* Whether a model's elements are solids on unconstrained points with a mass. Such a point of a root is a grain. */
static inline bool abut_model_holds_grains(const abut_model *model)
{
    const abut_state *root = model->state->root;
    const bool solid = !model->shape->mesh && !model->outwards && model->arity == 1;
    const bool loose = root->mass && root->solver.constraints.count == 0 && !root->scripted && model->moving;
    return solid && loose && (model->state == root || (root->rigid && model->state->mapping.max_terms == 1));
}

/* For a model that holds grains, the point of the root that carries an element. */
static inline uint32_t abut_model_grain(const abut_model *model, uint32_t element)
{
    return abut_is_mapped(model->state) ? abut_model_frame(model, element) : abut_model_vertex(model, element, 0);
}

/* Whether a model is neither `moving` nor `simulated`. Two such never meet. */
static inline bool abut_model_is_fixed(const abut_model *model)
{
    return !model->moving && !model->simulated;
}

/* Whether a model's boxes stay as they are: it has promised not to move, or its root is `still`. */
static inline bool abut_model_is_still(const abut_model *model)
{
    return !model->moving || model->state->root->still;
}

/* Whether an element is out of the scene; see abut_state_is_absent. */
static inline bool abut_model_is_absent(const abut_model *model, uint32_t element)
{
    return model->state->root->absent && abut_state_is_absent(model->state, abut_model_vertex(model, element, 0));
}

/* Whether two elements have a point in common, or are parts of one rigid body, or one is absent. Such a pair never
 * reaches an intersector. */
static inline bool abut_pair_is_internal(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    if (abut_model_is_absent(a, i) || abut_model_is_absent(b, j))
        return true;
    if (a->state->root == b->state->root && a->state->root->rigid && abut_model_frame(a, i) != ABUT_NONE &&
        abut_model_frame(a, i) == abut_model_frame(b, j))
        return true;
    bool shared = false;
    if (a->state == b->state)
        for (uint32_t p = 0; p < a->arity; p++)
            for (uint32_t q = 0; q < b->arity; q++)
                shared |= abut_model_vertex(a, i, p) == abut_model_vertex(b, j, q);
    return shared;
}

/* Whether a joint keeps two points of roots from colliding. The first root must have `joints`. */
ABUT_TOOLKIT bool abut_points_are_joined(const abut_state *a, size_t i, const abut_state *b, size_t j);

/* Whether the pipeline leaves a pair out: it is internal, or a joint connects its bodies. */
static inline bool abut_pair_is_excluded(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    const abut_state *one = a->state, *other = b->state;
    return abut_pair_is_internal(a, i, b, j) ||
           (one->root->solver.joints && other->root->solver.joints &&
            abut_points_are_joined(one->root, abut_state_driver(one, abut_model_vertex(a, i, 0)), other->root,
                                   abut_state_driver(other, abut_model_vertex(b, j, 0))));
}

/* Places an element at its present pose, for convex.h. Its points are relative to `origin`, a world point in m. */
ABUT_API abut_convex abut_convex_make(const abut_model *model, uint32_t element, abut_vec3 origin);

/* Sets a box for each element as it lies at present, with no margin. [once loaded; any worker] */
ABUT_API void abut_model_bounds(const abut_model *model, abut_box *boxes);

/* For a component that has several kinds of solid: checks its attribute `outlines`, which gives the kind on each point
 * of a state. If that is empty, the points take the kinds in turn. False after an error. [while loading] */
ABUT_TOOLKIT bool abut_choose_kinds(const abut_component *component, const abut_state *state, size_t kinds);

/* Receives the mass properties of the part of an element that earlier ones cover, in the axes of its root's frame. */
typedef void abut_shared_sink(void *data, const abut_model *model, uint32_t element, abut_bulk shared);

/* Finds where solids on one frame overlap, so that their union can be weighed. The models are on one root, and are
 * solids or closed meshes of triangles. A mesh is one solid on each frame, for which its first element there stands. */
ABUT_TOOLKIT void abut_models_shared(const abut_model *const *models, size_t count, abut_shared_sink *sink, void *data);

/* Whether the settings of two models, which may be one, let them collide. */
ABUT_API bool abut_models_may_collide(const abut_model *a, const abut_model *b);
/* Whether the pipeline tests these two models, which may be one: their settings allow it, and an intersector serves
 * their shapes. [once loaded; any worker] */
ABUT_API bool abut_models_collide(const abut_model *a, const abut_model *b);
