/* Declarations shared by the probes: the grains that they measure, and the geometry of those grains. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type porosity_type, coordination_type, wall_type, flow_type, track_type, histogram_type,
    field_type, bond_type;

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

/* Adds the quantities STEMx, STEMy and, in 3D, STEMz. */
static inline void add_vector(abut_probe *probe, const char *stem, const char *unit, uint32_t dimension)
{
    for (uint32_t axis = 0; axis < dimension; axis++)
        add_quantity(probe, abut_format("%s%c", stem, "xyz"[axis]), unit);
}

/* Writes the vector's coordinates, and returns the position after them. */
static inline double *put_vector(double *to, abut_vec3 value, uint32_t dimension)
{
    for (uint32_t axis = 0; axis < dimension; axis++)
        *to++ = abut_along(value, axis);
    return to;
}

/* A root state, whose points have the grain indices from `first` on. */
typedef struct batch {
    abut_state *root;
    uint32_t first;
} batch;

/* The grains in and below a node. A grain is a point of a root state, with all the solid elements attached. */
typedef struct grains {
    const abut_scene *scene;
    ABUT_ARRAY(batch) batches;
    ABUT_ARRAY(const abut_model *) models;
    uint32_t *first_of; /* per model of the scene: its batch's `first`, or ABUT_NONE if it holds no grains */
    size_t count;       /* of grain indices */
    bool *solid;        /* per grain index: whether the point carries an element */
    uint32_t dimension;
} grains;

/* grains.c */
/* Finds the grains in and below the probe's node. Returns false after an error. */
bool grains_find(grains *self, const abut_component *probe);
/* The index of an element's grain; ABUT_NONE if the element is absent or belongs to none of these grains. */
uint32_t grain_of(const grains *self, const abut_model *model, uint32_t element);
/* Per grain, the sum of the magnitudes of its contact forces, in scratch memory. */
const double *grains_loads(const grains *self);
/* Adds up partial sums (`width` per grain) across ranks, for the grains that are replicated on every rank. */
void grains_reduce(const grains *self, double *sums, size_t width);

/* Whether the point is a grain that is in the scene, and that this rank owns. */
static inline bool is_present(const grains *self, const batch *from, size_t point)
{
    return self->solid[from->first + point] && !abut_state_is_absent(from->root, point) &&
           abut_state_owns(from->root, point);
}

/* The number of this rank's grains that are not rattlers, and their total number of contacts. */
typedef struct backbone {
    double grains, contacts;
} backbone;

/* rattlers.c. `ends` has two grain indices per contact pair of this rank; the second is ABUT_NONE for a wall. */
backbone rattlers_remove(const grains *all, uint32_t min_contacts, const uint32_t *ends, size_t pairs);

/* An axis-aligned box. In 2D it is unbounded along z. */
typedef struct region {
    double low[3], high[3];
} region;

/* region.c */

/* Reads the attribute `box`. False after an error. */
bool region_read(region *box, const abut_component *probe, uint32_t dimension);
double region_volume(const region *box, uint32_t dimension);

/* One element of a grain, at its current pose. */
typedef struct piece {
    uint32_t grain;
    const abut_state *root;
    uint32_t point; /* of the root */
    uint32_t dimension;
    double volume; /* less what other pieces of its grain count; in the plane, an area */
    region bounds;
    /* Unless the piece is a ball or a disc: its surface mesh, and the mesh's vertices in world coordinates. */
    const abut_surface *surface;
    const abut_vec3 *corners;
    double enclosed; /* the volume inside that mesh */
    /* A piece that crosses a periodic boundary has images, whose bounds are shifted but whose corners are not. */
    const region *cell;
    bool is_image;
    double shift[3];
} piece;

typedef void piece_visitor(void *data, const piece *elem);

/* periodic.c */
/* The current periodic cell. It is infinite along each axis that is not periodic. */
region periodic_cell(const abut_scene *scene);
abut_vec3 minimum_image(const region *cell, abut_vec3 apart);
/* Visits a piece and then its images. */
void periodic_visit(const piece *elem, piece_visitor *visit, void *data);

/* Grains with their shapes. */
typedef struct pieces {
    grains grains;
    abut_drawables drawables; /* empty if all grains are balls */
    double *enclosed;         /* the volume inside each surface of the drawables */
    abut_hash_map overlap_of; /* by model and element: an index into `overlaps` */
    abut_reals overlaps;      /* the volume that a piece shares with earlier ones of its grain */
} pieces;

/* pieces.c */
bool pieces_find(pieces *self, const abut_component *probe);
/* Follows the migration of grains between ranks. Call it before each reading. */
void pieces_update(pieces *self);
/* Visits the pieces that are present on this rank, and their periodic images. */
void pieces_visit(const pieces *self, piece_visitor *visit, void *data);

/* shares.c: the fraction of the piece's volume that lies in both the box and the periodic cell. */
double piece_fraction(const piece *elem, const region *box);
