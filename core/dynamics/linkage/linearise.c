/* Turns joints into linear rows for one sub-step. */
#include <abut/linkage.h>

#include <assert.h>

/* A whole step closes a gap by at most this much, in radians or as a part of the joint's lever. */
#define MAX_CORRECTION 0.1
/* The least part of a spring that is implicit. */
#define MIN_IMPLICIT 1e-3
/* A row is dropped if its bodies' freedom along it is below this part of their freedom in all directions. */
#define LOCKED 1e-14
/* A hard row yields by at least this part of what its bodies would, or rounding would hide it. */
#define MIN_YIELD 1e-13
/* Under its island's weight a constraint yields by this part of a coordinate, which is a thousand roundings. At very
 * short steps a closed loop would otherwise show those as forces. */
#define WEIGHED_YIELD 2e-13

uint32_t abut_joint_evaluate(const abut_component *component, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const abut_joint_kind *kind = component->type->functions;
    const abut_rigid_joint *joint = &((const abut_joint_list *)component->self)->at[k];
    uint32_t count = 0;
    if (kind->pinned) {
        const abut_vec3 a = abut_joint_anchor(joint, poses, 0), b = abut_joint_anchor(joint, poses, 1);
        for (; count < 3; count++)
            rows[count] =
                abut_joint_row_along(abut_along(abut_sub(b, a), count), abut_vec_from(count, 1, 0, 0), poses, a, b);
    }
    count += kind->evaluate ? kind->evaluate(component->self, k, poses, rows + count) : 0;
    assert(count <= ABUT_JOINT_ROWS);
    return count;
}

bool abut_linkage_holds(const abut_linkage_joint *joint)
{
    const abut_rigid_joint *of = joint->of;
    bool holds = !of->broken;
    for (uint32_t b = 0; b < of->body_count; b++)
        holds &= !of->root[b] || !abut_state_is_absent(of->root[b], of->index[b]);
    return holds;
}

static uint32_t evaluate(const abut_linkage *self, const abut_linkage_joint *joint, bool at_end, abut_joint_row *rows)
{
    abut_motion poses[ABUT_JOINT_BODIES];
    for (uint32_t b = 0; b < joint->of->body_count; b++)
        if (joint->body[b] == ABUT_NONE)
            poses[b] = (abut_motion){.q = abut_quat_identity()};
        else
            poses[b] = at_end ? self->bodies.at[joint->body[b]].end : self->bodies.at[joint->body[b]].start;
    return abut_joint_evaluate(joint->component, joint->index, poses, rows);
}

/* A trial pose may be so far off that a hinge would miscount its turns. A gear also evaluates the joints it couples. */
static void restore_coordinates(const abut_linkage *self, const abut_linkage_joint *joint)
{
    joint->of->coordinate = joint->coordinate;
    for (size_t j = 0; joint->of->body_count > 2 && j < self->joints.count; j++)
        self->joints.at[j].of->coordinate = self->joints.at[j].coordinate;
}

uint32_t abut_linkage_evaluate(const abut_linkage *linkage, const abut_linkage_joint *joint, bool at_end,
                               abut_joint_row *rows)
{
    const uint32_t count = abut_linkage_holds(joint) ? evaluate(linkage, joint, at_end, rows) : 0;
    restore_coordinates(linkage, joint);
    return count;
}

static double trace_of(const abut_mat3 *m)
{
    return m->x.x + m->y.y + m->z.z;
}

/* Sets J, with one entry for a body that is named twice. */
static void set_jacobian(const abut_linkage_joint *joint, const abut_joint_row *given, abut_linkage_row *row)
{
    for (uint32_t b = 0; b < joint->of->body_count; b++) {
        if (joint->body[b] == ABUT_NONE)
            continue;
        uint32_t k = 0;
        while (k < row->count && row->body[k] != joint->body[b])
            k++;
        row->count += k == row->count;
        row->body[k] = joint->body[b];
        row->jacobian[k][0] = abut_add(row->jacobian[k][0], given->linear[b]);
        row->jacobian[k][1] = abut_add(row->jacobian[k][1], given->angular[b]);
    }
}

/* How far a unit force along a row moves it, if its bodies are otherwise free. It is 0 if projections lock it. */
static double freedom_of(const abut_linkage *self, const abut_linkage_row *row)
{
    double along = 0, in_all = 0;
    for (uint32_t b = 0; b < row->count; b++) {
        const abut_linkage_body *body = &self->bodies.at[row->body[b]];
        const abut_vec3 linear = row->jacobian[b][0], angular = row->jacobian[b][1];
        along += abut_dot(linear, abut_apply(body->compliance[0], linear)) +
                 abut_dot(angular, abut_apply(body->compliance[1], angular));
        in_all +=
            abut_square(linear) * trace_of(&body->compliance[0]) +
            (abut_square(angular) + abut_square(linear) * body->radius * body->radius) * trace_of(&body->compliance[1]);
    }
    return along > LOCKED * in_all ? along : 0;
}

/* The same if the bodies' masses lay a lever from their centres. A slender body turns far more freely about its length,
 * but a hard row should not yield the more for that. */
static double nominal_freedom(const abut_linkage *self, const abut_linkage_row *row, double lever, double freedom)
{
    double sum = 0;
    for (uint32_t b = 0; b < row->count && lever > 0; b++)
        sum += (abut_square(row->jacobian[b][0]) + abut_square(row->jacobian[b][1]) / (lever * lever)) *
               trace_of(&self->bodies.at[row->body[b]].compliance[0]) / 3;
    return sum > 0 ? abut_min(sum, freedom) : freedom;
}

/* Sets a row's target and compliance. A spring is implicit only as far as stability needs, since that damps it. */
static void set_law(const abut_row *given, double freedom, double h, abut_linkage_row *row)
{
    row->base = h * given->speed;
    row->hard = given->stiffness == HUGE_VAL || given->damping == HUGE_VAL;
    if (given->stiffness == HUGE_VAL) {
        row->base -= given->error;
        row->bending = 1;
    } else if (!row->hard) {
        const double implicit = abut_clamp(1 - 1 / (given->stiffness * freedom + 1e-290), MIN_IMPLICIT, 1);
        row->compliance = 1 / (implicit * given->stiffness + given->damping / h);
        row->base -= row->compliance * given->stiffness * given->error;
        row->bending = row->compliance * given->stiffness * implicit;
    }
}

/* The least mass among a joint's bodies, or `otherwise`. */
static double lightest_of(const abut_linkage *self, const abut_linkage_joint *joint, double otherwise)
{
    double min = otherwise;
    for (uint32_t b = 0; b < joint->of->body_count; b++)
        if (joint->body[b] != ABUT_NONE && self->bodies.at[joint->body[b]].mass > 0)
            min = abut_min(min, self->bodies.at[joint->body[b]].mass);
    return min;
}

/* The compliance at which the rounding of a row's error gives a negligible force. It is 0 without gravity. */
static double rounding_compliance(const abut_linkage *self, const abut_linkage_row *row, double island_mass)
{
    const abut_linkage_body *body = &self->bodies.at[row->body[row->count - 1]];
    const bool turns = abut_square(row->reaction[0]) == 0;
    const double load = island_mass * abut_length(body->root->component->node->gravity) *
                        (turns ? self->joints.at[row->joint].lever : 1);
    return load > 0 ? row->bending * WEIGHED_YIELD * (turns ? 1 : abut_length(body->start.x)) / load : 0;
}

static void add_rows(abut_linkage *self, abut_linkage_joint *joint, const abut_linkage_step *step, double island_mass)
{
    abut_joint_row given[ABUT_JOINT_ROWS];
    const uint32_t count = abut_linkage_evaluate(self, joint, false, given);
    const abut_vec3 arm = joint->body[1] == ABUT_NONE
                              ? abut_zero()
                              : abut_rotate(self->bodies.at[joint->body[1]].start.q, joint->of->local[1]);
    const double share = island_mass > 0 ? lightest_of(self, joint, island_mass) / island_mass : 1;
    joint->first_row = (uint32_t)self->rows.count;
    for (uint32_t r = 0; r < count; r++) {
        const abut_row *law = &given[r].row;
        if (law->stiffness == 0 && law->damping == 0)
            continue;
        abut_linkage_row row = {
            (uint32_t)(joint - self->joints.at),
            r,
            .reaction = {given[r].linear[1], abut_sub(given[r].angular[1], abut_cross(arm, given[r].linear[1]))},
            .error = law->error,
            .curvature = given[r].curvature,
            .low = law->low,
            .high = law->high,
            .force = abut_clamp(joint->of->force[r], law->low, law->high)};
        set_jacobian(joint, &given[r], &row);
        const double freedom = freedom_of(self, &row);
        if (freedom == 0)
            continue;
        set_law(law, freedom, step->h, &row);
        const double of_island = nominal_freedom(self, &row, joint->lever, freedom) * share,
                     yield = abut_clamp(rounding_compliance(self, &row, island_mass), of_island / step->hardness,
                                        of_island);
        row.compliance = abut_max(row.compliance, abut_max(yield, MIN_YIELD * freedom));
        row.saturated = row.force == row.low || row.force == row.high;
        ABUT_PUSH(self->rows, row);
    }
    joint->row_count = (uint32_t)self->rows.count - joint->first_row;
}

/* The length that counts as 1 along a row: 1 rad if it measures an angle. Infinity if nothing gives it a scale. */
static double scale_of(const abut_linkage *self, const abut_linkage_row *row)
{
    if (abut_square(row->reaction[0]) == 0)
        return 1;
    const double length = self->joints.at[row->joint].lever + (row->curvature > 0 ? 1 / row->curvature : 0);
    return length > 0 ? length : HUGE_VAL;
}

/* Whether a row is a constraint, and has an error that its bounds let it correct. */
static bool is_violated(const abut_linkage_row *row)
{
    return row->hard && row->bending > 0 && (row->error < 0 ? row->high > 0 : row->low < 0);
}

/* Slows the closing of an island's gaps, all by one factor, so that rows which repeat each other still agree. */
static void limit_closing(const abut_linkage *self, size_t first_row, const abut_linkage_step *step)
{
    abut_linkage_row *const begin = self->rows.at + first_row, *const end = self->rows.at + self->rows.count;
    double fraction = 1;
    for (const abut_linkage_row *row = begin; row < end; row++) {
        const double lever = abut_square(row->reaction[0]) > 0 ? 1 : self->joints.at[row->joint].lever,
                     allowed = step->h * abut_min(MAX_CORRECTION * scale_of(self, row) / step->whole,
                                                  lever > 0 ? step->max_closing / lever : HUGE_VAL);
        if (is_violated(row) && fraction * fabs(row->error) > allowed)
            fraction = allowed / fabs(row->error);
    }
    for (abut_linkage_row *row = begin; row < end && fraction < 1; row++)
        row->base += is_violated(row) ? (1 - fraction) * row->error : 0;
}

void abut_linkage_linearise(abut_linkage *linkage, const abut_linkage_step *step)
{
    linkage->rows.count = 0;
    abut_linkage_joint *const last = linkage->joints.at + linkage->joints.count;
    for (abut_linkage_joint *begin = linkage->joints.at, *end = begin; begin < last; begin = end) {
        double mass = 0; /* a body counts once for each of its joints */
        for (; end < last && end->island == begin->island; end++)
            for (uint32_t side = 0; side < 2; side++)
                mass += end->body[side] == ABUT_NONE ? 0 : linkage->bodies.at[end->body[side]].mass;
        for (abut_linkage_joint *joint = begin; joint < end; joint++)
            add_rows(linkage, joint, step, mass);
        if (linkage->rows.count > begin->first_row)
            limit_closing(linkage, begin->first_row, step);
    }
}

double abut_linkage_aim(abut_linkage *linkage)
{
    double change = 0;
    for (const abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count;
         joint++) {
        abut_joint_row later[ABUT_JOINT_ROWS];
        if (joint->row_count == 0 || abut_linkage_evaluate(linkage, joint, true, later) == 0)
            continue;
        abut_linkage_row *rows = linkage->rows.at + joint->first_row;
        for (abut_linkage_row *row = rows; row < rows + joint->row_count; row++) {
            const double bend = later[row->number].row.error - row->error - abut_linkage_moved(linkage, row);
            if (row->hard && !row->saturated)
                change = abut_max(change, row->bending * fabs(bend - row->bend) / scale_of(linkage, row));
            row->bend = bend;
        }
    }
    return change;
}

void abut_linkage_record(abut_linkage *linkage, double part)
{
    for (abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count; joint++) {
        abut_rigid_joint *of = joint->of;
        memset(of->force, 0, sizeof of->force);
        for (uint32_t r = 0; r < joint->row_count; r++) {
            const abut_linkage_row *row = &linkage->rows.at[joint->first_row + r];
            of->force[row->number] = row->force;
            of->reaction = abut_madd(of->reaction, part * row->force, row->reaction[0]);
            of->torque = abut_madd(of->torque, part * row->force, row->reaction[1]);
        }
        abut_joint_row rows[ABUT_JOINT_ROWS];
        evaluate(linkage, joint, true, rows); /* a hinge counts its turns */
    }
}
