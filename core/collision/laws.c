/* Evaluates a law on vectors for one contact constraint, for the loops that take contacts one by one. */
#include <abut/law.h>

abut_contact_force abut_bond_evaluate_batched(const abut_bond *bond, abut_contact_motion motion, abut_history *after)
{
    const abut_component *response = bond->touch->response;
    const abut_law *law = abut_response_of(bond->touch)->batched;
    double material[ABUT_MATERIAL_WIDTH] = {0};
    if (law->mix)
        law->mix(response->self, &(abut_law_pair){.models = {bond->contact->a, bond->contact->b}}, material);
    const abut_contact4 contact = {.normal = vec3x4_all(bond->contact->normal),
                                   .velocity = vec3x4_all(motion.velocity),
                                   .depth = double4_all(motion.depth),
                                   .mass = double4_all(bond->mass),
                                   .radius = double4_all(bond->radius),
                                   .share = double4_all(bond->share),
                                   .spin = vec3x4_all(motion.spin)};
    enum { WIDTH = sizeof(abut_history) / sizeof(double) };
    double numbers[WIDTH] = {0};
    double4 history[WIDTH];
    if (bond->history)
        memcpy(numbers, bond->history, sizeof numbers);
    for (size_t k = 0; k < WIDTH; k++)
        history[k] = double4_all(numbers[k]);
    abut_force4 found;
    const double rate = 1 / (motion.step + 1e-200);
    law->evaluate(&(abut_law_batch){{response->self, material, motion.step, rate, 0, motion.implicit},
                                    1,
                                    &contact,
                                    &found,
                                    history,
                                    ABUT_HISTORY_VECTORS,
                                    ABUT_HISTORY_SCALARS});

    const bool in_range = motion.depth > -bond->range;
    for (size_t k = 0; k < WIDTH; k++)
        numbers[k] = in_range ? history[k][0] : 0;
    if (after)
        memcpy(after, numbers, sizeof numbers);
    if (!in_range)
        return (abut_contact_force){.normal_stiffness = 0};
    return (abut_contact_force){.force = vec3x4_lane(found.force, 0),
                                .normal_stiffness = found.normal_stiffness[0],
                                .normal_damping = found.normal_damping[0],
                                .tangent_stiffness = found.tangent_stiffness[0] +
                                                     (motion.step > 0 ? rate * found.tangent_damping[0] : 0),
                                .torque = vec3x4_lane(found.torque, 0)};
}
