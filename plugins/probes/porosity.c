/* PorosityProbe: the void fraction among the grains. */
#include "probes.h"

typedef struct porosity {
    abut_probe probe;
    abut_reals corners;
    pieces pieces;
    region box, around; /* `around` bounds all the grains */
} porosity;

enum { POROSITY, SOLID, VOLUME, BOX_POROSITY, BOX_SOLID };

static void start(void *data)
{
    porosity *self = data;
    if (!pieces_find(&self->pieces, self->probe.component))
        return;
    const uint32_t dimension = self->pieces.grains.dimension;
    const char *unit = dimension == 2 ? "m^2" : "m^3";
    add_quantity(&self->probe, "porosity", "");
    add_quantity(&self->probe, "solid", unit);
    add_quantity(&self->probe, "volume", unit);
    if (self->corners.count > 0 && region_read(&self->box, self->probe.component, dimension)) {
        add_quantity(&self->probe, "box_porosity", "");
        add_quantity(&self->probe, "box_solid", unit);
    }
}

static void add_piece(void *data, const piece *elem)
{
    porosity *self = data;
    self->probe.values[SOLID] += elem->is_image ? 0 : elem->volume;
    if (self->corners.count > 0)
        self->probe.values[BOX_SOLID] += elem->volume * piece_fraction(elem, &self->box);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const region *extent = isfinite(elem->cell->low[axis]) ? elem->cell : &elem->bounds;
        self->around.low[axis] = abut_min(self->around.low[axis], extent->low[axis]);
        self->around.high[axis] = abut_max(self->around.high[axis], extent->high[axis]);
    }
}

static void measure(void *data)
{
    porosity *self = data;
    const uint32_t dimension = self->pieces.grains.dimension;
    double *values = self->probe.values;
    self->around = (region){{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    pieces_update(&self->pieces);
    pieces_visit(&self->pieces, add_piece, self);
    const abut_scene *scene = self->pieces.grains.scene;
    abut_reduce(scene, ABUT_SUM, values, self->probe.quantities.count);
    abut_reduce(scene, ABUT_MIN, self->around.low, 3);
    abut_reduce(scene, ABUT_MAX, self->around.high, 3);
    values[VOLUME] = region_volume(&self->around, dimension);
    values[POROSITY] = 1 - ratio(values[SOLID], values[VOLUME]);
    if (self->corners.count > 0)
        values[BOX_POROSITY] = 1 - ratio(values[BOX_SOLID], region_volume(&self->box, dimension));
}

static const abut_attribute attributes[] = {
    {"box", ABUT_FIELD(porosity, corners), NULL, "m", "A region to measure too: its lowest corner, then its highest"},
    ABUT_INCLUDE(abut_probe_attributes, porosity, probe),
    {0},
};

const abut_component_type porosity_type = {
    .name = "PorosityProbe",
    .help = "Measures the share of voids among all the grains, and in a box",
    PROBE(porosity, start, measure),
    .flags = ABUT_TEAMWORK,
};
