/* Edits that are made in place, and what a host does around them: views, callbacks and changes of mesh. */
#include "hosts.h"

#include <malloc.h>

#define FALLING "0 0 -9.81"

static abut_view view_at(abut_scene *scene, const char *path)
{
    return abut_body_view(scene, abut_scene_body(scene, path, ABUT_NONE));
}

LOOP_TEST(an_edit_leaves_other_bodies_where_they_are_in_memory, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, FALLING, text(GROUND "%s%s", ball_in(_i, "A", "0 0 9"), ball_in(_i, "B", "3 0 9")));
    const abut_view a = view_at(scene, "/A"), b = view_at(scene, "/B");
    run(scene, loops[_i].steps);
    expect(edit(scene, ABUT_ADD, "/", ball_in(_i, "C", "6 0 9")) == ABUT_OK && !abut_view_is_stale(scene, &b));
    expect(edit(scene, ABUT_SET, "/B/ball.radius", "0.6") == ABUT_OK && abut_view_is_stale(scene, &b));
    const abut_view c = view_at(scene, "/C");
    run(scene, loops[_i].steps);
    expect(edit(scene, ABUT_REMOVE, "/C", NULL) == ABUT_OK && abut_view_is_stale(scene, &c));
    run(scene, loops[_i].steps);

    expect(!abut_view_is_stale(scene, &a) && a.count == 1);
    expect_near(a.v[0].z, -0.3 * G, 1e-3);
    expect_vector(view_at(scene, "/B").v[0], a.v[0], 1e-3);
    expect(abut_scene_reset(scene) == ABUT_OK && abut_view_is_stale(scene, &a));
}
END_TEST

enum { PLACES = 40 };

/* A ball, a box of two frames, or a triangle on particles. */
static const char *random_body(int place)
{
    const char *at = vector_text(random_vector(2)), *beside = vector_text(random_vector(2));
    const double size = uniform(0.3, 0.8), kind = uniform(0, 3);
    const char *inside =
        kind < 1   ? text("<MechanicalObject position='%s'/><SphereCollisionModel radius='%g'/>", at, size)
        : kind < 2 ? text("<MechanicalObject template='Rigid3d' position='%s 0 0 0 1 %s 0 0 0 1'/><OBBCollisionModel "
                          "defaultExtent='%g' selfCollision='1'/>",
                          at, beside, size)
                   : text("<MechanicalObject position='%s %s %s'/><MeshTopology triangles='0 1 2'/>"
                          "<TriangleCollisionModel/><PointCollisionModel/>",
                          at, beside, vector_text(random_vector(2)));
    return text("<Node name='B%d'>%s</Node>", place, inside);
}

/* A sum over the contacts that does not depend on their order, or on which side comes first. */
static double signature_of(abut_scene *scene, size_t *count)
{
    const abut_contact *contacts = detect(scene, count);
    double sum = 0;
    for (size_t k = 0; k < *count; k++)
        sum += contacts[k].gap * (double)(strlen(abut_path(contacts[k].a->component)) + contacts[k].i + 1) *
               (double)(strlen(abut_path(contacts[k].b->component)) + contacts[k].j + 1);
    return sum;
}

static const char *const broad_phases[] = {"BruteForceBroadPhase", "IncrSAP", "DirectSAP", "AABBTreeBroadPhase",
                                           "LinkedCellBroadPhase"};

LOOP_TEST(after_any_edits_the_contacts_are_those_of_a_fresh_load, ABUT_COUNT(broad_phases))
{
    const char *stages =
        text("<CollisionPipeline/><%s/><ExactIntersection alarmDistance='0.2' contactDistance='0'/><CollisionResponse "
             "response='PenalityContactForceField'/>" GROUND,
             broad_phases[_i]);
    abut_scene *scene = load(stages);
    const abut_view floor = view_at(scene, "/Floor");
    const char *bodies[PLACES] = {0};
    int order[PLACES], present = 0;
    size_t most = 0;
    for (int round = 0; round < 30; round++) {
        for (int edits = (int)uniform(1, 9); edits > 0; edits--) {
            const int place = (int)uniform(0, PLACES);
            if (!bodies[place]) {
                order[present++] = place;
                expect(edit(scene, ABUT_ADD, "/", bodies[place] = random_body(place)) == ABUT_OK);
                continue;
            }
            expect(edit(scene, ABUT_REMOVE, text("/B%d", place), NULL) == ABUT_OK);
            bodies[place] = NULL;
            int staying = 0;
            for (int k = 0; k < present; k++)
                if (order[k] != place)
                    order[staying++] = order[k];
            present = staying;
        }
        const char *whole = stages;
        for (int k = 0; k < present; k++)
            whole = text("%s%s", whole, bodies[order[k]]);
        size_t count = 0, wanted = 0;
        expect_near(signature_of(scene, &count), signature_of(load(whole), &wanted), 1e-7);
        expect(count == wanted);
        most = count > most ? count : most;
    }
    expect(most > 30 && !abut_view_is_stale(scene, &floor));
}
END_TEST

LOOP_TEST(bodies_that_come_and_go_leave_no_memory_behind, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, FALLING, text(GROUND "%s", ball_in(_i, "A", "0 0 0.5")));
    const char *ball = ball_in(_i, "B", "0 0.9 0.5");
    size_t before = 0;
    for (int round = 0; round < 1100; round++) {
        before = round == 100 ? mallinfo2().uordblks : before;
        expect(edit(scene, ABUT_ADD, "/", ball) == ABUT_OK && abut_scene_step(scene) == ABUT_OK);
        expect(edit(scene, ABUT_REMOVE, "/B", NULL) == ABUT_OK && abut_scene_step(scene) == ABUT_OK);
    }
    expect_near((double)mallinfo2().uordblks, (double)before, 30e3); /* a body takes over 3 kB */
}
END_TEST

TEST(a_cloth_and_a_box_come_and_go_under_the_soft_solver)
{
    abut_scene *scene = load_with(DOWN, "<include href='pipelines/soft.xml'/>" GROUND);
    const abut_view floor = view_at(scene, "/Floor");
    run(scene, 2);
    expect(edit(scene, ABUT_ADD, "/", body_in(0, "Box", "0.5 0.5 0.3", "<OBBCollisionModel extents='2 2 0.2'/>")) ==
           ABUT_OK);
    expect(edit(scene, ABUT_ADD, "/",
                "<Node name='C'><RegularGridTopology n='3 3 1' min='0 0 0.7' max='1 1 0.7'/><MechanicalObject/>"
                "<UniformMass totalMass='1'/><MeshSpringForceField stiffness='1e3'/><TriangleCollisionModel/>"
                "<LineCollisionModel/><PointCollisionModel/></Node>") == ABUT_OK);
    run(scene, 100);
    expect_near(state_of(scene, "C")->x[4].z, 0.4, 0.03);
    expect(edit(scene, ABUT_REMOVE, "/Box", NULL) == ABUT_OK);
    run(scene, 100);
    expect_near(state_of(scene, "C")->x[4].z, 0, 0.03);
    expect(!abut_view_is_stale(scene, &floor));
}
END_TEST

TEST(attributes_change_during_a_run_and_a_live_one_makes_nothing_again)
{
    abut_scene *scene = load_in(1, FALLING, ball_in(1, "A", "0 0 0"));
    run(scene, 1000);
    expect(edit(scene, ABUT_SET, "/.gravity", "0 0 0") == ABUT_OK);
    const abut_view view = view_at(scene, "/A");
    const char *drag = text("%s.drag", abut_path(abut_find(abut_scene_root(scene), ABUT_INTEGRATOR_ID, ABUT_HERE)));
    run(scene, 1000);
    expect(edit(scene, ABUT_SET, drag, "-1") == ABUT_ERR_INPUT && edit(scene, ABUT_SET, drag, "10") == ABUT_OK);
    run(scene, 1000);
    expect_near(view.v[0].z, -0.1 * G * exp(-1), 1e-3);
    expect(!abut_view_is_stale(scene, &view));
}
END_TEST

/* The edits make two bodies again and add a third, each with solvers of its own. */
#define OWN_SOLVERS(name, z) \
    "<Node name='" name "'>" IMPLICIT "<MechanicalObject position='0 0 " z "'/><UniformMass name='m' totalMass='1'/>" \
    "<SphereCollisionModel name='ball' radius='0.5' contactStiffness='100'/></Node>"
#define PENALTY_STAGES(broad) \
    "<CollisionPipeline/><" broad "/><ExactIntersection alarmDistance='0.1' contactDistance='0'/>" \
    "<CollisionResponse response='PenalityContactForceField'/>"
#define CORRECTED(name, z) \
    "<Node name='" name "'><MechanicalObject position='0 0 " z "'/><UniformMass name='m' totalMass='1'/>" \
    "<SphereCollisionModel name='ball' radius='0.5'/></Node>"

static const struct {
    const char *inside, *added;
} edited[] = {
    {PENALTY_STAGES("BruteForceBroadPhase") "<DefaultCollisionGroupManager/>" OWN_SOLVERS("A", "0.5")
         OWN_SOLVERS("B", "1.5"),
     OWN_SOLVERS("C", "2.6")},
    {PENALTY_STAGES("IncrSAP") OWN_SOLVERS("A", "0.5") OWN_SOLVERS("B", "1.5"), "<Node/>"},
    {PENALTY_STAGES("DirectSAP") "<Gravity gravity='1 0 -3'/>" OWN_SOLVERS("A", "0.5") OWN_SOLVERS("B", "1.5"),
     OWN_SOLVERS("C", "3")},
    {"<FreeMotionAnimationLoop/><CollisionPipeline/><BruteForceBroadPhase/><LocalMinDistance alarmDistance='0.2' "
     "contactDistance='0'/><CollisionResponse response='FrictionContactConstraint'/><EulerImplicitSolver "
     "rayleighMass='9'/>"
     "<SparseLDLSolver/><GenericConstraintCorrection/>" CORRECTED("A", "0.5") CORRECTED("B", "1.5"),
     CORRECTED("C", "2.6")},
};

LOOP_TEST(an_edit_in_place_has_the_result_of_loading_again, ABUT_COUNT(edited))
{
    if (strstr(edited[_i].inside, "SparseLDL") && !abut_type_find(context_with(1), "SparseLDLSolver"))
        skip("there is no SuiteSparse");
    abut_scene *scenes[2];
    for (size_t k = 0; k < 2; k++) {
        const abut_edit edits[] = {{ABUT_ADD, "/", edited[_i].added},
                                   {ABUT_SET, "/A/m.totalMass", "2"},
                                   {ABUT_SET, "/B/ball.radius", "0.51"},
                                   {ABUT_SET, "/.gravity", FALLING}};
        scenes[k] = load_with(DOWN, text(GROUND "%s", edited[_i].inside));
        run(scenes[k], 5);
        for (size_t e = 0; e < 3 + k; e++) /* the last one loads the scene again */
            expect(abut_scene_edit(scenes[k], &edits[e], 1) == ABUT_OK);
        run(scenes[k], 30);
    }
    size_t count = 0;
    abut_state *const *one = abut_scene_states(scenes[0], &count), *const *other = abut_scene_states(scenes[1], &count);
    for (size_t s = 0; s < count; s++)
        expect_vector(one[s]->x[0], other[s]->x[0], 1e-7);
}
END_TEST

TEST(grains_may_be_measured_and_then_edited_but_no_two_nodes_share_a_name)
{
    abut_scene *scene = load_in(
        1, FALLING,
        text(GROUND "%s%s%s", ball_in(1, "A", "0 0 0.5"), ball_in(1, "B", "0 0 1.5"), ball_in(1, "C", "0.99 0 0.5")));
    run(scene, 100);
    expect(abut_scene_measure(scene, 1, false) == ABUT_OK);
    expect(edit(scene, ABUT_ADD, "/", ball_in(1, "D", "5 0 0.5")) == ABUT_OK);
    run(scene, 100);
    expect(abut_scene_edit(scene,
                           (abut_edit[]){{ABUT_ADD, "/", "<Node name='A'/>"}, {ABUT_SET, "/A/ball.radius", "0.4"}},
                           2) == ABUT_ERR_INPUT);
    expect_has(messages(), "already holds something named 'A'");
}
END_TEST

typedef struct tally {
    int before, after, removed;
} tally;

static void add_a_ball(void *data, abut_scene *scene)
{
    tally *calls = data;
    if (calls->before++ % 50 == 0)
        expect(edit(scene, ABUT_ADD, "/", ball_in(0, text("B%d", calls->before), "0 0 1")) == ABUT_OK);
}

static void remove_what_lands(void *data, abut_scene *scene, const abut_event *event)
{
    tally *calls = data;
    if (event->begins)
        calls->removed += edit(scene, ABUT_REMOVE, abut_body_path(scene, event->b), NULL) == ABUT_OK;
}

static void try_to_step(void *data, abut_scene *scene)
{
    tally *calls = data;
    calls->after += abut_scene_step(scene) == ABUT_ERR_INPUT;
}

TEST(callbacks_may_edit_the_scene_but_not_step_it)
{
    abut_scene *scene = load_in(0, FALLING, GROUND);
    tally calls = {0};
    abut_scene_set_callbacks(scene, (abut_callbacks){add_a_ball, remove_what_lands, try_to_step, &calls});
    expect(abut_scene_watch(scene, 0) == ABUT_OK);
    run(scene, 200);
    size_t states = 0;
    abut_scene_models(scene, &states);
    expect(calls.before == 200 && calls.after == 200 && calls.removed == 4 && states == 1);
}
END_TEST

/* A square of two triangles that flies and stretches. One triangle is split in two at the middle of a side. */
TEST(a_mesh_takes_changes_and_its_body_follows)
{
    abut_scene *scene =
        load("<CollisionPipeline/><BruteForceBroadPhase/><ExactIntersection/><CollisionResponse response='nullptr'/>"
             "<EulerExplicitSolver/><Node name='Other'><MechanicalObject position='0 0 9'/></Node><Node name='C'>"
             "<MeshTopology name='mesh' triangles='0 1 2 0 2 3'/><MechanicalObject position='0 0 0 1 0 0 1 1 0 0 1 0' "
             "velocity='0 0 1 0 0 3 0 0 1 0 0 1'/><DiagonalMass massDensity='6'/><TriangleCollisionModel/></Node>");
    const abut_view other = view_at(scene, "/Other");
    run(scene, 100);
    const abut_new_point middle = {2, {0, 1}, {0.5, 0.5}};
    abut_topology_change change = {&middle, 1, ABUT_TRIANGLE, (uint32_t[]){0}, 1, (uint32_t[]){0, 4, 2, 4, 1, 2}, 2};
    const abut_edit remesh = {ABUT_REMESH, "/C/mesh", .change = &change};
    expect(abut_scene_edit(scene, &remesh, 1) == ABUT_OK && !abut_view_is_stale(scene, &other));
    run(scene, 100);
    const abut_state *cloth = state_of(scene, "C");
    size_t count = 0;
    expect(cloth->count == 5 && abut_scene_models(scene, &count)[0]->count == 3);
    expect_vector(cloth->x[4], abut_vec(0.5, 0, 4), 1e-12);
    expect_vector(cloth->rest_x[4], abut_vec(0.5, 0, 0), 1e-15);
    expect_near(cloth->mass[4], 1, 1e-12);
    expect_near(cloth->mass[1], 0.5, 1e-12);

    change = (abut_topology_change){.kind = ABUT_TRIANGLE, .removed = (uint32_t[]){0}, .removed_count = 1};
    expect(abut_scene_edit(scene, &remesh, 1) == ABUT_OK && abut_state_is_absent(state_of(scene, "C"), 3));
    const abut_body whole = abut_scene_body(scene, "/C", ABUT_NONE);
    expect(abut_body_set_absent(scene, whole, false) == ABUT_OK && abut_state_is_absent(state_of(scene, "C"), 3));
    const abut_topology_change back = {.kind = ABUT_TRIANGLE, .added = (uint32_t[]){0, 2, 3}, .added_count = 1};
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_REMESH, "/C/mesh", .change = &back}, 1) == ABUT_OK);
    expect(!abut_state_is_absent(state_of(scene, "C"), 3));
    change.removed = (uint32_t[]){3};
    expect(abut_scene_edit(scene, &remesh, 1) == ABUT_ERR_INPUT);
    expect(abut_scene_reset(scene) == ABUT_OK && abut_scene_models(scene, &count)[0]->count == 3);
    expect_vector(state_of(scene, "C")->x[4], abut_vec(0.5, 0, 0), 1e-15);
}
END_TEST

TEST(a_draft_builds_a_scene_and_adds_to_it)
{
    abut_draft *whole = abut_draft_create(), *part = abut_draft_create();
    abut_draft_node(whole, "root");
    abut_draft_add(whole, "EulerExplicitSolver");
    abut_draft_node(part, "A");
    abut_draft_add(part, "MechanicalObject");
    abut_draft_numbers(part, "position", (double[]){0.1, 1.0 / 3, -1e-300}, 3);
    abut_scene *scene = NULL;
    expect(abut_scene_build(context_with(1), "draft", whole, NULL, &scene) == ABUT_OK);
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_ADD, "/", .draft = part}, 1) == ABUT_OK);
    abut_draft_free(whole);
    abut_draft_free(part);
    expect(abut_scene_reset(scene) == ABUT_OK);
    expect_vector(motion_at(scene, "/A").x, abut_vec(0.1, 1.0 / 3, -1e-300), 0);
    abut_scene_free(scene);
}
END_TEST
