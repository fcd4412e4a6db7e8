/* The forces on a system, and their derivative. */
#include <abut/dynamics.h>

#include <string.h>

enum { TASK_SLOTS = 128, MIDPOINT_ITERATIONS = 8 };

typedef struct evaluation {
    abut_system *system;
    double span;
    abut_vec3 *f;
    bool with_stiffness;
} evaluation;

/* Euler's equations by the implicit midpoint rule, which keeps the energy and the length of the angular momentum.
 * Newton's method solves I (m - w) + span/2 m x I m = 0 for the middle spin m. */
static abut_vec3 gyroscopic_torque(abut_mat3 inertia, abut_vec3 spin, double span)
{
    abut_vec3 middle = spin;
    for (uint32_t k = 0; k < MIDPOINT_ITERATIONS && span > 0; k++) {
        const abut_vec3 momentum = abut_apply(inertia, middle);
        const abut_vec3 residual =
            abut_madd(abut_apply(inertia, abut_sub(middle, spin)), span / 2, abut_cross(middle, momentum));
        const abut_mat3 slope =
            abut_mat_madd(abut_mat_mul(abut_mat_cross(middle), inertia), -1, abut_mat_cross(momentum));
        const abut_vec3 change = abut_apply(abut_mat_inverse(abut_mat_madd(inertia, span / 2, slope)), residual);
        middle = abut_sub(middle, change);
        if (abut_square(change) <= 1e-24 * abut_square(middle))
            break;
    }
    return abut_cross(abut_apply(inertia, middle), middle);
}

/* Sets the state's slots of f. */
static void evaluate_state(const evaluation *work, abut_state *state, abut_vec3 *f)
{
    if (state->loaded)
        memcpy(f, state->load, abut_slots(state) * sizeof *f);
    else
        memset(f, 0, abut_slots(state) * sizeof *f);
    const abut_vec3 gravity = state->component->node->gravity;
    for (size_t i = 0; i < state->count && state->mass; i++)
        f[i] = abut_madd(f[i], state->mass[i], gravity);
    for (size_t i = 0; i < state->count && state->true_inertia && state->inertia; i++) {
        const size_t slot = state->count + i;
        f[slot] = abut_add(f[slot], gyroscopic_torque(abut_state_inertia(state, i), state->v[slot], work->span));
    }

    abut_matrix *stiffness = work->with_stiffness && state->stiffness.start ? &state->stiffness : NULL;
    if (stiffness)
        memset(stiffness->block, 0, stiffness->start[abut_slots(state)] * sizeof *stiffness->block);
    for (size_t k = 0; k < state->forces.count; k++) {
        const abut_component *field = state->forces.at[k];
        ((const abut_force *)field->type->functions)->add(field->self, f, stiffness);
    }
}

static void evaluate_roots(void *data, size_t begin, size_t end)
{
    const evaluation *work = data;
    for (size_t i = begin; i < end; i++) {
        abut_state *state = work->system->roots.at[i];
        evaluate_state(work, state, work->f + state->slot);
    }
}

static void evaluate_states(evaluation *work)
{
    const abut_system *system = work->system;
    abut_parallel_for(system->roots.count, abut_grain(system->roots.count, system->slots, TASK_SLOTS), evaluate_roots,
                      work);
    for (size_t i = 0; i < system->mapped.count; i++) {
        abut_state *state = system->mapped.at[i];
        if (!abut_state_weighs_in(state))
            continue;
        const size_t mark = abut_scratch_mark();
        abut_vec3 *own = ABUT_SCRATCH(abut_vec3, abut_slots(state));
        evaluate_state(work, state, own);
        abut_state_pull(state, own, work->f + state->root->slot);
        abut_scratch_release(mark);
    }
}

/* The force along the spring's normal, and its derivative. */
static double push_of(const abut_spring *spring, double *stiffness)
{
    const abut_bond *bond = spring->bond;
    const abut_vec3 a = spring->moves_a ? abut_anchor_position(&bond->a) : abut_zero();
    const abut_vec3 b = spring->moves_b ? abut_anchor_position(&bond->b) : abut_zero();
    const double depth = spring->distance - abut_dot(abut_sub(b, a), bond->contact->normal);
    const abut_component *response = bond->touch->response;
    *stiffness = 0;
    return ((const abut_response *)response->type->functions)->push(response->self, bond, depth, stiffness);
}

void abut_system_force(abut_system *system, double span, double weight, abut_vec3 *f)
{
    evaluate_states(&(evaluation){system, span, f, false});
    for (size_t k = 0; k < system->springs.count; k++) {
        const abut_spring *spring = &system->springs.at[k];
        const abut_bond *bond = spring->bond;
        double stiffness = 0;
        const double push = push_of(spring, &stiffness);
        if (push == 0)
            continue;
        const abut_vec3 force = abut_scale(push, bond->contact->normal);
        bond->contact->force = abut_madd(bond->contact->force, weight, force);
        if (spring->moves_a)
            abut_anchor_apply(&bond->a, abut_neg(force), f + bond->a.state->root->slot);
        if (spring->moves_b)
            abut_anchor_apply(&bond->b, force, f + bond->b.state->root->slot);
    }
}

static void extend_row(abut_row *row, const abut_anchor *anchor, abut_vec3 direction, abut_term *terms)
{
    const abut_state *root = anchor->state->root;
    const size_t count = abut_anchor_terms(anchor, terms);
    for (const abut_term *term = terms; term < terms + count; term++) {
        row->slot[row->count] = (uint32_t)(root->slot + term->index);
        row->entry[row->count++] = abut_scale(term->weight, direction);
        if (root->rigid) {
            row->slot[row->count] = (uint32_t)(root->slot + root->count + term->index);
            row->entry[row->count++] = abut_cross(term->arm, direction);
        }
    }
}

static size_t widest_row(const abut_spring *spring)
{
    const abut_anchor *a = &spring->bond->a, *b = &spring->bond->b;
    return abut_anchor_width(a) * (a->state->root->rigid ? 2 : 1) +
           abut_anchor_width(b) * (b->state->root->rigid ? 2 : 1);
}

static void linearise_springs(abut_operator *matrix, abut_vec3 *f)
{
    const abut_system *system = matrix->system;
    size_t total = 0, widest = 0;
    for (size_t k = 0; k < system->springs.count; k++) {
        const size_t width = widest_row(&system->springs.at[k]);
        total += width;
        widest = width > widest ? width : widest;
    }
    matrix->rows = ABUT_SCRATCH(abut_row, system->springs.count);
    uint32_t *slots = ABUT_SCRATCH(uint32_t, total);
    abut_vec3 *entries = ABUT_SCRATCH(abut_vec3, total);
    abut_term *terms = ABUT_SCRATCH(abut_term, widest);
    for (size_t k = 0; k < system->springs.count; k++) {
        abut_row row = {.spring = &system->springs.at[k], .slot = slots, .entry = entries};
        const double push = push_of(row.spring, &row.stiffness);
        if (push == 0 && row.stiffness == 0)
            continue;
        abut_contact *contact = row.spring->bond->contact;
        contact->force = abut_madd(contact->force, push, contact->normal);
        if (row.spring->moves_a)
            extend_row(&row, &row.spring->bond->a, abut_neg(contact->normal), terms);
        if (row.spring->moves_b)
            extend_row(&row, &row.spring->bond->b, contact->normal, terms);
        abut_row_spread(&row, push, f);
        matrix->rows[matrix->row_count++] = row;
        slots += row.count;
        entries += row.count;
    }
}

abut_operator abut_system_linearise(abut_system *system, double span, abut_vec3 *f)
{
    abut_operator matrix = {.system = system, .inertia = ABUT_SCRATCH(abut_mat3 *, system->roots.count)};
    evaluate_states(&(evaluation){system, span, f, true});
    linearise_springs(&matrix, f);
    for (size_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        const bool turned = state->inertia && state->true_inertia;
        matrix.inertia[s] = turned ? ABUT_SCRATCH(abut_mat3, state->count) : state->inertia;
        for (size_t i = 0; i < state->count && turned; i++)
            matrix.inertia[s][i] = abut_state_inertia(state, i);
    }
    bool reaches_across = matrix.row_count > 0;
    for (size_t i = 0; i < system->mapped.count; i++)
        reaches_across |= abut_state_weighs_in(system->mapped.at[i]);
    matrix.coupled = reaches_across ? abut_system_vector(system) : NULL;
    return matrix;
}
