/* State files. */
#include "tests/support.h"

#include <unistd.h>
#include <zlib.h>

#define EIGHTHS "dt='0.125' gravity='0 0 -8'"
#define PAIR "<MechanicalObject position='0 0 0 1 1 1'/>"
#define FRAME "<MechanicalObject template='Rigid3d' position='1 2 3 0 0 0 1' velocity='1 0 0 0 0 2'/>"
#define FALLING IMPLICIT "<UniformMass totalMass='1'/>"
#define RECORDS "T= 0\n  X= 1 2 3 4 5 6\nT= 0.25\n  X= 2 2 3 4 5 6\n  F= 0\nT= 0.5\n  X= 3 2 3 4 5 6\n"

/* A file is whole once its scene is freed. Returns the last position of the first point. */
static abut_vec3 record(const char *inside, int steps)
{
    abut_scene *scene = NULL;
    const char *xml = text("<Node name='root' " EIGHTHS ">%s</Node>", inside);
    expect(abut_scene_parse(context_with(1), "scene.scn", xml, NULL, &scene) == ABUT_OK);
    run(scene, steps);
    const abut_vec3 last = state_of(scene, "root")->x[0];
    abut_scene_free(scene);
    return last;
}

TEST(a_record_holds_the_state_at_the_start_of_a_step)
{
    record(FRAME "<WriteState filename='s.txt' writeV='1' writeX0='1'/>", 1);
    ck_assert_str_eq(read_file("s.txt"), "T= 0\n  X= 1 2 3 0 0 0 1\n  X0= 1 2 3 0 0 0 1\n  V= 1 0 0 0 0 2\n");
}
END_TEST

TEST(loading_a_scene_writes_nothing)
{
    record(PAIR "<WriteState filename='s.txt'/>", 0);
    expect(access("s.txt", F_OK) != 0);
}
END_TEST

static const struct {
    const char *attributes, *times;
} schedules[] = {
    {"", "T= 0\nT= 0.125\nT= 0.25\nT= 0.375\nT= 0.5\nT= 0.625\nT= 0.75\n"},
    {"period='0.3'", "T= 0\nT= 0.375\nT= 0.625\n"},
    {"time='0.25' period='0.5'", "T= 0.25\nT= 0.75\n"},
    {"time='0.26 0.3 0.9'", "T= 0.25\nT= 0.375\n"},
};

LOOP_TEST(records_are_written_when_they_come_due, ABUT_COUNT(schedules))
{
    record(text(PAIR "<WriteState filename='s.txt' writeX='0' %s/>", schedules[_i].attributes), 7);
    ck_assert_str_eq(read_file("s.txt"), schedules[_i].times);
}
END_TEST

LOOP_TEST(a_run_resumes_from_what_was_written, 4)
{
    const char *file = _i % 2 ? "s.txt.gz" : "s.txt", *body = _i < 2 ? PAIR FALLING : FRAME FALLING;
    const abut_vec3 last = record(text("%s<WriteState filename='%s' writeV='1'/>", body, file), 6);
    expect((read_file(file)[0] == '\x1f') == (_i % 2 == 1));
    abut_scene *resumed = load_with(EIGHTHS, text("%s<ReadState filename='%s' shift='0.625'/>", body, file));
    abut_scene *direct = load_with(EIGHTHS, body);
    run(resumed, 1);
    run(direct, 6);
    const abut_state *state = state_of(resumed, "root");
    expect_vector(state->x[0], last, 1e-12);
    expect_near(state->v[0].z, -6, 1e-12);
    if (state->rigid)
        expect_near(state->q[0].z, state_of(direct, "root")->q[0].z, 1e-12);
}
END_TEST

static const struct {
    const char *attributes, *x; /* after each number of steps, from none */
} replays[] = {
    {"", "11122333"},
    {"loop='1'", "11122112"},
    {"shift='0.25'", "22233333"},
    {"shift='-0.25'", "00011223"},
    {"scalePos='2' rotation='0 90 0' translation='1 0 0'", "77777777"},
};

LOOP_TEST(the_latest_due_record_is_applied_from_loading_on, ABUT_COUNT(replays))
{
    write_file("s.txt", RECORDS);
    abut_scene *scene = load_with(
        EIGHTHS,
        text(PAIR "<ReadState filename='s.txt' %s/><Node name='Child'><MechanicalObject/><IdentityMapping/></Node>",
             replays[_i].attributes));
    for (const char *digit = replays[_i].x; *digit; digit++) {
        expect_near(state_of(scene, "Child")->x[0].x, *digit - '0', 1e-14);
        run(scene, 1);
    }
}
END_TEST

TEST(a_bare_state_takes_its_size_from_the_file)
{
    write_file("s.txt", RECORDS);
    const abut_state *state = state_of(load("<MechanicalObject/>" FALLING "<ReadState filename='s.txt'/>"), "root");
    expect(state->count == 2 && state->mass[1] == 0.5);
    expect_vector(state->x[1], abut_vec(4, 5, 6), 0);
}
END_TEST

static const struct {
    const char *state, *content, *message;
} broken[] = {
    {PAIR, "T= 0\n  X= 1 2 3\n", "s.txt:2: error: this line, for the state's points, has 3 numbers"},
    {PAIR, "T= 0\n  V= 1 2 3 4 5 6 7\n", "s.txt:2: error: this line has numbers for more"},
    {PAIR, "X= 1 2 3 4 5 6\n", "s.txt:1: error: this line belongs to no record"},
    {PAIR, "T= 0\n  X= 1 2 3 4 5 nan\n", "holds 'nan'"},
    {PAIR, "T=0\n", "s.txt:1: error: 'T=0' is no key"},
    {PAIR, "", "the file has no record"},
    {PAIR, "\x1f\x8b\x08", "the compressed data is damaged after byte"},
    {FRAME, "T= 0\n  X= 1 2 3 0 0 0 0\n", "s.txt:2: error: a quaternion here is zero"},
};

LOOP_TEST(a_malformed_state_file_is_refused, ABUT_COUNT(broken))
{
    write_file("s.txt", broken[_i].content);
    expect(!try_load("", text("%s<ReadState filename='s.txt'/>", broken[_i].state)));
    expect_has(messages(), broken[_i].message);
}
END_TEST

TEST(a_state_file_that_does_not_fit_is_refused)
{
    write_file("one.txt", "T= 0\nX= 1 2 3\n");
    write_file("two.txt", "T= 0\nX= 1 2 3 4 5 6\n");
    write_file("back.txt", "T= 0.5\nX= 1 2 3\nT= 0.1\nX= 4 5 6\n");
    expect(!try_load("", "<MechanicalObject/><ReadState filename='one.txt'/><ReadState filename='two.txt'/>"));
    expect_has(messages(), "the file has 1 points, and the state has since got 2");
    expect(!try_load("", "<MechanicalObject/><ReadState filename='back.txt'/>"));
    expect_has(messages(), "back.txt:3: error: ");
    expect_has(messages(), "the time 0.1 follows 0.5");
}
END_TEST

LOOP_TEST(records_keep_their_period_whenever_the_scene_starts, 2)
{
    abut_scene *scene = load_with(_i ? "time='-1'" : "time='10'",
                                  "<MechanicalObject/><WriteState filename='w.txt' period='0.05' writeX='0'/>");
    run(scene, 12);
    ck_assert_str_eq(read_file("w.txt.partial"), _i ? "T= -1\nT= -0.95\nT= -0.9\n" : "T= 10\nT= 10.05\nT= 10.1\n");
}
END_TEST

TEST(two_components_may_not_write_one_file)
{
    expect(!try_load("", "<MechanicalObject/><WriteState name='w' filename='w.txt'/><TrackProbe filename='./w.txt'/>"));
    expect_has(messages(), "/w writes ./w.txt too");
    load("<MechanicalObject/><WriteState filename='/dev/null'/><WriteState filename='/dev/null'/>");
}
END_TEST

/* It ends within the third record. */
TEST(the_flushed_part_of_an_unclosed_file_is_played)
{
    static const char records[] = "T= 0\n  X= 1 0 0\nT= 0.01\n  X= 2 0 0\nT= 0.02\n  X= 3";
    gzFile file = gzopen("open.gz", "wb");
    expect(gzputs(file, records) > 0 && gzflush(file, Z_SYNC_FLUSH) == Z_OK);
    abut_scene *scene = load("<MechanicalObject/><ReadState filename='open.gz'/>");
    gzclose(file);
    expect_has(messages(), "was not closed");
    run(scene, 5);
    expect_vector(state_of(scene, "root")->x[0], abut_vec(2, 0, 0), 0);
}
END_TEST
