/* Tries one cell of the IntersectionMap on seeded and on degenerate poses. Each is also given in the other order, after
 * a rigid motion, and at other scales. */
#include "verify.h"

enum { SEEDED = 40, AXES = 3, GAPS = 3, TURNS = 4, DEGENERATE = (AXES * GAPS + 1) * TURNS, VARIANTS = 5 };

#define ALARM 0.3 /* m, before scaling */
/* As parts of the two shapes' size: how far a gap may be out, and how far where the reference is sampled. */
#define FINE 1e-6
#define COARSE 0.04

/* A contact as if A were its first side, and the scene had not been moved or scaled. */
typedef struct answer {
    bool found;
    double gap;
    abut_vec3 normal, on[2];
} answer;

typedef struct rig {
    trial *own;
    const pairing *pair;
    variant variants[VARIANTS];
    abut_scene *scenes[VARIANTS];
    sampling shapes[2]; /* in the first of those */
    double size;
    bool to_plane; /* the second is one, which cannot move */

    abut_motion poses[2]; /* of the present case */
    bool seeded;
    answer first;
    bool has_one_depth; /* shapes that are not both convex may overlap in several ways */
} rig;

static abut_motion varied(const variant *how, abut_motion pose)
{
    return (abut_motion){abut_scale(how->scale, abut_add(how->motion.x, abut_rotate(how->motion.q, pose.x))),
                         abut_quat_mul(how->motion.q, pose.q)};
}

static abut_draft *draft_of(const rig *work, const variant *how)
{
    return specimens_draft(work->own, work->pair, how, ALARM,
                           (const abut_motion[]){varied(how, work->poses[0]), varied(how, work->poses[1])});
}

static answer answer_of(const variant *how, const abut_contact *contact)
{
    const bool turned = contact->a->index != how->swapped;
    answer made = {true, contact->gap / how->scale,
                   abut_unrotate(how->motion.q, abut_scale(turned ? -1 : 1, contact->normal))};
    for (size_t k = 0; k < 2; k++)
        made.on[k ^ turned] = abut_unrotate(
            how->motion.q, abut_sub(abut_scale(1 / how->scale, k ? contact->on_b : contact->on_a), how->motion.x));
    return made;
}

/* Sets the deepest contact. */
static bool ask(const rig *work, size_t v, answer *deepest)
{
    const variant *how = &work->variants[v];
    abut_scene *scene = work->scenes[v];
    trial_show(work->own, draft_of(work, how));
    for (size_t k = 0; k < 2; k++)
        abut_body_move(scene, abut_scene_body(scene, k ? "/B" : "/A", 0), varied(how, work->poses[k]));
    const abut_contact *contacts = NULL;
    size_t count = 0;
    if (!trial_detect(work->own, scene, &contacts, &count))
        return false;
    *deepest = (answer){.gap = HUGE_VAL};
    for (size_t k = 0; k < count; k++) {
        const answer each = answer_of(how, &contacts[k]);
        if (!isfinite(each.gap + abut_square(each.on[0]) + abut_square(each.on[1])))
            return trial_fail(work->own, "a contact's points or normal are not finite");
        if (fabs(abut_length(each.normal) - 1) > FINE)
            return trial_fail(work->own, "a normal has the length %.9g, and not 1", abut_length(each.normal));
        *deepest = each.gap < deepest->gap ? each : *deepest;
    }
    return deepest->gap <= ALARM + FINE * work->size || count == 0 ||
           trial_fail(work->own, "there is a contact at a gap of %.9g, which is beyond abut_reach",
                      deepest->gap * how->scale);
}

/* A method that promises no true gaps may miss a pair or see it as further apart, but not as nearer. */
static bool check_gap(const rig *work, reference wanted)
{
    const answer *given = &work->first;
    const double slack = (wanted.sampled ? COARSE : FINE) * work->size;
    const bool exact = wanted.whole || wanted.gap > slack, promised = work->pair->method->flags & ABUT_TRUE_GAPS;
    if (!given->found)
        return !promised || wanted.gap > ALARM - slack ||
               trial_fail(work->own, "there is no contact, but the gap is %.9g", wanted.gap);
    if ((exact && (promised || wanted.gap > slack) && given->gap < wanted.gap - slack) ||
        (promised && given->gap > (exact ? wanted.gap : abut_max(wanted.gap, 0)) + slack))
        return trial_fail(work->own, "the least gap is %.9g, but should be %s%.9g", given->gap,
                          wanted.sampled ? "about " : "", wanted.gap);
    for (size_t k = 0; k < 2 && promised && exact; k++) {
        const double off = reference_distance(&work->shapes[k], given->on[k]);
        if (fabs(off) > (wanted.sampled ? slack : 100 * slack))
            return trial_fail(work->own, "the deepest contact's point on /%c is %.9g from its surface", "AB"[k], off);
    }
    return true;
}

static void consult(void *data)
{
    rig *work = data;
    const reference wanted = reference_gap(&work->shapes[0], &work->shapes[1]);
    work->has_one_depth = wanted.whole;
    if (!isnan(wanted.gap))
        check_gap(work, wanted);
}

/* In a degenerate pose several normals may be right, and rounding may decide whether a method's rules see a pair. */
static bool check_alike(const rig *work, const variant *how, const answer *given)
{
    const answer *first = &work->first;
    const bool sampled = work->shapes[0].nest.order || work->shapes[1].nest.order;
    const double slack = (sampled ? COARSE : FINE) * work->size;
    if (!work->seeded && !(work->pair->method->flags & ABUT_TRUE_GAPS))
        return true;
    const double deepest = work->has_one_depth ? -HUGE_VAL : 0;
    if (fabs(abut_clamp(given->gap, deepest, ALARM) - abut_clamp(first->gap, deepest, ALARM)) > slack)
        return trial_fail(work->own, "%s, the least gap is %.9g and not %.9g", how->name, given->gap * how->scale,
                          first->gap * how->scale);
    const double turn = abut_distance(given->normal, first->normal);
    return !work->seeded || !given->found || !first->found || first->gap < slack || turn <= sqrt(slack / work->size) ||
           trial_fail(work->own, "%s, the deepest contact's normal differs by %.3g", how->name, turn);
}

static bool try_pose(rig *work)
{
    if (!ask(work, 0, &work->first) || abut_scene_call(work->scenes[0], consult, work) != ABUT_OK ||
        *work->own->found->fault)
        return false;
    for (size_t v = 1; v < VARIANTS; v++) {
        answer given;
        if (!ask(work, v, &given) || !check_alike(work, &work->variants[v], &given))
            return false;
    }
    work->own->found->cases++;
    return true;
}

static void draw_poses(rig *work)
{
    const bool planar = work->pair->planar;
    const double apart = draw_between(work->own, 0.4, 1.1) * work->size;
    work->poses[0] = (abut_motion){draw_point(work->own, 0.2, planar), draw_turn(work->own, planar)};
    work->poses[1] =
        (abut_motion){abut_scale(apart, abut_unit(draw_point(work->own, 1, planar))), draw_turn(work->own, planar)};
    if (work->to_plane)
        work->poses[0].x = work->poses[1].x;
}

/* How far a model reaches along an axis from its frame. */
static double reach_of(const sampling *shape, abut_quat turn, abut_vec3 way)
{
    const abut_model *model = shape->model;
    if (!model->shape->support || !model->state->rigid)
        return 0.5 * shape->size;
    const abut_vec3 own = abut_unrotate(turn, way);
    return abut_dot(model->shape->support(model, 0, own), own) + abut_model_radius(model, 0);
}

/* Axes that are alike, all but alike, or a quarter or an eighth of a turn apart. The centres are on one axis, with a
 * gap, none or an overlap, or else coincide. */
static void take_degenerate_poses(rig *work, size_t k)
{
    static const double angles[TURNS] = {0, 1e-9, ABUT_PI / 2, ABUT_PI / 4}, gaps[GAPS] = {0.1, 0, -0.05};
    const size_t place = k / TURNS;
    const abut_quat turn = abut_quat_from_rotvec(abut_vec(0, 0, angles[k % TURNS]));
    const abut_vec3 way = abut_vec_from((uint32_t)(place % (work->pair->planar ? 2 : AXES)), 1, 0, 0);
    const double apart = place == (size_t)AXES * GAPS
                             ? 0
                             : reach_of(&work->shapes[0], abut_quat_identity(), way) +
                                   reach_of(&work->shapes[1], turn, abut_neg(way)) + gaps[place / AXES];
    work->poses[work->to_plane] = (abut_motion){.q.w = 1};
    work->poses[!work->to_plane] = (abut_motion){abut_scale(apart, way), turn};
}

static void prepare_shapes(void *data)
{
    rig *work = data;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(work->scenes[0], &count);
    for (size_t k = 0; k < 2; k++) {
        work->shapes[k] = reference_prepare(models[k]);
        work->size += work->shapes[k].size;
        work->to_plane = models[k]->outwards != NULL;
        if (!reference_check_support(work->own, &work->shapes[k]) || !faces_check(work->own, &work->shapes[k]))
            return;
    }
}

/* One that leaves a plane where it is. */
static abut_motion draw_motion(rig *work)
{
    const bool planar = work->pair->planar;
    const abut_motion any = {draw_point(work->own, 100, planar), draw_turn(work->own, planar)};
    const abut_vec3 *normal =
        work->shapes[0].model->outwards ? work->shapes[0].model->outwards : work->shapes[1].model->outwards;
    return normal
               ? (abut_motion){abut_across(any.x, *normal), abut_quat_from_rotvec(abut_scale(planar ? 0 : 1, *normal))}
               : any;
}

/* Most shapes refuse to be on particles, or on a frame, and nothing is said of that. */
static bool load_variants(rig *work)
{
    const abut_motion none = {.q.w = 1};
    work->poses[0] = work->poses[1] = none;
    work->variants[0] = (variant){"", 1, false, none};
    work->scenes[0] = trial_load(work->own, draft_of(work, work->variants));
    if (!work->scenes[0] && !work->pair->of[0].on_particles && !work->pair->of[1].on_particles)
        return trial_fail(work->own, "its scene does not load, so a type needs an `example`: %s", console_kept_error());
    if (!work->scenes[0] || abut_scene_call(work->scenes[0], prepare_shapes, work) != ABUT_OK ||
        *work->own->found->fault)
        return false;
    for (size_t k = 0; k < 2; k++)
        if (work->shapes[k].model->outwards && work->pair->of[k].on_particles)
            return false;
    work->variants[1] = (variant){"with the bodies in this order", 1, true, none};
    work->variants[2] = (variant){"after both are moved alike", 1, false, draw_motion(work)};
    work->variants[3] = (variant){"at a millionth of the size", 1e-6, false, none};
    work->variants[4] = (variant){"at a thousand times the size", 1e3, false, none};
    for (size_t v = 1; v < VARIANTS; v++) {
        work->scenes[v] = trial_load(work->own, draft_of(work, &work->variants[v]));
        if (!work->scenes[v])
            return trial_fail(work->own, "%s, its scene does not load: %s", work->variants[v].name,
                              console_kept_error());
    }
    return true;
}

void try_pairing(trial *own, const void *subject)
{
    rig work = {own, subject};
    bool going = load_variants(&work);
    for (size_t k = 0; k < SEEDED + DEGENERATE && going; k++) {
        work.seeded = k < SEEDED;
        if (work.seeded)
            draw_poses(&work);
        else
            take_degenerate_poses(&work, k - SEEDED);
        going = try_pose(&work);
    }
    for (size_t v = 0; v < VARIANTS; v++)
        abut_scene_free(work.scenes[v]);
}
