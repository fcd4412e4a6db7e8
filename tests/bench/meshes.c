/* Times distance and overlap between two meshes of 10,000 triangles beside Coal's, on the same poses and in turn, and
 * fails if their answers differ. Then times the queries that Coal lacks, and a query among unrelated bodies. */
#include "bench.h"
#include "coal.h"

#include <string.h>

enum { AROUND = 100, ROWS = 50, POSES = 100, ROUNDS = 5, REPEATS = 4, UNRELATED = 10000 };

/* m: the meshes are about 2 across. */
#define AGREEMENT 1e-6

/* How the poses reach Abut: all in one call, each in a call, by moving the body, or not at all since it stays. */
typedef enum usage { BATCH, POSED, MOVED, STAYING, COAL_POSED, COAL_STAYING, USAGES } usage;

/* The second mesh is brought up to the first, and then moved back by about this much, in m. */
static const struct {
    const char *name;
    double back;
} ranges[] = {{"far", 4}, {"near", 0.05}, {"all but touching", 1e-5}, {"just overlapping", -1e-3}, {"deep", -0.8}};

typedef struct trial {
    abut_scene *scene;
    coal_meshes *coal;
    abut_body a, b;
    abut_pose poses[POSES];
    size_t count;
} trial;

static unsigned short random_state[3] = {4, 5, 6};

static void need(abut_status status)
{
    if (status != ABUT_OK)
        exit(EXIT_FAILURE);
}

static abut_vec3 random_vector(void)
{
    abut_vec3 v = {1, 1, 1};
    while (abut_square(v) > 1) {
        v.x = 2 * erand48(random_state) - 1;
        v.y = 2 * erand48(random_state) - 1;
        v.z = 2 * erand48(random_state) - 1;
    }
    return v;
}

/* Angle u runs around the z axis, and v from 0 to 1 across that. */
static abut_vec3 surface_point(bool ring, double u, double v)
{
    const double angle = (ring ? 2 : 1) * ABUT_PI * v, bumps = 1 + 0.15 * sin(5 * u) * sin(4 * angle) * sin(angle);
    const double out = ring ? 0.75 + 0.25 * sin(angle) : bumps * sin(angle);
    return abut_vec(out * cos(u), out * sin(u), (ring ? 0.25 : bumps) * cos(angle));
}

/* A torus, or a bumpy ball with a fan of triangles at each pole. */
static triangle_mesh make_mesh(bool ring)
{
    const uint32_t rows = ring ? ROWS : ROWS + 1;
    triangle_mesh mesh = {calloc((size_t)AROUND * (rows + 1), sizeof *mesh.points),
                          calloc((size_t)2 * AROUND * rows, sizeof *mesh.triangles), (size_t)AROUND * (rows + 1)};
    if (!mesh.points || !mesh.triangles)
        exit(EXIT_FAILURE);
    for (uint32_t k = 0; k < mesh.point_count; k++) {
        const uint32_t row = k / AROUND, next = row * AROUND + (k + 1) % AROUND;
        const abut_vec3 point = surface_point(ring, 2 * ABUT_PI * (k % AROUND) / AROUND, (double)row / rows);
        memcpy(mesh.points[k], &point, sizeof point);
        const uint32_t halves[2][3] = {{k, k + AROUND, next}, {next, k + AROUND, next + AROUND}};
        for (uint32_t half = 0; half < 2 && row < rows; half++)
            if (ring || row != (half ? rows - 1 : 0))
                memcpy(mesh.triangles[mesh.triangle_count++], halves[half], sizeof halves[half]);
    }
    return mesh;
}

static void write_mesh(FILE *out, const char *name, const triangle_mesh *mesh)
{
    fprintf(out, "<Node name='%s'><MechanicalObject template='Rigid3d'/><Node><MeshTopology position='", name);
    for (size_t k = 0; k < 3 * mesh->point_count; k++)
        fprintf(out, "%.17g ", mesh->points[k / 3][k % 3]);
    fputs("' triangles='", out);
    for (size_t k = 0; k < 3 * mesh->triangle_count; k++)
        fprintf(out, "%u ", mesh->triangles[k / 3][k % 3]);
    fputs("'/><MechanicalObject/><RigidMapping/><TriangleCollisionModel/></Node></Node>", out);
}

/* The two meshes, or else two boxes, beside some spheres that are each in a node and on a mapped state. */
static trial load_trial(const abut_context *context, const triangle_mesh *meshes, size_t spheres)
{
    char *xml = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&xml, &size);
    if (!out)
        exit(EXIT_FAILURE);
    fputs("<Node>", out);
    for (size_t k = 0; k < 2; k++)
        if (meshes)
            write_mesh(out, k ? "B" : "A", &meshes[k]);
        else
            fprintf(out, "<Node name='%s'><MechanicalObject template='Rigid3d'/><OBBCollisionModel/></Node>",
                    k ? "B" : "A");
    for (size_t k = 0; k < spheres; k++)
        fprintf(out,
                "<Node name='s%zu'><MechanicalObject template='Rigid3d' position='%zu 9 9 0 0 0 1'/><Node>"
                "<MechanicalObject position='0 0 0'/><RigidMapping/><SphereCollisionModel/></Node></Node>",
                k, 3 * k);
    fputs("</Node>", out);
    fclose(out);
    trial own = {.count = scaled(POSES)};
    need(abut_scene_parse(context, "meshes.scn", xml, NULL, &own.scene));
    free(xml);
    own.a = abut_scene_body(own.scene, "/A", 0);
    own.b = abut_scene_body(own.scene, "/B", 0);
    return own;
}

static void move_to(const trial *own, const abut_pose *to)
{
    need(abut_body_move(own->scene, own->b, (abut_motion){to->x, to->q}));
}

static void scatter(trial *own, double back)
{
    static pose of_a[POSES], of_b[POSES];
    for (size_t k = 0; k < own->count;) {
        const abut_vec3 direction = abut_unit(random_vector());
        const abut_quat turn = abut_quat_from_rotvec(abut_scale(ABUT_PI, random_vector()));
        double fraction = 0;
        move_to(own, &(abut_pose){abut_scale(4, direction), turn});
        need(abut_body_sweep(own->scene, own->b, (abut_pose){abut_zero(), turn}, own->a, &fraction, NULL));
        if (fraction > 1)
            continue;
        own->poses[k] = (abut_pose){abut_scale(4 * (1 - fraction) + back, direction), turn};
        of_a[k] = (pose){{0, 0, 0, 0, 0, 0, 1}};
        memcpy(&of_b[k], &own->poses[k], sizeof(pose));
        k++;
    }
    if (own->coal)
        coal_meshes_pose(own->coal, of_a, of_b, own->count);
}

/* For an overlap the answer is 0 or infinity. */
static double ask(const trial *own, abut_query_kind kind, usage use, size_t k)
{
    if (use >= COAL_POSED && kind == ABUT_OVERLAP)
        return coal_meshes_overlap(own->coal, k) ? 0 : HUGE_VAL;
    if (use >= COAL_POSED)
        return abut_max(0, coal_meshes_distance(own->coal, k));
    double value = 0;
    abut_query query = abut_query_make(kind, own->a, own->b);
    query.b.poses = use == POSED ? &own->poses[k] : NULL;
    query.values = &value;
    if (use == MOVED)
        move_to(own, &own->poses[k]);
    need(abut_scene_query(own->scene, &query));
    return value;
}

/* The seconds for one query. Where the meshes stay, each pose is asked about again and again. */
static double time_usage(const trial *own, abut_query_kind kind, usage use, double *values)
{
    if (use == STAYING || use == COAL_STAYING) {
        double sum = 0;
        for (size_t k = 0; k < own->count; k++) {
            move_to(own, &own->poses[k]);
            values[k] = ask(own, kind, use, k);
            const size_t repeats = kind == ABUT_OVERLAP ? 16 * REPEATS : REPEATS;
            const double start = thread_seconds();
            for (size_t n = 0; n < repeats; n++)
                ask(own, kind, use, k);
            sum += (thread_seconds() - start) / (double)repeats;
        }
        return sum / (double)own->count;
    }
    const abut_query batch = {kind, own->count, {own->a}, {own->b, .poses = own->poses}, .values = values};
    const double start = thread_seconds();
    if (use == BATCH)
        need(abut_scene_query(own->scene, &batch));
    for (size_t k = 0; k < own->count && use != BATCH; k++)
        values[k] = ask(own, kind, use, k);
    return (thread_seconds() - start) / (double)own->count;
}

/* The least of as many runs as take two milliseconds, so that the quickest queries are not timed with cold caches. */
static double time_warm(const trial *own, abut_query_kind kind, usage use, double *values)
{
    const double start = thread_seconds();
    double fastest = HUGE_VAL;
    while (fastest == HUGE_VAL || thread_seconds() - start < 2e-3)
        fastest = abut_min(fastest, time_usage(own, kind, use, values));
    return fastest;
}

/* Prints a row, and returns whether all answers agree with Coal's. */
static bool compare(const trial *own, abut_query_kind kind, const char *range)
{
    static double values[USAGES][POSES];
    double fastest[USAGES];
    for (size_t round = 0; round < ROUNDS; round++)
        for (usage use = BATCH; use < USAGES; use++)
            fastest[use] = abut_min(round ? fastest[use] : HUGE_VAL, 1e6 * time_warm(own, kind, use, values[use]));
    bool agree = true;
    for (usage use = BATCH; use < COAL_POSED; use++)
        for (size_t k = 0; k < own->count; k++)
            agree &=
                values[use][k] == values[COAL_POSED][k] || fabs(values[use][k] - values[COAL_POSED][k]) <= AGREEMENT;
    printf("| %s, %s | %.3g | %.3g | %.3g | %.3g | %.3g | %.3g |%s\n", kind == ABUT_OVERLAP ? "Overlap" : "Distance",
           range, fastest[BATCH], fastest[POSED], fastest[MOVED], fastest[COAL_POSED], fastest[STAYING],
           fastest[COAL_STAYING], agree ? "" : " THE ANSWERS DIFFER");
    return agree;
}

static double time_sweeps(const trial *own)
{
    static abut_pose ends[POSES];
    for (size_t k = 0; k < own->count; k++)
        ends[k] = (abut_pose){abut_neg(own->poses[k].x), own->poses[own->count - 1 - k].q};
    const abut_query sweeps = {ABUT_SWEEP, own->count, {own->b, .poses = own->poses}, {own->a}, ends};
    const double start = thread_seconds();
    need(abut_scene_query(own->scene, &sweeps));
    return (thread_seconds() - start) / (double)own->count;
}

static void time_the_rest(const abut_context *context, trial *own)
{
    static double values[POSES];
    printf("\n| Abut alone | µs |\n|---|---|\n");
    for (size_t k = 0; k < ABUT_COUNT(ranges); k++) {
        scatter(own, ranges[k].back);
        printf("| Signed distance, %s | %.4g |\n", ranges[k].name,
               1e6 * time_usage(own, ABUT_SIGNED_DISTANCE, BATCH, values));
    }
    scatter(own, ranges[0].back);
    printf("| Sweep from far, turning | %.4g |\n", 1e6 * time_sweeps(own));
    for (size_t many = 0; many < 2; many++) {
        const size_t spheres = many ? scaled(UNRELATED) : 0;
        trial boxes = load_trial(context, NULL, spheres);
        double fastest = HUGE_VAL;
        scatter(&boxes, ranges[1].back);
        for (size_t round = 0; round < ROUNDS; round++)
            fastest = abut_min(fastest, time_usage(&boxes, ABUT_SIGNED_DISTANCE, MOVED, values));
        printf("| Moving a box and measuring to another, beside %zu spheres | %.3g |\n", spheres, 1e6 * fastest);
        abut_scene_free(boxes.scene);
    }
}

int main(void)
{
    abut_context *context = one_thread();
    const triangle_mesh meshes[] = {make_mesh(false), make_mesh(true)};
    trial own = load_trial(context, meshes, 0);
    own.coal = coal_meshes_make(&meshes[0], &meshes[1]);
    bool agree = true;
    printf(
        "\n| µs, for meshes of %zu and %zu triangles | Abut, batch | One pose a call | Moving the body | Coal | Abut, "
        "at rest | Coal |\n|---|---|---|---|---|---|---|\n",
        meshes[0].triangle_count, meshes[1].triangle_count);
    for (size_t k = 0; k < ABUT_COUNT(ranges); k++) {
        scatter(&own, ranges[k].back);
        agree &= compare(&own, ABUT_CLEARANCE, ranges[k].name);
        agree &= compare(&own, ABUT_OVERLAP, ranges[k].name);
    }
    time_the_rest(context, &own);
    for (size_t k = 0; k < 2; k++) {
        free(meshes[k].points);
        free(meshes[k].triangles);
    }
    coal_meshes_free(own.coal);
    abut_scene_free(own.scene);
    abut_context_free(context);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
