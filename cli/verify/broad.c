/* Tries a broad phase on crowds of balls that move above a plane, beside a test of every pair. */
#include "verify.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BALLS = 3000, FRAMES = 4, MAX_CUTS = 300 };

/* As parts of the crowd's unit: the alarm distance, and a gap too near to that to count. */
#define ALARM 0.05
#define DOUBT 1e-6

typedef enum arrangement { SCATTERED, LATTICE, ROW, HEAP } arrangement;

static const struct crowd_kind {
    arrangement how;
    uint32_t count;
    double ratio, unit, offset; /* of the greatest radius to the least; m; m from the origin */
    bool planar;
} kinds[] = {
    {SCATTERED, 2, 1, 1},        {SCATTERED, 300, 1.5, 1}, {SCATTERED, 300, 100, 1},        {SCATTERED, 300, 3, 1e-6},
    {SCATTERED, 300, 3, 1, 1e6}, {SCATTERED, 1, 1, 1},     {SCATTERED, 300, 3, 1, 0, true}, {LATTICE, 343, 1, 1},
    {ROW, 100, 1, 1e3},          {HEAP, 40, 2, 1},         {SCATTERED, MAX_BALLS, 2, 1},
};

/* The even balls are one model, and the odd ones another. */
typedef struct crowd {
    const struct crowd_kind *kind;
    uint32_t count;
    abut_vec3 x[MAX_BALLS];
    double radius[MAX_BALLS];
    bool gone[MAX_BALLS]; /* it is left out of the scene */
} crowd;

static void scatter(trial *run, crowd *balls)
{
    const struct crowd_kind *kind = balls->kind;
    for (uint32_t k = 0; k < balls->count; k++) {
        const uint32_t row = k / 7, layer = k / 49;
        const abut_vec3 at = kind->how == LATTICE ? abut_vec(k % 7, row % 7, layer)
                             : kind->how == ROW   ? abut_vec(0, k, 0)
                             : kind->how == HEAP
                                 ? abut_zero()
                                 : draw_point(run, pow(kind->count, kind->planar ? 1 / 2.0 : 1 / 3.0), kind->planar);
        balls->x[k] = abut_madd(abut_vec(kind->offset, 0, 0), kind->unit, at);
        balls->radius[k] = kind->unit * 0.5 * pow(kind->ratio, pow(draw_between(run, 0, 1), 8));
    }
}

static abut_draft *draft_of(const trial *run, const abut_component_type *type, const crowd *balls)
{
    static double numbers[3 * MAX_BALLS], radii[MAX_BALLS];
    const size_t width = balls->kind->planar ? 2 : 3;
    abut_draft *draft = trial_draft(run, type->name, "ExactIntersection", ALARM * balls->kind->unit, NULL);
    for (uint32_t odd = 0; odd < 2; odd++) {
        size_t count = 0;
        for (uint32_t k = odd; k < balls->count; k += 2) {
            memcpy(numbers + width * count, &balls->x[k], width * sizeof(double));
            radii[count] = balls->radius[k];
            count += !balls->gone[k];
        }
        abut_draft_node(draft, odd ? "B" : "A");
        abut_draft_add(draft, "MechanicalObject");
        abut_draft_text(draft, "template", balls->kind->planar ? "Vec2d" : "Vec3d");
        abut_draft_numbers(draft, "position", numbers, width * count);
        abut_draft_add(draft, balls->kind->planar ? "CircleCollisionModel" : "SphereCollisionModel");
        abut_draft_numbers(draft, "listRadius", radii, count);
        abut_draft_text(draft, "selfCollision", "1");
        abut_draft_end(draft);
    }
    abut_draft_add(draft, "PlaneCollisionModel");
    abut_draft_text(draft, "normals", "0 1 0");
    return draft;
}

/* Models 0 and 1 hold balls, and 2 the plane. */
static double gap_of(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    const double apart =
        b->outwards ? abut_model_point(a, i, 0).y : abut_distance(abut_model_point(a, i, 0), abut_model_point(b, j, 0));
    return apart - abut_model_radius(a, i) - abut_model_radius(b, j);
}

static bool check_models(const trial *run, const abut_model *a, const abut_model *b, const uint8_t *times, double unit)
{
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = a == b ? i : 0; j < b->count; j++) {
            const uint8_t given = times[(size_t)i * b->count + j];
            const bool itself = a == b && i == j;
            const char *fault = given > 1 ? "more than once"
                                : itself  ? (given ? "as a pair" : NULL)
                                : given == 0 && gap_of(a, i, b, j) < (ALARM - DOUBT) * unit
                                    ? "in no pair, although they are within the alarm distance"
                                    : NULL;
            if (fault)
                return trial_fail(run, "it gives element %u of %s and element %u of %s %s", i, abut_path(a->component),
                                  j, abut_path(b->component), fault);
        }
    return true;
}

static bool check_pairs(const trial *run, abut_scene *scene, double unit)
{
    static uint8_t times[(MAX_BALLS / 2) * (MAX_BALLS / 2)];
    const abut_contact *contacts = NULL;
    size_t count = 0, model_count = 0;
    bool right = trial_detect(run, scene, &contacts, &count);
    abut_model *const *models = abut_scene_models(scene, &model_count);
    for (uint32_t a = 0; a < 2; a++)
        for (uint32_t b = a; b < model_count && right; b++) {
            memset(times, 0, models[a]->count * models[b]->count);
            for (const abut_contact *contact = contacts; contact < contacts + count; contact++) {
                const bool turned = contact->a->index > contact->b->index;
                if ((turned ? contact->b : contact->a) == models[a] && (turned ? contact->a : contact->b) == models[b])
                    times[(turned ? contact->j : contact->i) * models[b]->count + (turned ? contact->i : contact->j)]++;
            }
            right = check_models(run, models[a], models[b], times, unit);
        }
    return right;
}

static bool fails_at_once(const trial *run, const abut_component_type *type, const crowd *balls)
{
    abut_scene *scene = trial_load(run, draft_of(run, type, balls));
    const bool fails = scene && !check_pairs(run, scene, balls->kind->unit);
    abut_scene_free(scene);
    return fails;
}

/* Leaves out ever fewer balls at a time, for as long as the rest still fail. */
static void shrink(const trial *run, const abut_component_type *type, crowd *balls)
{
    static bool before[MAX_BALLS];
    if (!fails_at_once(run, type, balls)) {
        strncat(run->found->fault, ". That is only once they have moved there from elsewhere",
                sizeof run->found->fault - strlen(run->found->fault) - 1);
        return;
    }
    for (uint32_t size = (balls->count + 1) / 2, cuts = 0; size > 0; size /= 2)
        for (uint32_t first = 0; first < balls->count && cuts < MAX_CUTS; first += size) {
            memcpy(before, balls->gone, sizeof before);
            memset(balls->gone + first, true, first + size < balls->count ? size : balls->count - first);
            if (memcmp(before, balls->gone, sizeof before) != 0 && (cuts++, !fails_at_once(run, type, balls)))
                memcpy(balls->gone, before, sizeof before);
        }
    fails_at_once(run, type, balls);
}

/* The balls creep in one frame, and in the next a few of them leap. */
static void stir(trial *run, abut_scene *scene, crowd *balls, uint32_t frame)
{
    const abut_body bodies[] = {abut_scene_body(scene, "/A", ABUT_NONE), abut_scene_body(scene, "/B", ABUT_NONE)};
    for (uint32_t k = 0; k < balls->count; k++) {
        const double stride = frame % 2 == 0 && k % 5 == 0 ? 6 : 0.15;
        balls->x[k] = abut_add(balls->x[k], draw_point(run, stride * balls->kind->unit, balls->kind->planar));
        abut_body_move(scene, (abut_body){bodies[k % 2].state, k / 2}, (abut_motion){balls->x[k]});
    }
}

void try_broad_phase(trial *run, const void *subject)
{
    static crowd balls;
    const abut_component_type *type = subject;
    for (size_t k = 0; k < ABUT_COUNT(kinds) && !*run->found->fault; k++) {
        balls = (crowd){&kinds[k], kinds[k].count};
        scatter(run, &balls);
        abut_scene *scene = trial_load(run, draft_of(run, type, &balls));
        if (!scene)
            trial_fail(run, "its scene does not load, but it must work with no attributes: %s", console_kept_error());
        for (uint32_t frame = 0; frame < FRAMES && !*run->found->fault; frame++) {
            if (frame > 0)
                stir(run, scene, &balls, frame);
            trial_show(run, draft_of(run, type, &balls));
            if (check_pairs(run, scene, kinds[k].unit))
                run->found->cases++;
            else
                shrink(run, type, &balls);
        }
        abut_scene_free(scene);
    }
}
