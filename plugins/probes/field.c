/* FieldProbe: averages on a grid. A grain contributes to each cell by the fraction of its volume there. Stress is the
 * sum of the contact forces' moments about the grain's centre (Love 1927; Weber 1966), over the cell's volume. */
#include "probes.h"

enum { MAX_CELLS = 1000000 };

/* The components of the symmetric stress tensor; 2D uses the first three. */
static const struct {
    const char *name;
    uint32_t row, column;
} parts[] = {{"sxx", 0, 0}, {"syy", 1, 1}, {"sxy", 0, 1}, {"szz", 2, 2}, {"sxz", 0, 2}, {"syz", 1, 2}};
enum { PARTS = ABUT_COUNT(parts) };

typedef struct cell_sum {
    double solid, grains, mass, load;
    abut_vec3 momentum;
    double moments[PARTS];
} cell_sum;

typedef struct field {
    abut_probe probe;
    abut_reals corners;
    abut_indices cells;
    pieces pieces;
    region box;

    /* Scratch memory, valid during a reading. */
    const double *loads; /* for each grain, as are the volumes */
    double *volumes;
    double *moments; /* PARTS for each grain */
    cell_sum *sums;  /* for each cell */
} field;

static size_t part_count(uint32_t dimension)
{
    return dimension == 2 ? 3 : PARTS;
}

static bool read_cells(field *self, uint32_t dimension)
{
    const abut_indices *given = &self->cells;
    double total = 1;
    for (uint32_t axis = 0; axis < dimension && axis < given->count; axis++)
        total *= given->at[axis];
    if ((given->count != dimension && given->count != 3) || total < 1 || total > MAX_CELLS)
        return abut_error(self->probe.component, "cells",
                          "its cells make no grid; give %u numbers above 0, whose product is at most %d", dimension,
                          MAX_CELLS);
    for (uint32_t axis = 0; axis < dimension; axis++)
        self->probe.cells[axis] = given->at[axis];
    return true;
}

static void start(void *data)
{
    field *self = data;
    abut_probe *probe = &self->probe;
    if (!pieces_find(&self->pieces, probe->component))
        return;
    const uint32_t dimension = self->pieces.grains.dimension;
    const region *box = &self->box;
    if (!region_read(&self->box, probe->component, dimension) || !read_cells(self, dimension))
        return;
    probe->kind = ABUT_FIELD_MAP;
    probe->wants = ABUT_WANT_CONTACTS;
    probe->low = abut_vec(box->low[0], box->low[1], dimension == 2 ? 0 : box->low[2]);
    probe->high = abut_vec(box->high[0], box->high[1], dimension == 2 ? 0 : box->high[2]);
    const char *stress = dimension == 2 ? "N/m" : "Pa";
    add_quantity(probe, "solid_fraction", "");
    add_quantity(probe, "speed", "m/s");
    add_vector(probe, "v", "m/s", dimension);
    add_quantity(probe, "load", "N");
    add_quantity(probe, "pressure", stress);
    for (size_t k = 0; k < part_count(dimension); k++)
        add_quantity(probe, parts[k].name, stress);
}

/* Sums the symmetrised moment of each grain's contact forces. Compression is positive. */
static void sum_moments(const field *self)
{
    const grains *all = &self->pieces.grains;
    const region cell = periodic_cell(all->scene);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(all->scene, &count);
    for (size_t k = 0; k < 2 * count; k++) {
        const abut_contact *contact = &contacts[k / 2];
        const bool second = k % 2;
        const abut_model *model = second ? contact->b : contact->a;
        const uint32_t grain = grain_of(all, model, second ? contact->j : contact->i);
        if (grain == ABUT_NONE)
            continue;
        const abut_vec3 centre = model->state->root->x[grain - all->first_of[model->index]];
        const abut_vec3 arm = minimum_image(&cell, abut_sub(abut_lerp(contact->on_a, contact->on_b, 0.5), centre)),
                        force = second ? abut_neg(contact->force) : contact->force;
        for (size_t p = 0; p < PARTS; p++)
            self->moments[PARTS * (size_t)grain + p] +=
                (abut_along(arm, parts[p].row) * abut_along(force, parts[p].column) +
                 abut_along(arm, parts[p].column) * abut_along(force, parts[p].row)) /
                2;
    }
}

static void add_volume(void *data, const piece *elem)
{
    const field *self = data;
    self->volumes[elem->grain] += elem->is_image ? 0 : elem->volume;
}

static void add_to_cell(const field *self, const piece *elem, const uint32_t at[3])
{
    const uint32_t *cells = self->probe.cells;
    region cell = self->box;
    for (uint32_t axis = 0; axis < elem->dimension; axis++) {
        const double side = (self->box.high[axis] - self->box.low[axis]) / cells[axis];
        cell.low[axis] = self->box.low[axis] + at[axis] * side;
        cell.high[axis] = self->box.low[axis] + (at[axis] + 1) * side;
    }
    const double solid = elem->volume * piece_fraction(elem, &cell);
    if (!(solid > 0))
        return;
    const double share = solid / self->volumes[elem->grain], mass = share * elem->root->mass[elem->point];
    cell_sum *sum = &self->sums[((size_t)at[2] * cells[1] + at[1]) * cells[0] + at[0]];
    sum->solid += solid;
    sum->grains += share;
    sum->mass += mass;
    sum->load += share * self->loads[elem->grain];
    sum->momentum = abut_madd(sum->momentum, mass, elem->root->v[elem->point]);
    for (size_t p = 0; p < PARTS; p++)
        sum->moments[p] += share * self->moments[PARTS * (size_t)elem->grain + p];
}

static void spread(void *data, const piece *elem)
{
    const field *self = data;
    uint32_t from[3] = {0, 0, 0}, to[3] = {1, 1, 1}, at[3];
    for (uint32_t axis = 0; axis < elem->dimension; axis++) {
        const double cells = self->probe.cells[axis], low = self->box.low[axis], size = self->box.high[axis] - low;
        from[axis] = (uint32_t)abut_clamp((elem->bounds.low[axis] - low) / size * cells, 0, cells);
        to[axis] = (uint32_t)abut_clamp(ceil((elem->bounds.high[axis] - low) / size * cells), 0, cells);
    }
    for (at[2] = from[2]; at[2] < to[2]; at[2]++)
        for (at[1] = from[1]; at[1] < to[1]; at[1]++)
            for (at[0] = from[0]; at[0] < to[0]; at[0]++)
                add_to_cell(self, elem, at);
}

static void measure(void *data)
{
    field *self = data;
    const grains *all = &self->pieces.grains;
    const size_t cells = abut_probe_cells(&self->probe);
    self->loads = grains_loads(all);
    self->volumes = ABUT_SCRATCH_ZEROED(double, all->count);
    self->moments = ABUT_SCRATCH_ZEROED(double, (PARTS * all->count));
    self->sums = ABUT_SCRATCH_ZEROED(cell_sum, cells);
    sum_moments(self);
    grains_reduce(all, self->moments, PARTS);
    pieces_update(&self->pieces);
    pieces_visit(&self->pieces, add_volume, self);
    pieces_visit(&self->pieces, spread, self);
    abut_reduce(all->scene, ABUT_SUM, (double *)self->sums, cells * (sizeof(cell_sum) / sizeof(double)));

    const double volume = region_volume(&self->box, all->dimension) / (double)cells;
    double *to = self->probe.values;
    for (const cell_sum *sum = self->sums; sum < self->sums + cells; sum++) {
        const abut_vec3 velocity = abut_scale(ratio(1, sum->mass), sum->momentum);
        double trace = 0;
        for (size_t p = 0; p < part_count(all->dimension); p++)
            trace += parts[p].row == parts[p].column ? sum->moments[p] : 0;
        *to++ = ratio(sum->solid, volume);
        *to++ = abut_length(velocity);
        to = put_vector(to, velocity, all->dimension);
        *to++ = ratio(sum->load, sum->grains);
        *to++ = ratio(trace / all->dimension, volume);
        for (size_t p = 0; p < part_count(all->dimension); p++)
            *to++ = ratio(sum->moments[p], volume);
    }
}

static const abut_attribute attributes[] = {
    {"box", ABUT_FIELD(field, corners), NULL, "m", "What the grid covers: its lowest corner, then its highest"},
    {"cells", ABUT_FIELD(field, cells), "10 10 10", NULL, "Their number along each axis"},
    ABUT_INCLUDE(abut_probe_attributes, field, probe),
    {0},
};

const abut_component_type field_type = {
    .name = "FieldProbe",
    .help = "Measures the solid fraction, the velocity, the load and the stress in each cell of a grid",
    PROBE(field, start, measure),
    .flags = ABUT_TEAMWORK,
};
