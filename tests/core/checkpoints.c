/* Runs that are saved and resumed, beside unbroken ones. */
#include "shell.h"
#include "tests/resumable.h"

#include <hdf5.h>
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
    ck_assert_msg(shell("diff -rq whole legs") == 0, "scene %d: %s", _i, out);
}
END_TEST

/* Its boxes keep their contacts from step to step, and many are asleep, when the checkpoint is made. */
TEST(a_resumed_crowd_writes_the_bytes_of_an_unbroken_one)
{
    write_file("s.scn",
               text(RESUMABLE_SCENE, "0.01",
                    "<include href='pipelines/rigid.xml' sleepSpeed='0.1' sleepTime='0.05'/>" LEVEL
                    "<Node name='Grains'><GrainFill name='fill' box='0 0 0 40 0.8 40' diameter='0.4 0.5' "
                    "count='520'/><MechanicalObject template='Rigid3d' src='@fill'/><OBBCollisionModel src='@fill' "
                    "selfCollision='1'/><ShapeMass density='1'/></Node>"));
    expect(run_in("whole", "--steps 80 --every 20") == 0);
    expect(run_in("legs", "--steps 60 --every 20 --checkpoint ../saved.h5") == 0);
    expect(run_in("legs", "--steps 80 --every 20 --resume ../saved.h5 --threads 2") == 0);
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
/* The first leg ends on a step that is recorded anyway, or on one that is not. */
LOOP_TEST(a_resumed_run_gives_the_same_series_and_picture, 2 * ABUT_COUNT(resumables))
{
    if (!abut_type_find(context_with(1), "PngPicture"))
        skip("this build has no libpng");
    write_scene((size_t)_i / 2);
    const char *views = "--vtk v --png p.png --size 200x150";
    expect(run_in("whole", text("--steps 30 %s", views)) == 0 &&
           run_in("legs", text("--steps %d %s --checkpoint ../saved.h5", 14 + 2 * (_i % 2), views)) == 0);
    expect(run_in("legs", text("--steps 30 %s --resume ../saved.h5 --checkpoint ../saved.h5", views)) == 0);
    ck_assert_msg(shell("diff -rq whole legs") == 0, "%s", out);
    expect(run_in("legs", text("--steps 30 %s --resume ../saved.h5", views)) == 0); /* with no step left to take */
    ck_assert_msg(shell("diff -rq whole legs") == 0, "%s", out);
}
END_TEST

TEST(a_run_that_does_not_resume_keeps_the_checkpoint_and_its_link)
{
    write_scene(0);
    expect(mkdir("kept", 0700) == 0 && symlink("kept/run.h5", "run.h5") == 0);
    expect(shell(ABUT " run s.scn --steps 20 --checkpoint run.h5 && cp kept/run.h5 before") == 0);
    expect(shell(ABUT " run s.scn --steps 2 --checkpoint run.h5") == 0);
    expect_has(err, "so it is kept as kept/run.1.h5");
    expect(shell("test -L run.h5 && cmp before kept/run.1.h5 && ! cmp before run.h5") == 0);
    expect(shell(ABUT " run s.scn --steps 4 --checkpoint run.h5 --resume run.h5 && ! test -e kept/run.2.h5") == 0);
    expect(shell(ABUT " run s.scn --steps 100000000 --resume run.h5 --checkpoint absent/run.h5") == 1);
    expect(shell(ABUT " run s.scn --checkpoint -") == 2);
}
END_TEST

TEST(a_resumed_run_keeps_the_rows_and_the_replay_that_it_cannot_go_on_with)
{
    write_scene(0);
    expect(run_in("a", "--steps 14 --html r.html --checkpoint ../saved.h5") == 0);
    expect(shell("sed -i 's/$/\\r/' a/states.csv && cp a/states.csv a/r.html . && mv a/contacts.csv "
                 "a/contacts.csv.partial") == 0);
    expect(run_in("a", "--steps 21 --html r.html --resume ../saved.h5") == 0);
    expect(shell("cmp states.csv a/states.1.csv && cmp r.html a/r.1.html && ! ls a/*.partial a/contacts.1.csv") == 0);
    expect_has(read_file("a/states.csv"), "wz\n14,");
    expect_has(read_file("a/contacts.csv"), "\n7,");
}
END_TEST

TEST(a_resumed_run_neither_joins_nor_costs_the_series_of_another)
{
    write_scene(0);
    expect(run_in("a", "--steps 14 --checkpoint ../saved.h5") == 0);
    expect(run_in("a", "--steps 28 --vtk v --set '/.gravity=0 -1 0'") == 0 && shell("cp -r a/v other") == 0);
    expect(run_in("a", "--steps 28 --vtk v --resume ../saved.h5") == 0);
    ck_assert_msg(shell("diff -r other/frames-1 a/v/frames-1 && cmp other/bodies.pvd a/v/bodies.1.pvd") == 0, "%s",
                  out);
    expect(!strstr(read_file("a/v/bodies.pvd"), "frames-1"));

    expect(shell("cp -r a/v before") == 0);
    expect(run_in("a", "--steps 28 --vtk v --resume ../saved.h5 --checkpoint nowhere/saved.h5") != 0);
    ck_assert_msg(shell("diff -r -x '*.partial.pvd' before a/v") == 0, "%s", out);
}
END_TEST

TEST(a_checkpoint_is_one_runs_until_that_ends_whatever_hdf5_locks)
{
    write_scene(0);
    expect(shell("export HDF5_USE_FILE_LOCKING=TRUE; " ABUT
                 " run s.scn --threads 1 --steps 100000000 --checkpoint c.h5 & "
                 "for k in $(seq 2000); do [ -e c.h5.lock.partial ] || sleep 0.01; done; " ABUT
                 " run s.scn --checkpoint c.h5 2>&1; echo second $?; kill $!; wait; ls") == 0);
    expect_has(out, "another run is writing");
    expect(!strstr(out, "second 0") && !strstr(out, "\nc.1.h5") && !strstr(out, ".partial\n"));
}
END_TEST

TEST(a_resumed_run_finishes_the_files_to_which_it_adds_nothing)
{
    write_file(
        "s.scn",
        "<Node><MechanicalObject/><WriteState filename='w.txt' time='0.02'/><TrackProbe filename='t.csv'/></Node>");
    expect(shell(ABUT " run s.scn --steps 9 --checkpoint saved.h5 && cp w.txt w && cp t.csv t") == 0);
    expect(shell("mv w.txt w.txt.partial && mv t.csv t.csv.partial && " ABUT
                 " run s.scn --steps 9 --resume saved.h5") == 0);
    expect(shell("cmp w w.txt && cmp t t.csv && ! ls *.partial") == 0);
}
END_TEST

static herr_t count_errors(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

/* The child leaves its own file to be closed at its exit, as HDF5 allows. */
TEST(a_hosts_own_hdf5_files_and_error_handler_stay_as_they_were)
{
    const pid_t child = fork();
    if (child == 0) {
        int errors = 0;
        for (int round = 0; round < 2; round++) {
            abut_context *context = NULL;
            abut_scene *scene = NULL;
            expect(abut_context_create(&(abut_settings){.threads = 1, .checkpoints = true}, &context) == ABUT_OK);
            expect(abut_scene_parse(context, "s.scn", "<Node><MechanicalObject/></Node>", NULL, &scene) == ABUT_OK);
            expect(abut_scene_save(scene, "saved.h5", NULL) == ABUT_OK &&
                   abut_scene_resume(scene, "saved.h5", NULL) == ABUT_OK);
            abut_scene_free(scene);
            abut_context_free(context);
            if (round == 0)
                H5Eset_auto2(H5E_DEFAULT, count_errors, &errors);
        }
        expect(errors == 0 && H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0 && errors == 1);
        H5Gcreate2(H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "mine", H5P_DEFAULT, H5P_DEFAULT,
                   H5P_DEFAULT);
        exit(0);
    }
    int status = 1;
    expect(waitpid(child, &status, 0) == child && status == 0);
    const hid_t file = H5Fopen("own.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    expect(file > 0 && H5Lexists(file, "mine", H5P_DEFAULT) > 0 && H5Fclose(file) >= 0);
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
