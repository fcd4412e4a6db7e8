/* ClumpCollisionModel: puts a template of balls on each frame. It makes a child node of mapped spheres or circles, so
 * all that works on those works on clumps. */
#include "clump.h"
#include "medium.h"
#include "portable.h"

#include <abut/solid.h>

enum { MAX_BALLS = 10000 }; /* of one template */

#define CHILD_SUFFIX "Balls"

typedef struct clump {
    abut_model model; /* only its attributes, which the balls' model takes */
    abut_reals balls, discs, sizes;
    abut_indices counts, outlines;
    abut_reals centres, radii; /* of all the balls, in their frames */
    abut_indices carriers;
} clump;

/* One template. */
typedef struct pattern {
    abut_part *parts;
    size_t count;
    abut_vec3 centroid;
    double radius; /* of the ball or disc with the volume of their union */
} pattern;

static bool is_planar(const clump *self)
{
    return self->discs.count > 0;
}

static void measure(pattern *self, bool planar)
{
    abut_bulk *shared = ABUT_SCRATCH_ZEROED(abut_bulk, self->count);
    abut_parts_shared(self->parts, self->count, planar, shared);
    double volume = 0;
    abut_vec3 moment = abut_zero();
    for (size_t k = 0; k < self->count; k++) {
        const double whole = ball_measure(self->parts[k].radius, planar);
        volume += whole - shared[k].volume;
        moment = abut_madd(abut_madd(moment, whole, self->parts[k].centre), -shared[k].volume, shared[k].centroid);
    }
    self->centroid = abut_scale(1 / volume, moment);
    self->radius = planar ? sqrt(volume / ABUT_PI) : portable_cube_root(volume / ball_measure(1, false));
}

/* Reads the templates into scratch memory. NULL after an error. */
static pattern *read_patterns(const abut_component *component, size_t *count)
{
    const clump *self = component->self;
    const bool planar = is_planar(self);
    const abut_reals *numbers = planar ? &self->discs : &self->balls;
    const char *name = planar ? "discs" : "balls";
    const size_t width = planar ? 3 : 4, total = numbers->count / width;
    *count = self->counts.count > 0 ? self->counts.count : 1;
    pattern *patterns = ABUT_SCRATCH(pattern, *count);
    abut_part *parts = ABUT_SCRATCH(abut_part, total);
    size_t used = 0;
    for (size_t t = 0; t < *count; used += patterns[t++].count)
        patterns[t] = (pattern){parts + (used < total ? used : 0), self->counts.count > 0 ? self->counts.at[t] : total};
    bool ok = used == total || abut_error(component, "counts", "counts adds up to %zu, and %s has %zu; make them agree",
                                          used, name, total);
    for (size_t k = 0; k < total && ok; k++) {
        const double *at = numbers->at + k * width;
        parts[k] = (abut_part){abut_vec(at[0], at[1], planar ? 0 : at[2]), at[width - 1]};
        ok = parts[k].radius > 0 ||
             abut_error(component, name, "number %zu has the radius %g; make it positive", k, parts[k].radius);
    }
    for (size_t t = 0; t < *count && ok; t++) {
        ok = (patterns[t].count > 0 && patterns[t].count <= MAX_BALLS) ||
             abut_error(component, "counts", "template %zu has %zu %s; give it 1 to %d", t, patterns[t].count, name,
                        MAX_BALLS);
        if (ok)
            measure(&patterns[t], planar);
    }
    return ok ? patterns : NULL;
}

bool clump_proportions(const abut_component *component, abut_reals *reaches)
{
    size_t count = 0;
    const pattern *patterns = read_patterns(component, &count);
    for (size_t t = 0; patterns && t < count; t++) {
        double reach = 0;
        for (const abut_part *part = patterns[t].parts; part < patterns[t].parts + patterns[t].count; part++)
            reach = abut_max(reach, abut_distance(part->centre, patterns[t].centroid) + part->radius);
        ABUT_PUSH(*reaches, reach / patterns[t].radius);
    }
    return patterns != NULL;
}

static void add_balls(clump *self, uint32_t carrier, const pattern *from, abut_vec3 origin, double scale)
{
    for (const abut_part *part = from->parts; part < from->parts + from->count; part++) {
        for (uint32_t axis = 0; axis < (is_planar(self) ? 2 : 3); axis++)
            ABUT_PUSH(self->centres, scale * abut_along(abut_sub(part->centre, origin), axis));
        ABUT_PUSH(self->radii, scale * part->radius);
        ABUT_PUSH(self->carriers, carrier);
    }
}

static bool init(abut_component *component)
{
    clump *self = component->self;
    size_t count = 0;
    const abut_state *state = abut_state_need(component, NULL);
    const pattern *patterns = state ? read_patterns(component, &count) : NULL;
    if (!patterns)
        return false;
    if (!state->rigid || state->planar != is_planar(self))
        return abut_error(component, NULL, "balls need Rigid3d, and discs Rigid2d; change the template of %s",
                          abut_path(state->component));
    if (!abut_choose_kinds(component, state, self->sizes.count > 0 ? self->sizes.count : count))
        return false;
    double total = 0;
    for (size_t i = 0; i < state->count; i++)
        total += (double)patterns[self->outlines.at[i] % count].count;
    if (!abut_count_against_limit(component, NULL, "balls of clumps", total, ABUT_MAX_ELEMENTS))
        return false;
    self->centres.count = self->radii.count = self->carriers.count = 0;
    for (uint32_t i = 0; i < state->count; i++) {
        const uint32_t kind = self->outlines.at[i];
        const pattern *from = &patterns[kind % count];
        if (self->sizes.count > 0)
            add_balls(self, i, from, from->centroid, self->sizes.at[kind] / (2 * from->radius));
        else
            add_balls(self, i, from, abut_zero(), 1);
    }
    return true;
}

static void link_to(abut_draft *draft, const char *attribute, const abut_component *source, const char *field)
{
    char *link = abut_format("@../%s.%s", source->name, field);
    abut_draft_text(draft, attribute, link);
    abut_free(link);
}

static bool expand(abut_component *component, abut_draft *draft)
{
    const clump *self = component->self;
    if ((self->balls.count > 0) == is_planar(self))
        return abut_error(component, NULL,
                          "it needs one template; give either balls=\"X Y Z R ...\" or discs=\"X Y R ...\"");
    abut_draft_node(draft, abut_format("%s" CHILD_SUFFIX, component->name));
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "template", is_planar(self) ? "Vec2d" : "Vec3d");
    link_to(draft, "position", component, "centres");
    abut_draft_add(draft, "RigidMapping");
    link_to(draft, "rigidIndexPerPoint", component, "carriers");
    abut_draft_add(draft, is_planar(self) ? "CircleCollisionModel" : "SphereCollisionModel");
    abut_draft_text(draft, "name", "balls");
    link_to(draft, "listRadius", component, "ballRadii");
    for (const abut_attribute *row = abut_model_attributes; row->name; row++)
        if (abut_is_set(component, row->name) && row->value != ABUT_UNSUPPORTED)
            link_to(draft, row->name, component, row->name);
    abut_draft_end(draft);
    return true;
}

bool clump_made(const abut_node *node)
{
    bool made = false;
    for (size_t k = 0; node->parent && k < node->parent->components.count; k++) {
        const abut_component *maker = node->parent->components.at[k];
        const size_t length = strlen(maker->name);
        made |= maker->type == &clump_type && strncmp(node->name, maker->name, length) == 0 &&
                strcmp(node->name + length, CHILD_SUFFIX) == 0;
    }
    return made;
}

static const abut_attribute attributes[] = {
    {"balls", ABUT_FIELD(clump, balls), NULL, "m", "x y z and the radius of each ball; one template after another",
     .width = 4},
    {"discs", ABUT_FIELD(clump, discs), NULL, "m", "Instead, in the plane: x y and the radius of each disc",
     .width = 3},
    {"counts", ABUT_FIELD(clump, counts), NULL, NULL, "How many of those each template has; by default there is one"},
    {"sizes", ABUT_FIELD(clump, sizes), NULL, "m",
     "Kinds of clump, which take the templates in turn. Each is centred, and scaled to the volume of a ball of this "
     "diameter. By default each template is a kind",
     .flags = ABUT_POSITIVE | ABUT_SHARED},
    {"outlines", ABUT_FIELD(clump, outlines), NULL, NULL,
     "For each frame, which kind it has, from 0; by default the frames take them in turn",
     .flags = ABUT_EACH | ABUT_SHARED},
    ABUT_INCLUDE(abut_model_attributes, clump, model),
    {"centres", ABUT_FIELD(clump, centres), NULL, "m", "Of all the balls, in their frames", .flags = ABUT_RESULT},
    {"ballRadii", ABUT_FIELD(clump, radii), NULL, "m", "Their radii", .flags = ABUT_RESULT},
    {"carriers", ABUT_FIELD(clump, carriers), NULL, NULL, "Their frames", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type clump_type = {
    .name = "ClumpCollisionModel",
    .help = "A clump of balls that may overlap, on each frame. It makes a child node that holds them",
    .self_size = sizeof(clump),
    .attributes = attributes,
    .init = init,
    .expand = expand,
};
