/* Asks a response for the force at one contact. */
#include "dynamics/system/forces.h"

#include <abut/scene.h>

abut_bond_force abut_bond_evaluate(const abut_bond *bond, double depth, abut_vec3 velocity, bool implicit)
{
    const abut_component *response = bond->touch->response;
    const abut_response *law = bond_response(bond);
    const abut_vec3 normal = bond->contact->normal;
    abut_bond_force made = {.along = 0};
    const double push = law->push(response->self, bond, depth, &made.along);
    made.force = abut_scale(push, normal);
    if (!law->grip || push <= 0)
        return made;
    const double pressing =
        implicit && bond->contact->age > 0 ? abut_max(0, abut_dot(bond->contact->history, normal)) : push;
    made.slip = abut_scale(abut_scene_dt(response->scene), abut_across(velocity, normal));
    made.across = made.along;
    made.force = abut_add(made.force, law->grip(response->self, bond, pressing, made.slip, &made.across));
    return made;
}
