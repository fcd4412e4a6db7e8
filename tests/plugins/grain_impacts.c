/* Single contacts of grains. The first eight are the tests of Chung and Ooi (Granular Matter 13, 2011). */
#include "grains.h"

typedef struct stuff {
    double young, poisson, density;
} stuff;

static const stuff alumina = {380e9, 0.23, 4000}, aluminium = {70e9, 0.33, 2700};

/* At a hundredth of the Rayleigh time. */
static abut_scene *hertz_scene(stuff of, double radius, double mu, double restitution, const char *bodies)
{
    const double rayleigh =
        ABUT_PI * radius * sqrt(of.density * 2 * (1 + of.poisson) / of.young) / (0.1631 * of.poisson + 0.8766);
    const char *values = text("young=%g,poisson=%g,mu=%g,restitution=%g", of.young, of.poisson, mu, restitution);
    return load_stepping(rayleigh / 100, abut_zero(), text("%s%s", granular("HertzMindlin", values, ""), bodies));
}

static const char *ball(const char *name, stuff of, double radius, double z, abut_vec3 v, double spin)
{
    return solid(name, abut_vec(0, 0, z), v, abut_vec(0, spin, 0), of.density, sphere(radius));
}

typedef struct impact {
    double depth, force, duration;
} impact;

static impact follow(abut_scene *scene)
{
    impact seen = {0};
    for (int step = 0; step < 100000; step++) {
        run(scene, 1);
        size_t count = 0;
        const abut_contact *contacts = abut_scene_contacts(scene, &count);
        if (count == 0 && step > 20 && seen.duration > 0)
            return seen;
        for (size_t k = 0; k < count; k++) {
            seen.depth = fmax(seen.depth, -contacts[k].gap);
            seen.force = fmax(seen.force, abut_length(contacts[k].force));
        }
        seen.duration += count > 0 ? abut_scene_dt(scene) : 0;
    }
    fail_at(__FILE__, __LINE__, "the impact ends");
}

static void expect_impact(impact seen, impact wanted)
{
    expect_near(seen.depth, wanted.depth, 0.005 * wanted.depth);
    expect_near(seen.force, wanted.force, 0.005 * wanted.force);
    expect_near(seen.duration, wanted.duration, 0.005 * wanted.duration);
}

LOOP_TEST(two_elastic_spheres_follow_hertz, 2)
{
    const stuff of = _i ? (stuff){20e9, 0.25, 2500} : (stuff){48e9, 0.2, 2800};
    abut_scene *scene = hertz_scene(of, 0.01, 0.35, 1,
                                    text("%s%s", ball("A", of, 0.01, 0.01, abut_vec(0, 0, -10), 0),
                                         ball("B", of, 0.01, -0.01, abut_vec(0, 0, 10), 0)));
    expect_impact(follow(scene), _i ? (impact){368.30e-6, 7108, 54.20e-6} : (impact){274.11e-6, 10697, 40.34e-6});
}
END_TEST

LOOP_TEST(an_elastic_sphere_on_a_rigid_plane_follows_hertz, 2)
{
    const stuff of = _i ? (stuff){40e9, 0.35, 1800} : (stuff){70e9, 0.3, 2699};
    abut_scene *scene =
        hertz_scene(of, 0.1, 0, 1, text(HARD_FLOOR "%s", ball("A", of, 0.1, 0.1, abut_vec(0, 0, -0.2), 0)));
    expect_impact(follow(scene), _i ? (impact){52.12e-6, 7233, 767.1e-6} : (impact){49.72e-6, 11370, 731.7e-6});
}
END_TEST

static const abut_state *bounce(stuff of, double radius, double mu, double restitution, abut_vec3 v, double spin)
{
    abut_scene *scene =
        hertz_scene(of, radius, mu, restitution, text(HARD_FLOOR "%s", ball("A", of, radius, radius, v, spin)));
    follow(scene);
    return state_of(scene, "A");
}

LOOP_TEST(a_hertz_sphere_rebounds_by_its_restitution, 10)
{
    const double restitution = 0.2 * (1 + _i % 5);
    const stuff of = _i < 5 ? alumina : (stuff){100e9, 0.25, 7000};
    expect_near(bounce(of, 0.0025, 0, restitution, abut_vec(0, 0, -3.9), 0)->v->z / 3.9, restitution,
                0.002 * restitution);
}
END_TEST

LOOP_TEST(an_oblique_sphere_keeps_the_published_part_of_its_speed, 5)
{
    static const double degrees[] = {10, 20, 30, 40, 60}, published[] = {0.687, 0.616, 0.684, 0.781, 0.893};
    const double angle = degrees[_i] * ABUT_PI / 180;
    const abut_state *after = bounce(alumina, 0.0025, 0.092, 0.98, abut_vec(3.9 * sin(angle), 0, -3.9 * cos(angle)), 0);
    expect_near(after->v->x / (3.9 * sin(angle)), published[_i], _i < 2 ? 0.03 : 0.005);
}
END_TEST

LOOP_TEST(a_sphere_that_slides_throughout_gains_the_spin_of_a_rigid_one, 2)
{
    const double speed = _i ? 30 : 12, radius = 1e-5;
    const abut_state *after = bounce((stuff){208e9, 0.3, 7850}, radius, 0.3, 1, abut_vec(speed, 0, -5), 0);
    expect_near(radius * after->v[1].y, 7.5, 0.075);
    expect_near(speed - (after->v->x - radius * after->v[1].y), 10.5, 0.105);
}
END_TEST

LOOP_TEST(a_spinning_sphere_is_thrown_aside_by_a_plane_or_a_heavy_sphere, 2)
{
    const char *heavy = solid("B", abut_vec(0, 0, -0.5), abut_zero(), abut_zero(), 1000 * aluminium.density,
                              "<SphereCollisionModel radius='0.5'/><GrainMaterial young='70e12'/>");
    abut_scene *scene =
        hertz_scene(aluminium, 0.1, 0.4, 0.5,
                    text("%s%s", _i ? heavy : HARD_FLOOR, ball("A", aluminium, 0.1, 0.1, abut_vec(0, 0, -0.2), 20)));
    follow(scene);
    const abut_state *after = state_of(scene, "A");
    expect_near(after->v->x, 0.12, 0.02 * 0.12);
    expect_near(2 - (0.1 * after->v[1].y - after->v->x), 0.42, 0.02 * 0.42);
}
END_TEST

TEST(spheres_that_mesh_like_gears_keep_their_spins)
{
    abut_scene *scene = hertz_scene(aluminium, 0.1, 0.4, 0.5,
                                    text("%s%s", ball("A", aluminium, 0.1, 0.1, abut_vec(0, 0, -0.2), 8),
                                         ball("B", aluminium, 0.1, -0.1, abut_vec(0, 0, 0.2), -8)));
    follow(scene);
    expect_vector(state_of(scene, "A")->v[1], abut_vec(0, 8, 0), 1e-9);
    expect_vector(state_of(scene, "B")->v[1], abut_vec(0, -8, 0), 1e-9);
    expect_near(state_of(scene, "A")->v->x, 0, 1e-9);
}
END_TEST

/* A ball of 1 kg on a spring of 1e4 N/m, with a damping ratio of 0.2. */
static double dashpot_rebound(const char *damping, double dt)
{
    const char *inside = "<UniformMass totalMass='1'/><SphereCollisionModel radius='0.1'/>";
    abut_scene *scene = load_stepping(
        dt, abut_zero(),
        text("%s" FLOOR("") "%s", linear(text("kn=1e4,%s", damping)), particles("A", "0 0 0.1031", inside)));
    state_of(scene, "A")->v->z = -1;
    follow(scene);
    return state_of(scene, "A")->v->z;
}

TEST(a_linear_dashpot_gives_the_closed_forms)
{
    expect_near(dashpot_rebound("cn=40,tension=1", 2e-5), 0.52662, 0.002 * 0.52662);
    expect_near(dashpot_rebound("cn=40", 2e-5), 0.57174, 1e-5);
    expect_near(dashpot_rebound("gn=40", 2e-5), 0.57174, 1e-5);
    expect_near(dashpot_rebound("restitution=0.4,tension=1", 2e-5), 0.4, 0.001);
    expect_near(dashpot_rebound("restitution=0.02", 2e-5), 0.02, 1e-4);
}
END_TEST

TEST(the_error_of_a_damped_impact_falls_as_the_square_of_the_step)
{
    const double exact = exp(-0.4 * acos(0.2) / sqrt(0.96));
    for (int steps = 20; steps <= 320; steps *= 2)
        expect_near(dashpot_rebound("cn=40", 0.0314 / steps), exact, 4.0 / (steps * steps));
}
END_TEST

#define MESH_FLOOR \
    "<Node name='Floor'><RegularGridTopology min='-2 -2 0' max='2 2 0' n='9 9 1'/><MechanicalObject/>" \
    "<TriangleCollisionModel " FIXED "/></Node>"

static const char *const shapes[] = {
    "<SphereCollisionModel radius='0.1'/>",
    "<OBBCollisionModel extents='0.2 0.15 0.1'/>",
    "<CapsuleCollisionModel radii='0.1' heights='0.4'/>",
    "<CylinderCollisionModel defaultRadius='0.1' defaultHeight='0.4'/>",
    "<CylinderCollisionModel defaultRadius='0.2' defaultHeight='0.2' defaultLocalAxis='0 0 1'/>",
};

static const char *const floors[] = {FLOOR(""), SLAB, MESH_FLOOR};

static const char *either_law(int hertz, const char *values)
{
    return granular(hertz ? "HertzMindlin" : "LinearViscoelastic",
                    text("%s,%s", hertz ? "young=1e9" : "kn=1e7", values), "");
}

LOOP_TEST(every_shape_rebounds_from_every_floor_by_the_restitution, 6 * ABUT_COUNT(shapes))
{
    abut_scene *scene = load_stepping(
        1e-5, abut_zero(),
        text("%s%s%s", either_law(_i % 2, "restitution=0.6"), floors[_i / 2 % 3],
             solid("A", abut_vec(0, 0.03, 0.1001), abut_vec(0, 0, -1), abut_zero(), 1000, shapes[_i / 6])));
    follow(scene);
    expect_vector(*state_of(scene, "A")->v, abut_vec(0, 0, 0.6), 0.003);
}
END_TEST

LOOP_TEST(the_restitution_holds_at_any_mass_ratio, 8)
{
    const double density = 1000 * pow(100, floor(_i / 2.0) - 1);
    abut_scene *scene =
        load_stepping(2e-6, abut_zero(),
                      text("%s%s%s", either_law(_i % 2, "restitution=0.3"),
                           solid("A", abut_vec(0, 0, 0.1), abut_vec(0, 0, -1), abut_zero(), 1000, sphere(0.1)),
                           solid("B", abut_vec(0, 0, -0.1), abut_zero(), abut_zero(), density, sphere(0.1))));
    follow(scene);
    const abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
    expect_near(a->v->z - b->v->z, 0.3, 0.001);
    expect_near(momentum_of(a).z + momentum_of(b).z, -a->mass[0], 1e-12 * a->mass[0]);
}
END_TEST

LOOP_TEST(no_impact_gains_energy, 2 * ABUT_COUNT(shapes))
{
    seed(7 + (uint64_t)_i);
    for (int trial = 0; trial < 4; trial++) {
        abut_scene *scene = load_stepping(
            2e-5, abut_zero(),
            text("%s%s%s", either_law(_i % 2, trial % 2 ? "mu=0.6,rolling=0.1" : "mu=0"),
                 solid("A", abut_vec(0, 0, 0.62), abut_madd(abut_vec(0, 0, -12), 1, random_vector(1)),
                       random_vector(20), 1000, shapes[_i / 2]),
                 solid("B", abut_zero(), abut_zero(), random_vector(20), 1000, shapes[(size_t)(_i / 2 + trial) % 3])));
        *state_of(scene, "A")->q = random_turn();
        *state_of(scene, "B")->q = random_turn();
        const double before = energy_of(scene);
        hurry(scene, 3000);
        expect(abut_scene_stats(scene)->max_contacts > 0 && abut_scene_stats(scene)->contacts == 0);
        expect_near(fmax(energy_of(scene) / before, 1), 1, 0.001);
        expect(trial % 2 || energy_of(scene) > 0.98 * before);
    }
}
END_TEST

LOOP_TEST(a_polygon_on_a_slope_sticks_or_slides, 8)
{
    const bool slides = _i % 2, implicit = _i / 4;
    const double angle = slides ? 0.6 : 0.35, mu = 0.4, dt = implicit ? 2e-3 : 5e-5;
    const char *floor = _i / 2 % 2 ? FLAT_FLOOR
                                   : "<Node name='Floor'><MechanicalObject template='Rigid2d'/><PolygonCollisionModel "
                                     "points='-3 -1 3 -1 3 0 -3 0' " FIXED "/></Node>";
    abut_scene *scene = load_stepping(
        dt, abut_vec(G * sin(angle), -G * cos(angle), 0),
        text("%s%s<Node name='A'><MechanicalObject template='Rigid2d' position='0 0.1 0'/><ShapeMass density='12.5'/>"
             "<PolygonCollisionModel points='-0.2 -0.1 0.2 -0.1 0.2 0.1 -0.2 0.1'/></Node>",
             granular("LinearViscoelastic", "kn=1e6,cn=500,mu=0.4", implicit ? "implicit='1'" : ""), floor));
    hurry(scene, (int)(0.1 / dt));
    const double speed = state_of(scene, "A")->v->x, wanted = slides ? G * (sin(angle) - mu * cos(angle)) : 0;
    hurry(scene, (int)lround(0.2 / dt));
    expect_near((state_of(scene, "A")->v->x - speed) / 0.2, wanted, 0.005 * wanted + 1e-5);
    expect(slides || fabs(state_of(scene, "A")->x->x) < 1e-4);
}
END_TEST

/* It rolls once the slope's tangent is above the coefficient, and then at 5/7 of what is left. */
LOOP_TEST(rolling_resistance_holds_a_ball_on_a_gentle_slope, 4)
{
    const double angle = _i % 2 ? 0.25 : 0.08, wanted = fmax(0, 5 * G * (sin(angle) - 0.1 * cos(angle)) / 7);
    abut_scene *scene =
        load_stepping(1e-4, abut_vec(G * sin(angle), 0, -G * cos(angle)),
                      text("%s" FLOOR("") "%s", either_law(_i / 2, "restitution=0.5,rolling=0.1"),
                           solid("A", abut_vec(0, 0, 0.1), abut_zero(), abut_zero(), 1000, sphere(0.1))));
    hurry(scene, 3000);
    const double speed = state_of(scene, "A")->v->x;
    hurry(scene, 2000);
    expect_near((state_of(scene, "A")->v->x - speed) / 0.2, wanted, 2e-3);
}
END_TEST

TEST(materials_mix_by_their_rules)
{
    const char *floor = FLOOR("<GrainMaterial kn='3e6' mu='0.1' restitution='0.5'/>");
    abut_scene *scene = load_stepping(1e-5, abut_zero(),
                                      text("%s%s%s", linear("kn=1e6,mu=0.9,restitution=0.9"), floor,
                                           solid("A", abut_vec(0, 0, 0.1), abut_vec(9, 0, -1), abut_zero(), 1000,
                                                 "<SphereCollisionModel radius='0.1' contactFriction='0.4'/>")));
    follow(scene);
    expect_vector(*state_of(scene, "A")->v, abut_vec(9 - 0.2 * 1.5, 0, 0.5), 0.002);
    scene = load_stepping(1e-5, abut_zero(),
                          text("%s%s%s", linear("kn=1e6"), floor,
                               solid("A", abut_vec(0, 0, 0.099), abut_zero(), abut_zero(), 1000, sphere(0.1))));
    run(scene, 1);
    expect_near(force_on(scene, "A").z, 1.5e6 * 0.001, 1e-6);
}
END_TEST
