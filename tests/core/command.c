/* The abut command, run as a user runs it. */
#include "shell.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#define BALL "'" SOURCE_FOLDER "/scenes/ball.scn'"

static int abut(const char *arguments)
{
    return shell(text(ABUT " %s", arguments));
}

/* The field of a named column, in the first row that starts with `start`. */
static const char *field(const char *table, const char *start, const char *column)
{
    const char *row = strstr(table, text("\n%s", start)), *name = strstr(table, text(",%s", column));
    expect(row && name);
    for (const char *at = table; at <= name; at++)
        row = *at == ',' ? strchr(row, ',') + 1 : row;
    return text("%.*s", (int)strcspn(row, ",\n"), row);
}

static double number(const char *table, const char *start, const char *column)
{
    return strtod(field(table, start, column), NULL);
}

TEST(run_records_the_first_the_last_and_every_kth_step)
{
    expect(
        abut("run " BALL
             " --steps 303 --every 100 --states s.csv --contacts c.csv --stats t.json --set /Ball/mass.totalMass=2") ==
        0);
    const char *states = read_file("s.csv"), *contacts = read_file("c.csv"), *stats = read_file("t.json");
    ck_assert_str_eq(err, "");
    expect_has(
        states,
        "step,time,node,index,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n0,0,/Ball,0,0,2,0,,,,,0,0,0,,,\n0,0,/Floor,0,-4,");
    expect(strstr(states, "\n100,") && strstr(states, "\n300,") && !strstr(states, "\n302,"));
    expect_near(number(states, "303,", "y"), 0.55 - 2 * G * 0.55 / 1000, 1e-3);

    expect_has(contacts, "step,model_a,element_a,model_b,element_b,ax,ay,az,bx,by,bz,nx,ny,nz,distance,fx,fy,fz\n");
    expect(!strstr(contacts, "\n303,"));
    ck_assert_str_eq(field(contacts, "302,", "model_b"), "/Ball/ball");
    expect_near(number(contacts, "302,", "fy"), 2 * G, 0.5);
    expect_near(number(contacts, "302,", "distance"), number(contacts, "302,", "by"), 1e-15);

    const char *const keys[] = {"steps\": 303",   "step_seconds",  "collision_seconds", "broad_seconds",
                                "narrow_seconds", "solve_seconds", "contacts",          "max_contacts",
                                "groups\": 1",    "threads",       "peak_memory_bytes"};
    for (size_t k = 0; k < ABUT_COUNT(keys); k++)
        expect_has(stats, text("\"%s", keys[k]));
}
END_TEST

TEST(time_and_dt_give_the_number_of_steps)
{
    expect(abut("run " BALL " --time 0.3 --dt 0.1 --stats /dev/stdout") == 0);
    expect_has(out, "\"steps\": 3,");
}
END_TEST

TEST(contacts_prints_the_first_state_with_no_forces_and_quotes_names)
{
    write_file("s.scn",
               "<Node><CollisionPipeline/><IncrSAP/><Node name='a,\"b\"'><MechanicalObject position='0 0 0 1.5 0 0'/>"
               "<SphereCollisionModel name='s' selfCollision='1'/></Node></Node>");
    expect(abut("contacts s.scn") == 0);
    expect_has(out, "\n0,\"/a,\"\"b\"\"/s\",0,\"/a,\"\"b\"\"/s\",1,1,0,0,0.5,0,0,1,0,0,-0.5,,,\n");
}
END_TEST

static const struct {
    const char *arguments, *output;
} listings[] = {
    {"check " BALL, "narrow phase     BVHNarrowPhase"},
    {"components", "IncrSAP"},
    {"describe Sphere", "radius (number, m, 0 or more; default 1)"},
    {"pairs LocalMinDistance", "Triangle     Line         ignored"},
    {"pairs", "DiscreteIntersection"},
    {"run --help", "--states FILE"},
    {"--help", "contacts SCENE"},
    {"help compare", "Examples:\n  abut compare"},
    {"help manual", "\\fB\\-\\-stage\\fR"},
};

LOOP_TEST(listings_go_to_standard_output, ABUT_COUNT(listings))
{
    expect(abut(listings[_i].arguments) == 0);
    expect_has(out, listings[_i].output);
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} failures[] = {
    {"", 2, "usage"},
    {"walk", 2, "no command 'walk'"},
    {"help walk", 2, "no command 'walk'"},
    {"new scene", 2, "two arguments"},
    {"new house mine", 2, "cannot make a house"},
    {"compare " BALL " --stage loop", 2, "broad or intersection"},
    {"run", 2, "needs a SCENE"},
    {"run absent.scn", 2, "absent.scn: error: cannot read"},
    {"run .", 2, "cannot read"},
    {"run " BALL " extra", 2, "too many"},
    {"run " BALL " --steps", 2, "needs a value"},
    {"run " BALL " --steps -1", 2, "whole number"},
    {"run " BALL " --threads 0", 2, "whole number"},
    {"run " BALL " --dt 0,1", 2, "seconds above 0"},
    {"run " BALL " --steps 1 --time 1", 2, "one of them"},
    {"run " BALL " --colour red", 2, "no option --colour"},
    {"run " BALL " --states a --contacts a", 2, "named twice"},
    {"run " BALL " --set /Bal/mass.totalMass=1", 2, "did you mean 'Ball'"},
    {"run " BALL " --set /Ball/mass.weight=1", 2, "no attribute 'weight'"},
    {"describe SphereColisionModel", 2, "did you mean"},
    {"pairs UniformMass", 2, "no intersection method"},
    {"run " BALL " --states absent/s.csv", 1, "absent/s.csv"},
    {"run " BALL " --states /dev/full", 1, "/dev/full"},
    {"components >/dev/full", 1, "standard output"},
};

LOOP_TEST(failures_have_their_status_and_a_message, ABUT_COUNT(failures))
{
    ck_assert_int_eq(abut(failures[_i].arguments), failures[_i].status);
    expect_has(err, failures[_i].message);
}
END_TEST

TEST(a_failed_run_leaves_the_earlier_file)
{
    write_file("s.csv", "good");
    expect(abut("run " BALL " --states s.csv --set /.gravity='0 1e30 0'") == 1);
    ck_assert_str_eq(read_file("s.csv"), "good");
    expect_has(read_file("s.csv.partial"), "0,0,/Ball");
}
END_TEST

enum { SHARES = 8 };

LOOP_TEST(every_example_says_what_it_teaches_and_runs_without_a_warning, SHARES)
{
    glob_t found;
    expect(glob(SOURCE_FOLDER "/scenes/*.scn", 0, NULL, &found) == 0);
    for (size_t k = (size_t)_i; k < found.gl_pathc; k += SHARES) {
        expect(strncmp(read_file(found.gl_pathv[k]), "<!-- ", 5) == 0);
        expect(abut(text("run '%s' --steps 150 --stats t.json", found.gl_pathv[k])) == 0);
        ck_assert_str_eq(err, "");
        /* Grains start apart, and take many small steps to meet. */
        if (strstr(read_file("t.json"), "\"max_contacts\": 0,"))
            expect(abut(text("run '%s' --time 0.1 --stats t.json", found.gl_pathv[k])) == 0);
        expect(!strstr(read_file("t.json"), "\"max_contacts\": 0,"));
    }
    globfree(&found);
}
END_TEST

TEST(set_reaches_unnamed_components_and_those_of_includes)
{
    write_file("s.scn", "<Node><include href='pipelines/soft.xml'/></Node>");
    expect(abut("check s.scn --set /ExactIntersection.alarmDistance=0.7 --set /.dt=0.25 "
                "--set /CollisionResponse1.responseParams=mu=0.9") == 0);
    expect(strstr(out, "alarm distance 0.7,") && strstr(out, "0.25 s") && strstr(out, "with mu=0.9"));
}
END_TEST

TEST(progress_shows_on_a_terminal_and_gives_way_to_warnings)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    expect(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const char *fall = "run " BALL " --steps 60 --set /Ball/MechanicalObject.velocity='0 -60 0'";
    expect(abut(text("%s 2>%s", fall, ptsname(terminal))) == 0);
    char shown[4096] = "";
    for (size_t length = 0; length + 1 < sizeof shown && read(terminal, shown + length, 1) == 1;)
        length++;
    close(terminal);
    expect_has(shown, "\rstep 1 of 60, t = 0.01 s, ");
    expect_has(shown, " left\r  ");
    expect_has(shown, " \r" SOURCE_FOLDER "/scenes/ball.scn:13: warning: ");
    expect_has(shown, "60 steps to t = 0.6 s");
    expect_has(shown, "narrow phase");
    expect(abut(fall) == 0 && !strchr(err, '\r'));
}
END_TEST

/* The last number of the row that holds the name. */
static long most_contacts(const char *name)
{
    const char *row = strstr(out, name);
    expect(row != NULL);
    return strtol(strchr(row, '\n') - 9, NULL, 10);
}

TEST(compare_swaps_a_stage_and_keeps_the_attributes_that_both_have)
{
    write_file("s.scn", "<Node><CollisionPipeline/><IncrSAP/><MinProximityIntersection alarmDistance='3'/><Node>"
                        "<MechanicalObject position='0 0 0 4 0 0 5 0 0'/><SphereCollisionModel selfCollision='1' "
                        "radius='0.6'/></Node></Node>");
    expect(abut("compare s.scn --steps 2") == 0);
    expect(most_contacts("* IncrSAP") == 2 && most_contacts("  BruteForceBroadPhase") == 2);
    expect(abut("compare s.scn --steps 2 --stage intersection") == 0);
    expect(most_contacts("  NewProximityIntersection") == 2 && most_contacts("  DiscreteIntersection") == 1);
    expect(abut("compare " BALL " --set /.gravity='0 1e30 0'") == 1);
    expect(strstr(strstr(out, "failed: ") + 1, "diverged in step 1") != NULL);
}
END_TEST

TEST(a_new_scene_works_and_overwrites_nothing)
{
    expect(abut("new scene mine") == 0);
    expect(abut("run mine.scn --time 2 --states s.csv") == 0);
    ck_assert_str_eq(err, "");
    expect_near(number(read_file("s.csv"), "400,", "y"), 0.305, 1e-3);
    write_file("mine.scn", "precious");
    expect(abut("new scene mine.scn") == 2);
    ck_assert_str_eq(read_file("mine.scn"), "precious");
}
END_TEST

TEST(the_component_reference_is_fresh)
{
    /* Pages and rows of modules that were not built are left alone. */
    expect(abut("components --markdown fresh") == 0);
    if (shell("cd fresh && for page in components/*.md; do cmp $page '" SOURCE_FOLDER "'/doc/$page || exit; done && "
              "! grep -vxFf '" SOURCE_FOLDER "/doc/components.md' components.md") != 0)
        ck_abort_msg("doc/components.md is stale; run `make -C build reference`\n%.500s%.500s", out, err);
}
END_TEST

static const char *const completions[][2] = {
    {"com", "compare components "},
    {"run --stat", "--states --stats "},
    {"check --stat", " "},
    {"compare --stage i", "intersection "},
    {"describe IncrS", "IncrSAP "},
    {"pairs Local", "LocalMinDistance "},
    {"new s", "scene "},
};

LOOP_TEST(bash_completes_from_the_tables, ABUT_COUNT(completions))
{
    write_file("try.sh", ". '" BUILD_FOLDER "/completions/abut'; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _abut; "
                         "printf '%s ' \"${COMPREPLY[@]}\"");
    expect(shell(text("bash try.sh " ABUT " %s", completions[_i][0])) == 0);
    ck_assert_str_eq(out, completions[_i][1]);
}
END_TEST

TEST(a_pictures_size_and_view_are_checked)
{
    const char *const faulty[] = {"--size 80", "--size 0x9", "--size 9x4097", "--view 30", "--view 0,91", "--view a,1"};
    for (size_t k = 0; k < ABUT_COUNT(faulty); k++) {
        expect(abut(text("run " BALL " --png p.png %s", faulty[k])) == 2);
        expect_has(err, text("%.6s is '%s'; give", faulty[k], faulty[k] + 7));
    }
    expect(abut("run " BALL " --size 80x60") == 2);
    expect_has(err, "add --png");
}
END_TEST

TEST(a_file_is_not_overwritten_under_another_spelling)
{
    write_file("mine.scn", "<Node/>");
    expect(abut("run mine.scn --states ./mine.scn") == 2);
    ck_assert_str_eq(read_file("mine.scn"), "<Node/>");
    expect(abut("run mine.scn --states new.csv --contacts .//new.csv") == 2);
    expect_has(err, "named twice");
}
END_TEST

/* Case 21, as a spreadsheet saves it where decimals have commas. */
TEST(distance_measures_each_row_of_a_table)
{
    write_file("p's.csv",
               "\xef\xbb\xbfMy pairs\r\nName;A1 (m);b1;c1;a_b;b_b;c_b;x2;rz2;n1_2;n2_2;remark\r\n"
               "far;5;5;5;3;2;4;9;0;;;\r\n\"just, so\";5;5;5;3;2;4;8;0;;;\r\n;5;5;5;3;2;4;6,5;90;4;4;turned\r\n");
    expect(abut("distance \"p's.csv\" --html p.html") == 0);
    expect_has(
        out,
        "pair,distance,status,ax,ay,az,bx,by,bz,nx,ny,nz\nfar,1,apart,5,0,0,6,0,0,1,0,0\n\"just, so\",0,touching,");
    expect_near(number(out, "3,", "distance"), -0.5, 1e-9);
    ck_assert_str_eq(field(out, "3,", "status"), "overlapping");
    ck_assert_str_eq(
        err, "p's.csv:2: warning: the column 'remark' is not read; `abut distance --help` lists those that are\n");
    expect(access("p.html", R_OK) == 0);
    expect(abut("distance \"p's.csv\" --within 0.5") == 0 && !strstr(out, "far") && strstr(out, "\n3,"));
}
END_TEST

LOOP_TEST(distance_explains_a_bad_table, 6)
{
    static const char *const cases[][2] = {
        {"1,2,3\n", "t.csv:1: error: no heading names the radii"},
        {"a1,b1,c1,a2,b2\n", "shape 2 lacks a radius"},
        {"a1,b1,c1,a2,b2,c2,qx1\n", "needs all of qx, qy, qz and qw"},
        {"a1,b1,c1,a2,b2,c2\n1,1,1,1,1,1\n1,1,-1,1,1,1\n", "t.csv:3: error: 'c1' holds -1"},
        {"a1,b1,c1,a2,b2,c2\n", "no pair follows"},
        {"a1,b1,c1,a2,b2,c2\n1,1,1,1,1,\"1,250\"\n", "could mark thousands or decimals"}};
    write_file("t.csv", cases[_i][0]);
    expect(abut("distance t.csv") == 2 && !*out);
    expect_has(err, cases[_i][1]);
}
END_TEST

TEST(distance_measures_a_scene_that_has_no_pipeline)
{
    write_file("s.scn",
               text("<Node>%s%s</Node>", SHEET, particles("Balls", "0 0 3 4 0 6", "<SphereCollisionModel name='m'/>")));
    expect(abut("distance s.scn") == 0);
    ck_assert_str_eq(err, "");
    expect_near(number(out, "/Floor/TriangleCollisionModel1,0,/Balls/m,1", "distance"), 5, 1e-12);
    expect_near(number(out, "/Floor/TriangleCollisionModel1,0,/Balls/m,0", "nz"), 1, 1e-12);
    expect_near(number(out, "/Balls/m,0,/Balls/m,1", "distance"), 3, 1e-12);
}
END_TEST

TEST(decompose_writes_parts_that_load_as_they_are)
{
    if (!abut_type_find(context_with(1), "ConvexDecompositionCollisionModel"))
        skip("this build has no Qhull");
    expect(abut("decompose '" SOURCE_FOLDER "/scenes/mesh/funnel.obj' --tolerance 0.03 --output p.obj") == 0 && !*out);
    const long parts = strtol(err, NULL, 10);
    expect(parts > 4 && strtod(strstr(err, "within ") + strlen("within "), NULL) < 0.03);
    expect(strstr(read_file("p.obj"), text("\no part%ld\n", parts)) &&
           !strstr(read_file("p.obj"), text("\no part%ld\n", parts + 1)));
    expect(abut("decompose p.obj") == 0);
    ck_assert_str_eq(err, text("%ld convex parts, within 0 of the mesh\n", parts));
    expect(abut("decompose '" SOURCE_FOLDER "/scenes/mesh/silo.obj' --output p.obj") == 2 &&
           strstr(err, "it has a hole"));
    expect(abut("decompose p.obj --output p.obj") == 2 && abut("decompose p.obj --tolerance 0") == 2);
}
END_TEST

TEST(names_stay_text_in_a_table)
{
    write_file("p.csv", "name,a1,b1,c1,a2,b2,c2,x2\n=1+1,1,1,1,1,1,1,3\n@a;b,1,1,1,1,1,1,3\na-b,1,1,1,1,1,1,3\n");
    expect(abut("distance p.csv") == 0);
    expect(strstr(out, "\n'=1+1,1,") && strstr(out, "\n\"'@a;b\",1,") && strstr(out, "\na-b,1,"));
}
END_TEST

TEST(a_result_may_not_take_a_file_of_the_scenes_own)
{
    write_file("s.scn", "<Node><MechanicalObject/><WriteState name='w' filename='w.csv'/></Node>");
    expect(shell(ABUT " run s.scn --steps 1 --states ./w.csv") == 2);
    expect_has(err, "/w would overwrite ./w.csv");
}
END_TEST
