/* GrainDomain: the simulation box. Each side is periodic, or removes the grains that cross it. */
#include "grains.h"

/* The least width of a periodic box, in widths of the widest grain. */
#define NARROWEST 2.0

void domain_set_shifts(grains *dem)
{
    const domain *self = dem->domain;
    for (uint32_t image = 0; image < IMAGES; image++)
        for (uint32_t axis = 0, digits = image; axis < 3; axis++, digits /= 3)
            dem->shifts[image][axis] =
                (digits % 3 == 2 ? -1.0 : digits % 3) * self->periodic[axis] * (self->high[axis] - self->low[axis]);
}

static bool check_width(const domain *self)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        if (self->periodic[axis] > 0 && self->high[axis] - self->low[axis] < NARROWEST * self->widest)
            return abut_error(
                self->component, "box",
                "the box is %g wide along %c, but a periodic one must hold two of the widest grain, of %g; "
                "widen it or add grains",
                self->high[axis] - self->low[axis], "xyz"[axis], self -> widest);
    return true;
}

bool domain_start(grains *dem)
{
    const abut_components found = abut_find_all(dem->scene, ABUT_DOMAIN_ID);
    if (found.count > 1)
        return abut_error(found.at[1], NULL, "the scene already has the domain %s; keep one", abut_path(found.at[0]));
    if (found.count == 0)
        return true;
    domain *self = dem->domain = found.at[0]->self;
    self->dimensions = 2;
    self->next_report = 1;
    for (size_t m = 0; m < dem->model_count; m++) {
        const abut_model *model = dem->models[m];
        if (model->shape->mesh && owner_of(dem, model) && model->state->root->mass && double4_sum3(self->periodic) > 0)
            abut_warn(model->component, NULL, "a mesh does not cross periodic sides; keep it away from them");
        if (!is_grains(dem, model))
            continue;
        self->dimensions = model->state->planar ? self->dimensions : 3;
        for (uint32_t e = 0; e < model->count; e++)
            for (uint32_t axis = 0; axis < 3; axis++)
                self->widest = abut_max(self->widest, (double)(model->boxes[e].high[axis] - model->boxes[e].low[axis]));
    }
    self->widest = abut_reduce_value(dem->scene, ABUT_MAX, self->widest);
    if (self->dimensions == 3 && !(self->high[2] > self->low[2]))
        return abut_error(self->component, "box",
                          "the grains are in space, but the box has no depth; write six numbers");
    self->periodic[2] *= self->dimensions == 3;
    domain_set_shifts(dem);
    return check_width(self);
}

/* Counts lost grains over all ranks, and warns at each power of ten. The highest rank with a loss names its grain. */
static void count_losses(const grains *dem, size_t count, uint32_t last)
{
    domain *self = dem->domain;
    abut_stats *stats = abut_scene_mutable_stats(dem->scene);
    const size_t everywhere = (size_t)abut_reduce_value(dem->scene, ABUT_SUM, (double)count);
    stats->lost += everywhere;
    if (everywhere == 0 || stats->lost < self->next_report)
        return;
    while (self->next_report <= stats->lost)
        self->next_report *= 10;
    const origin from = dem->origins[last];
    const abut_vec3 x = dem->bodies[last].x;
    const double mine[] = {from.owner, abut_state_global_index(state_at(dem, from), from.index), x.x, x.y, x.z};
    size_t size = count > 0 ? ABUT_COUNT(mine) : 0;
    const double *told = abut_all_gather(dem->scene, mine, &size);
    told += size - ABUT_COUNT(mine);
    abut_warn(self->component, "box",
              "by step %llu, %zu grain%s left the domain and been removed, the last being %.0f of %s at (%.3g, %.3g, "
              "%.3g); widen the box, close the walls, or add a GrainSink",
              (unsigned long long)stats->steps, stats->lost, stats->lost == 1 ? " has" : "s have", told[1],
              abut_node_path(dem->owners.at[(size_t)told[0]].state->component->node), told[2], told[3], told[4]);
}

void domain_confine(grains *dem)
{
    const domain *self = dem->domain;
    size_t lost = 0;
    uint32_t last = 0;
    for (uint32_t place = 0; place < dem->count; place++) {
        const body_owner *owner = owner_at(dem, place);
        if (!owner->loose || abut_state_is_absent(owner->state, dem->origins[place].index))
            continue;
        double4 x = double4_of(dem->bodies[place].x);
        bool outside = false;
        for (uint32_t axis = 0; axis < self->dimensions; axis++) {
            const double width = self->high[axis] - self->low[axis];
            if (x[axis] >= self->low[axis] && x[axis] <= self->high[axis])
                continue;
            x[axis] -= self->periodic[axis] * width * floor((x[axis] - self->low[axis]) / width);
            outside |= self->periodic[axis] == 0;
        }
        dem->bodies[place].x = double4_vec(x);
        if (!outside)
            continue;
        body_show(dem, place);
        abut_state_set_absent(owner->state, dem->origins[place].index, true);
        dem->sorted = false;
        lost += abut_state_owns(owner->state, dem->origins[place].index);
        last = place;
    }
    count_losses(dem, lost, last);
}

abut_vec3 domain_shortest(const domain *self, abut_vec3 span)
{
    double4 shortest = double4_of(span);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (self->periodic[axis] > 0)
            shortest[axis] = remainder(shortest[axis], self->high[axis] - self->low[axis]);
    return double4_vec(shortest);
}

bool domain_needs_virial(const domain *self)
{
    return self && self->pressure > 0;
}

double domain_barostat(grains *dem, double virial, double h)
{
    domain *self = dem->domain;
    const double4 size = self->high - self->low;
    const double volume = size[0] * size[1] * (self->dimensions == 3 ? size[2] : 1);
    const double strain =
        h * self->strain_rate * abut_min(virial / (self->dimensions * volume * self->pressure) - 1, 1);
    self->low -= strain / 2 * self->periodic * size;
    self->high += strain / 2 * self->periodic * size;
    const size_t width = self->corners.count / 2;
    for (size_t axis = 0; axis < width; axis++) {
        self->corners.at[axis] = self->low[axis];
        self->corners.at[width + axis] = self->high[axis];
    }
    domain_set_shifts(dem);
    dem->travel += fabs(strain) * (self->widest + dem->skin + dem->range);
    return check_width(self) ? strain : 0;
}

static void read_corners(domain *self)
{
    const size_t width = self->corners.count / 2;
    for (size_t axis = 0; axis < width; axis++) {
        self->low[axis] = self->corners.at[axis];
        self->high[axis] = self->corners.at[width + axis];
    }
}

static bool init(abut_component *component)
{
    domain *self = component->self;
    self->component = component;
    if (self->corners.count != 4 && self->corners.count != 6)
        return abut_error(component, "box", "box has %zu numbers; write its low corner and then its high one",
                          self->corners.count);
    read_corners(self);
    for (size_t axis = 0; axis < 2; axis++)
        if (!(self->high[axis] > self->low[axis]))
            return abut_error(component, "box", "the box is empty along %c; write its low corner first", "xyz"[axis]);
    for (const char *at = self->axes; *at; at++) {
        if (*at != ' ' && (*at < 'x' || *at > 'z'))
            return abut_error(component, "periodic", "'%s' names no axes; write some of x, y and z", self->axes);
        if (*at != ' ')
            self->periodic[*at - 'x'] = 1;
    }
    if (self->pressure > 0 && double4_sum3(self->periodic) == 0)
        return abut_error(component, "pressure", "only periodic sides can press; add periodic=\"x y z\"");
    return true;
}

static bool finish(abut_component *component)
{
    const abut_component *loop = abut_find(abut_scene_root(component->scene), ABUT_LOOP_ID, ABUT_DOWN);
    return (loop && loop->type == &loop_type) ||
           abut_error(component, NULL, "only the granular loop has a domain; use pipelines/granular.xml");
}

static void keep(abut_component *component, abut_archive *archive)
{
    domain *self = component->self;
    abut_keep(archive, "box", self->corners.at, self->corners.count);
    abut_keep_index(archive, "next_report", &self->next_report, SIZE_MAX);
    self->next_report += self->next_report == 0;
    read_corners(self);
}

static const abut_attribute attributes[] = {
    {"box", ABUT_FIELD(domain, corners), NULL, "m", "Its low corner and its high one; in the plane z may be left out"},
    {"periodic", ABUT_FIELD(domain, axes), NULL, NULL,
     "The axes along which grains that leave come in at the other side"},
    {"pressure", ABUT_FIELD(domain, pressure), "0", "Pa",
     "Unless 0, the periodic axes shrink or grow alike until the contacts bear this", .flags = ABUT_NOT_NEGATIVE},
    {"strainRate", ABUT_FIELD(domain, strain_rate), "1", "1/s", "How fast they shrink while the contacts bear nothing",
     .flags = ABUT_POSITIVE},
    {0},
};

const abut_component_type domain_type = {
    .name = "GrainDomain",
    .help =
        "The box that grains live in. Those that cross a side that is not periodic are removed, counted and reported",
    .interface_id = ABUT_DOMAIN_ID,
    .self_size = sizeof(domain),
    .attributes = attributes,
    .init = init,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .keep = keep,
};
