/* Many grains: lists, order, threads, walls, the domain, elastic bodies and implicit steps. */
#include "grains.h"

#define GRAVITY abut_vec(0, -G, 0)
#define SETTLING "kn=2e4,restitution=0.3,mu=0.4"

static const char *kinds[] = {
    "<SphereCollisionModel radius='0.0045' selfCollision='1'/>",
    "<OBBCollisionModel defaultExtent='0.0027' selfCollision='1'/>",
    "<CircleCollisionModel radius='0.0045' selfCollision='1'/>",
    "<PolygonCollisionModel points='0.0046 0 0.001 0.004 -0.004 0.002 -0.003 -0.003 0.002 -0.004' selfCollision='1'/>",
};

/* A lattice 1 cm apart, `side` wide, with random turns and velocities. The last two kinds are planar. */
static const char *lattice(int kind, int count, int side, double speed, const char *more)
{
    const bool planar = kind >= 2;
    char *poses = kept((size_t)count, 100), *rates = kept((size_t)count, 100), *pose = poses, *rate = rates;
    for (int k = 0; k < count; k++) {
        const int row = k / side, layer = planar ? row : row / side;
        const abut_quat q = random_turn();
        const abut_vec3 v = random_vector(speed);
        pose += sprintf(pose, "%g %g ", 0.005 + 0.01 * (k % side), 0.005 + 0.01 * layer);
        pose += planar ? sprintf(pose, "%g ", 6 * q.x)
                       : sprintf(pose, "%g %g %g %g %g ", 0.005 + 0.01 * (row % side), q.x, q.y, q.z, q.w);
        rate += sprintf(rate, planar ? "%g %g %g " : "%g %g %g 0 0 0 ", v.x, v.y, v.z);
    }
    return text("<Node name='Grains'><MechanicalObject template='Rigid%dd' position='%s' velocity='%s'/><ShapeMass "
                "density='%d'/>%s%s</Node>",
                planar ? 2 : 3, poses, rates, planar ? 25 : 4000, kinds[kind], more);
}

static const char *bin(int kind, int side)
{
    const double w = 0.01 * side;
    return kind >= 2 ? text("<Node name='Walls'><PlaneCollisionModel points='0 0 0 0 0 0 %g 0 0' normals='0 1 0 1 0 0 "
                            "-1 0 0'/></Node>",
                            w)
                     : text("<Node name='Walls'><PlaneCollisionModel points='0 0 0 0 0 0 %g 0 0 0 0 0 0 0 %g' "
                            "normals='0 1 0 1 0 0 -1 0 0 0 0 1 0 0 -1'/></Node>",
                            w, w);
}

static double weight_of(const abut_state *state)
{
    return G * state->mass[0] * (double)state->count;
}

TEST(free_flight_is_exact_and_an_uneven_body_keeps_its_momentum)
{
    abut_scene *scene =
        load_stepping(1e-3, GRAVITY,
                      text("%s%s%s", linear("kn=1e3"),
                           solid("A", abut_zero(), abut_vec(1, 2, 3), abut_vec(0, 0, 2), 1000, sphere(0.1)),
                           solid("B", abut_vec(9, 0, 0), abut_zero(), abut_vec(0.1, 5, 0.1), 1000,
                                 "<OBBCollisionModel extents='0.1 0.2 0.3'/>")));
    const abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
    const abut_vec3 momentum = abut_apply(abut_state_inertia(b, 0), b->v[1]);
    hurry(scene, 1000);
    expect_vector(*a->x, abut_vec(1, 2 - G / 2, 3), 1e-11);
    expect_vector(*a->v, abut_vec(1, 2 - G, 3), 1e-9);
    expect_vector(abut_quat_to_rotvec(*a->q), abut_vec(0, 0, 2), 1e-6);
    expect_near(b->x->y, -G / 2, 1e-11);
    expect_vector(abut_apply(abut_state_inertia(b, 0), b->v[1]), momentum, 1e-5 * abut_length(momentum));
}
END_TEST

LOOP_TEST(the_lists_miss_no_contact, ABUT_COUNT(kinds))
{
    const int count = _i == 1 ? 100 : 600, side = _i < 2 ? 6 : 20;
    abut_scene *scene =
        load_stepping(2e-5, GRAVITY, text("%s%s%s", linear("kn=5e3"), bin(_i, side), lattice(_i, count, side, 2, "")));
    size_t total = 0;
    for (int round = 0; round < 20; round++) {
        hurry(scene, 30);
        size_t found = 0, listed = 0;
        double depths = 0;
        const abut_contact *contacts = detect(scene, &found);
        for (size_t k = 0; k < found; k++)
            depths -= contacts[k].gap * (1 + contacts[k].i + abut_dot(contacts[k].normal, abut_vec(1, 2, 3)));
        run(scene, 1);
        contacts = abut_scene_contacts(scene, &listed);
        for (size_t k = 0; k < listed; k++)
            depths += contacts[k].gap * (1 + contacts[k].i + abut_dot(contacts[k].normal, abut_vec(1, 2, 3)));
        expect(found == listed);
        expect_near(depths, 0, 1e-9);
        total += found;
    }
    expect(total > 50);
}
END_TEST

LOOP_TEST(neither_threads_nor_what_is_wanted_change_a_bit, 3)
{
    const int kind = _i ? 3 : 0, side = kind ? 30 : 11;
    const abut_state *states[2];
    for (uint32_t k = 0; k < 2; k++) {
        seed(5);
        use_threads(1 + 2 * k);
        const char *law =
            granular("HertzMindlin", "young=1e7,restitution=0.5,rolling=0.1", _i == 2 ? "implicit='1'" : "");
        abut_scene *scene =
            load_stepping(_i == 2 ? 5e-4 : 2e-5, GRAVITY,
                          text("%s%s%s", law, bin(kind, side), lattice(kind, kind ? 600 : 1300, side, 1, "")));
        (k ? hurry : run)(scene, _i == 2 ? 10 : 300);
        expect(abut_scene_stats(scene)->contacts > 20);
        states[k] = state_of(scene, "Grains");
    }
    expect(memcmp(states[0]->x, states[1]->x, states[0]->count * sizeof(abut_vec3)) == 0);
    expect(memcmp(states[0]->v, states[1]->v, 2 * states[0]->count * sizeof(abut_vec3)) == 0);
}
END_TEST

/* A thin skin makes lists and sorts the grains often, so any memory that was lost on the way would show. */
LOOP_TEST(contacts_keep_their_memory_from_list_to_list, 2)
{
    const int kind = _i ? 3 : 0, side = kind ? 12 : 8;
    const abut_state *states[2];
    for (uint32_t k = 0; k < 2; k++) {
        seed(6);
        const char *law = granular("LinearViscoelastic", "kn=300,rolling=0.2,mu=1", k ? "skin='1e-5'" : "skin='0.003'");
        abut_scene *scene = load_stepping(
            4e-5, GRAVITY, text("%s%s%s", law, bin(kind, side), lattice(kind, kind ? 100 : 600, side, 1, "")));
        hurry(scene, 150);
        states[k] = state_of(scene, "Grains");
    }
    for (size_t i = 0; i < states[0]->count; i++)
        expect_vector(states[0]->v[i], states[1]->v[i], 1e-6);
}
END_TEST

LOOP_TEST(the_walls_bear_the_weight, 2 * ABUT_COUNT(kinds))
{
    const int kind = _i / 2, side = kind < 2 ? 2 : 5;
    const bool implicit = _i % 2;
    const char *law = granular("LinearViscoelastic", "kn=2e3,restitution=0.3,mu=0.4,rolling=0.1",
                               implicit ? "drag='20' implicit='1'" : "drag='20'");
    abut_scene *scene =
        load_stepping(implicit   ? 2e-3
                      : kind % 2 ? 3e-5
                                 : 6e-5,
                      GRAVITY, text("%s%s%s", law, bin(kind, side), lattice(kind, kind == 1 ? 6 : 20, side, 0.1, "")));
    hurry(scene, (int)(1.0 / abut_scene_dt(scene)));
    const double weight = weight_of(state_of(scene, "Grains"));
    expect_vector(force_on(scene, "Grains"), abut_vec(0, weight, 0), 0.001 * weight);
    ck_assert_str_eq(messages(), "");
}
END_TEST

static double stable_step_of(const abut_scene *scene)
{
    return *(const double *)abut_field(abut_scene_stage(scene, ABUT_LOOP_ID), "stableStep", ABUT_REAL);
}

static abut_scene *packing(int kind, const char *more, const char *values, double part_of_stable)
{
    const int side = kind < 2 ? 3 : 6;
    const char *inside = text("%s%s%s", granular("LinearViscoelastic", values, more), bin(kind, side),
                              lattice(kind, kind == 1 ? 18 : 54, side, 0.3, ""));
    const double stable = stable_step_of(load_stepping(1e-9, GRAVITY, inside));
    return load_stepping(part_of_stable * stable, GRAVITY, inside);
}

LOOP_TEST(a_packing_comes_to_rest_at_the_stable_step, 2 * ABUT_COUNT(kinds))
{
    abut_scene *scene =
        packing(_i / 2, "drag='10'", _i % 2 ? "kn=1e3,restitution=0.2" : "kn=1e3,kt=1e3,restitution=0.8", 1);
    const double before = energy_of(scene);
    hurry(scene, (int)(0.7 / abut_scene_dt(scene)));
    expect(energy_of(scene) < 0.003 * before);
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(implicit_steps_hold_polygons_at_forty_times_the_stable_step)
{
    const char *lively = "kn=2e4,restitution=0.9,mu=0.4";
    abut_scene *held = packing(3, "implicit='1'", lively, 40);
    const double before = energy_of(held);
    hurry(held, (int)(0.8 / abut_scene_dt(held)));
    expect(energy_of(held) < 1e-4 * before);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(held, &count);
    for (size_t k = 0; k < count; k++)
        expect(contacts[k].gap > -2e-5);
    expect(count > 80);
}
END_TEST

/* An elastic impact must be resolved. Strong damping needs only to be stable. */
LOOP_TEST(a_scene_with_no_dt_gets_a_stable_one, 2)
{
    write_file("s.scn",
               text("<Node>%s%s%s</Node>", linear(_i ? SETTLING : "kn=1e4"), bin(0, 3), lattice(0, 9, 3, 0, "")));
    abut_scene *scene = NULL;
    expect(abut_scene_load(context_with(1), "s.scn", NULL, &scene) == ABUT_OK);
    expect_near(abut_scene_dt(scene), (_i ? 0.7 : 0.4) * stable_step_of(scene), 1e-15);
    abut_scene_free(scene);
}
END_TEST

/* A box that is twice as wide, and holds the same grains twice, is the same medium. */
LOOP_TEST(periodic_sides_equal_a_repeated_medium, ABUT_COUNT(kinds))
{
    kinds[1] = "<CapsuleCollisionModel defaultRadius='0.003' defaultHeight='0.003' selfCollision='1'/>";
    abut_state *states[2];
    abut_scene *scenes[2];
    const int layer = _i < 2 ? 9 : 3;
    for (int k = 0; k < 2; k++) {
        seed(8);
        const char *grains = lattice(_i, 3 * layer, 3, 2, "");
        seed(8);
        const char *copy = k ? text("<Node name='Copy'>%s</Node>", lattice(_i, 3 * layer, 3, 2, "")) : "";
        scenes[k] = load_stepping(2e-5, abut_zero(),
                                  text("%s<GrainDomain box='0 0 0 0.03 %g 0.03' periodic='x y z'/>%s%s",
                                       linear("kn=2e3,mu=0.3"), 0.03 * (k + 1), grains, copy));
        states[k] = state_of(scenes[k], "Grains");
    }
    size_t count = 0;
    abut_state *const *all = abut_scene_states(scenes[1], &count);
    const abut_state *copy = all[count / 2];
    for (size_t s = count / 2; s < count; s++)
        for (size_t i = 0; i < copy->count; i++)
            all[s]->x[i].y += 0.03;
    const abut_vec3 momentum = momentum_of(states[0]);
    for (int k = 0; k < 2; k++)
        hurry(scenes[k], 500);
    expect(abut_scene_stats(scenes[0])->max_contacts > 2);
    expect_vector(momentum_of(states[0]), momentum, 1e-9);
    for (size_t i = 0; i < copy->count; i++) {
        expect_vector(states[0]->v[i], states[1]->v[i], 1e-4);
        expect(fabs(states[0]->x[i].x - 0.015) < 0.016);
    }
}
END_TEST

TEST(a_periodic_box_shrinks_to_its_pressure)
{
    abut_scene *scene = load_stepping(
        5e-5, abut_zero(),
        text("%s<GrainDomain box='0 0 0.04 0.04' periodic='x y' pressure='50' strainRate='2'/>%s",
             granular("LinearViscoelastic", "kn=1e4,restitution=0.5,mu=0", "drag='50'"), lattice(2, 16, 4, 0, "")));
    hurry(scene, 4000);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    expect(count == 32);
    expect_near(abut_length(contacts->force) / (0.009 + contacts->gap), 50, 0.05);
}
END_TEST

TEST(grains_that_leave_the_domain_are_counted_and_reported)
{
    abut_scene *scene = load_stepping(
        1e-4, GRAVITY, text("%s<GrainDomain box='0 -0.1 0 1 1 1'/>%s", linear("kn=100"), lattice(0, 12, 2, 0, "")));
    hurry(scene, 1500);
    expect(abut_scene_stats(scene)->lost == 4);
    hurry(scene, 500);
    expect(abut_scene_stats(scene)->lost == 12 && abut_state_is_absent(state_of(scene, "Grains"), 11));
    expect_has(messages(), "4 grains have left the domain");
    expect_has(messages(), "12 grains have left the domain");
}
END_TEST

LOOP_TEST(momentum_is_kept_between_grains_and_a_membrane, 3)
{
    const char *sheet =
        text("<Node name='Sheet'>%s<RegularGridTopology min='-0.02 -0.002 -0.02' max='0.05 -0.002 0.05' "
             "n='6 1 6'/><MechanicalObject/><UniformMass totalMass='0.05'/><MeshSpringForceField "
             "stiffness='50'/><TriangleCollisionModel/></Node>",
             _i == 1 ? "" : IMPLICIT);
    abut_scene *scene = load_stepping(
        4e-5, abut_zero(),
        text("%s%s%s",
             granular("LinearViscoelastic", "kn=2e3,restitution=0.5", _i == 2 ? "implicit='1' tolerance='1e-8'" : ""),
             lattice(0, 9, 3, 0, ""), sheet));
    const abut_state *grains = state_of(scene, "Grains"), *membrane = state_of(scene, "Sheet");
    for (size_t i = 0; i < grains->count; i++)
        grains->v[i] = abut_vec(0.1, -1, 0);
    const abut_vec3 before = momentum_of(grains);
    hurry(scene, 600);
    expect(momentum_of(membrane).y < 0.5 * before.y);
    /* The leapfrog's velocities are half a step ahead of those of SOFA's integrator. */
    const abut_vec3 sum = abut_add(momentum_of(grains), momentum_of(membrane));
    expect_vector(abut_madd(sum, _i == 0 ? -2e-5 : 0, force_on(scene, "Grains")), before, 1e-8 * abut_length(before));
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(a_wall_on_a_path_strikes_as_an_infinite_mass, 3)
{
    static const char *const drives[] = {("<UniformMass totalMass='0.001'/><LinearMovementConstraint keyTimes='0 1' "
                                          "movements='0 0 0 0 0 0 0 0 1 0 0 0'/>"),
                                         "<VibrationConstraint amplitude='0 0 1' frequency='0.159154943'/>", ""};
    abut_scene *scene =
        load_stepping(1e-5, abut_zero(),
                      text("%s%s<Node name='Wall'><MechanicalObject template='Rigid3d' position='0 0 -1 0 0 0 1' "
                           "velocity='0 0 1 0 0 0'/>"
                           "%s<OBBCollisionModel extents='1 1 1'/></Node>",
                           linear("kn=1e6,restitution=0.5"),
                           solid("A", abut_vec(0, 0, 0.12), abut_zero(), abut_zero(), 1000, sphere(0.1)), drives[_i]));
    hurry(scene, 3000);
    expect_near(state_of(scene, "A")->v->z, 1.5, 0.002);
    expect_near(state_of(scene, "Wall")->x->z, -0.97, 1e-5);
}
END_TEST

TEST(a_host_may_move_and_load_grains_between_steps)
{
    abut_scene *scene = load_stepping(1e-5, abut_zero(), text("%s%s", linear("kn=1e3"), lattice(0, 8, 2, 0, "")));
    abut_state *state = state_of(scene, "Grains");
    hurry(scene, 5);
    state->x[7] = abut_vec(-0.003, 0.005, 0.005);
    state->load[3].y = -2;
    state->loaded = true;
    run(scene, 1);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    expect(count == 1 && contacts->i == 0 && contacts->j == 7);
    expect_vector(contacts->force, abut_vec(-1, 0, 0), 1e-9);
    run(scene, 1);
    expect_near(state->v[3].y * state->mass[3], -2e-5, 1e-12);
}
END_TEST

LOOP_TEST(mistakes_in_granular_scenes_are_named, 7)
{
    static const char *const cases[][3] = {
        {"kn=-1", "", "kn"},
        {"gn=1,restitution=0.5", "", "keep one of gn, cn and restitution"},
        {"restitution=2", "", "restitution"},
        {"", "<GrainDomain box='0 0 0 0.01 1 1' periodic='x'/>", "must hold two of the widest grain"},
        {"", "<GrainDomain box='0 0 0 1 1 1' periodic='w'/>", "names no axes"},
        {"", "<GrainDomain box='0 0 1 1'/>", "the box has no depth"},
        {"", "<GrainMaterial young='0'/>", "young"},
    };
    expect(!try_load("", text("%s%s%s", linear(cases[_i][0]), cases[_i][1], lattice(0, 2, 2, 0, ""))));
    expect_has(messages(), cases[_i][2]);
}
END_TEST
