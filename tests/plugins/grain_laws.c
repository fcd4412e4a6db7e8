/* Contact laws from a plugin, and the breaking of cement. */
#include "grains.h"

#include <abut/law.h>

/* Walton and Braun's plastic spring: it unloads four times as stiffly as it loads, from the greatest depth so far. That
 * depth is the last of three numbers of history, so an impact rebounds at half its speed only if they are all kept. */
enum { LOADING = 10000 };

static abut_law_needs plastic_needs(const void *self)
{
    (void)self;
    return (abut_law_needs){.vectors = 3, .scalars = 3};
}

LANES_INLINE abut_force4 plastic(const abut_law_call *call, const abut_contact4 *at, abut_history4 history)
{
    (void)call;
    const double4 deepest = history.scalars[2] = double4_max(history.scalars[2], at->depth);
    const double4 push = double4_max(LOADING * (4 * at->depth - 3 * deepest), double4_all(0));
    return (abut_force4){vec3x4_scale(at->share * push, at->normal),
                         double4_select(push > 0, 4 * LOADING * at->share, double4_all(0))};
}

ABUT_LAW_EACH(evaluate_plastic, plastic)

static const abut_component_type plastic_type = {
    .name = "Plastic",
    .help = "A plastic spring",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){.size = sizeof(abut_response),
                                        .kind = ABUT_BY_FORCE,
                                        .batched = &(const abut_law){plastic_needs, evaluate_plastic}},
    .self_size = 1,
};

static const abut_plugin plugin = {ABUT_ABI_VERSION, "plastic", ABUT_COMPONENTS(&plastic_type)};

LOOP_TEST(a_plugins_law_keeps_its_history_under_each_loop, 8)
{
    use_plugin(&plugin);
    const char *const loops[] = {
        granular("Plastic", "", ""), granular("Plastic", "", "implicit='1'"),
        text("%s<EulerExplicitSolver/>", pipeline("NewProximityIntersection", 0.01, 0, "Plastic")),
        text("%s" IMPLICIT, pipeline("NewProximityIntersection", 0.01, 0, "Plastic"))};
    const char *shape = _i % 2 ? "<EllipsoidCollisionModel radii='0.1 0.12 0.13'/>" : sphere(0.1);
    abut_scene *scene =
        load_stepping(1e-5, abut_zero(),
                      text("%s%s%s", loops[_i / 2], solid("A", abut_zero(), abut_vec(1, 0, 0), abut_zero(), 200, shape),
                           solid("B", abut_vec(0.201, 0, 0), abut_zero(), abut_zero(), 200, shape)));
    hurry(scene, 3000);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0.25, 0, 0), 2e-3);
    expect_vector(state_of(scene, "B")->v[0], abut_vec(0.75, 0, 0), 2e-3);
}
END_TEST

/* A slowly rising load pulls, twists, bends or shears one bond. Its rim reaches the strength as beam theory says. */
LOOP_TEST(cement_breaks_in_tension_twist_bending_and_shear, 4)
{
    const double r = 0.005, area = ABUT_PI * r * r, tensile = 2e6, shear = _i == 3 ? 1e5 : 3e6;
    const double limits[] = {tensile * area, shear * area * r / 2, tensile * area * r / 4, shear * area};
    const char *const loads[] = {"1 0 0 0 0 0", "0 0 0 1 0 0", "0 0 0 0 0 1", "0 1 0 0 0 0"};
    abut_scene *scene = load_stepping(
        1e-4, abut_zero(),
        text("%s<Node name='Pair'><MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1 0.0201 0 0 0 0 0 1'/>%s"
             "<ShapeMass/><FixedProjectiveConstraint indices='0'/><GrainBonds within='0.001' young='1e9' "
             "radiusRatio='0.5' tensileStrength='%g' shearStrength='%g' damping='0.5'/><TimedForceField indices='1' "
             "forces='%s' table='0 0 1 %g'/><BondProbe period='1e-4'/></Node>",
             linear("kn=1e3"), sphere(0.01), tensile, shear, loads[_i], 10 * limits[_i]));
    hurry(scene, 985);
    const abut_probe *probe = abut_scene_probe(scene, 0);
    expect(abut_scene_stats(scene)->bonds == 1 && abut_scene_stats(scene)->broken_bonds == 0);
    expect_near(abut_probe_value(probe, "max_load", 0), 0.985, 0.01);
    hurry(scene, 30);
    expect(abut_scene_stats(scene)->bonds == 0 && abut_scene_stats(scene)->broken_bonds == 1);
    expect(abut_probe_value(probe, _i % 2 ? "sheared" : "torn", 0) == 1);
}
END_TEST

/* Drag slows the free grain beside a fixed one, too. */
TEST(drag_acts_in_a_state_with_a_constraint)
{
    abut_scene *scene = load_stepping(
        1e-3, abut_zero(),
        text("%s<Node name='Pair'><MechanicalObject position='0 0 0 5 0 0' velocity='0 0 0 0 1 0'/>%s<ShapeMass/>"
             "<FixedProjectiveConstraint indices='0'/></Node>",
             granular("LinearViscoelastic", "kn=1e3", "drag='2'"), sphere(1)));
    hurry(scene, 1000);
    expect_near(state_of(scene, "Pair")->v[1].y, exp(-2), 1e-3);
}
END_TEST

TEST(a_grain_that_a_sink_takes_and_a_source_returns_has_left_its_bonds)
{
    abut_scene *scene = load_stepping(
        1e-3, abut_zero(),
        text("%s<Node name='Pair'><MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1 0 0 0.2 0 0 0 1' "
             "velocity='0 0 -1 0 0 0 0 0 -1 0 0 0'/>%s<ShapeMass/><GrainBonds young='1e6' tensileStrength='1e9' "
             "shearStrength='1e9'/><GrainSink box='-9 -9 -9 9 9 -0.1'/><GrainSource box='3 3 3 5 5 5' "
             "rate='1000'/></Node>",
             linear(""), sphere(0.1)));
    hurry(scene, 200);
    expect(abut_scene_stats(scene)->bonds == 0 && abut_scene_stats(scene)->broken_bonds == 0);
    expect(state_of(scene, "Pair")->x[0].z > 3);
    expect_vector(state_of(scene, "Pair")->v[1], abut_vec(0, 0, -1), 1e-9);
}
END_TEST
