/* Bodies at rest leave the step's lists. They must still report their forces, wake when they should, and move as they
 * would have if they had stayed in. */
#include "tests/core/hosts.h"

#define SLEEPY "<include href='pipelines/rigid.xml' sleepSpeed='0.05' sleepTime='0.1'/>"
#define CUBES "<OBBCollisionModel defaultExtent='0.5'/><UniformMass vertexMass='1'/>"
#define BALLS "<SphereCollisionModel radius='0.5'/><UniformMass vertexMass='1'/>"
/* It has no mass, and does not say that it is fixed. */
#define TABLE \
    "<Node name='Table'><MechanicalObject template='Rigid3d' position='0 0 -1 0 0 0 1'/><OBBCollisionModel " \
    "extents='200 200 1'/></Node>"

/* Stacks on a grid of 40 to a row, 3 m apart. */
static const char *stacks(const char *name, int count, int height, double x, const char *inside)
{
    char *places = kept((size_t)count * (size_t)height, 40), *end = places;
    for (int k = 0; k < count * height; k++)
        end += sprintf(end, "%g %d %g 0 0 0 1 ", x + k / height % 40 * 3, k / height / 40 * 3, 0.5 + k % height);
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s'/>%s</Node>", name, places, inside);
}

/* With many more, the solver no longer checks each sleeper for changes. */
static abut_scene *field(bool many, const char *more)
{
    return load_with(DOWN, text(SLEEPY TABLE "%s%s%s", stacks("Stacks", 6, 2, 0, CUBES),
                                many ? stacks("Others", 1400, 1, -130, BALLS) : "", more));
}

static void move(abut_scene *scene, const char *path, uint32_t index, abut_vec3 x, abut_vec3 v)
{
    expect(abut_body_move(scene, abut_scene_body(scene, path, index), (abut_motion){x, abut_quat_identity(), v}) ==
           ABUT_OK);
}

LOOP_TEST(sleepers_keep_their_contacts_and_forces, 2)
{
    abut_scene *scene = field(_i, "");
    run(scene, 40);
    size_t count = 0, later = 0;
    const uint32_t age = abut_scene_contacts(scene, &count)->age;
    run(scene, 25);
    const abut_contact *contacts = abut_scene_contacts(scene, &later);
    expect(later == count && count == 48 + 1400 * (size_t)_i && abut_scene_stats(scene)->contacts == count);
    expect(contacts->age == age + 25);
    for (size_t k = 1; k < count; k++)
        expect(contacts[k - 1].pair <= contacts[k].pair);
    expect_near(force_on(scene, "Table").z / (-G * (12 + 1400 * _i)), 1, 1e-3);
}
END_TEST

LOOP_TEST(sleepers_fall_when_their_support_goes, 2 * 4)
{
    abut_scene *scene = field(_i % 2, "");
    run(scene, 40);
    const int how = _i / 2;
    if (how == 0)
        move(scene, "/Table", 0, abut_vec(0, 0, -50), abut_zero());
    else if (how == 1)
        move(scene, "/Table", 0, abut_vec(0, 0, -1), abut_vec(0, 0, -20));
    else
        expect(abut_body_set_absent(scene, abut_scene_body(scene, how == 2 ? "/Table" : "/Stacks", 0), true) ==
               ABUT_OK);
    run(scene, 30);
    expect_near(state_of(scene, "Stacks")->v[1].z, -0.3 * G, 0.011 * G);
    expect_near(state_of(scene, "Stacks")->v[3].z, how == 3 ? 0 : -0.3 * G, 0.011 * G);
}
END_TEST

LOOP_TEST(a_push_wakes_one_island_of_a_state, 2)
{
    abut_scene *scene = field(_i, "");
    run(scene, 40);
    const abut_state *boxes = state_of(scene, "Stacks");
    const abut_vec3 other = boxes->x[3];
    for (int step = 0; step < 20; step++) {
        expect(abut_body_push(scene, abut_scene_body(scene, "/Stacks", 1), abut_vec(0, 0, 2 * G), abut_zero()) ==
               ABUT_OK);
        run(scene, 1);
    }
    expect_near(boxes->v[1].z, 0.2 * G, 0.02);
    expect_vector(boxes->x[3], other, 0);
}
END_TEST

LOOP_TEST(a_motor_wakes_its_sleeping_wheel, 2)
{
    abut_scene *scene =
        field(_i, "<Node name='Wheel'><MechanicalObject template='Rigid3d' position='0 -9 3 0 0 0 1'/>" CUBES
                  "</Node><RevoluteJoint name='axle' object2='@Wheel' anchor='0 -9 3' axis='0 1 0' maxForce='100'/>");
    run(scene, 40);
    expect_near(abut_joint_read(abut_scene_component(scene, "/axle"), 0).reaction.z, G, 1e-3);
    expect(edit(scene, ABUT_SET, "/axle.speed", "2") == ABUT_OK);
    run(scene, 5);
    expect_near(state_of(scene, "Wheel")->v[1].y, 2, 1e-6);
}
END_TEST

/* The hook has no shape and no mass. */
LOOP_TEST(a_sleeper_follows_the_hook_that_it_hangs_from, 2 * 3)
{
    abut_scene *scene =
        field(_i % 2, "<Node name='Hook'><MechanicalObject template='Rigid3d' position='0 -9 6 0 0 0 1'/></Node><Node "
                      "name='Load'><MechanicalObject template='Rigid3d' position='0 -9 4 0 0 0 1'/>" CUBES
                      "</Node><SphericalJoint object1='@Hook' object2='@Load' anchor='0 -9 6'/>");
    run(scene, 40);
    const int how = _i / 2;
    if (how < 2)
        move(scene, "/Hook", 0, abut_vec(0, -9, how ? 6 : 6.1), abut_vec(0, 0, how ? 0.2 : 0));
    else
        expect(abut_body_set_absent(scene, abut_scene_body(scene, "/Hook", 0), true) == ABUT_OK);
    run(scene, 50);
    expect_near(state_of(scene, "Load")->x->z, how < 2 ? 4.1 : 4 - G / 8, 0.01);
}
END_TEST

LOOP_TEST(an_obstacle_whose_path_starts_late_wakes_what_lies_on_it, 2)
{
    abut_scene *scene = field(
        _i, "<Node name='Lift'><MechanicalObject template='Rigid3d' position='0 -9 3 0 0 0 1'/><OBBCollisionModel "
            "defaultExtent='1'/><LinearMovementConstraint keyTimes='0.8 1.8' movements='0 0 0 0 0 0 0 0 1 0 0 "
            "0'/></Node><Node name='Load'><MechanicalObject template='Rigid3d' position='0 -9 4.5 0 0 0 1'/>" CUBES
            "</Node>");
    run(scene, 130);
    expect_near(state_of(scene, "Load")->x->z, 5, 0.005);
}
END_TEST

/* Setting the solver's attribute to what it was wakes everything, and changes nothing else. A fast ball bounces, and so
 * reaches sleepers within a step. */
LOOP_TEST(leaving_the_lists_changes_no_motion, 8)
{
    const char *shots = stacks("Shots", 3, 1, 60,
                               "<SphereCollisionModel radius='0.5' contactRestitution='0.9'/>"
                               "<UniformMass vertexMass='1'/>");
    const char *bodies = text("%s%s", stacks("Stacks", 12, 1 + (_i % 2 == 0), 0, _i % 2 ? BALLS : CUBES),
                              _i % 2 ? stacks("Others", 1200, 1, -130, BALLS) : "");
    abut_scene *scenes[2];
    for (int k = 0; k < 2; k++)
        scenes[k] = load_with(DOWN, text("<DefaultAnimationLoop/><CollisionPipeline/><%s/><ExactIntersection "
                                         "alarmDistance='0' contactDistance='0'/><CollisionResponse "
                                         "response='RigidContact' responseParams='mu=0.5'/><RigidBodySolver "
                                         "name='solver' sleepSpeed='0.3' sleepTime='0.05'/>" TABLE "%s%s",
                                         _i % 4 < 2 ? "AABBTreeBroadPhase" : "DirectSAP", bodies, shots));
    seed(20 + (uint64_t)_i);
    for (int step = 0; step < 120; step++) {
        const abut_vec3 from = abut_vec(uniform(0, 33), -3, 1.2), v = abut_vec(uniform(-30, 30), 300, -300);
        expect(edit(scenes[1], ABUT_SET, "/solver.iterations", "0") == ABUT_OK);
        for (int k = 0; k < 2; k++) {
            if (step % 15 == 14)
                move(scenes[k], "/Shots", (uint32_t)step / 15 % 3, abut_vec(3 * round(from.x / 3), -1.6, 1.6),
                     abut_scale(step % 2 ? 1 : 0.02, v));
            run(scenes[k], 1);
        }
        expect(contact_count(scenes[0]) == contact_count(scenes[1]));
        expect_vector(force_on(scenes[0], "Table"), force_on(scenes[1], "Table"), 1e-6);
    }
    const abut_state *a = state_of(scenes[0], "Stacks"), *b = state_of(scenes[1], "Stacks");
    double moved = 0;
    for (size_t i = 0; i < a->count; i++) {
        expect_vector(a->x[i], b->x[i], 0);
        moved = abut_max(moved, abut_distance(a->x[i], a->rest_x[i]));
    }
    expect(moved > 1);
}
END_TEST

/* Persistent manifolds: in a crowd, the contacts of faceted bodies that hardly move are carried over. */

static abut_scene *crowd(const char *gravity, double mu, const char *shape)
{
    return load_with(text("gravity='%s'", gravity),
                     text("<include href='pipelines/rigid.xml' responseParams='mu=%g'/>" TABLE "%s", mu,
                          stacks("Stacks", 520, 1, 0, shape)));
}

/* A box slides at g (sin a - mu cos a), however slowly. */
LOOP_TEST(in_a_crowd_a_box_slides_as_it_does_alone, 4)
{
    const double mu = (double[]){0, 0.02, 0.3, 0.3}[_i], pull = G * mu + (double[]){1e-4, 1e-3, 2e-3, -0.05}[_i];
    abut_scene *scene = crowd(text("%.17g 0 %g", pull, -G), mu, CUBES);
    run(scene, 30);
    const double before = state_of(scene, "Stacks")->v[7].x;
    run(scene, 50);
    expect_near((state_of(scene, "Stacks")->v[7].x - before) / 0.5, abut_max(0, pull - G * mu),
                0.05 * fabs(pull - G * mu));
}
END_TEST

TEST(carried_contacts_stay_on_their_bodies)
{
    abut_scene *scene = crowd("2.96 0 -9.81", 0.3, CUBES);
    const abut_state *boxes = state_of(scene, "Stacks");
    for (int step = 0; step < 60; step++) {
        const abut_vec3 x = boxes->x[0];
        const abut_quat q = boxes->q[0];
        run(scene, 1);
        size_t count = 0;
        const abut_contact *contacts = abut_scene_contacts(scene, &count);
        expect(count == (size_t)4 * 520);
        for (size_t k = 0; k < 4 && step > 10; k++) {
            const abut_vec3 on_box = contacts[k].a->state == boxes ? contacts[k].on_a : contacts[k].on_b;
            expect_vector(abut_vec_abs(abut_unrotate(q, abut_sub(on_box, x))), abut_vec(0.5, 0.5, 0.5), 1e-9);
            expect_near(contacts[k].gap, on_box.z, 1e-9);
        }
    }
}
END_TEST

TEST(a_resting_body_of_a_crowd_meets_one_that_is_put_beside_it)
{
    abut_scene *scene = crowd("0 0 -9.81", 0.5, CUBES);
    run(scene, 20);
    move(scene, "/Stacks", 1, abut_vec(0, 0, 1.5), abut_zero());
    run(scene, 30);
    expect_near(state_of(scene, "Stacks")->x[1].z, 1.5, 1e-3);
    move(scene, "/Table", 0, abut_vec(0, 0, -1.1), abut_zero());
    run(scene, 40);
    expect_near(state_of(scene, "Stacks")->x[5].z, 0.4, 1e-3);
}
END_TEST

/* A cube that topples from an edge, and does not slip, has I w^2 / 2 = m g (h0 - h) with I = 2/3 about that edge. */
TEST(in_a_crowd_a_box_topples_with_the_energy_of_its_fall)
{
    abut_scene *scene = crowd("0 0 -9.81", 5, CUBES);
    const double tilt = 0.7, height = sqrt(0.5) * cos(ABUT_PI / 4 - tilt);
    expect(abut_body_move(scene, abut_scene_body(scene, "/Stacks", 0),
                          (abut_motion){abut_vec(0, 0, height), abut_quat_from_rotvec(abut_vec(0, tilt, 0))}) ==
           ABUT_OK);
    const abut_state *boxes = state_of(scene, "Stacks");
    while (boxes->x[0].z > 0.55 && abut_scene_time(scene) < 3)
        run(scene, 1);
    expect_near(abut_square(boxes->v[boxes->count]) / 3 / (G * (height - boxes->x[0].z)), 1, 0.01);
    run(scene, 150);
    expect_near(boxes->x[0].z, 0.5, 1e-3);
}
END_TEST
