/* Runs that are saved and resumed, beside unbroken ones. */
#include "shell.h"
#include "tests/resumable.h"

#include <sys/stat.h>
#include <unistd.h>

#define RUN ABUT " run ../s.scn --threads 1 --every 7 --states states.csv --contacts contacts.csv"
#define FIXTURES SOURCE_FOLDER "/tests/checkpoints"

static void write_scene(size_t which)
{
    write_file("s.scn", text(RESUMABLE_SCENE, resumables[which].dt, resumables[which].inside));
}

static int run_in(const char *folder, const char *options)
{
    return shell(text("mkdir -p %s && cd %s && " RUN " %s", folder, folder, options));
}

/* In three legs, the last on other threads. */
LOOP_TEST(a_resumed_run_writes_the_bytes_of_an_unbroken_one, ABUT_COUNT(resumables))
{
    const int steps = resumables[_i].steps;
    write_scene((size_t)_i);
    expect(run_in("whole", text("--steps %d", steps)) == 0);
    expect(run_in("legs", text("--steps %d --checkpoint ../saved.h5", steps / 2 + 1)) == 0);
    expect(run_in("legs", text("--steps %d --resume ../saved.h5 --checkpoint ../saved.h5", steps * 4 / 5)) == 0);
    expect(run_in("legs", text("--steps %d --resume ../saved.h5 --threads 2", steps)) == 0);
    expect(strstr(read_file("whole/contacts.csv"), text("\n%d,", steps - 1)));
    ck_assert_msg(shell("diff -rq whole legs") == 0, "%s", out);
}
END_TEST

/* Each signal comes once the run has written a checkpoint of its own. */
LOOP_TEST(a_run_that_is_stopped_or_killed_goes_on_to_the_same_bytes, 2)
{
    write_scene(6);
    const char *options = "--every 500 --checkpoint ../saved.h5 --checkpoint-every 0.002";
    seed(4);
    for (int leg = 0; leg < 4; leg++) {
        const int status =
            shell(text("mkdir -p legs; cd legs; touch ../mark; " RUN
                       " --steps 100000000 %s %s & while kill -0 $! && ! [ ../saved.h5 -nt ../mark ]; do sleep 0.002; "
                       "done; sleep %.3f; kill -%s $!; wait $!",
                       options, leg > 0 ? "--resume ../saved.h5" : "", uniform(0.001, 0.01), _i ? "KILL" : "TERM"));
        expect(_i ? status == 128 + 9 : status == 1 && strstr(err, "to go on, add --resume ../saved.h5"));
    }
    expect(run_in("legs", "--steps 0 --resume ../saved.h5") == 2);
    const long steps = strtol(strstr(err, "is at step ") + strlen("is at step "), NULL, 10) + 20;
    expect(run_in("legs", text("--steps %ld --every 500 --resume ../saved.h5", steps)) == 0);
    expect(run_in("whole", text("--steps %ld --every 500", steps)) == 0);
    ck_assert_msg(shell("diff -rq whole legs") == 0, "%s", out);
}
END_TEST

/* The first leg adds a frame of its last contacts. */
TEST(a_series_goes_on_too)
{
    write_scene(0);
    expect(run_in("whole", "--steps 28 --vtk v") == 0 &&
           run_in("legs", "--steps 14 --vtk v --checkpoint ../saved.h5") == 0);
    expect(run_in("legs", "--steps 28 --vtk v --html ../r.html --resume ../saved.h5") == 0);
    expect(shell("cmp whole/v/bodies.pvd legs/v/bodies.pvd && cmp whole/v/frames-1/contacts_00003.vtp "
                 "legs/v/frames-1/contacts_00004.vtp && test -s legs/v/frames-1/bodies_00000.vtp") == 0);
}
END_TEST

static void expect_refusal(const char *options, const char *cause)
{
    expect(run_in("legs", text("--steps 40 %s", options)) == 2);
    expect_has(err, cause);
}

TEST(a_damaged_checkpoint_is_refused)
{
    write_scene(0);
    expect(run_in("legs", "--steps 20 --checkpoint ../saved.h5") == 0 && shell("cp -r legs before") == 0);
    struct stat kind;
    expect(stat("saved.h5", &kind) == 0);
    seed(5);
    for (int k = 0; k < 6; k++) {
        expect(shell("cp saved.h5 bad.h5") == 0);
        FILE *file = fopen("bad.h5", "r+b");
        const long at = k == 0 ? 23 : (long)uniform(60, (double)kind.st_size);
        expect(file && fseek(file, at, SEEK_SET) == 0);
        const int byte = fgetc(file);
        expect(fseek(file, at, SEEK_SET) == 0 && fputc(byte ^ 2, file) != EOF && fclose(file) == 0);
        expect_refusal("--resume ../bad.h5", "damaged");
    }
    expect(truncate("bad.h5", kind.st_size / 2) == 0);
    expect_refusal("--resume ../bad.h5", "cut short");
    expect_refusal("--resume ../s.scn", "named twice");
    expect_refusal("--resume ../before/states.csv", "no checkpoint");
    expect_refusal("--resume ../none.h5", "No such file");
    expect(shell("diff -r before legs") == 0);
}
END_TEST

TEST(a_checkpoint_of_another_scene_is_refused_with_the_difference)
{
    static const char scene[] =
        "<Node dt='0.01'><include href='pipelines/%s.xml'/><Node name='A'><MeshOBJLoader name='m' "
        "filename='%s'/><MechanicalObject name='s' src='@m'/><UniformMass name='mass' totalMass='%s'/>%s</Node></Node>";
    write_file("a.obj", "v 0 0 0\nv 1 0 0\n");
    write_file("same.obj", "v 0 0 0\nv 1 0 0\n");
    write_file("other.obj", "v 0 0 0\nv 2 0 0\n");
    write_file("s.scn", text(scene, "soft", "a.obj", "1", ""));
    expect(run_in("legs", "--steps 20 --checkpoint ../saved.h5") == 0);
    expect_refusal("--resume ../saved.h5 --set /A/mass.totalMass=2", "/A/mass.totalMass is new or has changed");
    expect_refusal("--resume ../saved.h5 --set /A/m.filename=../other.obj", "/A/m's file");
    expect_refusal("--resume ../saved.h5 --dt 0.02", "made with dt = 0.01");
    write_file("s.scn", text(scene, "rigid", "a.obj", "1", ""));
    expect_refusal("--resume ../saved.h5", "another scene");
    write_file("s.scn", text(scene, "soft", "same.obj", " 1 ", "<!-- a remark --><VisualStyle/>"));
    expect(run_in("legs", "--steps 40 --resume ../saved.h5") == 0);
}
END_TEST

TEST(a_failed_write_leaves_the_earlier_checkpoint)
{
    write_scene(0);
    expect(shell(ABUT " run s.scn --steps 5 --checkpoint saved.h5 && cp saved.h5 before.h5") == 0);
    expect(shell("ulimit -f 4; " ABUT " run s.scn --steps 9 --checkpoint saved.h5") == 1);
    expect_has(err, "saved.h5: error: cannot write this checkpoint: File too large");
    expect(shell("cmp saved.h5 before.h5 && ! test -e saved.h5.partial") == 0);
    expect(shell(ABUT " run s.scn --steps 100000000 --checkpoint absent/saved.h5") == 1 &&
           strstr(err, "absent/saved.h5"));
}
END_TEST

/* Each goes on to where the release that wrote it took it, which is in its .csv file. Another processor rounds
 * differently. */
LOOP_TEST(the_checkpoints_of_each_format_still_resume, 2)
{
    const char *stem = _i ? FIXTURES "/rigid-1" : FIXTURES "/grains-1";
    const int steps = _i ? 400 : 310;
    expect(
        shell(text(ABUT " run '%s.scn' --steps %d --resume '%s.h5' --states all.csv && grep ^%d, all.csv >resumed.csv",
                   stem, steps, stem, steps)) == 0);
    expect_has(read_file("all.csv"), "wz\n300,");
    expect_files_near(text("%s.csv", stem), "resumed.csv", _i ? 1e-3 : 3e-3);
}
END_TEST

TEST(grains_that_are_saved_just_after_an_edit_fall_as_before)
{
    abut_context *context = NULL;
    abut_scene *scenes[2];
    expect(abut_context_create(&(abut_settings){.threads = 1, .checkpoints = true}, &context) == ABUT_OK);
    for (int k = 0; k < 2; k++)
        expect(abut_scene_parse(context, "s.scn",
                                "<Node dt='1e-3' gravity='0 -10 0'><include href='pipelines/granular.xml' "
                                "responseParams='kn=10'/><Node "
                                "name='A'><MechanicalObject/><SphereCollisionModel/><ShapeMass/></Node></Node>",
                                NULL, &scenes[k]) == ABUT_OK);
    run(scenes[0], 10);
    expect(abut_scene_edit(scenes[0], NULL, 0) == ABUT_OK && abut_scene_save(scenes[0], "saved.h5", NULL) == ABUT_OK &&
           abut_scene_resume(scenes[1], "saved.h5", NULL) == ABUT_OK);
    for (int k = 0; k < 2; k++) {
        run(scenes[k], 10);
        expect_near(state_of(scenes[k], "A")->v[0].y, -0.2, 1e-7);
        abut_scene_free(scenes[k]);
    }
    abut_context_free(context);
}
END_TEST
