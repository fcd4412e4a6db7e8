/* The broad phases against testing every pair, over many steps of motion; and the pair table that they feed. */
#include "tests/proxies.h"
#include "tests/support.h"

enum { BALLS = 400, STEPS = 120 };

/* Two large models and some of one sphere each, with radii that differ a hundredfold. */
static const char *ball_nodes(void)
{
    const char *nodes = "";
    for (int model = 0, made = 0; made < BALLS; model++) {
        const char *radii = "";
        const int count = model < 2 ? 180 : 1;
        for (int k = 0; k < count; k++, made++)
            radii = text("%s %g", radii, made % 50 == 0 ? 3.0 : made % 3 == 0 ? 0.03 : 0.375);
        nodes = text("%s<Node><MechanicalObject size='%d'/><SphereCollisionModel listRadius='%s' selfCollision='%d' "
                     "group='%s'/></Node>",
                     nodes, count, radii, model == 0, model % 4 == 1 ? "7" : "");
    }
    return nodes;
}

/* Drifts, snaps to a lattice where bounds tie, flattens, or jumps. */
static void move(abut_model *const *models, size_t count, int step)
{
    for (size_t m = 0; m < count; m++)
        for (size_t i = 0; i < models[m]->count; i++) {
            abut_vec3 *x = &models[m]->state->x[i];
            *x = step % 40 == 0 ? random_vector(6) : abut_add(*x, random_vector(step % 7 == 0 ? 0 : 0.15));
            *x = step % 40 == 20 ? abut_vec(round(x->x), round(x->y), round(x->z)) : *x;
            x->z = step % 40 >= 35 ? 0 : x->z;
        }
}

static size_t pairs_within(const abut_model *a, const abut_model *b, double alarm)
{
    size_t count = 0;
    const bool excluded = a == b ? !a->self_collision : a->groups.count > 0 && b->groups.count > 0;
    for (size_t i = 0; i < a->count && !excluded; i++)
        for (size_t j = a == b ? i + 1 : 0; j < b->count; j++)
            count += abut_distance(a->state->x[i], b->state->x[j]) <= a->radius[i] + b->radius[j] + alarm;
    return count;
}

LOOP_TEST(a_broad_phase_misses_no_pair_and_repeats_none, 2 * ABUT_COUNT(broad_phases))
{
    use_threads(1 + (uint32_t)_i % 2);
    abut_scene *scene =
        load(text("<CollisionPipeline/><%s/><MinProximityIntersection alarmDistance='0.25' contactDistance='0'/>%s",
                  broad_phases[_i / 2], ball_nodes()));
    size_t model_count = 0;
    abut_model *const *models = abut_scene_models(scene, &model_count);
    for (int step = 0; step < STEPS; step++) {
        move(models, model_count, step);
        size_t wanted = 0, count = 0;
        for (size_t m = 0; m < model_count; m++)
            for (size_t n = m; n < model_count; n++)
                wanted += pairs_within(models[m], models[n], 0.25);
        const abut_contact *contacts = detect(scene, &count);
        expect(count == wanted && count > 0);
        for (size_t k = 0; k < count; k++)
            expect(contacts[k].gap <= 0.25 + 1e-12 && (k == 0 || contacts[k].pair > contacts[k - 1].pair));
    }
}
END_TEST

/* So many are searched in slabs. In a cubic lattice of side n, 3 n^2 (n - 1) pairs touch. */
TEST(linked_cells_find_each_pair_of_a_large_crowd_once)
{
    enum { SIDE = 66, COUNT = SIDE * SIDE * SIDE };
    abut_scene *scene = load(text(
        "<CollisionPipeline/><LinkedCellBroadPhase/><MinProximityIntersection alarmDistance='0' "
        "contactDistance='0'/><MechanicalObject size='%d'/><SphereCollisionModel radius='0.499' selfCollision='1'/>",
        COUNT));
    size_t count = 0, found = 0;
    abut_model *model = abut_scene_models(scene, &count)[0];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t row = i / SIDE, layer = row / SIDE;
        model->state->x[i] = abut_vec(0.99 * (double)(i % SIDE), 0.99 * (double)(row % SIDE), 0.99 * (double)layer);
    }
    detect(scene, &found);
    expect(found == 3 * (size_t)SIDE * SIDE * (SIDE - 1));
}
END_TEST

static const char *wavy_sheet(int side)
{
    char *points = kept((size_t)side * (size_t)side, 80), *faces = kept((size_t)side * (size_t)side, 80);
    for (int i = 0, p = 0, f = 0; i < side * side; i++) {
        const int row = i / side, column = i % side;
        p += sprintf(points + p, " %g %g %g", 0.25 * column - 5, 0.25 * row - 5,
                     0.2 * sin(column * 0.5) * cos(row * 0.4));
        if (row > 0 && column > 0)
            f += sprintf(faces + f, " %d %d %d %d %d %d", i - side - 1, i - side, i, i - side - 1, i, i - 1);
    }
    return text("<MechanicalObject position='%s'/><MeshTopology triangles='%s'/>", points, faces);
}

/* Balls and boxes fall on a springy sheet that lies on a slab. */
static abut_scene *busy_scene(const char *phase, uint32_t threads, const char *loop, const char *response)
{
    const char *balls = "", *boxes = "", *correction = *loop ? "<UncoupledConstraintCorrection/>" : "";
    seed(5);
    for (int k = 0; k < 1320; k++)
        balls = text("%s%s", balls,
                     vector_text(abut_vec(0.3 * (k % 30) - 4.5, 0.3 * (k / 30 % 22) - 4.5 + uniform(0, 0.02),
                                          k < 660 ? 0.4 : 0.68)));
    for (int k = 0; k < 6; k++)
        boxes = text(
            "%s%s", boxes,
            frame("Box", abut_vec(1.1 * k - 3, 3, 0.7), abut_quat_from_rotvec(random_vector(0.2)),
                  text(IMPLICIT "<UniformMass totalMass='1'/><OBBCollisionModel defaultExtent='0.5'/>%s", correction)));
    use_threads(threads);
    const char *solver = UNDAMPED "<CGLinearSolver iterations='10' threshold='0'/><UniformMass vertexMass='0.1'/>";
    return load_with(
        DOWN, text("%s<CollisionPipeline/><%s/><NewProximityIntersection alarmDistance='0.06' contactDistance='0.03'/>"
                   "<CollisionResponse response='%s'/><DefaultCollisionGroupManager/>" SLAB
                   "<Node name='Sheet'>%s%s%s<MeshSpringForceField stiffness='9'/><TriangleCollisionModel "
                   "selfCollision='1'/></Node>%s%s",
                   loop, phase, response, wavy_sheet(41), solver, correction,
                   particles("Balls", balls,
                             text("%s%s<SphereCollisionModel radius='0.14' selfCollision='1'/>", solver, correction)),
                   boxes));
}

LOOP_TEST(neither_threads_nor_the_broad_phase_change_a_bit, 2)
{
    const char *loop = _i ? "<FreeMotionAnimationLoop/><LCPConstraintSolver maxIt='10'/>" : "";
    const char *response = _i ? "FrictionContactConstraint" : "PenalityContactForceField";
    abut_scene *scenes[3];
    for (uint32_t k = 0; k < 3; k++) {
        scenes[k] = busy_scene(broad_phases[3 * k + (uint32_t)_i], k + 1, loop, response);
        run(scenes[k], 12);
    }
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scenes[0], &count);
    expect(abut_scene_stats(scenes[0])->contacts > 2000);
    for (size_t k = 1; k < 3; k++)
        for (size_t s = 0; s < count; s++)
            expect(memcmp(abut_scene_states(scenes[k], &count)[s]->x, states[s]->x,
                          states[s]->count * sizeof(abut_vec3)) == 0);
}
END_TEST

TEST(brute_force_drops_models_outside_its_box)
{
    const char *nodes = "";
    for (int k = 0; k < 4; k++)
        nodes = text("%s%s", nodes, particles("A", k < 2 ? "0 0 0" : "20 0 0", "<SphereCollisionModel/>"));
    size_t count = 0;
    const abut_contact *contacts =
        detect(load(text("<CollisionPipeline/><BruteForceBroadPhase box='15 -1 -1 25 1 1'/>%s", nodes)), &count);
    expect(count == 1 && contacts->on_a.x > 15);
}
END_TEST

TEST(a_contact_keeps_its_age_until_it_breaks)
{
    abut_scene *scene = load(text("%s" SLAB "%s", pipeline("NewProximityIntersection", 0.1, 0, "nullptr"),
                                  frame("Box", abut_vec(0, 0, 1), abut_quat_identity(), "<OBBCollisionModel/>")));
    abut_scene_keep_contact_history(scene);
    for (uint32_t step = 0; step < 8; step++) {
        size_t count = 0;
        state_of(scene, "Box")->x[0] = abut_vec(0.1 * step, 0, step == 4 ? 2 : 1);
        const abut_contact *contacts = detect(scene, &count);
        expect(count == (step == 4 ? 0 : 4));
        for (size_t k = 0; k < count; k++)
            expect(contacts[k].age == step % 5);
    }
}
END_TEST

/* The trees of fixed obstacles are built once, and again when an edit changes those. */
LOOP_TEST(fixed_obstacles_give_the_contacts_of_brute_force, 2)
{
    const char *tiles = "", *balls = "";
    for (int k = 0; k < 144; k++) {
        tiles = text("%s %d %d %g 0 0 0 1", tiles, k % 12, k / 12, uniform(-0.6, -0.5));
        balls = k % 3 ? balls : text("%s %d %d 0.3 0 0 0 1", balls, k % 12, k / 12);
    }
    abut_scene *scenes[2];
    for (int k = 0; k < 2; k++) {
        scenes[k] = load_with(
            _i ? "dt='1e-3' " DOWN : DOWN,
            text("<CollisionPipeline/><%s/><ExactIntersection alarmDistance='0' contactDistance='0'/>%s"
                 "<Node name='T'><MechanicalObject template='Rigid3d' position='%s'/><OBBCollisionModel name='m' "
                 "defaultExtent='0.5' " FIXED "/></Node><Node name='B'><MechanicalObject template='Rigid3d' "
                 "position='%s'/><SphereCollisionModel radius='0.3'/><ShapeMass density='1'/></Node>",
                 k ? "AABBTreeBroadPhase" : "BruteForceBroadPhase",
                 _i ? "<GranularLoop/><CollisionResponse response='LinearViscoelastic' "
                      "responseParams='kn=1e3&amp;restitution=0.05'/><GranularSolver/>"
                    : "<CollisionResponse response='RigidContact'/><RigidBodySolver/>",
                 tiles, balls));
        run(scenes[k], _i ? 300 : 30);
        expect(abut_scene_edit(scenes[k], &(abut_edit){ABUT_SET, "/T/m.defaultExtent", "0.3"}, 1) == ABUT_OK);
        run(scenes[k], _i ? 600 : 60);
    }
    for (size_t i = 0; i < 48; i++) {
        expect_vector(state_of(scenes[1], "B")->x[i], state_of(scenes[0], "B")->x[i], 0);
        expect_near(state_of(scenes[1], "B")->x[i].z, 0.05, 0.07);
    }
}
END_TEST
