/* The same mass on every point, from attributes or from a .rigid file. A frame that is given no inertia has 1 m^2
 * for each kg, as in SOFA; but under Abut's own solvers it has that of its shapes. */
#include "mass_properties.h"
#include "mechanics.h"

enum { RIGID_VALUES = 11, PLANAR_VALUES = 3 };

typedef struct uniform_mass {
    double total;
    abut_reals values, range;
    abut_vec3 centre;
    const char *file;
    abut_indices indices;
    abut_component *link;
    abut_state *state;
    abut_vec3 *moments; /* for each frame, the mass times the centre of mass; NULL if all are 0 */
} uniform_mass;

typedef struct point_mass {
    double mass;
    abut_mat3 inertia; /* per unit of mass */
    bool has_inertia;  /* whether the scene gives the inertia */
} point_mass;

static abut_mat3 matrix_of(const double *rows)
{
    return abut_mat_columns(abut_vec(rows[0], rows[3], rows[6]), abut_vec(rows[1], rows[4], rows[7]),
                            abut_vec(rows[2], rows[5], rows[8]));
}

static bool read_file(const abut_component *component, point_mass *out)
{
    abut_text text;
    if (!abut_text_open(&text, component, "filename"))
        return false;
    bool any = false;
    abut_text_skip_line(&text); /* the format's name */
    for (abut_word key; abut_text_any_word(&text, &key); abut_text_skip_line(&text)) {
        double rows[9];
        if (abut_word_among(key, "mass vertexMass")) {
            if (!abut_text_reals(&text, &out->mass, 1, "the mass"))
                return false;
        } else if (abut_word_is(key, "inrt")) {
            if (!abut_text_reals(&text, rows, ABUT_COUNT(rows), "the inertia"))
                return false;
            out->inertia = matrix_of(rows);
            out->has_inertia = true;
        }
        any |= abut_word_among(key, "mass vertexMass inrt");
    }
    return any || abut_text_error(
                      &text, "there is no vertexMass or inrt line after the first; check that this is a .rigid file");
}

static bool read_values(const abut_component *component, const abut_state *state, point_mass *out)
{
    const abut_reals *values = &((const uniform_mass *)component->self)->values;
    const size_t full_count = state->planar ? PLANAR_VALUES : RIGID_VALUES;
    if (values->count != 1 && !(state->rigid && (values->count == 2 || values->count == full_count)))
        return abut_error(component, "vertexMass", "vertexMass has %zu numbers; write %s", values->count,
                          !state->rigid   ? "one"
                          : state->planar ? "the mass, the area and the inertia per kg"
                                          : "the mass, the volume and the nine of the inertia per kg");
    out->mass = values->at[0];
    out->has_inertia = values->count == full_count;
    if (out->has_inertia)
        out->inertia = state->planar ? abut_mat_uniform(values->at[2]) : matrix_of(values->at + 2);
    return !state->planar || out->inertia.z.z > 0 ||
           abut_error(component, "vertexMass", "the inertia per kg is %g; it must be above 0", out->inertia.z.z);
}

/* Sylvester's criterion. Files round their values, so symmetry is only asked for roughly. */
static bool is_an_inertia(abut_mat3 m)
{
    const double skew = abut_length(abut_vec(m.x.y - m.y.x, m.x.z - m.z.x, m.y.z - m.z.y));
    return m.x.x > 0 && m.x.x * m.y.y > m.x.y * m.y.x && abut_mat_determinant(m) > 0 &&
           skew <= 1e-3 * (m.x.x + m.y.y + m.z.z);
}

static bool find_mass(const abut_component *component, const abut_state *state, size_t points, point_mass *out)
{
    const uniform_mass *self = component->self;
    const bool has_file = *self->file && strcmp(self->file, "unused") != 0,
               has_values = abut_is_set(component, "vertexMass");
    const bool by_total = abut_is_set(component, "totalMass") || (!has_file && self->values.count == 0);
    const char *source = has_file ? "filename" : "vertexMass";
    *out = (point_mass){1, abut_mat_uniform(1)};
    if (has_file && !state->rigid)
        return abut_error(component, "filename",
                          "a .rigid file describes a frame, but the state holds particles; use totalMass");
    if (has_file && state->planar)
        return abut_error(component, "filename",
                          "a .rigid file describes a frame in space; use vertexMass=\"KG AREA INERTIA\"");
    if ((has_values && !read_values(component, state, out)) || (has_file && !read_file(component, out)))
        return false;
    if (by_total && self->total == 0)
        return abut_error(component, NULL, "it has no mass; add totalMass=\"KG\" or vertexMass=\"KG\"");
    if (by_total && has_values && self->values.count == 1)
        abut_warn(component, "vertexMass", "vertexMass has no effect beside totalMass; keep one of them");
    if (by_total)
        out->mass = self->total / (double)(points > 0 ? points : 1);
    if (!(out->mass > 0))
        return abut_error(component, source, "%s gives a mass of %g; it must be above 0", source, out->mass);
    return is_an_inertia(out->inertia) ||
           abut_error(component, source,
                      "the inertia in %s is not symmetric and positive definite; check its nine numbers", source);
}

static bool take_range(const abut_component *component, size_t points)
{
    uniform_mass *self = component->self;
    const double *range = self->range.at;
    if (self->range.count == 0 || (range[0] < 0 && range[1] < 0))
        return true;
    const double first = abut_max(range[0], 0), last = range[1] < 0 ? (double)points - 1 : range[1];
    if (first > last || last >= (double)points)
        return abut_error(component, "localRange",
                          "localRange runs from %g to %g, and there are %zu points; count them from 0, the lower first",
                          first, last, points);
    self->indices.count = 0;
    for (uint32_t i = (uint32_t)first; i <= (uint32_t)last; i++)
        ABUT_PUSH(self->indices, i);
    return true;
}

/* The integrator that will advance a node's states, or NULL. The highest hides those below unless it lets them nest. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static const abut_component *integrator_of(const abut_node *node)
{
    const abut_component *above = node->parent ? integrator_of(node->parent) : NULL,
                         *here = abut_find(node, ABUT_INTEGRATOR_ID, ABUT_HERE);
    return here && (!above || abut_integrator_nests(above)) ? here : above;
}

static void add_masses(uniform_mass *self, size_t count, const point_mass *point)
{
    abut_state *state = self->state;
    const abut_component *integrator = integrator_of(state->component->node);
    const bool by_shapes =
        state->rigid && !abut_is_mapped(state) && !point->has_inertia && integrator && abut_is_newton_euler(integrator);
    abut_bulk *shapes = by_shapes ? uniform_props(state) : NULL;
    for (size_t k = 0; k < count; k++) {
        const size_t i = self->indices.count > 0 ? self->indices.at[k] : k;
        const abut_bulk props = shapes && shapes[i].volume > 0
                                    ? shapes[i]
                                    : (abut_bulk){.centroid = self->centre, .inertia = point->inertia};
        abut_state_add_mass_at(state, i, point->mass, props.centroid, abut_mat_scale(point->mass, props.inertia));
        if (abut_square(props.centroid) == 0 || state->ranks.global_index)
            continue;
        self->moments = self->moments ? self->moments : ABUT_NEW(abut_vec3, state->count);
        self->moments[i] = abut_madd(self->moments[i], point->mass, props.centroid);
    }
    abut_free(shapes);
}

static bool finish(abut_component *component)
{
    uniform_mass *self = component->self;
    abut_state *state = self->state = abut_state_need(component, self->link);
    if (!state || !take_range(component, state->count) || !abut_state_check(state, component, "indices"))
        return false;
    if (state->ranks.global_index && self->indices.count > 0)
        return abut_error(
            component, NULL,
            "it weighs only some grains, but each rank holds only a part of them; give the GrainFill room=\"1\"");
    const size_t count = self->indices.count > 0 ? self->indices.count : state->count;
    point_mass point;
    if (!find_mass(component, state, state->ranks.global_index ? state->ranks.global_count : count, &point))
        return false;
    if (abut_is_set(component, "centre") && (!point.has_inertia || state->planar || abut_is_mapped(state)))
        return abut_error(component, "centre",
                          "a centre needs an inertia, and frames in space that no mapping drives; "
                          "give vertexMass its eleven numbers, or remove the centre");
    add_masses(self, count, &point);
    return true;
}

/* A checkpoint holds the centres of mass. One that lacks the table "centred" was written with this mass at the frames'
 * origins, so its centres must be moved. */
static void keep(abut_component *component, abut_archive *archive)
{
    const uniform_mass *self = component->self;
    abut_state *state = self->state;
    if (!self->moments || !state->authored || abut_archive_edits(archive))
        return;
    if (!abut_archive_reads(archive) || abut_kept_width(archive, "centred") > 0) {
        abut_keep(archive, "centred", &(double){1}, 1);
        return;
    }
    for (size_t i = 0; i < state->count; i++) {
        if (abut_square(state->authored->mapping.map.local[i]) == 0) /* a constraint holds its origin */
            continue;
        const abut_vec3 shift = abut_rotate(state->q[i], abut_scale(1 / state->mass[i], self->moments[i]));
        state->x[i] = abut_add(state->x[i], shift);
        state->v[i] = abut_add(state->v[i], abut_cross(state->v[state->count + i], shift));
    }
    size_t count = 0;
    abut_state *const *states = abut_scene_states(component->scene, &count);
    for (size_t s = 0; s < count; s++)
        if (states[s]->root == state && states[s] != state)
            abut_state_update_mapped(states[s]);
}

static const abut_attribute attributes[] = {
    {"totalMass", ABUT_FIELD(uniform_mass, total), NULL, "kg", "Shared equally among the points",
     .flags = ABUT_POSITIVE | ABUT_ONLY_2015, .old_names = "totalmass"},
    {"vertexMass", ABUT_FIELD(uniform_mass, values), NULL, "kg",
     "Of each point. For a frame it may go on with the volume and the inertia per kg, row by row",
     .flags = ABUT_ONLY_2015, .old_names = "mass", .old_initial = "1"},
    {"filename", ABUT_FIELD(uniform_mass, file), NULL, NULL, "A .rigid file with a frame's mass and inertia"},
    {"centre", ABUT_FIELD(uniform_mass, centre), "0 0 0", "m",
     "The centre of mass in each frame, about which the inertia is given"},
    {"indices", ABUT_FIELD(uniform_mass, indices), NULL, NULL, "The points that get mass; by default all",
     .flags = ABUT_EACH},
    ABUT_INCLUDE(abut_state_link_attributes, uniform_mass, link),
    {"localRange", ABUT_FIELD(uniform_mass, range), "-1 -1", NULL, "Instead, the first and the last of them",
     .width = 2},
    {0},
};

const abut_component_type uniform_mass_type = {
    .name = "UniformMass",
    .help = "Gives every point the same mass, and so its weight. Under RigidBodySolver and GranularSolver, a frame "
            "that is given no inertia gets the centre and the inertia of its shapes",
    .self_size = sizeof(uniform_mass),
    .attributes = attributes,
    .quiet = "topology compute_mapping_inertia preserveTotalMass handleTopologicalChanges",
    .finish = finish,
    .keep = keep,
    .flags = ABUT_TEAMWORK | ABUT_LATE,
};
