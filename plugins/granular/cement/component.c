/* GrainBonds as a component, and what the loop needs to know of it at the start. */
#include "cement.h"

/* No bond is taken to stretch by more than this fraction of its length, for the ghosts of a cluster. */
#define MAX_STRAIN 0.25

static void name_grains(const grains *dem, cement *self)
{
    self->names = ABUT_NEW(grain_name, self->bonds.state->count);
    for (size_t m = dem->model_count; m-- > 0;) {
        const abut_model *model = dem->models[m];
        for (uint32_t e = model->state->root == self->bonds.state && model->proxy_count > 0 ? (uint32_t)model->count
                                                                                            : 0;
             e-- > 0;)
            if (abut_model_frame(model, e) != ABUT_NONE)
                self->names[abut_model_frame(model, e)] = (grain_name){model, e};
    }
}

static bool start_one(grains *dem, cement *self)
{
    body_owner *owner = dem->owners.at;
    while (owner < dem->owners.at + dem->owners.count && owner->state != self->bonds.state)
        owner++;
    if (owner == dem->owners.at + dem->owners.count || !self->bonds.state->mass || !dem->manager)
        return abut_error(self->component, NULL,
                          "its node holds no grains of the GranularSolver; give them a mass and a collision model");
    owner->displaced = owner->displaced ? owner->displaced : ABUT_NEW(bool, owner->state->count);
    self->displaced = owner->displaced;
    self->first = owner->first;
    if (!self->made && !cement_make(dem, self))
        return false;
    self->made = true;
    FREE_ALL(self->names, self->bonds.loads);
    self->bonds.loads = ABUT_NEW(float, self->bonds.fates.count);
    name_grains(dem, self);
    for (size_t k = 0; k < self->bonds.pairs.count; k++)
        if (!self->names[self->bonds.pairs.at[k]].model)
            return abut_error(self->component, "pairs", "frame %u has no collision model; give each bonded grain one",
                              self->bonds.pairs.at[k]);
    ABUT_PUSH(dem->cements, self);
    return true;
}

bool cement_start(grains *dem)
{
    const abut_components found = abut_find_all(dem->scene, ABUT_CEMENT_ID);
    bool ok = true;
    for (size_t k = 0; k < found.count; k++)
        ok &= found.at[k]->type != &cement_type || start_one(dem, found.at[k]->self);
    abut_free((void *)found.at);
    cement_count(dem);
    return ok;
}

/* The part of a bond's span that lies outside both grains is taken from the radii of the balls within them. */
double cement_reach(const grains *dem, const body_owner *owner)
{
    double max = 0;
    for (size_t c = 0; c < dem->cements.count; c++) {
        const cement *self = dem->cements.at[c];
        const double strain = abut_min(2 * (self->tensile_strength + self->shear_strength) / self->young, MAX_STRAIN);
        for (size_t k = 0; k < self->bonds.fates.count && self->bonds.state == owner->state; k++) {
            double gap = (1 + strain) * abut_length(abut_cement_beam(&self->bonds, k)->span);
            for (uint32_t side = 0; side < 2; side++) {
                const grain_name *name = &self->names[self->bonds.pairs.at[2 * k + side]];
                const double *sizes = dem->scales[name->model->index].sizes;
                gap -= sizes ? sizes[name->element] : 0;
            }
            max = abut_max(max, gap);
        }
    }
    return max;
}

static double greatest_eigenvalue(abut_mat3 symmetric)
{
    abut_mat3 axes;
    return abut_max_coordinate(abut_mat_diagonalise(symmetric, 1e-3, &axes));
}

/* k along a unit axis, and `across` at right angles to it. */
static abut_mat3 spring_matrix(abut_vec3 axis, double along, double across)
{
    return abut_mat_madd(abut_mat_uniform(across), along - across, abut_mat_outer(axis, axis));
}

/* No mode is faster than twice the fastest of a grain whose neighbours are held. */
static double stable_step_of(const cement *self)
{
    const abut_state *state = self->bonds.state;
    const size_t mark = abut_scratch_mark();
    abut_mat3 *sums = ABUT_SCRATCH_ZEROED(abut_mat3, 2 * state->count);
    double *times = ABUT_SCRATCH_ZEROED(double, state->count); /* s: the greatest damping over stiffness at a grain */
    for (size_t k = 0; k < self->bonds.fates.count; k++) {
        const abut_beam *beam = abut_cement_beam(&self->bonds, k);
        const uint32_t *frames = self->bonds.pairs.at + 2 * k;
        const double length = abut_length(beam->span);
        const abut_vec3 axis = abut_rotate(state->q[frames[0]], abut_scale(1 / length, beam->span));
        const beam_rates rates = rates_of(self, section_of(self, beam), length);
        const double masses[] = {state->mass[frames[0]], state->mass[frames[1]]};
        const double time =
            damping_time(self, rates, (masses[0] > 0 ? 1 / masses[0] : 0) + (masses[1] > 0 ? 1 / masses[1] : 0));
        for (uint32_t side = 0; side < 2; side++) {
            abut_mat3 *sum = &sums[2 * (size_t)frames[side]];
            sum[0] = abut_mat_madd(sum[0], 1, spring_matrix(axis, rates.axial, rates.shear));
            sum[1] = abut_mat_madd(
                sum[1], 1, spring_matrix(axis, rates.twisting, rates.bending + rates.shear * length * length / 4));
            times[frames[side]] = abut_max(times[frames[side]], time);
        }
    }
    double min = HUGE_VAL;
    for (size_t i = 0; i < state->count; i++) {
        if (!(state->mass[i] > 0))
            continue;
        const double square = 2 * (greatest_eigenvalue(sums[2 * i]) / state->mass[i] +
                                   greatest_eigenvalue(sums[2 * i + 1]) *
                                       greatest_eigenvalue(abut_mat_inverse(abut_state_inertia(state, i))));
        min = square > 0 ? abut_min(min, leapfrog_limit(square, square * times[i] / 2)) : min;
    }
    abut_scratch_release(mark);
    return min;
}

double cement_stable_step(const grains *dem)
{
    double min = HUGE_VAL;
    for (size_t c = 0; c < dem->cements.count; c++)
        min = abut_min(min, stable_step_of(dem->cements.at[c]));
    return min;
}

/* Checks the bonds that a saved medium lists. */
static bool check_given(const abut_component *component)
{
    cement *self = component->self;
    abut_cement *bonds = &self->bonds;
    const size_t count = bonds->pairs.count / 2;
    if (bonds->beams.count != count * BEAM_WIDTH || bonds->fates.count != count)
        return abut_error(
            component, "pairs",
            "it lists %zu pairs, %zu beams and %zu fates; keep them as a GrainWriter wrote them, or remove all", count,
            bonds->beams.count / BEAM_WIDTH, bonds->fates.count);
    for (size_t k = 0; k < count; k++) {
        const abut_beam *beam = abut_cement_beam(bonds, k);
        if (bonds->pairs.at[2 * k] == bonds->pairs.at[2 * k + 1] || !(abut_square(beam->span) > 0) ||
            !(beam->radius > 0) || fabs(abut_quat_length(beam->rotation) - 1) > 1e-6 || beam->neck < 0 ||
            beam->neck > 1)
            return abut_error(component, "beams",
                              "bond %zu is no beam between two grains; keep it as a GrainWriter wrote it", k);
    }
    return abut_state_check(bonds->state, component, "pairs");
}

static bool finish(abut_component *component)
{
    cement *self = component->self;
    self->component = component;
    const abut_component *loop = abut_find(abut_scene_root(component->scene), ABUT_LOOP_ID, ABUT_DOWN);
    if (!loop || loop->type != &loop_type)
        return abut_error(component, NULL,
                          "it works only under pipelines/granular.xml; use that, or a FixedJoint with a breakForce");
    static const char *const needed[] = {"young", "tensileStrength", "shearStrength"};
    for (size_t k = 0; k < ABUT_COUNT(needed); k++)
        if (!abut_is_set(component, needed[k]))
            return abut_error(component, NULL, "it needs %s; give that in Pa", needed[k]);
    self->bonds.state = abut_state_need(component, NULL);
    if (!self->bonds.state)
        return false;
    if (!self->bonds.state->rigid || abut_is_mapped(self->bonds.state))
        return abut_error(component, NULL,
                          "cement bears bending, so it needs frames; give %s template=\"Rigid%dd\", and no mapping",
                          abut_path(self->bonds.state->component), self->bonds.state->planar ? 2 : 3);
    self->made = abut_is_set(component, "pairs") || self->bonds.beams.count + self->bonds.fates.count > 0;
    return check_given(component);
}

static void keep_fate(void *data, size_t k, abut_cursor *row)
{
    abut_cement *bonds = data;
    const uint32_t bond = abut_pass_index(row, (uint32_t)k, UINT32_MAX);
    const bool known = bond < bonds->fates.count;
    const uint32_t fate = abut_pass_index(row, known ? bonds->fates.at[bond] : 0, ABUT_BOND_FATES);
    if (known)
        bonds->fates.at[bond] = fate;
}

static void keep(abut_component *component, abut_archive *archive)
{
    cement *self = component->self;
    abut_keep_rows(archive, "fates", 2, abut_rank(component->scene) == 0 ? self->bonds.fates.count : 0, keep_fate,
                   &self->bonds);
    self->stale |= abut_archive_reads(archive);
}

static const abut_attribute attributes[] = {
    {"within", ABUT_FIELD(cement, within), NULL, "m",
     "Grains that start with a gap up to this are bonded; by default a two-hundredth of their size",
     .flags = ABUT_NOT_NEGATIVE},
    {"young", ABUT_FIELD(cement, young), NULL, "Pa", "Young's modulus of the cement", .flags = ABUT_POSITIVE,
     .max = 1e30},
    {"poisson", ABUT_FIELD(cement, poisson), "0.25", NULL, "Its Poisson's ratio", .flags = ABUT_NOT_NEGATIVE,
     .max = 0.5},
    {"tensileStrength", ABUT_FIELD(cement, tensile_strength), NULL, "Pa",
     "A bond breaks when tension and bending together pass this", .flags = ABUT_POSITIVE},
    {"shearStrength", ABUT_FIELD(cement, shear_strength), NULL, "Pa", "And when shear and twist together pass this",
     .flags = ABUT_POSITIVE},
    {"radiusRatio", ABUT_FIELD(cement, radius_ratio), "1", NULL, "The cement's radius over the smaller grain's",
     .flags = ABUT_POSITIVE, .max = 10},
    {"damping", ABUT_FIELD(cement, damping), "0.05", NULL, "The damping ratio of two grains that one bond joins",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {"pairs", ABUT_FIELD(cement, bonds.pairs), NULL, NULL,
     "In a saved medium, in place of within: the grains of each bond", .flags = ABUT_SAVED, .width = 2},
    {"beams", ABUT_FIELD(cement, bonds.beams), NULL, NULL, "Its span, relative rotation, radius and neck at rest",
     .flags = ABUT_SAVED, .width = BEAM_WIDTH},
    {"fates", ABUT_FIELD(cement, bonds.fates), NULL, NULL,
     "0 if it is intact, 1 if torn, 2 if sheared, and 3 if a grain has left", .flags = ABUT_SAVED, .max = ABUT_GONE},
    {0},
};

const abut_component_type cement_type = {
    .name = "GrainBonds",
    .help = "Cements the grains of its node that start near each other. A bond bears tension, shear, bending and twist "
            "until it breaks",
    .interface_id = ABUT_CEMENT_ID,
    .self_size = sizeof(cement),
    .attributes = attributes,
    .finish = finish,
    .keep = keep,
    .flags = ABUT_LATE,
};
