/* Tries a response on two unequal balls that overlap. Of a contact law it checks the derivatives against finite
 * differences, and that the balls get the same force in either order. */
#include "verify.h"

enum { CASES = 12 };

#define TOLERANCE 0.02
#define STEP 1e-4 /* s */

typedef struct subject {
    trial *run;
    abut_bond bonds[2]; /* with the balls in either order */
} subject;

static abut_draft *draft_of(const trial *run, const abut_component_type *type, bool swapped)
{
    abut_draft *draft = trial_draft(run, "BruteForceBroadPhase", "ExactIntersection", 0.1, type);
    for (uint32_t k = 0; k < 2; k++) {
        const bool big = k == swapped;
        abut_draft_node(draft, big ? "A" : "B");
        abut_draft_add(draft, "EulerExplicitSolver");
        abut_draft_add(draft, "MechanicalObject");
        abut_draft_text(draft, "template", "Rigid3d");
        abut_draft_text(draft, "position", big ? "0 0 0 0 0 0 1" : "0.594 0.792 0 0 0 0 1");
        abut_draft_add(draft, "SphereCollisionModel");
        abut_draft_text(draft, "radius", big ? "0.6" : "0.4");
        abut_draft_add(draft, "ShapeMass");
        abut_draft_end(draft);
    }
    return draft;
}

/* The law's answer at a depth, for a speed of approach and a slip of b. */
static abut_contact_force ask(const abut_bond *bond, double depth, double approach, abut_vec3 slip)
{
    const abut_vec3 velocity = abut_madd(slip, -approach, bond->contact->normal);
    return abut_bond_evaluate(bond, (abut_contact_motion){depth, velocity, STEP});
}

static double push_at(const abut_bond *bond, double depth, double approach)
{
    return abut_dot(ask(bond, depth, approach, abut_zero()).force, bond->contact->normal);
}

static bool check_derivative(const trial *run, const char *name, double given, double wanted, double depth)
{
    return fabs(given - wanted) <= TOLERANCE * abut_max(fabs(given), fabs(wanted)) ||
           trial_fail(run, "at a depth of %.3g m it gives the %s as %.6g, but its force changes by %.6g", depth, name,
                      given, wanted);
}

static bool check_law(const subject *balls, double depth)
{
    const abut_bond *bond = &balls->bonds[0], *mirror = &balls->bonds[1];
    const abut_vec3 normal = bond->contact->normal, slip = abut_across(draw_point(balls->run, 1, false), normal);
    const double nudge = 1e-4 * depth, side = abut_dot(normal, mirror->contact->normal);
    const abut_contact_force still = ask(bond, depth, 0, abut_zero()), sliding = ask(bond, depth, 0.1, slip),
                             mirrored = ask(mirror, depth, 0.1, abut_scale(side, slip));
    const double size = abut_length(sliding.force);
    if (!isfinite(size + abut_length(still.force) + abut_length(ask(bond, -depth, 0.1, slip).force) +
                  abut_length(ask(bond, 0, 0, abut_zero()).force) + sliding.tangent_stiffness))
        return trial_fail(balls->run, "at a depth of %.3g m, or of 0, or at as great a gap, its force is not finite",
                          depth);
    if (abut_length(abut_madd(sliding.force, -side, mirrored.force)) > 1e-9 * size)
        return trial_fail(balls->run, "action and reaction differ: the force depends on which body comes first");
    if (abut_dot(sliding.force, slip) > 1e-9 * size)
        return trial_fail(balls->run, "its friction drives the slip, and does not oppose it");
    return check_derivative(balls->run, "stiffness", still.normal_stiffness,
                            (push_at(bond, depth + nudge, 0) - push_at(bond, depth - nudge, 0)) / (2 * nudge), depth) &&
           check_derivative(balls->run, "damping", still.normal_damping,
                            (push_at(bond, depth, nudge) - push_at(bond, depth, 0)) / nudge, depth);
}

static void try_depths(void *data)
{
    const subject *balls = data;
    if (!(push_at(&balls->bonds[0], 0.1, 0) > 0)) {
        trial_fail(balls->run, "it does not push apart two balls that overlap by a tenth of their size");
        return;
    }
    for (uint32_t k = 0; k < CASES && check_law(balls, pow(10, draw_between(balls->run, -5, -1))); k++)
        balls->run->found->cases++;
}

static void collide(void *scene)
{
    abut_scene_collide(scene);
}

/* Detects, and checks what the response's `select` has set. */
static bool check_selection(const trial *run, abut_scene *scene)
{
    size_t count = 0;
    if (abut_scene_call(scene, collide, scene) != ABUT_OK)
        return trial_fail(run, "it reports an error: %s", console_kept_error());
    const abut_touch *touch = abut_scene_touches(scene, &count);
    if (count != 1 || !(touch->shares[0] >= 0 && touch->shares[0] < HUGE_VAL) ||
        !(touch->friction >= 0 && touch->restitution >= 0))
        return trial_fail(run, "it sets a share, a friction or a restitution that is negative or not finite");
    return true;
}

void try_response(trial *run, const void *subject_type)
{
    const abut_component_type *type = subject_type;
    const abut_response_kind kind = ((const abut_response *)type->functions)->kind;
    abut_scene *scenes[2] = {0};
    subject balls = {run};
    bool going = true;
    for (uint32_t k = 0; k < 2 && going; k++) {
        size_t count = 0;
        scenes[k] = trial_load(run, draft_of(run, type, k));
        going = scenes[k] ? check_selection(run, scenes[k]) : trial_skip(run);
        if (!going || kind == ABUT_BY_NOBODY)
            continue;
        const abut_bond *bond = abut_scene_bonds(scenes[k], kind, &count);
        going = count == 1 || trial_fail(run, "it selects no contact of two balls that overlap");
        balls.bonds[k] = going ? *bond : balls.bonds[k];
    }
    run->found->cases += going && kind != ABUT_BY_FORCE;
    if (going && kind == ABUT_BY_FORCE)
        abut_scene_call(scenes[0], try_depths, &balls);
    abut_scene_free(scenes[0]);
    abut_scene_free(scenes[1]);
}
