/* Adding, removing and changing bodies during a run, and resetting it. */
#include "hosts.h"
#include "tests/resumable.h"

#include <sys/stat.h>
#include <unistd.h>

#define FALLING "0 0 -9.81"

LOOP_TEST(bodies_come_grow_and_go, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, FALLING, text(GROUND "%s", ball_in(_i, "A", "0 0 0.6")));
    const abut_body a = abut_scene_body(scene, "/A", 0);
    run(scene, 10 * loops[_i].steps);
    expect(edit(scene, ABUT_ADD, "/", ball_in(_i, "B", "0 0 1.6")) == ABUT_OK && contact_count(scene) == 0);
    expect_near(abut_scene_time(scene), 1, 1e-9);
    run(scene, 10 * loops[_i].steps);
    expect_near(motion_at(scene, "/B").x.z, 1.5 + 2 * loops[_i].kept, 0.01);

    expect(edit(scene, ABUT_SET, "/A/ball.radius", "0.4") == ABUT_OK);
    expect_near(abut_body_state(scene, a)->mass[0], 0.512, 1e-12);
    run(scene, 10 * loops[_i].steps);
    expect_near(motion_at(scene, "/B").x.z, 1.3 + 2 * loops[_i].kept, 0.01);

    expect(edit(scene, ABUT_REMOVE, "/A", NULL) == ABUT_OK && !abut_body_state(scene, a));
    run(scene, 20 * loops[_i].steps);
    expect_near(motion_at(scene, "/B").x.z, 0.5 + loops[_i].kept, 0.01);
    expect(contact_count(scene) == 1 && abut_scene_stats(scene)->steps == 50 * (uint64_t)loops[_i].steps);
    expect(abut_body_push(scene, a, abut_zero(), abut_zero()) == ABUT_ERR_INPUT);
}
END_TEST

/* A box on a slope holds only by what its contacts remember. The bodies before it go, so all indices change. */
LOOP_TEST(friction_holds_through_edits, 2)
{
    const char *box = body_in(_i, "Box", "0 0 0.2", "<OBBCollisionModel extents='1 1 0.2'/>");
    abut_scene *scenes[2];
    for (int k = 0; k < 2; k++) {
        scenes[k] = load_with(text("dt='%s' gravity='3 0 -9.81'", loops[_i].dt),
                              text("%s%s" GROUND "%s", _i ? loops[1].stages : "<include href='pipelines/rigid.xml'/>",
                                   ball_in(_i, "Far", "9 9 9"), box));
        run(scenes[k], 10 * loops[_i].steps);
        for (int n = 0; n < 30; n++) {
            expect(k == 0 || edit(scenes[k], n % 2 ? ABUT_ADD : ABUT_REMOVE, n % 2 ? "/" : "/Far",
                                  ball_in(_i, "Far", "9 9 9")) == ABUT_OK);
            run(scenes[k], loops[_i].steps / 5);
        }
    }
    expect_vector(motion_at(scenes[1], "/Box").x, motion_at(scenes[0], "/Box").x, 1e-6);
}
END_TEST

/* Caches and first guesses are lost, so it is alike and not the same. */
LOOP_TEST(an_edit_that_changes_nothing_lets_any_run_go_on, ABUT_COUNT(resumables))
{
    abut_scene *scenes[2];
    for (int k = 0; k < 2; k++) {
        expect(k == 0 || (mkdir("second", 0700) == 0 && chdir("second") == 0)); /* for the files that both write */
        scenes[k] = load_with(text("dt='%s' gravity='3 -20 0'", resumables[_i].dt), resumables[_i].inside);
        run(scenes[k], resumables[_i].steps / 2);
        expect(k == 0 || abut_scene_edit(scenes[k], NULL, 0) == ABUT_OK);
        run(scenes[k], 3);
    }
    size_t count = 0;
    abut_state *const *one = abut_scene_states(scenes[0], &count), *const *other = abut_scene_states(scenes[1], &count);
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < one[s]->count; i++) {
            expect(abut_state_is_absent(other[s], i) == abut_state_is_absent(one[s], i));
            expect_vector(other[s]->x[i], one[s]->x[i], abut_state_is_absent(one[s], i) ? HUGE_VAL : 1e-3);
        }
}
END_TEST

TEST(a_faulty_edit_changes_nothing)
{
    static const struct {
        abut_edit edit;
        const char *fault;
    } wrong[] = {
        {{ABUT_ADD, "/", "<Node>\n<MechanicalObjet/></Node>"}, "scene.scn (added):2: error: unknown component"},
        {{ABUT_ADD, "/", "<Node"}, "not well-formed"},
        {{ABUT_ADD, "/", "<Node name='A'/>"}, "already holds something named 'A'"},
        {{ABUT_ADD, "/A/ball", "<Node/>"}, "only a node"},
        {{ABUT_ADD, "/"}, "it lacks"},
        {{ABUT_REMOVE, "/"}, "the root"},
        {{ABUT_REMOVE, "/a"}, "did you mean 'A'"},
        {{ABUT_REMOVE, "/A/state"}, "it needs a MechanicalObject"},
        {{ABUT_SET, "/A/ball.radius", "-1"}, "0 or more"},
        {{ABUT_SET, "/A/ball.colour_of", "1"}, "no attribute"},
        {{ABUT_SET, "/A.name", "Floor"}, "a name stays"},
        {{ABUT_SET, "/A/ball", "1"}, "names no attribute"},
    };
    const char *inside = text(GROUND "%s", ball_in(0, "A", "0 0 0.6"));
    abut_scene *plain = load_in(0, "1 0 -9", inside), *scene = load_in(0, "1 0 -9", inside);
    const abut_state *state = state_of(scene, "A");
    for (size_t k = 0; k < ABUT_COUNT(wrong); k++) {
        forget_messages();
        expect(abut_scene_edit(scene, (abut_edit[]){{ABUT_SET, "/.gravity", "0 0 0"}, wrong[k].edit}, 2) ==
               ABUT_ERR_INPUT);
        expect_has(messages(), wrong[k].fault);
        run(scene, 5);
        run(plain, 5);
    }
    expect_vector(state->x[0], state_of(plain, "A")->x[0], 0);
}
END_TEST

TEST(a_state_keeps_what_an_edit_does_not_set)
{
    abut_scene *scene = load("<EulerExplicitSolver/><Node name='A'><MechanicalObject name='s' position='0 0 0' "
                             "velocity='1 0 0'/><UniformMass vertexMass='1'/></Node>");
    run(scene, 100);
    expect(edit(scene, ABUT_SET, "/A/s.velocity", "0 2 0") == ABUT_OK &&
           edit(scene, ABUT_SET, "/A/s.size", "3") == ABUT_OK);
    run(scene, 100);
    expect(state_of(scene, "A")->count == 3);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 2, 0), 1e-12);
    expect(edit(scene, ABUT_SET, "/A/s.showObject", "1") == ABUT_OK &&
           edit(scene, ABUT_SET, "/A/s.position", "0 0 0 7 7 7") == ABUT_OK);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 2, 0), 1e-12);
    expect_vector(state_of(scene, "A")->x[1], abut_vec(7, 7, 7), 0);
    expect(edit(scene, ABUT_SET, "/A/s.position", "5 5 5") == ABUT_OK);
    run(scene, 100);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(5, 7, 5), 1e-12);
}
END_TEST

TEST(a_frame_stays_where_it_is_when_its_centre_of_mass_moves)
{
    abut_scene *scene = load_in(0, "0 0 0", ball_in(0, "A", "0 0 0"));
    const abut_motion given = {{1, 2, 3}, random_turn(), {1, 0, 0}, {0, 1, 2}};
    expect(abut_body_move(scene, abut_scene_body(scene, "/A", 0), given) == ABUT_OK);
    expect(
        edit(scene, ABUT_ADD, "/A",
             "<Node><MechanicalObject position='2 0 0'/><RigidMapping/><SphereCollisionModel radius='0.5'/></Node>") ==
        ABUT_OK);
    expect_vector(motion_at(scene, "/A").x, given.x, 1e-14);
    expect_vector(motion_at(scene, "/A").v, given.v, 1e-14);
    expect_vector(abut_body_state(scene, abut_scene_body(scene, "/A", 0))->x[0],
                  abut_add(given.x, abut_rotate(given.q, abut_vec(1, 0, 0))), 1e-14);
}
END_TEST

TEST(files_go_on_through_edits_and_are_complete_at_the_end)
{
    const char *xml =
        text("<Node dt='0.01'>%s%s<TrackProbe name='t' filename='t.csv'/><WallProbe name='w' filename='w.csv'/>" GROUND
             "</Node>",
             loops[0].stages, body_in(0, "A", "0 0 9", "<SphereCollisionModel/><WriteState filename='s.txt'/>"));
    const char *files[2];
    for (int k = 0; k < 2; k++) {
        abut_scene *scene = NULL;
        expect(abut_scene_parse(context_with(1), "s.scn", xml, NULL, &scene) == ABUT_OK);
        for (int n = 0; n < 3; n++) {
            run(scene, 4);
            expect(k == 0 || edit(scene, n == 1 ? ABUT_REMOVE : ABUT_ADD, n == 1 ? "/w" : "/", "<Node/>") == ABUT_OK);
            expect(access("t.csv", F_OK) != 0 && (access("w.csv", F_OK) == 0) == (k == 1 && n > 0));
        }
        abut_scene_free(scene);
        files[k] = text("%s%s", read_file("t.csv"), read_file("s.txt"));
        expect(remove("t.csv") == 0 && remove("s.txt") == 0 && remove("w.csv") == 0);
    }
    ck_assert_str_eq(files[1], files[0]);
}
END_TEST

TEST(a_set_attribute_prevails_over_what_was_kept)
{
    abut_scene *scene = load_in(
        1, "0 0 0", text("<GrainDomain name='d' box='-2 -2 -2 2 2 2' periodic='x'/>%s", ball_in(1, "A", "0 0 0")));
    run(scene, 2);
    double low = 0, high = 0;
    expect(edit(scene, ABUT_SET, "/d.box", "-3 -3 -3 3 3 3") == ABUT_OK && abut_scene_periodic(scene, 0, &low, &high) &&
           high == 3);
}
END_TEST

LOOP_TEST(a_reset_repeats_the_run_to_the_bit_even_after_a_failure, ABUT_COUNT(loops))
{
    abut_scene *scene =
        load_in(_i, "1 0 -9", text(GROUND "%s%s", ball_in(_i, "A", "0 0 0.6"), ball_in(_i, "B", "0.1 0 2")));
    const abut_body b = abut_scene_body(scene, "/B", 0);
    run(scene, 8 * loops[_i].steps);
    const abut_vec3 end = abut_body_state(scene, b)->x[0];
    expect(abut_body_push(scene, b, abut_vec(0, 1e30, 0), abut_zero()) == ABUT_OK &&
           abut_scene_step(scene) == ABUT_ERR_RUN);
    expect(abut_scene_reset(scene) == ABUT_OK && abut_scene_time(scene) == 0 && contact_count(scene) == 0);
    run(scene, 8 * loops[_i].steps);
    expect_vector(abut_body_state(scene, b)->x[0], end, 0);
}
END_TEST

TEST(a_fixed_scene_and_one_that_is_being_recorded_are_refused)
{
    abut_scene *scene = NULL;
    expect(abut_scene_parse(context_with(1), "s.scn", "<Node/>", &(abut_load_options){.fixed = true}, &scene) ==
           ABUT_OK);
    expect(abut_scene_reset(scene) == ABUT_ERR_INPUT && strstr(messages(), "without `fixed`"));
    abut_scene_free(scene);
    scene = load_in(0, FALLING, ball_in(0, "A", "0 0 0"));
    abut_recording *recording = NULL;
    expect(abut_recording_open(scene, "VtkSeries", "v", 1, &recording) == ABUT_OK);
    expect(abut_scene_edit(scene, NULL, 0) == ABUT_ERR_INPUT && strstr(messages(), "close it first"));
    expect(abut_recording_close(recording, false) == ABUT_OK && abut_scene_edit(scene, NULL, 0) == ABUT_OK);
}
END_TEST

static long allocations_left = -1;

static bool count_down(void *user, size_t bytes)
{
    (void)user, (void)bytes;
    return allocations_left-- != 0;
}

TEST(an_edit_survives_the_failure_of_each_allocation)
{
    abut_context *context = NULL;
    expect(abut_context_create(&(abut_settings){.threads = 1, .may_allocate = count_down}, &context) == ABUT_OK);
    const char *xml = text("<Node gravity='0 0 -9'>%s" GROUND "%s</Node>", loops[0].stages, ball_in(0, "A", "0 0 0.5")),
               *added = ball_in(0, "B", "0 0 2");
    abut_scene *scene = NULL;
    expect(abut_scene_parse(context, "s.scn", xml, NULL, &scene) == ABUT_OK);
    long failures = 0;
    for (abut_status status = ABUT_ERR_MEMORY; status != ABUT_OK; failures++) {
        run(scene, 1);
        allocations_left = failures;
        status = edit(scene, ABUT_ADD, "/", added);
        allocations_left = -1;
        expect(status == ABUT_OK || status == ABUT_ERR_MEMORY);
        expect(abut_scene_status(scene) == ABUT_OK);
    }
    expect(failures > 100 && abut_scene_body(scene, "/B", 0).state != 0);
    abut_scene_free(scene);
    abut_context_free(context);
}
END_TEST

TEST(a_draft_gives_the_scene_that_it_describes)
{
    abut_draft *draft = abut_draft_create();
    abut_draft_node(draft, "root");
    abut_draft_node(draft, "<\"a\" &\n'b'>");
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_numbers(draft, "position", (double[]){0.1, 1.0 / 3, -1e-300}, 3);
    abut_scene *scene = NULL;
    expect(abut_scene_parse(context_with(1), "draft", abut_draft_xml(draft), NULL, &scene) == ABUT_OK);
    expect_vector(motion_at(scene, "/<\"a\" &\n'b'>").x, abut_vec(0.1, 1.0 / 3, -1e-300), 0);
    abut_scene_free(scene);
    abut_draft_end(draft);
    expect(abut_scene_parse(context_with(1), "draft", abut_draft_xml(draft), NULL, &scene) == ABUT_ERR_INPUT);
    abut_draft_free(draft);
}
END_TEST

#define CLOTH \
    "<include href='pipelines/soft.xml'/>" GROUND \
    "<Node name='C'><RegularGridTopology name='grid' n='3 3 1' min='0 0 0.05' max='1 1 " \
    "0.05'/><MechanicalObject/><UniformMass " \
    "totalMass='1'/><TriangleCollisionModel/><PointCollisionModel/><WriteState name='w' filename='w.txt'/></Node>"

TEST(a_cloth_that_is_meshed_anew_starts_anew)
{
    abut_scene *scene = load_with(DOWN, CLOTH);
    run(scene, 10);
    expect(edit(scene, ABUT_SET, "/C/grid.n", "5 5 1") == ABUT_OK && state_of(scene, "C")->count == 25);
    for (size_t i = 0; i < 25; i++)
        expect_vector(state_of(scene, "C")->x[i], state_of(scene, "C")->rest_x[i], 0);
    expect(access("w.txt", F_OK) != 0 && edit(scene, ABUT_REMOVE, "/C/w", NULL) == ABUT_OK &&
           access("w.txt", F_OK) == 0);
}
END_TEST

TEST(a_cloth_is_moved_by_its_points_and_is_otherwise_one_body)
{
    abut_scene *scene = load_with(DOWN, CLOTH);
    const abut_body corner = abut_scene_body(scene, "/C", 0);
    abut_contact nearest;
    run(scene, 10);
    expect(contact_count(scene) > 0);
    for (uint32_t i = 0; i < 9; i++)
        expect(abut_body_move(scene, (abut_body){corner.state, i},
                              (abut_motion){abut_add(state_of(scene, "C")->rest_x[i], abut_vec(0, 0, 2))}) == ABUT_OK);
    expect(contact_count(scene) == 0 &&
           abut_scene_distance(scene, corner, abut_scene_body(scene, "/Floor", 0), &nearest) == ABUT_OK);
    expect_near(nearest.gap, 2.05, 1e-12);
    expect(abut_body_set_absent(scene, corner, true) == ABUT_ERR_INPUT &&
           abut_body_set_absent(scene, (abut_body){corner.state, ABUT_NONE}, true) == ABUT_OK);
    run(scene, 10);
    expect_near(state_of(scene, "C")->x[4].z, 2.05, 1e-12);
}
END_TEST

TEST(a_host_may_remove_bodies_as_it_walks_the_events)
{
    abut_scene *scene =
        load_in(0, FALLING, text(GROUND "%s%s", ball_in(0, "A", "0 0 0.5"), ball_in(0, "B", "2 0 0.5")));
    size_t count = 0;
    expect(abut_scene_watch(scene, 0) == ABUT_OK && abut_scene_step(scene) == ABUT_OK);
    const abut_event *events = abut_scene_events(scene, &count);
    expect(count == 2);
    for (size_t k = 0; k < count; k++)
        expect(edit(scene, ABUT_REMOVE, abut_body_path(scene, events[k].b), NULL) == ABUT_OK);
    run(scene, 1);
    events = abut_scene_events(scene, &count);
    expect(count == 2 && !events[0].begins && !abut_body_path(scene, events[1].b));
}
END_TEST
