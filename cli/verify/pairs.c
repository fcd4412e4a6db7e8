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
    trial *run;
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

static abut_draft *draft_of(const rig *bench, const variant *how)
{
    return specimens_draft(bench->run, bench->pair, how, ALARM,
                           (const abut_motion[]){varied(how, bench->poses[0]), varied(how, bench->poses[1])});
}

static answer answer_of(const variant *how, const abut_contact *contact)
{
    const bool turned = contact->a->index != how->swapped;
    answer result = {true, contact->gap / how->scale,
                     abut_unrotate(how->motion.q, abut_scale(turned ? -1 : 1, contact->normal))};
    for (size_t k = 0; k < 2; k++)
        result.on[k ^ turned] = abut_unrotate(
            how->motion.q, abut_sub(abut_scale(1 / how->scale, k ? contact->on_b : contact->on_a), how->motion.x));
    return result;
}

/* Sets the deepest contact. */
static bool ask(const rig *bench, size_t v, answer *deepest)
{
    const variant *how = &bench->variants[v];
    abut_scene *scene = bench->scenes[v];
    trial_show(bench->run, draft_of(bench, how));
    for (size_t k = 0; k < 2; k++)
        abut_body_move(scene, abut_scene_body(scene, k ? "/B" : "/A", 0), varied(how, bench->poses[k]));
    const abut_contact *contacts = NULL;
    size_t count = 0;
    if (!trial_detect(bench->run, scene, &contacts, &count))
        return false;
    *deepest = (answer){.gap = HUGE_VAL};
    for (size_t k = 0; k < count; k++) {
        const answer contact = answer_of(how, &contacts[k]);
        if (!isfinite(contact.gap + abut_square(contact.on[0]) + abut_square(contact.on[1])))
            return trial_fail(bench->run, "a contact's points or normal are not finite");
        if (fabs(abut_length(contact.normal) - 1) > FINE)
            return trial_fail(bench->run, "a normal has the length %.9g, and not 1", abut_length(contact.normal));
        *deepest = contact.gap < deepest->gap ? contact : *deepest;
    }
    return deepest->gap <= ALARM + FINE * bench->size || count == 0 ||
           trial_fail(bench->run, "there is a contact at a gap of %.9g, which is beyond abut_reach",
                      deepest->gap * how->scale);
}

/* A method that promises no true gaps may miss a pair or see it as further apart, but not as nearer. */
static bool check_gap(const rig *bench, reference wanted)
{
    const answer *given = &bench->first;
    const double slack = (wanted.sampled ? COARSE : FINE) * bench->size;
    const bool exact = wanted.whole || wanted.gap > slack, promised = bench->pair->method->flags & ABUT_TRUE_GAPS;
    if (!given->found)
        return !promised || wanted.gap > ALARM - slack ||
               trial_fail(bench->run, "there is no contact, but the gap is %.9g", wanted.gap);
    if ((exact && (promised || wanted.gap > slack) && given->gap < wanted.gap - slack) ||
        (promised && given->gap > (exact ? wanted.gap : abut_max(wanted.gap, 0)) + slack))
        return trial_fail(bench->run, "the least gap is %.9g, but should be %s%.9g", given->gap,
                          wanted.sampled ? "about " : "", wanted.gap);
    for (size_t k = 0; k < 2 && promised && exact; k++) {
        const double off = reference_distance(&bench->shapes[k], given->on[k]);
        if (fabs(off) > (wanted.sampled ? slack : 100 * slack))
            return trial_fail(bench->run, "the deepest contact's point on /%c is %.9g from its surface", "AB"[k], off);
    }
    return true;
}

static void consult(void *data)
{
    rig *bench = data;
    const reference wanted = reference_gap(&bench->shapes[0], &bench->shapes[1]);
    bench->has_one_depth = wanted.whole;
    if (!isnan(wanted.gap))
        check_gap(bench, wanted);
}

/* In a degenerate pose several normals may be right, and rounding may decide whether a method's rules see a pair. */
static bool check_alike(const rig *bench, const variant *how, const answer *given)
{
    const answer *first = &bench->first;
    const bool sampled = bench->shapes[0].bvh.order || bench->shapes[1].bvh.order;
    const double slack = (sampled ? COARSE : FINE) * bench->size;
    if (!bench->seeded && !(bench->pair->method->flags & ABUT_TRUE_GAPS))
        return true;
    const double deepest = bench->has_one_depth ? -HUGE_VAL : 0;
    if (fabs(abut_clamp(given->gap, deepest, ALARM) - abut_clamp(first->gap, deepest, ALARM)) > slack)
        return trial_fail(bench->run, "%s, the least gap is %.9g and not %.9g", how->name, given->gap * how->scale,
                          first->gap * how->scale);
    const double turn = abut_distance(given->normal, first->normal);
    return !bench->seeded || !given->found || !first->found || first->gap < slack ||
           turn <= sqrt(slack / bench->size) ||
           trial_fail(bench->run, "%s, the deepest contact's normal differs by %.3g", how->name, turn);
}

static bool try_pose(rig *bench)
{
    if (!ask(bench, 0, &bench->first) || abut_scene_call(bench->scenes[0], consult, bench) != ABUT_OK ||
        *bench->run->found->fault)
        return false;
    for (size_t v = 1; v < VARIANTS; v++) {
        answer given;
        if (!ask(bench, v, &given) || !check_alike(bench, &bench->variants[v], &given))
            return false;
    }
    bench->run->found->cases++;
    return true;
}

static void draw_poses(rig *bench)
{
    const bool planar = bench->pair->planar;
    const double apart = draw_between(bench->run, 0.4, 1.1) * bench->size;
    bench->poses[0] = (abut_motion){draw_point(bench->run, 0.2, planar), draw_turn(bench->run, planar)};
    bench->poses[1] =
        (abut_motion){abut_scale(apart, abut_unit(draw_point(bench->run, 1, planar))), draw_turn(bench->run, planar)};
    if (bench->to_plane)
        bench->poses[0].x = bench->poses[1].x;
}

/* How far a model reaches along an axis from its frame. */
static double reach_of(const sampling *shape, abut_quat turn, abut_vec3 direction)
{
    const abut_model *model = shape->model;
    if (!model->shape->support || !model->state->rigid)
        return 0.5 * shape->size;
    const abut_vec3 local = abut_unrotate(turn, direction);
    return abut_dot(model->shape->support(model, 0, local), local) + abut_model_radius(model, 0);
}

/* Axes that are alike, all but alike, or a quarter or an eighth of a turn apart. The centres are on one axis, with a
 * gap, none or an overlap, or else coincide. */
static void take_degenerate_poses(rig *bench, size_t k)
{
    static const double angles[TURNS] = {0, 1e-9, ABUT_PI / 2, ABUT_PI / 4}, gaps[GAPS] = {0.1, 0, -0.05};
    const size_t place = k / TURNS;
    const abut_quat turn = abut_quat_from_rotvec(abut_vec(0, 0, angles[k % TURNS]));
    const abut_vec3 direction = abut_vec_from((uint32_t)(place % (bench->pair->planar ? 2 : AXES)), 1, 0, 0);
    const double apart = place == (size_t)AXES * GAPS
                             ? 0
                             : reach_of(&bench->shapes[0], abut_quat_identity(), direction) +
                                   reach_of(&bench->shapes[1], turn, abut_neg(direction)) + gaps[place / AXES];
    bench->poses[bench->to_plane] = (abut_motion){.q.w = 1};
    bench->poses[!bench->to_plane] = (abut_motion){abut_scale(apart, direction), turn};
}

static void prepare_shapes(void *data)
{
    rig *bench = data;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(bench->scenes[0], &count);
    for (size_t k = 0; k < 2; k++) {
        bench->shapes[k] = reference_prepare(models[k]);
        bench->size += bench->shapes[k].size;
        bench->to_plane = models[k]->outwards != NULL;
        if (!reference_check_support(bench->run, &bench->shapes[k]) || !faces_check(bench->run, &bench->shapes[k]))
            return;
    }
}

/* One that leaves a plane where it is. */
static abut_motion draw_motion(rig *bench)
{
    const bool planar = bench->pair->planar;
    const abut_motion any = {draw_point(bench->run, 100, planar), draw_turn(bench->run, planar)};
    const abut_vec3 *normal =
        bench->shapes[0].model->outwards ? bench->shapes[0].model->outwards : bench->shapes[1].model->outwards;
    return normal
               ? (abut_motion){abut_across(any.x, *normal), abut_quat_from_rotvec(abut_scale(planar ? 0 : 1, *normal))}
               : any;
}

/* Most shapes refuse to be on particles, or on a frame, and nothing is said of that. */
static bool load_variants(rig *bench)
{
    const abut_motion none = {.q.w = 1};
    bench->poses[0] = bench->poses[1] = none;
    bench->variants[0] = (variant){"", 1, false, none};
    bench->scenes[0] = trial_load(bench->run, draft_of(bench, bench->variants));
    if (!bench->scenes[0] && !bench->pair->of[0].on_particles && !bench->pair->of[1].on_particles)
        return trial_fail(bench->run, "its scene does not load, so a type needs an `example`: %s",
                          console_kept_error());
    if (!bench->scenes[0] || abut_scene_call(bench->scenes[0], prepare_shapes, bench) != ABUT_OK ||
        *bench->run->found->fault)
        return false;
    for (size_t k = 0; k < 2; k++)
        if (bench->shapes[k].model->outwards && bench->pair->of[k].on_particles)
            return false;
    bench->variants[1] = (variant){"with the bodies in this order", 1, true, none};
    bench->variants[2] = (variant){"after both are moved alike", 1, false, draw_motion(bench)};
    bench->variants[3] = (variant){"at a millionth of the size", 1e-6, false, none};
    bench->variants[4] = (variant){"at a thousand times the size", 1e3, false, none};
    for (size_t v = 1; v < VARIANTS; v++) {
        bench->scenes[v] = trial_load(bench->run, draft_of(bench, &bench->variants[v]));
        if (!bench->scenes[v])
            return trial_fail(bench->run, "%s, its scene does not load: %s", bench->variants[v].name,
                              console_kept_error());
    }
    return true;
}

void try_pairing(trial *run, const void *subject)
{
    rig bench = {run, subject};
    bool going = load_variants(&bench);
    for (size_t k = 0; k < SEEDED + DEGENERATE && going; k++) {
        bench.seeded = k < SEEDED;
        if (bench.seeded)
            draw_poses(&bench);
        else
            take_degenerate_poses(&bench, k - SEEDED);
        going = try_pose(&bench);
    }
    for (size_t v = 0; v < VARIANTS; v++)
        abut_scene_free(bench.scenes[v]);
}
