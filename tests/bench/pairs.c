/* Times ExactIntersection's intersectors beside Coal's signed distance on the same poses, and fails if their gaps
 * differ. Neither keeps anything from one query to the next. Ours also make the whole manifold. */
#include "bench.h"
#include "coal.h"

#include <string.h>

enum { PAIRS = 1000, ROUNDS = 7 };

/* m: the shapes are about 1 across, and their gaps lie within this of zero. */
#define RANGE 0.2
/* m: Coal stops at 1e-6, which for round shapes that overlap leaves more. */
#define AGREEMENT 1e-4

static const char *const names[SOLID_KINDS] = {"sphere", "capsule", "box", "cylinder", "hull", "ellipsoid"};
static unsigned short random_state[3] = {1, 2, 3};

typedef struct trial {
    specimen shapes[2];
    pose poses[2][PAIRS];
    double ours[PAIRS], theirs[PAIRS];
    double tolerance; /* for Coal; 0 for its default */
} trial;

static void draw_unit(double *v, size_t count, double length)
{
    double square = 0;
    for (size_t k = 0; k < count; k++) {
        const double size = sqrt(-2 * log(1 - erand48(random_state)));
        v[k] = size * cos(2 * ABUT_PI * erand48(random_state));
        square += v[k] * v[k];
    }
    for (size_t k = 0; k < count; k++)
        v[k] *= length / sqrt(square);
}

static void query_coal(trial *own, double *fastest)
{
    coal_pairs *pairs = coal_make(&own->shapes[0], &own->shapes[1], own->poses[0], own->poses[1], PAIRS);
    if (own->tolerance > 0 && fastest)
        coal_tighten(pairs, own->tolerance);
    for (size_t round = 0; round < (fastest ? ROUNDS : 1); round++) {
        const double start = thread_seconds();
        coal_query(pairs, own->theirs);
        if (fastest)
            *fastest = abut_min(*fastest, 1e9 * (thread_seconds() - start) / PAIRS);
    }
    coal_free(pairs);
}

/* Random turns and directions. Each pair is then drawn together until its gap is near a random one of the given sign.
 */
static void scatter(trial *own, double sign)
{
    double wanted[PAIRS];
    for (size_t k = 0; k < PAIRS; k++) {
        own->poses[0][k] = (pose){{0}};
        draw_unit(own->poses[0][k].at + 3, 4, 1);
        draw_unit(own->poses[1][k].at + 3, 4, 1);
        draw_unit(own->poses[1][k].at, 3, 2);
        wanted[k] = sign * RANGE * (0.05 + 0.9 * erand48(random_state));
    }
    for (size_t round = 0; round < 5; round++) {
        query_coal(own, NULL);
        for (size_t k = 0; k < PAIRS; k++) {
            double *at = own->poses[1][k].at;
            const double scale = 1 - (own->theirs[k] - wanted[k]) / abut_length(abut_vec(at[0], at[1], at[2]));
            for (size_t axis = 0; axis < 3; axis++)
                at[axis] *= scale;
        }
    }
}

static void write_numbers(FILE *out, const double *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        fprintf(out, "%.17g ", values[k]);
}

static void write_node(FILE *out, const specimen *shape, const pose *poses, size_t number)
{
    fprintf(out, "<Node name='n%zu'><MechanicalObject template='Rigid3d' position='", number);
    for (size_t k = 0; k < PAIRS; k++)
        write_numbers(out, poses[k].at, 7);
    fputs("'/>", out);
    if (shape->kind == SPHERE) {
        fprintf(out, "<SphereCollisionModel radius='%g", shape->half[0]);
    } else if (shape->kind == ELLIPSOID) {
        fputs("<EllipsoidCollisionModel radii='", out);
        write_numbers(out, shape->half, 3);
    } else if (shape->kind == BOX || shape->kind == HULL) {
        fputs(shape->kind == BOX ? "<OBBCollisionModel extents='" : "<ConvexCollisionModel points='", out);
        for (size_t k = 0; k < (shape->kind == BOX ? PAIRS : HULL_POINTS); k++)
            write_numbers(out, shape->kind == BOX ? shape->half : shape->points[k], 3);
    } else {
        fprintf(out, "<%sCollisionModel defaultRadius='%g' defaultHeight='%g",
                shape->kind == CAPSULE ? "Capsule" : "Cylinder", shape->half[0], 2 * shape->half[1]);
    }
    fputs("'/></Node>", out);
}

static abut_scene *scene_of(const abut_context *context, const trial *own, double alarm)
{
    char *xml = NULL;
    size_t size = 0;
    abut_scene *scene = NULL;
    FILE *out = open_memstream(&xml, &size);
    if (!out)
        exit(EXIT_FAILURE);
    fprintf(out,
            "<Node><CollisionPipeline/><BruteForceBroadPhase/><ExactIntersection alarmDistance='%g' "
            "contactDistance='0'/><CollisionResponse response='nullptr'/>",
            alarm);
    for (size_t k = 0; k < 2; k++)
        write_node(out, &own->shapes[k], own->poses[k], k);
    fputs("</Node>", out);
    fclose(out);
    if (abut_scene_parse(context, "pairs.scn", xml, NULL, &scene) != ABUT_OK)
        exit(EXIT_FAILURE);
    free(xml);
    return scene;
}

static double query_ours(const abut_context *context, trial *own, double alarm)
{
    static abut_found found[PAIRS * (ABUT_MANIFOLD_POINTS + 1)];
    static abut_pair pairs[PAIRS];
    abut_scene *scene = scene_of(context, own, alarm);
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    const abut_component *method = abut_find(abut_scene_root(scene), ABUT_METHOD_ID, ABUT_DOWN);
    const abut_cell cell = abut_cell_find(context, method->type, models[0]->shape, models[1]->shape);
    abut_hits hits = {method->self, {found, 0, ABUT_COUNT(found)}};
    for (uint32_t k = 0; k < PAIRS; k++) {
        pairs[k] = (abut_pair){models[cell.swapped], models[!cell.swapped], k, k, k};
        own->ours[k] = INFINITY;
    }
    double fastest = INFINITY;
    for (size_t round = 0; round < ROUNDS; round++) {
        hits.found.count = 0;
        const double start = thread_seconds();
        cell.intersector->collide(pairs, PAIRS, &hits);
        fastest = abut_min(fastest, 1e9 * (thread_seconds() - start) / PAIRS);
    }
    for (const abut_found *at = found; at < found + hits.found.count; at++)
        own->ours[at->i] = abut_min(own->ours[at->i], abut_dot(abut_sub(at->hit.on_b, at->hit.on_a), at->hit.normal));
    abut_scene_free(scene);
    return fastest;
}

/* Prints the cells of Abut and of Coal, and returns the largest difference of their gaps. */
static double compare(const abut_context *context, trial *own, double sign, size_t *failures)
{
    double theirs = INFINITY, worst = 0;
    scatter(own, sign);
    /* At a tight tolerance Coal sometimes gives up, or contradicts what it finds at its default. */
    double usual[PAIRS];
    query_coal(own, NULL);
    memcpy(usual, own->theirs, sizeof usual);
    query_coal(own, &theirs);
    const double ours = query_ours(context, own, sign > 0 ? 1.5 * RANGE : RANGE / 4);
    for (size_t k = 0; k < PAIRS; k++) {
        const bool failed = !(fabs(own->theirs[k] - usual[k]) <= AGREEMENT);
        *failures += failed;
        worst = fmax(worst, fabs(own->ours[k] - (failed ? usual : own->theirs)[k]));
    }
    printf(" %.0f | %.0f |", ours, theirs);
    return worst;
}

/* Returns whether the gaps agree. */
static bool finish_row(const abut_context *context, trial *own)
{
    size_t failures = 0;
    const double apart = compare(context, own, 1, &failures);
    const double worst = fmax(apart, compare(context, own, -1, &failures));
    printf(" %.0e%s | %zu |\n", worst, worst <= AGREEMENT ? "" : ", TOO MUCH", failures);
    return worst <= AGREEMENT;
}

static void print_heading(const char *subject)
{
    printf("\n| ns for %s | Abut, apart | Coal | Abut, overlapping | Coal | Largest difference, m | Coal's failures |\n"
           "|---|---|---|---|---|---|---|\n",
           subject);
}

int main(void)
{
    static const solid_kind kinds[][2] = {{BOX, BOX},    {SPHERE, SPHERE}, {CAPSULE, SPHERE},    {CAPSULE, CAPSULE},
                                          {BOX, SPHERE}, {BOX, CAPSULE},   {CYLINDER, CYLINDER}, {CYLINDER, BOX},
                                          {HULL, HULL},  {HULL, BOX}};
    static trial own;
    abut_context *context = one_thread();
    bool agree = true;
    print_heading("a pair");
    for (size_t k = 0; k < ABUT_COUNT(kinds); k++) {
        for (size_t side = 0; side < 2; side++) {
            own.shapes[side] = (specimen){kinds[k][side], {0.4, 0.5, 0.6}};
            for (size_t point = 0; point < HULL_POINTS; point++)
                draw_unit(own.shapes[side].points[point], 3, 0.6);
        }
        printf("| %s, %s |", names[kinds[k][0]], names[kinds[k][1]]);
        agree &= finish_row(context, &own);
    }
    print_heading("two ellipsoids with radii");
    static const double radii[][3] = {{0.4, 0.5, 0.6}, {0.25, 0.5, 0.75}, {0.1, 0.3, 1}};
    for (size_t k = 0; k < 2 * ABUT_COUNT(radii); k++) {
        const double *half = radii[k / 2];
        own.shapes[0] = own.shapes[1] = (specimen){ELLIPSOID, {half[0], half[1], half[2]}};
        own.tolerance = k % 2 ? 1e-9 : 0;
        printf("| %g, %g, %g, with Coal to %s |", half[0], half[1], half[2], k % 2 ? "1e-9" : "its default");
        agree &= finish_row(context, &own);
    }
    abut_context_free(context);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
