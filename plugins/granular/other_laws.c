/* Contact laws from other plugins. They are called through abut_response, one contact at a time. */
#include "shapes.h"

/* A law's stiffness is sampled at this part of the smaller body's size. */
#define SAMPLED_DEPTH 0.05

/* The anchors are where the states last showed the bodies, since a law gets its motion apart from them. */
static abut_bond bond_of(const abut_touch *pair, abut_contact *contact, double share, double mass, double radius)
{
    abut_bond bond = {contact, pair, share, pair->distance, .mass = mass, .radius = radius};
    bond.distance += abut_model_anchor(contact->a, contact->i, contact->on_a, contact->normal, &bond.a);
    bond.distance += abut_model_anchor(contact->b, contact->j, contact->on_b, abut_neg(contact->normal), &bond.b);
    return bond;
}

static abut_touch touch_of(const grains *all, const abut_component *response, abut_contact *contacts, size_t count)
{
    const abut_model *a = contacts->a, *b = contacts->b;
    return (abut_touch){a, b, contacts, count, response, all->method->contact + a->skin + b->skin};
}

law other_law_bounds(const grains *all, const abut_component *response, const abut_model *a, const abut_model *b)
{
    double size = HUGE_VAL, mass = HUGE_VAL;
    for (uint32_t side = 0; side < 2; side++) {
        const model_scale *scale = &all->scales[(side ? b : a)->index];
        size = scale->kind != WALL && scale->least_size > 0 ? abut_min(size, scale->least_size) : size;
        mass = scale->kind != WALL && scale->least_mass > 0 ? abut_min(mass, scale->least_mass) : mass;
    }
    size = size < HUGE_VAL ? size : all->grain_size / 2;
    abut_contact contact = {a, b, .on_a = abut_model_point(a, 0, 0), .on_b = abut_model_point(b, 0, 0),
                            .normal = {0, 1, 0}};
    const abut_touch pair = touch_of(all, response, &contact, 1);
    const abut_bond bond = bond_of(&pair, &contact, 1, mass < HUGE_VAL ? mass : 0, size);
    const abut_contact_force sample =
        abut_bond_evaluate(&bond, (abut_contact_motion){SAMPLED_DEPTH * size, .step = abut_scene_dt(all->scene)});
    return (law){
        .kn = sample.normal_stiffness, .kt = sample.tangent_stiffness, .cn = sample.normal_damping, .other = response};
}

static abut_vec3 relative_velocity(const grains *all, const touch *own)
{
    const body *a = &all->bodies[own->bodies[0]], *b = &all->bodies[own->bodies[1]];
    return abut_add(own->drift[0], abut_sub(abut_add(b->v, abut_cross(b->spin, own->arms[1])),
                                            abut_add(a->v, abut_cross(a->spin, own->arms[0]))));
}

/* The touches of one couple. A trace keeps the contact's history as its shear, and counts its age as its closing speed.
 */
static void press_couple(const step *now, touch *touches, trace *traces, size_t count, double ahead)
{
    const roster *list = &now->all->shapes->now;
    const couple *of = &list->couples.at[touches->couple];
    abut_contact *contacts = ABUT_SCRATCH(abut_contact, count);
    double *shares = ABUT_SCRATCH_ZEROED(double, count);
    for (size_t k = 0; k < count; k++) {
        contacts[k] = contact_of_touch(of, &touches[k]);
        contacts[k].history = touches[k].before.shear;
        contacts[k].age = (uint32_t)abut_clamp(touches[k].before.closing, 0, INT32_MAX);
    }
    abut_touch pair = touch_of(now->all, list->laws.at[of->law].other, contacts, count);
    pair.shares = shares;
    abut_touch_select(&pair, shares);

    const double elapsed = now->when.elapsed;
    for (size_t k = 0; k < count; k++) {
        touch *own = &touches[k];
        const abut_vec3 velocity = relative_velocity(now->all, own);
        const abut_bond bond = bond_of(&pair, &contacts[k], shares[k] * own->share, own->mass, own->radius);
        const abut_contact_motion motion = {own->depth - ahead * abut_dot(velocity, own->normal), velocity,
                                            elapsed > 0 ? elapsed : now->h};
        const abut_contact_force answer =
            shares[k] > 0 ? abut_bond_evaluate(&bond, motion) : (abut_contact_force){.normal_stiffness = 0};
        own->force = answer.force;
        own->along = answer.normal_stiffness * elapsed + answer.normal_damping;
        own->across = answer.tangent_stiffness * elapsed;
        traces[k].after = (memory){.shear = abut_sub(answer.force, answer.transient), .closing = contacts[k].age + 1};
    }
}

void other_laws_press(const step *now, batch *own, touch *touches, double ahead)
{
    const roster *list = &now->all->shapes->now;
    for (size_t first = 0, end = 1; first < own->traces.count; first = end++) {
        while (end < own->traces.count && touches[end].couple == touches[first].couple)
            end++;
        const size_t mark = abut_scratch_mark();
        if (list->laws.at[list->couples.at[touches[first].couple].law].other)
            press_couple(now, touches + first, own->traces.at + first, end - first, ahead);
        abut_scratch_release(mark);
    }
}
