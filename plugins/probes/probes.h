/* What the probes share: the grains that they measure, and the pieces of those. */
#ifndef PLUGINS_PROBES_PROBES_H
#define PLUGINS_PROBES_PROBES_H

#include <abut/checkpoint.h>
#include <abut/drawable.h>
#include <abut/probe.h>
#include <abut/team.h>

extern const abut_component_type porosity_type, coordination_type, wall_type, flow_type, track_type, histogram_type,
    field_type;

#define PROBE(type, ...) \
    .interface_id = ABUT_PROBE_ID, .functions = &(const abut_gauge){sizeof(abut_gauge), __VA_ARGS__}, \
    .self_size = sizeof(type), .attributes = attributes

#define NO_VALUE ((double)NAN)

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NO_VALUE;
}

static inline void add_quantity(abut_probe *probe, const char *name, const char *unit)
{
    ABUT_PUSH(probe->quantities, (abut_quantity){name, unit});
}

/* Adds STEMx, STEMy and in space STEMz. */
static inline void add_vector(abut_probe *probe, const char *stem, const char *unit, uint32_t dimension)
{
    for (uint32_t axis = 0; axis < dimension; axis++)
        add_quantity(probe, abut_format("%s%c", stem, "xyz"[axis]), unit);
}

/* Returns the place after it. */
static inline double *put_vector(double *to, abut_vec3 value, uint32_t dimension)
{
    for (uint32_t axis = 0; axis < dimension; axis++)
        *to++ = abut_along(value, axis);
    return to;
}

/* A root whose points have the numbers from `first` on. */
typedef struct batch {
    abut_state *root;
    uint32_t first;
} batch;

/* The grains in and below a node. A grain is a point of a root, with all the solid elements that it carries. */
typedef struct grains {
    const abut_scene *scene;
    ABUT_ARRAY(batch) batches;
    ABUT_ARRAY(const abut_model *) models;
    uint32_t *first_of; /* for each of the scene's models, its batch's `first`; ABUT_NONE if it holds no grains */
    size_t count;       /* of numbers */
    bool *solid;        /* for each number, whether it carries an element */
    uint32_t dimension;
} grains;

/* grains.c */
/* False after an error. */
bool grains_find(grains *self, const abut_component *probe);
/* The number of an element's grain; ABUT_NONE if it is none of these, or absent. */
uint32_t grain_of(const grains *self, const abut_model *model, uint32_t element);
/* For each number, the sum of the sizes of its contact forces, in scratch memory. */
const double *grains_loads(const grains *self);
/* Completes sums over contacts, with `width` for each number, for the grains that all ranks have. */
void grains_complete(const grains *self, double *sums, size_t width);

/* On this rank, and no other. */
static inline bool is_present(const grains *self, const batch *from, size_t point)
{
    return self->solid[from->first + point] && !abut_state_is_absent(from->root, point) &&
           abut_state_owns(from->root, point);
}

/* This rank's grains that are no rattlers, and how many things they touch in all. */
typedef struct backbone {
    double grains, touches;
} backbone;

/* rattlers.c. `ends` has the two numbers of each pair that counts on this rank; the second is ABUT_NONE for a wall. */
backbone rattlers_remove(const grains *all, uint32_t least, const uint32_t *ends, size_t pairs);

/* A box along the axes. In the plane it has no bounds along z. */
typedef struct region {
    double low[3], high[3];
} region;

/* region.c */

/* Reads the attribute `box`. False after an error. */
bool region_read(region *box, const abut_component *probe, uint32_t dimension);
double region_volume(const region *box, uint32_t dimension);

/* One element of a grain, where it is now. */
typedef struct piece {
    uint32_t grain;
    const abut_state *root;
    uint32_t point; /* of the root */
    uint32_t dimension;
    double volume; /* in the plane, an area */
    region bounds;
    /* Unless it is a ball or a disc: its surface, and those points in the world. */
    const abut_surface *surface;
    const abut_vec3 *corners;
    double enclosed; /* by that surface */
    /* What reaches over a periodic side has an image, whose bounds are shifted and whose corners are not. */
    const region *cell;
    bool is_image;
    double shift[3];
} piece;

typedef void piece_visitor(void *data, const piece *one);

/* periodic.c */
/* The domain at present. It is infinite along each axis that is not periodic. */
region periodic_cell(const abut_scene *scene);
abut_vec3 periodic_shortest(const region *cell, abut_vec3 apart);
/* Visits a piece and then its images. */
void periodic_visit(const piece *one, piece_visitor *visit, void *data);

/* Grains with their shapes. */
typedef struct pieces {
    grains grains;
    abut_drawables figures; /* empty if all are balls */
    double *enclosed;       /* for each of its surfaces */
} pieces;

/* pieces.c */
bool pieces_find(pieces *self, const abut_component *probe);
/* Before each reading. */
void pieces_update(pieces *self);
/* Visits those that are present on this rank, and their images. */
void pieces_visit(const pieces *self, piece_visitor *visit, void *data);

/* shares.c: the share of its volume that lies in the box and within the periodic sides. */
double piece_share(const piece *one, const region *box);

#endif
