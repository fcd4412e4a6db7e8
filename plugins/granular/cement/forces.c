/* The forces in the bonds, and their breaking. */
#include "cement.h"

enum { TASK_BONDS = 512 };

typedef struct bond_task {
    const grains *dem;
    cement *self;
} bond_task;

static uint32_t place_of(const grains *dem, const cement *self, size_t bond, uint32_t side)
{
    return dem->places[self->first + self->bonds.pairs.at[2 * bond + side]];
}

void cement_count(const grains *dem)
{
    size_t counts[ABUT_BOND_FATES] = {0};
    for (size_t c = 0; c < dem->cements.count; c++)
        for (size_t k = 0; k < dem->cements.at[c]->bonds.fates.count; k++)
            counts[dem->cements.at[c]->bonds.fates.at[k]]++;
    abut_stats *stats = abut_scene_mutable_stats(dem->scene);
    stats->bonds = counts[ABUT_INTACT];
    stats->broken_bonds = counts[ABUT_TORN] + counts[ABUT_SHEARED];
}

/* Tells all ranks of the bonds that this one has seen end: `ended` holds each one's index and its fate. */
static void share_fates(const grains *dem, cement *self, abut_reals *ended)
{
    if (abut_reduce_value(dem->scene, ABUT_MAX, (double)ended->count) > 0) {
        size_t count = ended->count;
        const double *all = abut_all_gather(dem->scene, ended->at, &count);
        for (size_t k = 0; k < count; k += 2)
            self->bonds.fates.at[(size_t)all[k]] = (uint32_t)all[k + 1];
        cement_count(dem);
    }
    abut_free(ended->at);
}

static void note_end(abut_reals *ended, size_t bond, abut_bond_fate fate)
{
    ABUT_PUSH(*ended, (double)bond);
    ABUT_PUSH(*ended, fate);
}

/* A source may have put a grain back before the loop has seen it absent. */
static bool has_left(const cement *self, uint32_t frame)
{
    const abut_state *state = self->bonds.state;
    return (abut_state_is_absent(state, frame) && (!state->ranks.owners || state->ranks.owners[frame] == ABUT_OWNED)) ||
           self->displaced[frame];
}

static void relist(const grains *dem, cement *self)
{
    const abut_cement *bonds = &self->bonds;
    abut_reals ended = {0};
    for (size_t k = 0; k < bonds->fates.count; k++)
        if (bonds->fates.at[k] == ABUT_INTACT &&
            (has_left(self, bonds->pairs.at[2 * k]) || has_left(self, bonds->pairs.at[2 * k + 1])))
            note_end(&ended, k, ABUT_GONE);
    share_fates(dem, self, &ended);
    self->local.count = 0;
    self->stale = false;
    for (uint32_t k = 0; k < bonds->fates.count; k++) {
        const uint32_t a = place_of(dem, self, k, 0), b = place_of(dem, self, k, 1);
        if (bonds->fates.at[k] != ABUT_INTACT || (a >= dem->present && b >= dem->present))
            continue;
        if (a < dem->seen && b < dem->seen)
            ABUT_PUSH(self->local, k);
        else if (abut_scene_status(dem->scene) == ABUT_OK)
            abut_error(
                self->component, "young",
                "the bond of grains %u and %u has stretched by over a quarter, and so out of a rank's sight; raise "
                "young, lower the strengths, or run one process",
                bonds->pairs.at[2 * (size_t)k], bonds->pairs.at[2 * (size_t)k + 1]);
    }
    ABUT_RESIZE(self->forces, self->local.count);
}

void cement_relist(grains *dem)
{
    for (size_t c = 0; c < dem->cements.count; c++)
        relist(dem, dem->cements.at[c]);
    for (size_t c = 0; c < dem->cements.count; c++)
        memset(dem->cements.at[c]->displaced, 0, dem->cements.at[c]->bonds.state->count);
    cement_count(dem);
}

/* The force or the couple of two springs, one along the axis and one across it. */
static abut_vec3 resist(abut_vec3 strain, abut_vec3 axis, double along, double across)
{
    return abut_madd(abut_scale(-across, strain), (across - along) * abut_dot(strain, axis), axis);
}

/* The greatest stresses at the neck's rim, over the strengths. Sets the fate that the greater would give. */
static double load_of(const cement *self, const abut_beam *beam, section cut, abut_vec3 axis, abut_vec3 force,
                      abut_vec3 moment, abut_bond_fate *fate)
{
    const double tension = -abut_dot(force, axis) / cut.area +
                           abut_length(abut_across(moment, axis)) * beam->radius / cut.bending,
                 shear = abut_length(abut_across(force, axis)) / cut.area +
                         fabs(abut_dot(moment, axis)) * beam->radius / cut.twisting;
    *fate = tension / self->tensile_strength >= shear / self->shear_strength ? ABUT_TORN : ABUT_SHEARED;
    return abut_max(tension / self->tensile_strength, shear / self->shear_strength);
}

/* The beam is measured in the frame that lies halfway between those of its ends, so a rigid motion strains nothing.
 * Returns whether it breaks. */
static bool evaluate_bond(const grains *dem, cement *self, uint32_t bond, bond_force *out)
{
    const abut_beam *beam = abut_cement_beam(&self->bonds, bond);
    const uint32_t *frames = self->bonds.pairs.at + 2 * (size_t)bond;
    const body *a = &dem->bodies[place_of(dem, self, bond, 0)], *b = &dem->bodies[place_of(dem, self, bond, 1)];
    const abut_quat first = self->bonds.state->q[frames[0]],
                    second = abut_quat_mul(self->bonds.state->q[frames[1]], abut_quat_inverse(beam->rotation)),
                    bent = abut_quat_mul(second, abut_quat_inverse(first));
    const double sign = bent.w < 0 ? -1 : 1, length = abut_length(beam->span);
    const abut_quat middle = abut_quat_unit((abut_quat){first.x + sign * second.x, first.y + sign * second.y,
                                                        first.z + sign * second.z, first.w + sign * second.w});
    const abut_vec3 rest = abut_rotate(middle, beam->span), axis = abut_scale(1 / length, rest),
                    span = dem->domain ? domain_shortest(dem->domain, abut_sub(b->x, a->x)) : abut_sub(b->x, a->x);
    const abut_vec3 shift = abut_sub(span, rest),
                    turn = abut_scale(4 * sign / (1 + fabs(bent.w)), abut_vec(bent.x, bent.y, bent.z));
    const section cut = section_of(self, beam);
    const beam_rates rates = rates_of(self, cut, length);

    const abut_vec3 force = resist(shift, axis, rates.axial, rates.shear),
                    couple = resist(turn, axis, rates.twisting, rates.bending);
    abut_bond_fate fate = ABUT_INTACT;
    const double load =
        load_of(self, beam, cut, axis, force, abut_madd(couple, 0.5 - beam->neck, abut_cross(span, force)), &fate);
    self->bonds.loads[bond] = (float)abut_min(load, 1);
    if (load > 1) {
        self->bonds.fates.at[bond] = fate;
        return true;
    }

    const double time = damping_time(self, rates, a->inverse_mass + b->inverse_mass);
    const abut_vec3 slip = abut_madd(abut_sub(b->v, a->v), -0.5, abut_cross(abut_add(a->spin, b->spin), span));
    const abut_vec3 total = abut_madd(force, time, resist(slip, axis, rates.axial, rates.shear)),
                    moment = abut_madd(couple, time,
                                       resist(abut_sub(b->spin, a->spin), axis, rates.twisting, rates.bending)),
                    lever = abut_scale(-0.5, abut_cross(span, total));
    *out = (bond_force){total, {abut_sub(lever, moment), abut_add(lever, moment)}, span};
    return false;
}

/* Returns how many bonds have broken. */
static double evaluate_bonds(void *data, size_t begin, size_t end)
{
    const bond_task *task = data;
    cement *self = task->self;
    double broken = 0;
    for (size_t k = begin; k < end; k++)
        broken += evaluate_bond(task->dem, self, self->local.at[k], &self->forces.at[k]);
    return broken;
}

void cement_evaluate(const step *now)
{
    const grains *dem = now->dem;
    for (size_t c = 0; c < dem->cements.count; c++) {
        cement *self = dem->cements.at[c];
        if (self->stale)
            relist(dem, self);
        abut_reals ended = {0};
        if (abut_parallel_sum(self->local.count, TASK_BONDS, evaluate_bonds, &(bond_task){dem, self}) > 0) {
            size_t kept = 0;
            for (size_t k = 0; k < self->local.count; k++) {
                const uint32_t bond = self->local.at[kept] = self->local.at[k];
                self->forces.at[kept] = self->forces.at[k];
                if (self->bonds.fates.at[bond] == ABUT_INTACT)
                    kept++;
                else
                    note_end(&ended, bond, self->bonds.fates.at[bond]);
            }
            self->local.count = self->forces.count = kept;
        }
        share_fates(dem, self, &ended);
    }
}

/* A bond with a ghost is evaluated on both ranks, and counts on that of its first grain. Where every rank has all the
 * grains, their wrenches are summed over the ranks, so only the first acts. */
static bool acts_here(const grains *dem, const cement *self)
{
    return self->bonds.state->ranks.owners || abut_rank(dem->scene) == 0;
}

contact_sums cement_apply(const step *now)
{
    const grains *dem = now->dem;
    contact_sums sums = {0};
    for (size_t c = 0; c < dem->cements.count; c++) {
        const cement *self = dem->cements.at[c];
        for (size_t k = 0; k < self->local.count && acts_here(dem, self); k++) {
            const bond_force *found = &self->forces.at[k];
            const uint32_t a = place_of(dem, self, self->local.at[k], 0), b = place_of(dem, self, self->local.at[k], 1);
            wrench_add(wrench_at(now, a), (wrench){-double4_of(found->force), double4_of(found->torques[0])});
            wrench_add(wrench_at(now, b), (wrench){double4_of(found->force), double4_of(found->torques[1])});
            sums.contacts++;
            sums.foreign += a >= dem->present;
            sums.virial += a < dem->present ? abut_dot(found->force, found->span) : 0;
        }
    }
    return sums;
}

/* The grains are still where the forces were found. */
abut_contact *cement_report(const grains *dem, abut_contact *contacts)
{
    for (size_t c = 0; c < dem->cements.count; c++) {
        const cement *self = dem->cements.at[c];
        for (size_t k = 0; k < self->local.count && acts_here(dem, self); k++) {
            const size_t bond = self->local.at[k];
            const bond_force *found = &self->forces.at[k];
            const grain_name a = self->names[self->bonds.pairs.at[2 * bond]],
                             b = self->names[self->bonds.pairs.at[2 * bond + 1]];
            const abut_vec3 neck = abut_madd(dem->bodies[place_of(dem, self, bond, 0)].x,
                                             abut_cement_beam(&self->bonds, bond)->neck, found->span);
            *contacts++ = (abut_contact){
                a.model,
                b.model,
                a.element,
                b.element,
                abut_unordered(abut_model_proxy(a.model, a.element), abut_model_proxy(b.model, b.element)),
                .feature = ABUT_CEMENT_FEATURE,
                .on_a = neck,
                .on_b = neck,
                .normal = abut_unit(found->span),
                .force = found->force};
        }
    }
    return contacts;
}
