/* Seeded scenes that mix shapes, stages and loops. Free bodies fly at each other with no gravity. */
#include "grains.h"
#include "tests/proxies.h"

#define PICK(list) (list)[(size_t)uniform(0, 1e6) % ABUT_COUNT(list)]

static const char *const shapes[] = {
    "<SphereCollisionModel radius='0.3'/>",
    "<OBBCollisionModel extents='0.25 0.2 0.15'/>",
    "<CapsuleCollisionModel radii='0.15' heights='0.3'/>",
    "<CylinderCollisionModel radii='0.25' heights='0.3'/>",
    "<EllipsoidCollisionModel radii='0.35 0.25 0.2'/>",
    "<SuperquadricCollisionModel radii='0.25 0.2 0.2' exponents='4 3'/>",
    "<SphericalHarmonicCollisionModel spectrum='0.1' kinds='1' listRadius='0.35'/>",
    "<DistanceFieldCollisionModel function='hypot(x, y, 1.5*z) - 0.3' box='-.4 -.4 -.4 .4 .4 .4' spacing='0.1'/>",
};

/* `kept` is how near the momentum stays, in N s. The rigid solver works in single precision. */
static const struct {
    const char *stages, *each;
    double dt, kept;
} loops[] = {
    {"<ExactIntersection alarmDistance='0.1' contactDistance='0'/><CollisionResponse response='RigidContact' "
     "responseParams='mu=0.4'/><RigidBodySolver/>",
     "", 0.01, 1e-5},
    {"<MinProximityIntersection alarmDistance='0.1' contactDistance='0.04'/><CollisionResponse "
     "response='PenaltyWithFriction'/>" IMPLICIT,
     "", 0.01, 1e-8},
    {"<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver maxIterations='30'/><LocalMinDistance "
     "alarmDistance='0.1' contactDistance='0.02'/>"
     "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=0.4'/>" IMPLICIT,
     "<UncoupledConstraintCorrection/>", 0.01, 1e-8},
    {"<GranularLoop/><ExactIntersection alarmDistance='0' contactDistance='0'/><CollisionResponse "
     "response='LinearViscoelastic' responseParams='kn=100&amp;mu=0.4&amp;restitution=0.5'/><GranularSolver/>",
     "", 0.001, 1e-6},
};

enum { BODIES = 8 };

static abut_vec3 total_momentum(const abut_scene *scene)
{
    abut_vec3 sum = abut_zero();
    for (int k = 0; k < BODIES; k++)
        sum = abut_add(sum, momentum_of(state_of(scene, text("B%d", k))));
    return sum;
}

LOOP_TEST(a_mixture_keeps_its_momentum_whatever_the_threads_and_the_broad_phase, 6 * ABUT_COUNT(loops))
{
    const size_t loop = (size_t)_i % ABUT_COUNT(loops);
    seed((uint64_t)_i);
    const char *bodies = "";
    for (int k = 0; k < BODIES; k++) {
        const abut_vec3 at = {k % 2 - 0.5, k % 4 < 2 ? -0.5 : 0.5, k < 4 ? -0.5 : 0.5};
        bodies = text("%s%s", bodies,
                      solid(text("B%d", k), at, abut_madd(random_vector(0.3), -4, at), random_vector(3),
                            uniform(0.5, 2), text("%s%s", PICK(shapes), loops[loop].each)));
    }
    const bool continuous = uniform(0, 1) < 0.4;
    abut_scene *scenes[2];
    for (uint32_t k = 0; k < 2; k++) {
        use_threads(1 + 2 * k);
        scenes[k] = load_stepping(loops[loop].dt, abut_zero(),
                                  text("<CollisionPipeline continuous='%d'/><%s/>%s%s", continuous, PICK(broad_phases),
                                       loops[loop].stages, bodies));
        const abut_vec3 before = total_momentum(scenes[k]);
        run(scenes[k], (int)(0.25 / loops[loop].dt));
        expect(abut_scene_stats(scenes[k])->max_contacts > 0 && isfinite(energy_of(scenes[k])));
        expect_vector(total_momentum(scenes[k]), before, loops[loop].kept);
    }
    for (int k = 0; k < BODIES; k++)
        expect_vector(state_of(scenes[1], text("B%d", k))->x[0], state_of(scenes[0], text("B%d", k))->x[0], 0);
}
END_TEST
