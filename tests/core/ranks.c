/* Scenes on several ranks, beside the same on one. */
#include "rigs.h"

#include <unistd.h>

/* MPI's own libraries leak. */
#define MPIRUN \
    "ASAN_OPTIONS=detect_leaks=0 timeout 100 mpirun -q --allow-run-as-root --oversubscribe --mca btl self,vader " \
    "--mca pml ob1 " \
    "--mca odls_base_sigkill_timeout 0"
#define RESULTS "--states states.csv --contacts contacts.csv --stats stats.json"

/* Runs s.scn in a folder named for the number of ranks. */
static int launch(int ranks, const char *options)
{
    return shell(text("mkdir -p %d && cd %d && " MPIRUN " -np %d " ABUT " run ../s.scn --threads 1 %s", ranks, ranks,
                      ranks, options));
}

static double stat_of(int ranks, const char *name)
{
    const char *at = strstr(read_file(text("%d/stats.json", ranks)), text("\"%s\":", name));
    expect(at);
    return strtod(strchr(at, ':') + 1, NULL);
}

static size_t times_in(const char *whole, const char *part)
{
    size_t count = 0;
    for (const char *at = whole; (at = strstr(at, part)); at++)
        count++;
    return count;
}

static void expect_alike(int ranks, const char *name, double tolerance)
{
    expect_files_near(text("1/%s", name), text("%d/%s", ranks, name), tolerance);
}

static void sort_contacts(int ranks)
{
    expect(shell(text("LC_ALL=C sort -s -t, -k1,5 %d/contacts.csv >%d/sorted.csv", ranks, ranks)) == 0);
}

#define PROBES \
    "<WallProbe period='0.01' filename='walls.csv'/><PorosityProbe period='0.01' box='1 0 0 7 2 2' " \
    "filename='porosity.csv'/>" \
    "<CoordinationProbe period='0.01' filename='coordination.csv'/><FlowProbe period='0.01' point='4 0 0' normal='1 " \
    "0 0' filename='flow.csv'/>" \
    "<HistogramProbe period='0.01' of='load' bins='5' range='1e-3 300' filename='loads.csv'/>" \
    "<FieldProbe period='0.01' box='0 0 0 12 3 3' cells='3 2 1' filename='field.csv'/>"

/* A field cuts grains as they are drawn, and a rank draws all its ellipsoids after its first. */
static void expect_same_results(int ranks, double tolerance)
{
    static const char *const files[] = {"states.csv", "sorted.csv", "walls.csv", "porosity.csv", "coordination.csv",
                                        "flow.csv",   "loads.csv",  "field.csv", "track.csv",    "bed.xml"};
    sort_contacts(1);
    sort_contacts(ranks);
    for (size_t k = 0; k < ABUT_COUNT(files); k++)
        if (access(text("1/%s", files[k]), F_OK) == 0)
            expect_alike(ranks, files[k], strcmp(files[k], "field.csv") == 0 ? 1e-3 : tolerance);
    expect(stat_of(ranks, "contacts") == stat_of(1, "contacts") && stat_of(ranks, "lost") == stat_of(1, "lost"));
}

/* A periodic bed that a strong pull presses on a floor and drags along it, so that grains cross borders while they rub.
 */
static void write_bed(bool planar, const char *fill, const char *inside, const char *beside)
{
    write_file(
        "s.scn",
        text("<Node dt='1.5e-4' gravity='1500 -1000 0'><include href='pipelines/granular.xml' "
             "responseParams='kn=2e3&amp;restitution=0.3&amp;mu=0.5&amp;rolling=0.05'/><GrainDomain box='0 -1 -1 12 30 "
             "4' periodic='x'/><Node name='Floor'><PlaneCollisionModel %s/></Node><Node name='Grains'><GrainFill "
             "name='fill' box='0 0 0 12 %s 3' diameter='0.4 0.5' count='%d' %s/><MechanicalObject template='Rigid%dd' "
             "src='@fill'/>%s<ShapeMass density='%s'/></Node>%s" PROBES "</Node>",
             planar ? "normals='0 1 0'" : "points='0 0 0 0 0 0 0 0 3' normals='0 1 0 0 0 1 0 0 -1'",
             planar ? "5" : "2.6", planar ? 120 : 210, fill, planar ? 2 : 3, inside, planar ? "0.3" : "1", beside));
}

LOOP_TEST(two_ranks_follow_the_closed_forms_of_cohesion_cement_and_servos, ABUT_COUNT(rigs))
{
    rigs[_i](MPIRUN " -np 2", 3e-3);
}
END_TEST

TEST(ranks_agree_on_a_paddle_that_a_motor_turns_among_grains)
{
    write_bed(true, "", "<CircleCollisionModel src='@fill' selfCollision='1'/>",
              "<Node name='Paddle'><MechanicalObject template='Rigid2d' position='6 5.4 0'/><CircleCollisionModel "
              "radius='0.3'/><ShapeMass density='1'/></Node><RevoluteJoint object2='@Paddle' anchor='3 3' speed='-30' "
              "maxForce='5e3'/><JointProbe period='0.01' filename='joints.csv'/>");
    expect(launch(1, "--steps 400 --every 100 " RESULTS) == 0 && launch(2, "--steps 400 --every 100 " RESULTS) == 0);
    expect_has(read_file("2/contacts.csv"), "Paddle");
    expect_alike(2, "states.csv", 1e-4);
    expect_alike(2, "joints.csv", 1e-4);
}
END_TEST

static const struct {
    bool planar;
    const char *fill, *model;
} kinds[] = {
    {false, "", "SphereCollisionModel src='@fill'"},
    {true, "", "CircleCollisionModel src='@fill'"},
    {true, "elongation='1 1.5'", "PolygonCollisionModel src='@fill'"},
    {false, "elongation='1 1.3'", "OBBCollisionModel src='@fill'"},
    {false, "elongation='1 1.3'", "EllipsoidCollisionModel src='@fill'"},
    {false, "shape='sphere'", "CapsuleCollisionModel defaultRadius='0.12' defaultHeight='0.15'"},
    {false, "shape='sphere'", "SphericalHarmonicCollisionModel src='@fill' spectrum='0.1' kinds='3'"},
};

/* Each kind on two ranks that hold all the points, or on four that hold only some. Spheres do both. */
LOOP_TEST(ranks_take_the_same_paths_and_write_the_same_files, ABUT_COUNT(kinds) + 1)
{
    const size_t kind = (size_t)_i % ABUT_COUNT(kinds);
    const int ranks = _i == 1 || _i == 5 || _i == (int)ABUT_COUNT(kinds) ? 2 : 4;
    write_bed(kinds[kind].planar, text("%s %s", kinds[kind].fill, ranks == 4 ? "room='0.9'" : ""),
              text("<%s selfCollision='1'/><TrackProbe indices='0 57 119' period='0.01' "
                   "filename='track.csv'/><GrainWriter filename='bed.xml'/>",
                   kinds[kind].model),
              "");
    expect(launch(1, "--steps 400 --every 100 " RESULTS) == 0 &&
           launch(ranks, "--steps 400 --every 100 " RESULTS) == 0);
    ck_assert_str_eq(err, "");
    expect(stat_of(ranks, "ranks") == ranks && stat_of(ranks, "migrations") > 60 && stat_of(ranks, "contacts") > 80);
    expect_same_results(ranks, 1e-4);
}
END_TEST

/* The heavy ball presses the grains into hardening, which splits the steps. */
LOOP_TEST(ranks_choose_the_same_stiffness_and_the_same_sub_steps, 2)
{
    write_file("s.scn",
               text("<Node gravity='0 -1000 0'><include href='pipelines/granular.xml' "
                    "responseParams='restitution=0.3'/><Node name='Floor'><PlaneCollisionModel normals='0 1 "
                    "0'/></Node><Node name='Grains'><GrainFill name='fill' box='0 0 0 12 %g 3' diameter='0.4 0.5' "
                    "count='40' %s/><MechanicalObject template='Rigid3d' src='@fill'/><%sCollisionModel "
                    "src='@fill'/><ShapeMass density='1'/></Node><Node name='Lid'><MechanicalObject template='Rigid3d' "
                    "position='6 %g 1.5 0 0 0 1'/><OBBCollisionModel extents='7 0.5 2'/><UniformMass "
                    "totalMass='300'/><PartialFixedConstraint fixedDirections='1 0 1 1 1 1'/></Node></Node>",
                    _i ? 0.6 : 0.5, _i ? "room='0.9' elongation='1 1.3'" : "", _i ? "Ellipsoid" : "Sphere",
                    _i ? 1.1 : 1.01));
    /* There are thousands of sub-steps. Two ranks make them quickly on a busy machine too, whereas more ranks than
     * cores give up their time slice at each exchange. */
    const char *options = text("--time %g --every 9999999 " RESULTS, _i ? 0.014 : 0.01);
    expect(launch(1, options) == 0 && launch(2, options) == 0);
    expect(stat_of(2, "substeps") == stat_of(1, "substeps") && stat_of(1, "substeps") > stat_of(1, "steps"));
    expect_alike(2, "states.csv", 1e-3);
}
END_TEST

TEST(the_first_contacts_are_the_same)
{
    const char *poses = "";
    seed(3);
    for (int k = 0; k < 400; k++)
        poses = text("%s %s 0 0 0 1", poses, vector_text(random_vector(3)));
    write_file("s.scn",
               text("<Node dt='1e-4'><include href='pipelines/granular.xml' responseParams='kn=1e5'/><GrainDomain "
                    "box='-3 -3 -3 3 3 3' "
                    "periodic='x y z'/><Node><MechanicalObject template='Rigid3d' position='%s'/><SphereCollisionModel "
                    "radius='0.4' selfCollision='1'/><ShapeMass/></Node></Node>",
                    poses));
    for (int ranks = 1; ranks <= 4; ranks++) {
        expect(launch(ranks, "--steps 1 " RESULTS) == 0 && stat_of(ranks, "contacts") > 500);
        expect_same_results(ranks, 1e-12);
    }
}
END_TEST

static const char *const companions[] = {
    "<Node name='Plate'><MechanicalObject template='Rigid3d' position='6 2.9 1.5 0 0 0 1'/><OBBCollisionModel "
    "extents='2.5 0.2 1'/><ConstantForceField forces='0 -500 0 0 0 0'/><ShapeMass density='0.2'/></Node>",
    "<Node name='Ball'><MechanicalObject template='Rigid3d' position='6 3.6 1.5 0 0 0 1' velocity='0 -30 0 0 0 "
    "0'/><SphereCollisionModel radius='0.95'/><ShapeMass density='0.2'/></Node>",
    "<Node name='Sheet'><EulerImplicitSolver/><CGLinearSolver iterations='60' tolerance='1e-12' "
    "threshold='0'/><RegularGridTopology n='7 1 3' min='1 2.7 0.5' max='9 2.7 2.5'/><MechanicalObject/><UniformMass "
    "totalMass='2'/><ConstantForceField totalForce='0 -2000 0'/><MeshSpringForceField "
    "stiffness='500'/><TriangleCollisionModel/></Node>"};

LOOP_TEST(a_free_body_gets_the_forces_of_all_ranks, ABUT_COUNT(companions))
{
    write_bed(false, "room='0.9'", "<SphereCollisionModel src='@fill' selfCollision='1'/>", companions[_i]);
    expect(launch(1, "--steps 300 --every 50 " RESULTS) == 0 && launch(4, "--steps 300 --every 50 " RESULTS) == 0);
    expect(times_in(read_file("4/contacts.csv"), (const char *[]){"/Plate", "/Ball", "/Sheet"}[_i]) > 5);
    expect_same_results(4, 1e-4);
}
END_TEST

TEST(a_fill_has_room_beside_grains_that_it_cannot_count)
{
    write_file("s.scn",
               "<Node dt='1e-4'><include href='pipelines/granular.xml'/><Node><GrainFill name='fill' box='0 0 0 20 20 "
               "20' diameter='1' count='2000' room='0.6'/>"
               "<MechanicalObject src='@fill'/><SphereCollisionModel "
               "src='@fill'/><ShapeMass/></Node><Node><RegularGridTopology n='25 25 25' min='30 0 0' max='60 30 30'/>"
               "<MechanicalObject/><SphereCollisionModel radius='0.5'/><ShapeMass/></Node></Node>");
    expect(launch(1, "--steps 2 " RESULTS) == 0 && launch(4, "--steps 2 " RESULTS) == 0);
    expect_same_results(4, 0);
}
END_TEST

TEST(boxes_of_many_sizes_are_spread_and_leave_the_domain_when_they_would_on_one_rank)
{
    write_file("s.scn", "<Node dt='1e-3' gravity='0 -300 0'><include href='pipelines/granular.xml' "
                        "responseParams='kn=1'/><GrainDomain box='0 0 0 9 9 9'/><Node>"
                        "<GrainFill name='fill' box='0 0 0 9 9 9' median='0.3' spread='0.5' "
                        "count='150'/><MechanicalObject template='Rigid3d' src='@fill' velocity='0 0 0 0 0 90'/>"
                        "<OBBCollisionModel src='@fill' selfCollision='1'/><ShapeMass/></Node></Node>");
    expect(launch(1, "--steps 120 --every 1 " RESULTS) == 0 && launch(3, "--steps 120 --every 1 " RESULTS) == 0);
    expect(stat_of(3, "lost") > 10);
    expect_same_results(3, 1e-9);
}
END_TEST

TEST(grains_of_several_parts_are_whole_on_each_rank)
{
    write_bed(false, "shape='sphere' room='0.9'",
              "<Node><MechanicalObject template='Rigid3d' position='0.05 0 0 0 0 0 1'/></Node><CapsuleCollisionModel "
              "defaultRadius='0.12' defaultHeight='0.15' selfCollision='1'/><SphereCollisionModel radius='0.15' "
              "selfCollision='1'/>",
              "");
    expect(launch(1, "--steps 400 " RESULTS) == 0 && launch(2, "--steps 400 " RESULTS) == 0);
    expect(times_in(err, "each rank holds all 210 grains, since its node has children") == 1);
    expect_same_results(2, 1e-4);
}
END_TEST

/* Discs drain through a slot. `beside` goes in their node. */
static void write_hopper(const char *fill, const char *beside, const char *domain)
{
    write_file("s.scn",
               text("<Node dt='1.5e-3' gravity='0 -10 0'><include href='pipelines/granular.xml' "
                    "responseParams='kn=2e3&amp;restitution=0.3&amp;mu=0.3'/>%s<Node name='Hopper'><MechanicalObject "
                    "template='Rigid2d' position='0 0 0 0 0 0'/><PolygonCollisionModel " FIXED
                    " corners='6 6' points='-1.2 0 -4 2 -4 15 -5 15 -5 1 -1.4 -0.2  1.2 0 4 2 4 15 5 15 5 1 1.4 "
                    "-0.2'/></Node><Node name='Grains'><GrainFill name='fill' polygon='-1.2 0 1.2 0 4 2 4 14 -4 14 -4 "
                    "2' count='900' diameter='0.22 0.28' %s/><MechanicalObject template='Rigid2d' "
                    "src='@fill'/><CircleCollisionModel src='@fill' selfCollision='1'/><ShapeMass "
                    "density='1'/><FlowProbe normal='0 -1 0' period='0.4' filename='flow.csv'/>%s</Node></Node>",
                    domain, fill, beside));
}

/* Each frame of the states has every grain once, in order. Returns the mean height in the last. */
static double check_census(int ranks, int grains)
{
    double sum = 0;
    int next = 0;
    for (const char *at = read_file(text("%d/states.csv", ranks)); (at = strstr(at, ",/Grains,")); at++) {
        char *end = NULL;
        expect(strtol(at + strlen(",/Grains,"), &end, 10) == next);
        sum = (next > 0 ? sum : 0) + strtod(strchr(end + 1, ',') + 1, NULL);
        next = (next + 1) % grains;
    }
    expect(next == 0);
    return sum / grains;
}

static double last_flow(int ranks)
{
    char *table = read_file(text("%d/flow.csv", ranks));
    table[strlen(table) - 1] = '\0';
    return strtod(strchr(strrchr(table, '\n'), ',') + 1, NULL);
}

TEST(a_hopper_drains_in_balance_and_loses_no_grain)
{
    write_hopper("room='0.75'", "", "<PlaneCollisionModel points='0 -6 0 -7 0 0 7 0 0' normals='0 1 0 1 0 0 -1 0 0'/>");
    for (int ranks = 1; ranks <= 4; ranks *= 2) {
        expect(launch(ranks, "--time 2.4 --every 400 --states states.csv --stats stats.json") == 0);
        expect_near(check_census(ranks, 900), check_census(1, 900), 0.3);
        expect_near(last_flow(ranks), last_flow(1), 0.08 * last_flow(1));
        expect(last_flow(ranks) > 200 && stat_of(ranks, "imbalance") < 0.1 &&
               (ranks == 1 || stat_of(ranks, "cuts") > 5));
    }
}
END_TEST

LOOP_TEST(sources_sinks_and_the_domain_act_as_on_one_rank, 2)
{
    write_hopper(_i ? "spare='60' room='0.6'" : "spare='60'",
                 "<GrainSink box='-9 -9 0 -0.3'/><GrainSource box='-3 14 3 16' massRate='12'/><TrackProbe indices='0 "
                 "905 959' filename='track.csv'/><GrainWriter filename='bed.xml'/>",
                 "<GrainDomain box='-9 -0.5 9 20'/>");
    expect(launch(1, "--time 0.6 --every 100 " RESULTS) == 0 && launch(3, "--time 0.6 --every 100 " RESULTS) == 0);
    expect(stat_of(3, "lost") > 1 && times_in(err, "left the domain") >= 1 && times_in(err, "left the domain") <= 2);
    expect_same_results(3, 1e-4);
}
END_TEST

/* Each step has dozens of parts, within which grains change ranks and leave those that they touched far behind. */
LOOP_TEST(split_steps_report_the_same_impulses_on_any_ranks, 4)
{
    const size_t kind = _i < 2 ? 0 : 2;
    const int ranks = _i % 2 ? 4 : 2;
    write_bed(kinds[kind].planar, text("%s %s", kinds[kind].fill, ranks == 4 ? "room='0.9'" : ""),
              text("<%s selfCollision='1'/>", kinds[kind].model), "");
    const char *options = "--dt 0.01 --steps 6 --every 1 " RESULTS;
    expect(launch(1, options) == 0 && launch(ranks, options) == 0);
    expect(stat_of(ranks, "substeps") > 40 && stat_of(ranks, "migrations") > 60);
    expect_same_results(ranks, 1e-4);
}
END_TEST

TEST(pressure_and_the_cfl_limit_are_those_of_all_ranks)
{
    write_file("s.scn", "<Node dt='0.02' gravity='0 0 -0.5'><include href='pipelines/granular.xml' cfl='0.2' "
                        "responseParams='kn=100&amp;mu=0.2'/><GrainDomain box='0 0 0 6 6 6' periodic='x y z' "
                        "pressure='0.5' strainRate='0.1'/><Node><GrainFill name='fill' box='0 0 0 6 6 6' count='120' "
                        "diameter='0.9 1'/><MechanicalObject template='Rigid3d' src='@fill'/><SphereCollisionModel "
                        "src='@fill' selfCollision='1'/><ShapeMass density='1'/></Node></Node>");
    expect(launch(1, "--steps 130 " RESULTS) == 0 && launch(2, "--steps 130 " RESULTS) == 0);
    expect(stat_of(2, "substeps") == stat_of(1, "substeps") && stat_of(2, "substeps") > 130 &&
           stat_of(2, "contacts") > 50);
    expect_same_results(2, 1e-4);
}
END_TEST

/* At random places, and on a lattice. Either is made in parts, and would overlap at a seam between them. */
LOOP_TEST(a_large_fill_is_the_same_though_no_rank_holds_it, 2)
{
    write_file(
        "s.scn",
        text("<Node dt='1e-6'><include href='pipelines/granular.xml'/><Node><GrainFill name='fill' box='0 0 %s' "
             "count='300001' diameter='0.9 1'/><MechanicalObject template='Vec2d' src='@fill'/><CircleCollisionModel "
             "src='@fill' selfCollision='1'/><UniformMass totalMass='1e5'/><FieldProbe box='0 0 800 800' cells='7 7' "
             "period='0' filename='field.csv'/><TrackProbe indices='0 99999 100001 300000' period='0' "
             "filename='track.csv'/></Node></Node>",
             _i ? "600 560" : "800 700"));
    expect(launch(1, "--steps 1 --stats stats.json") == 0 && launch(4, "--steps 1 --stats stats.json") == 0);
    expect(stat_of(1, "contacts") == 0 && stat_of(4, "contacts") == 0 && strcmp(err, "") == 0);
    expect_alike(4, "field.csv", 1e-9);
    expect_alike(4, "track.csv", 1e-12);
}
END_TEST

/* Discs or polygons, with all the points on each rank or only some. */
LOOP_TEST(a_checkpoint_resumes_on_any_number_of_ranks, 3)
{
    if (access(BUILD_FOLDER "/modules/store/hdf5.la", F_OK) != 0)
        skip("this build has no HDF5");
    const int before = (const int[]){3, 1, 2}[_i], after = (const int[]){2, 4, 1}[_i];
    write_bed(true, _i == 0 ? "" : "room='0.9'",
              text("<%sCollisionModel src='@fill' selfCollision='1'/>", _i == 1 ? "Polygon" : "Circle"), "");
    expect(launch(before, "--steps 300 --every 100 --checkpoint ../saved.h5 " RESULTS) == 0);
    expect(shell(text("mv %d %d", before, after)) == 0 &&
           launch(after, "--steps 400 --every 100 --resume ../saved.h5 " RESULTS) == 0);
    expect(shell(text("mv %d 9", after)) == 0 && launch(1, "--steps 400 --every 100 " RESULTS) == 0);
    expect_same_results(9, 1e-4);
}
END_TEST

TEST(views_show_the_whole_scene)
{
    write_bed(false, "room='0.9'", "<SphereCollisionModel src='@fill' selfCollision='1'/>", companions[0]);
    const bool draws = abut_type_find(context_with(1), "PngPicture");
    const char *options =
        text("--steps 40 --every 20 --vtk v --html r.html %s", draws ? "--png p.png --size 200x150" : "");
    expect(launch(1, options) == 0 && launch(3, options) == 0 && launch(3, options) == 0);
    expect(!draws || shell("cmp 1/p.png 3/p.png") == 0);
    expect(times_in(read_file("3/r.html"), "frame") == times_in(read_file("1/r.html"), "frame"));
    expect(times_in(read_file("3/v/bodies.pvd"), ".pvtp") == 3 && access("3/v/frames-2/bodies_00002_2.vtp", F_OK) == 0);
    expect(access("3/v/frames-1", F_OK) != 0);
}
END_TEST

#define PAIR \
    "<MechanicalObject position='0 0 0 1 0 0'/><UniformMass totalMass='1'/><SphereCollisionModel radius='0.1'/>"
#define GRANULAR(more) "<include href='pipelines/granular.xml' " more "/>"

static const char *const refused[][2] = {
    {"<include href='pipelines/rigid.xml'/>" PAIR, "cannot share a scene among 2 processes"},
    {GRANULAR("implicit='1'") PAIR, "an implicit step"},
    {GRANULAR("continuous='1'") PAIR, "continuous detection cannot"},
    {GRANULAR("") PAIR "<WriteState filename='w.txt'/>", "would act by itself"},
    {GRANULAR("") PAIR "<FixedProjectiveConstraint/>", "no free grains"},
    {GRANULAR("") PAIR "<Nonsense/>", "Nonsense"},
    {GRANULAR("") "<Node name='A'><GrainFill name='fill' box='0 0 0 9 9 9' diameter='1' count='50' "
                  "room='0.9'/><MechanicalObject src='@fill'/><SphereCollisionModel "
                  "src='@fill'/><ShapeMass/></Node><Node><MechanicalObject position='@../A/fill.position'/></Node>",
     "room=\"1\""},
};

LOOP_TEST(what_cannot_be_spread_is_refused_once, ABUT_COUNT(refused))
{
    write_file("s.scn", text("<Node>%s</Node>", refused[_i][0]));
    expect(launch(2, RESULTS) == 2);
    expect_has(err, refused[_i][1]);
    expect(times_in(err, "error:") == 1 && shell("test -z \"$(ls 2)\"") == 0);
}
END_TEST

TEST(an_error_on_one_rank_ends_them_all)
{
    write_file("s.scn", "<Node dt='1'>" GRANULAR(
                            "") "<MechanicalObject position='0 0 0 1 0 0 2 0 0 3 0 0' velocity='0 0 0 0 0 0 0 0 0 1e18 "
                                "0 0'/><UniformMass totalMass='1e9'/><SphereCollisionModel radius='0.1'/></Node>");
    expect(shell("mkdir 4 && echo earlier >4/states.csv") == 0 && launch(4, "--steps 9 " RESULTS) == 1);
    expect(times_in(err, "error:") == 1 && strstr(err, "diverged") && strstr(err, "at point 3") &&
           strstr(err, "(on rank 3)"));
    ck_assert_str_eq(read_file("4/states.csv"), "earlier\n");

    expect(launch(4, "--states /dev/full") == 1 && times_in(err, "error:") == 1);
    expect(launch(4, "--nonsense") == 2 && times_in(err, "error:") == 1);
    expect(shell(MPIRUN " -np 1 " ABUT " run s.scn : -np 1 " ABUT " run missing.scn") == 2);
    expect(times_in(err, "error:") == 1 && strstr(err, "missing.scn"));
    expect(shell(MPIRUN " -np 1 " ABUT " run s.scn : -np 1 " ABUT " run s.scn --set /.dt=2") == 2);
    expect(times_in(err, "error:") == 1 && strstr(err, "different scenes"));
    expect(shell(MPIRUN " -np 1 " ABUT " run s.scn --steps 1 : -np 1 " ABUT " run s.scn --steps 2") == 1);
    expect(times_in(err, "error:") == 1 && strstr(err, "out of step"));

    write_bed(false, "room='0.26'", "<SphereCollisionModel src='@fill' selfCollision='1'/>", "");
    expect(launch(4, "") == 1 && times_in(err, "error:") == 1 && strstr(err, "room=\"0.5"));
}
END_TEST

TEST(other_commands_run_once_and_ranks_can_run_alone)
{
    write_file("s.scn", "<Node>" PAIR "</Node>");
    expect(shell(MPIRUN " -np 3 " ABUT " contacts s.scn") == 0 && times_in(out, "model_a") == 1);
    expect(shell("ABUT_MPI=0 " MPIRUN " -np 2 " ABUT " run s.scn --steps 1") == 0 && times_in(err, "1 steps") == 2);
}
END_TEST

TEST(the_launcher_of_another_mpi_is_noticed)
{
    write_file("s.scn", "<Node/>");
    expect(shell("ASAN_OPTIONS=detect_leaks=0 PMI_SIZE=2 PMI_RANK=0 " ABUT " run s.scn --states s.csv") == 2);
    expect_has(err, "the launcher has started 2 processes, but Abut's MPI finds 1");
    expect(access("s.csv", F_OK) != 0);
}
END_TEST

/* In a process of its own, which ends without the check for leaks that MPI's libraries would fail. */
TEST(a_second_context_joins_mpi_too)
{
    const pid_t child = fork();
    for (int round = 0; child == 0 && round < 2; round++) {
        abut_context *context = NULL;
        if (abut_context_create(&(abut_settings){.threads = 1, .team = true}, &context) != ABUT_OK)
            _exit(1);
        abut_context_free(context);
    }
    if (child == 0)
        _exit(0);
    int status = 1;
    expect(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST
