/* Contact laws that are not batched. They are called through abut_response, one contact at a time. */
#include "shapes.h"

/* A law's stiffness is sampled at a depth of this fraction of the smaller body's size. */
#define SAMPLED_DEPTH 0.05

/* The anchors use the states' last published poses, which may lag; the law is given the motion separately. */
static abut_bond bond_of(const abut_touch *pair, abut_contact *contact, double share, double mass, double radius)
{
    abut_bond bond = {contact, pair, share, pair->distance, .mass = mass, .radius = radius};
    bond.distance += abut_model_anchor(contact->a, contact->i, contact->on_a, contact->normal, &bond.a);
    bond.distance += abut_model_anchor(contact->b, contact->j, contact->on_b, abut_neg(contact->normal), &bond.b);
    return bond;
}

static abut_touch touch_of(const grains *dem, const abut_component *response, abut_contact *contacts, size_t count)
{
    const abut_model *a = contacts->a, *b = contacts->b;
    return (abut_touch){a, b, contacts, count, response, dem->method->contact + a->skin + b->skin};
}

rates4 other_law_sample(const grains *dem, const law *by, const abut_model *a, const abut_model *b)
{
    double size = HUGE_VAL, mass = HUGE_VAL;
    for (uint32_t side = 0; side < 2; side++) {
        const model_scale *scale = &dem->scales[(side ? b : a)->index];
        size = scale->kind != WALL && scale->min_size > 0 ? abut_min(size, scale->min_size) : size;
        mass = scale->kind != WALL && scale->min_mass > 0 ? abut_min(mass, scale->min_mass) : mass;
    }
    size = size < HUGE_VAL ? size : dem->grain_size / 2;
    abut_contact contact = {a, b, .on_a = abut_model_point(a, 0, 0), .on_b = abut_model_point(b, 0, 0),
                            .normal = {0, 1, 0}};
    const abut_touch pair = touch_of(dem, by->response, &contact, 1);
    const abut_bond bond = bond_of(&pair, &contact, 1, mass < HUGE_VAL ? mass : 0, size);
    const abut_contact_force sample =
        abut_bond_evaluate(&bond, (abut_contact_motion){SAMPLED_DEPTH * size, .step = abut_scene_dt(dem->scene)});
    return (rates4){double4_all(sample.normal_stiffness), double4_all(sample.normal_damping),
                    double4_all(sample.tangent_stiffness)};
}

static abut_vec3 relative_velocity(const grains *dem, const contact_point *cp)
{
    const body *a = &dem->bodies[cp->bodies[0]], *b = &dem->bodies[cp->bodies[1]];
    return abut_add(cp->drift[0], abut_sub(abut_add(b->v, abut_cross(b->spin, cp->arms[1])),
                                           abut_add(a->v, abut_cross(a->spin, cp->arms[0]))));
}

/* Evaluates one candidate's points. The law's history is the layout's first vector, and its age the first scalar. */
static void evaluate(const step *now, contact_point *points, size_t count, double *numbers, double ahead)
{
    const grains *dem = now->dem;
    const pair_table *list = &dem->shapes->now;
    const candidate *cand = &list->cands.at[points->cand];
    abut_contact *contacts = ABUT_SCRATCH(abut_contact, count);
    double *shares = ABUT_SCRATCH_ZEROED(double, count);
    for (size_t k = 0; k < count; k++) {
        const past *before = &points[k].before;
        const abut_history history =
            before->numbers ? history_unpack(dem->history, before->numbers) : (abut_history){0};
        contacts[k] = contact_of_point(cand, &points[k]);
        contacts[k].history = abut_scale(before->sign, history.vectors[0]);
        contacts[k].age = (uint32_t)abut_clamp(history.scalars[0], 0, INT32_MAX);
    }
    abut_touch pair = touch_of(dem, list->laws.at[cand->law].response, contacts, count);
    pair.shares = shares;
    abut_touch_select(&pair, shares);

    const double elapsed = now->when.elapsed;
    for (size_t k = 0; k < count; k++) {
        contact_point *cp = &points[k];
        const abut_vec3 velocity = relative_velocity(dem, cp),
                        spin = abut_add(cp->drift[1],
                                        abut_sub(dem->bodies[cp->bodies[1]].spin, dem->bodies[cp->bodies[0]].spin));
        const abut_bond bond = bond_of(&pair, &contacts[k], shares[k] * cp->share, cp->mass, cp->radius);
        const abut_contact_motion motion = {cp->depth - ahead * abut_dot(velocity, cp->normal), velocity,
                                            elapsed > 0 ? elapsed : now->h, .spin = spin};
        const abut_contact_force answer =
            shares[k] > 0 ? abut_bond_evaluate(&bond, motion) : (abut_contact_force){.normal_stiffness = 0};
        cp->force = answer.force;
        cp->torque = answer.torque;
        cp->along = answer.normal_stiffness * elapsed + answer.normal_damping;
        cp->across = answer.tangent_stiffness * elapsed;
        cp->about = 0;
        history_pack(dem->history, &(abut_history){{abut_sub(answer.force, answer.transient)}, {contacts[k].age + 1}},
                     numbers + k * dem->history.width);
    }
}

void other_laws_forces(const step *now, contact_point *points, size_t count, double *numbers, double ahead)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && points[end].cand == points[first].cand)
            end++;
        const size_t mark = abut_scratch_mark();
        evaluate(now, points + first, end - first, numbers + first * now->dem->history.width, ahead);
        abut_scratch_release(mark);
    }
}
