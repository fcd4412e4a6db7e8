/* Moving and pushing bodies, and the events of their contacts. */
#include "hosts.h"

#include <pthread.h>

LOOP_TEST(a_push_acts_for_one_whole_step, 2 * ABUT_COUNT(loops))
{
    const int loop = _i / 2;
    abut_scene *scene = load_in(loop, "0 0 0", ball_in(loop, "A", "0 0 0"));
    const char *stage = abut_scene_stage(scene, ABUT_LOOP_ID)->name;
    expect(_i % 2 == 0 || edit(scene, ABUT_SET, text("/%s.cfl", stage), "1e-3") == ABUT_OK);
    const abut_body a = abut_scene_body(scene, "/A/ball", 0);
    const double dt = abut_scene_dt(scene);
    expect(abut_body_move(scene, a, (abut_motion){.q.w = 1, .v.z = 1}) == ABUT_OK);
    run(scene, 2);
    expect(abut_body_push(scene, a, abut_vec(2 / dt, 0, 0), abut_zero()) == ABUT_OK);
    expect(abut_body_push_at(scene, a, abut_vec(0, 1 / dt, 0),
                             abut_add(motion_at(scene, "/A").x, abut_vec(0.5, 0, 0))) == ABUT_OK);
    run(scene, 3);
    expect((abut_scene_stats(scene)->substeps > 5) == _i % 2);
    expect_vector(motion_at(scene, "/A").v, abut_vec(2, 1, 1), 1e-5);
    expect_vector(motion_at(scene, "/A").spin, abut_vec(0, 0, 0.5 / 0.1), 1e-4);
}
END_TEST

LOOP_TEST(a_push_gives_its_whole_impulse_at_the_start_and_about_an_edit, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, "0 0 0", ball_in(_i, "A", "0 0 0"));
    for (int k = 1; k < 4; k++) {
        expect(abut_body_push(scene, abut_scene_body(scene, "/A", 0), abut_vec(1 / abut_scene_dt(scene), 0, 0),
                              abut_zero()) == ABUT_OK);
        run(scene, 1);
        expect_near(motion_at(scene, "/A").v.x, k, 1e-5);
        expect(abut_scene_edit(scene, NULL, 0) == ABUT_OK);
    }
}
END_TEST

TEST(an_impact_within_a_step_is_an_event)
{
    abut_scene *scene = load_with("dt='0.01'", text("<include href='pipelines/rigid.xml' continuous='1'/>%s%s",
                                                    ball_in(0, "A", "0 0 0"), ball_in(0, "B", "3 0 0")));
    size_t count = 0;
    expect(abut_scene_watch(scene, 0) == ABUT_OK &&
           abut_body_move(scene, abut_scene_body(scene, "/A", 0), (abut_motion){.q.w = 1, .v.x = 500}) == ABUT_OK);
    run(scene, 1);
    const abut_event *events = abut_scene_events(scene, &count);
    expect(count == 1 && events->begins && abut_body_is(events->b, abut_scene_body(scene, "/B", 0)));
    expect_vector(events->force, abut_vec(250 / 0.01, 0, 0), 1);
}
END_TEST

/* Runs for so many tenths of a second, and returns the events, as in "+FA -AB". */
static const char *events_in(abut_scene *scene, int loop, int tenths, const abut_body named[3])
{
    const char *all = "";
    for (int step = 0; step < tenths * loops[loop].steps; step++) {
        size_t count = 0;
        expect(abut_scene_step(scene) == ABUT_OK);
        const abut_event *events = abut_scene_events(scene, &count);
        for (size_t k = 0; k < count; k++) {
            const int a = abut_body_is(events[k].a, named[0]) ? 0 : 1, b = abut_body_is(events[k].b, named[1]) ? 1 : 2;
            expect(abut_body_is(events[k].a, named[a]) && abut_body_is(events[k].b, named[b]));
            expect_vector(events[k].normal, abut_vec(0, 0, 1), 1e-2);
            expect(events[k].force.z >= 0);
            all = text("%s%c%c%c ", all, events[k].begins ? '+' : '-', "FAB"[a], "FAB"[b]);
        }
    }
    return all;
}

/* In the rigid loop the two are asleep whenever the lower one goes. */
LOOP_TEST(each_touch_begins_once_and_ends_once, 3 * ABUT_COUNT(loops))
{
    const int loop = _i / 3;
    abut_scene *scene =
        load_in(loop, "0 0 -9.81",
                text(GROUND "%s%s", body_in(loop, "A", "0 0 0.53", "<OBBCollisionModel defaultExtent='0.5'/>"),
                     ball_in(loop, "B", "0 0 1.6")));
    const abut_body named[] = {abut_scene_body(scene, "/Floor", 0), abut_scene_body(scene, "/A", 0),
                               abut_scene_body(scene, "/B", 0)};
    expect(abut_scene_watch(scene, 0.008) == ABUT_OK);
    ck_assert_str_eq(events_in(scene, loop, 10, named), "+FA +AB ");
    expect(abut_scene_edit(scene, NULL, 0) == ABUT_OK);
    ck_assert_str_eq(events_in(scene, loop, 10, named), "");
    expect((_i % 3 == 0   ? edit(scene, ABUT_REMOVE, "/A", NULL)
            : _i % 3 == 1 ? abut_body_set_absent(scene, named[1], true)
                          : abut_body_move(scene, named[1], (abut_motion){{9, 0, 99}, .q.w = 1})) == ABUT_OK);
    expect(contact_count(scene) == 0);
    ck_assert_str_eq(events_in(scene, loop, 5, named), "-FA -AB +FB ");
}
END_TEST

LOOP_TEST(an_absent_body_comes_back, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, "0 0 -9.81", text(GROUND "%s", ball_in(_i, "A", "0 0 0.5")));
    const abut_body a = abut_scene_body(scene, "/A", 0);
    expect(abut_body_set_absent(scene, a, true) == ABUT_OK);
    run(scene, 5 * loops[_i].steps);
    expect_vector(motion_at(scene, "/A").x, abut_vec(0, 0, 0.5), 1e-12);
    expect(contact_count(scene) == 0 && abut_body_set_absent(scene, a, false) == ABUT_OK);
    expect(abut_body_move(scene, a, (abut_motion){{3, 0, 0.6}, .q.w = 1}) == ABUT_OK);
    run(scene, 10 * loops[_i].steps);
    expect_vector(motion_at(scene, "/A").x, abut_vec(3, 0, 0.5 + loops[_i].kept), 0.005);
}
END_TEST

TEST(a_tower_that_sleeps_falls_when_its_foot_is_taken)
{
    abut_scene *scene = load_in(
        0, "0 0 -9.81",
        text(GROUND "%s%s%s", ball_in(0, "A", "0 0 0.5"), ball_in(0, "B", "0 0 1.5"), ball_in(0, "C", "0 0 2.5")));
    run(scene, 50);
    expect(abut_square(motion_at(scene, "/C").v) == 0 &&
           abut_body_set_absent(scene, abut_scene_body(scene, "/A", 0), true) == ABUT_OK);
    run(scene, 100);
    expect_near(motion_at(scene, "/C").x.z, 1.5, 0.01);
}
END_TEST

static void expect_refused(abut_status status, const char *why)
{
    expect(status == ABUT_ERR_INPUT);
    expect_has(messages(), why);
    forget_messages();
}

TEST(what_cannot_be_done_is_refused_and_the_run_goes_on)
{
    abut_scene *scene = load_in(
        1, "0 0 -9.81",
        text(GROUND "%s<Node name='Dot'><MechanicalObject template='Vec2d'/><UniformMass totalMass='1'/></Node>",
             ball_in(1, "A", "0 0 1")));
    const abut_body floor = abut_scene_body(scene, "/Floor", 0), a = abut_scene_body(scene, "/A", 0),
                    dot = abut_scene_body(scene, "/Dot", 0);
    const abut_vec3 up = {0, 0, 1}, none = {0};
    abut_motion motion;
    expect(abut_scene_body(scene, "/a", 0).state == 0 && strstr(messages(), "did you mean 'A'"));
    expect(abut_scene_body(scene, "/A", 1).state == 0 && strstr(messages(), "none has the index 1"));
    expect(abut_scene_body(scene, "/", 0).state == 0 && strstr(messages(), "holds no active state"));
    expect_refused(abut_body_motion(scene, (abut_body){0}, &motion), "not in the scene");
    expect_refused(abut_body_motion(scene, (abut_body){a.state, ABUT_NONE}, &motion), "a whole state");
    expect_refused(abut_body_move(scene, floor, (abut_motion){.q.w = 1}), "never moves");
    expect_refused(abut_body_set_absent(scene, floor, true), "never moves");
    expect_refused(abut_body_move(scene, a, (abut_motion){0}), "quaternion");
    expect_refused(abut_body_move(scene, a, (abut_motion){{(double)NAN}, .q.w = 1}), "not finite");
    expect_refused(abut_body_move(scene, dot, (abut_motion){up}), "planar");
    expect_refused(abut_body_push(scene, floor, up, none), "no force can move");
    expect_refused(abut_body_push(scene, a, abut_vec(HUGE_VAL, 0, 0), none), "not finite");
    expect_refused(abut_body_push(scene, dot, none, up), "cannot turn");
    expect_refused(abut_body_push(scene, dot, up, none), "planar");
    expect_refused(abut_scene_watch(scene, (double)NAN), "not a number");
    expect(abut_scene_step_for(scene, 0) == ABUT_OK);
    expect_refused(abut_body_motion(scene, a, &motion), "ABUT_WANT_STATES");
    run(scene, 1);
}
END_TEST

typedef struct job {
    const abut_context *context;
    const char *xml, *added;
    abut_vec3 end;
} job;

static void *run_job(void *data)
{
    job *own = data;
    abut_scene *scene = NULL;
    bool fine = abut_scene_parse(own->context, "s.scn", own->xml, NULL, &scene) == ABUT_OK;
    for (int step = 0; step < 60 && fine; step++)
        fine = abut_scene_step(scene) == ABUT_OK && (step != 20 || edit(scene, ABUT_ADD, "/", own->added) == ABUT_OK);
    own->end = fine ? abut_body_state(scene, abut_scene_body(scene, "/B", 0))->x[0] : abut_zero();
    abut_scene_free(scene);
    return NULL;
}

TEST(scenes_run_in_threads_of_their_own_as_they_do_alone)
{
    abut_context *context = NULL;
    expect(abut_context_create(&(abut_settings){.threads = 2}, &context) == ABUT_OK);
    job alone[ABUT_COUNT(loops)], together[ABUT_COUNT(loops)];
    pthread_t threads[ABUT_COUNT(loops)];
    for (int k = 0; k < (int)ABUT_COUNT(loops); k++)
        alone[k] = together[k] = (job){context,
                                       text("<Node dt='%s' gravity='0 0 -9'>%s" GROUND "%s</Node>", loops[k].dt,
                                            loops[k].stages, ball_in(k, "A", "0 0 0.5")),
                                       ball_in(k, "B", "0.3 0 1.45")};
    for (size_t k = 0; k < ABUT_COUNT(loops); k++)
        expect(pthread_create(&threads[k], NULL, run_job, &together[k]) == 0);
    for (size_t k = 0; k < ABUT_COUNT(loops); k++) {
        run_job(&alone[k]);
        expect(pthread_join(threads[k], NULL) == 0 && alone[k].end.x > 0.3);
        expect_vector(together[k].end, alone[k].end, 0);
    }
    abut_context_free(context);
}
END_TEST
