/* The narrow phases and their bounding volumes, which must all lead to the same contacts. */
#include "tests/support.h"

#include <stdio.h>

static const char *const narrow_phases[] = {"BVHNarrowPhase", "BVHNarrowPhase volume='OBB'",
                                            "BVHNarrowPhase volume='sphere'", "DirectSAPNarrowPhase"};

/* A wavy sheet with all three models, which touches itself. It is 4 wide. */
static const char *sheet(int side, double scale, const char *mapping)
{
    char *points = kept((size_t)side * (size_t)side, 80), *faces = kept((size_t)side * (size_t)side, 80);
    for (int i = 0, p = 0, f = 0; i < side * side; i++) {
        const int row = i / side, column = i % side;
        const double u = 4.0 * column / side - 2, v = 4.0 * row / side - 2;
        p += sprintf(points + p, " %g %g %g", scale * (u - 1.2 * sin(2 * u)), scale * v, scale * 0.4 * cos(2 * u));
        if (row > 0 && column > 0)
            f += sprintf(faces + f, " %d %d %d %d %d %d", i - side - 1, i - side, i, i - side - 1, i, i - 1);
    }
    return text(
        "<MechanicalObject position='%s'/><MeshTopology triangles='%s'/>%s<TriangleCollisionModel selfCollision='1'/>"
        "<LineCollisionModel selfCollision='1'/><PointCollisionModel contactDistance='%g'/>",
        points, faces, mapping, 0.02 * scale);
}

static abut_scene *sheets_scene(const char *narrow, const char *method, double scale)
{
    const char *nodes = text("<Node name='Cloth'>%s</Node>", sheet(28, scale, ""));
    for (int k = 0; k < 3; k++)
        nodes = text("%s%s", nodes,
                     frame(text("Body%d", k), abut_zero(), abut_quat_identity(),
                           text("<Node>%s</Node>", sheet((int[]){2, 7, 15}[k], scale, "<RigidMapping/>"))));
    return load(text("<CollisionPipeline/><BruteForceBroadPhase/><%s/><%s alarmDistance='%g' contactDistance='0'/>%s"
                     "<Node name='Balls'><MechanicalObject size='30'/><SphereCollisionModel radius='%g'/></Node>",
                     narrow, method, 0.05 * scale, nodes, 0.2 * scale));
}

/* The bodies and balls jump, and the cloth crumples and drifts away. */
static void shake(const abut_scene *scene, double scale, uint64_t step)
{
    seed(step + 1);
    const abut_vec3 drift = abut_vec(100 * scale, 0, 0), middle = abut_scale((double)step + 1, drift);
    abut_state *cloth = state_of(scene, "Cloth"), *balls = state_of(scene, "Balls");
    for (size_t i = 0; i < cloth->count; i++)
        cloth->x[i] = abut_add(abut_add(cloth->x[i], drift), random_vector(0.02 * scale));
    for (size_t i = 0; i < balls->count; i++)
        balls->x[i] = abut_add(middle, random_vector(1.5 * scale));
    for (int k = 0; k < 3; k++) {
        abut_state *body = state_of(scene, text("Body%d", k));
        body->x[0] = abut_add(middle, random_vector(scale));
        body->q[0] = random_turn();
    }
}

LOOP_TEST(no_narrow_phase_or_volume_changes_a_contact, 4)
{
    const char *method = (const char *[]){"NewProximityIntersection", "MinProximityIntersection", "LocalMinDistance",
                                          "NewProximityIntersection"}[_i];
    const double scale = (double[]){1, 1e3, 1, 1e-2}[_i];
    abut_scene *scenes[ABUT_COUNT(narrow_phases)];
    for (size_t k = 0; k < ABUT_COUNT(scenes); k++) {
        use_threads(k > 0 && _i % 2 ? 3 : 1);
        scenes[k] = sheets_scene(narrow_phases[k], method, scale);
    }
    for (uint64_t step = 0; step < 5; step++) {
        size_t wanted = 0, count = 0;
        shake(scenes[0], scale, step);
        const abut_contact *reference = detect(scenes[0], &wanted);
        expect(wanted > 20);
        for (size_t k = 1; k < ABUT_COUNT(scenes); k++) {
            shake(scenes[k], scale, step);
            const abut_contact *contacts = detect(scenes[k], &count);
            ck_assert_msg(count == wanted, "%s: %zu contacts for %zu", narrow_phases[k], count, wanted);
            for (size_t c = 0; c < count; c++) {
                expect(contacts[c].pair == reference[c].pair && contacts[c].gap == reference[c].gap);
                expect_vector(contacts[c].on_a, reference[c].on_a, 0);
                expect_vector(contacts[c].on_b, reference[c].on_b, 0);
            }
        }
    }
}
END_TEST

typedef struct counting {
    const abut_scene *scene;
    size_t pairs;
} counting;

static void count_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    (void)overlaps;
    ((counting *)data)->pairs += count;
}

static void descend_both(void *data)
{
    const abut_scene *scene = ((counting *)data)->scene;
    const abut_component *stage = abut_scene_stage(scene, ABUT_NARROW_PHASE_ID);
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    ((const abut_narrow_phase *)stage->type->functions)
        ->descend(stage->self, models[0], models[1], 0, 1, count_pairs, data);
}

/* Two flat sheets, a little apart, and slanted so that the boxes of their triangles overlap. */
LOOP_TEST(oriented_boxes_part_slanted_sheets_that_aligned_ones_cannot, 2)
{
    const abut_quat slant = abut_quat_from_rotvec(abut_vec(0.7, 0.5, 0));
    const char *nodes = "";
    for (int k = 0; k < 2; k++)
        nodes = text("%s%s", nodes,
                     frame("Body", abut_rotate(slant, abut_vec(0, 0, 0.1 * k)), slant,
                           "<Node><RegularGridTopology n='9 9 1' min='0 0 0' max='8 8 0'/><MechanicalObject/>"
                           "<RigidMapping/><TriangleCollisionModel/></Node>"));
    abut_scene *scene = load(text("<CollisionPipeline/><BruteForceBroadPhase/><%s/><NewProximityIntersection "
                                  "alarmDistance='0.01' contactDistance='0'/>%s",
                                  narrow_phases[_i], nodes));
    size_t contacts = 0;
    detect(scene, &contacts);
    counting found = {scene};
    expect(abut_scene_call(scene, descend_both, &found) == ABUT_OK && contacts == 0);
    expect(_i ? found.pairs == 0 : found.pairs > 128);
}
END_TEST
