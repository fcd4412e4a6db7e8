/* The granular experiments with closed forms, in one process and at three sizes. ranks.c runs them on two. */
#include "rigs.h"

LOOP_TEST(cohesion_cement_and_servos_follow_their_closed_forms, 3 * ABUT_COUNT(rigs))
{
    rigs[_i / 3]("", (const double[]){1e-5, 3e-3, 1}[_i % 3]);
}
END_TEST

TEST(the_states_can_have_radii_and_masses)
{
    run_rig("", "",
            text("%s%s%s" FLAT_FLOOR "<Node name='Dust'><MechanicalObject position='9 9 9'/></Node>", linear(""),
                 solid("Ball", abut_vec(0, 5, 0), abut_zero(), abut_zero(), 2, sphere(0.3)),
                 solid("Clump", abut_vec(5, 5, 0), abut_zero(), abut_zero(), 3,
                       "<ClumpCollisionModel balls='0 0 0 1 1 0 0 1'/>")),
            "--steps 1 --states s.csv --masses");
    expect(last_of("s.csv", "radius", "/Ball") == 0.3);
    expect_near(last_of("s.csv", "mass", "/Ball"), 2 * 4 * ABUT_PI / 3 * 0.027, 1e-12);
    expect_near(last_of("s.csv", "radius", "/Clump"), cbrt(27.0 / 16), 1e-4);
    expect_near(last_of("s.csv", "mass", "/Clump"), 3 * 4 * ABUT_PI / 3 * 27 / 16, 5e-3);
    expect_has(read_file("s.csv"), "/Dust,0,9,9,9,,,,,0,0,0,,,,,\n");
    expect(shell(ABUT " run s.scn --masses") == 2 && strstr(err, "add --states"));
}
END_TEST
