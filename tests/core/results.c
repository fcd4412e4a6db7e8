/* Where results may be written, and that none costs another file. */
#include "shell.h"

#include <sys/stat.h>
#include <unistd.h>

#define READER "<Node><include href='part.xml'/><MeshTopology filename='m.obj'/><MechanicalObject/>%s</Node>"

static void write_inputs(const char *more)
{
    write_file("part.xml", "<Node/>");
    write_file("m.obj", "v 0 0 0\n");
    write_file("s.scn", text(READER, more));
}

static const char *const collisions[][2] = {
    {"", "--states m.obj"},
    {"", "--contacts ./part.xml"},
    {"", "--stats link"},
    {"", "--html m.obj"},
    {"<TrackProbe filename='m.obj'/>", ""},
    {"<WriteState filename='s.scn'/>", ""},
    {"<WriteState filename='w'/>", "--set /WriteState.filename=link"},
};

LOOP_TEST(a_result_never_replaces_a_file_that_the_scene_reads, ABUT_COUNT(collisions))
{
    write_inputs(collisions[_i][0]);
    expect(symlink("m.obj", "link") == 0);
    expect(shell(text(ABUT " run s.scn %s", collisions[_i][1])) == 2);
    expect_has(err, "reads");
    expect(shell("cat part.xml m.obj") == 0);
    ck_assert_str_eq(out, "<Node/>v 0 0 0\n");
}
END_TEST

/* The scene is in the folder `scenes`, and runs in `job`. */
static const struct {
    const char *file, *options;
    bool allowed;
} places[] = {
    {"w.txt", "", true},
    {"../scenes/w.txt", "", true},
    {"/dev/null", "", true},
    {"../notes.txt", "", false},
    {"../jobs/w.txt", "", false},
    {"up/notes.txt", "", false},
    {"notes", "", false},
    {"absent/../../notes.txt", "", false},
    {"../notes.txt", "--allow-write ..", true},
    {"../notes.txt", "--allow-write ../jobs", false},
    {"w.txt", "--set /WriteState.filename=../notes.txt", true},
};

LOOP_TEST(a_scene_writes_only_in_its_own_and_the_working_folder, ABUT_COUNT(places))
{
    expect(mkdir("scenes", 0700) == 0 && mkdir("job", 0700) == 0 && mkdir("jobs", 0700) == 0);
    expect(symlink("..", "job/up") == 0 && symlink("../notes.txt", "job/notes") == 0);
    write_file("notes.txt", "mine");
    write_file("scenes/s.scn", text("<Node><MechanicalObject/><WriteState filename='%s'/></Node>", places[_i].file));
    expect(shell(text("cd job && " ABUT " run ../scenes/s.scn %s", places[_i].options)) ==
           (places[_i].allowed ? 0 : 2));
    if (!places[_i].allowed) {
        expect_has(err, "--allow-write");
        ck_assert_str_eq(read_file("notes.txt"), "mine");
    }
}
END_TEST

TEST(a_dash_is_standard_output)
{
    write_inputs("");
    expect(shell(ABUT " run s.scn --steps 1 --states - | cat && ! test -e ./-") == 0);
    expect(strncmp(out, "step,", strlen("step,")) == 0 && strstr(out, "\n1,"));
    expect(shell(ABUT " run s.scn --states - --contacts -") == 2);
}
END_TEST

TEST(a_file_that_another_run_is_writing_is_refused)
{
    write_inputs("");
    abut_output *first = NULL;
    expect(abut_output_open(context_with(1), "s.csv", &first) == ABUT_OK);
    fputs("first", abut_output_stream(first));
    fflush(abut_output_stream(first));
    expect(shell(ABUT " run s.scn --states s.csv") == 1);
    expect_has(err, "another run is writing this file");
    expect(abut_output_close(first, true) == ABUT_OK);
    ck_assert_str_eq(read_file("s.csv"), "first");
    expect(shell(ABUT " run s.scn --states s.csv") == 0);
}
END_TEST

TEST(a_series_is_whole_after_every_frame_and_has_its_folder_to_itself)
{
    write_inputs("");
    abut_scene *scene = load("<MechanicalObject/>");
    abut_recording *series = NULL;
    expect(abut_recording_open(scene, "VtkSeries", "v", 9, &series) == ABUT_OK &&
           abut_recording_state(series) == ABUT_OK);
    expect_has(read_file("v/bodies.pvd"), "bodies_00000.vtp\"/>\n</Collection>\n</VTKFile>\n");
    expect(shell(ABUT " run s.scn --vtk v") == 1);
    expect_has(err, "another run is writing a series here");
    expect(abut_recording_close(series, false) == ABUT_OK && access("v/frames-1/bodies_00000.vtp", R_OK) == 0);
}
END_TEST

TEST(a_saved_medium_can_move_with_its_meshes)
{
    expect(shell("mkdir -p job/meshes job/out") == 0);
    write_file("job/meshes/m.obj", "v 0 0 0\nv 1 0 0\n");
    write_file("job/s.scn",
               "<Node><Node><MeshTopology filename='meshes/m.obj'/><MechanicalObject/><UniformMass totalMass='1'/>"
               "<SphereCollisionModel/><GrainWriter filename='job/out/bed.xml'/></Node></Node>");
    expect(shell(ABUT " run job/s.scn --steps 1 && mv job moved && " ABUT " check moved/out/bed.xml") == 0);
    expect_has(read_file("moved/out/bed.xml"), "filename=\"../meshes/m.obj\"");
}
END_TEST

TEST(the_threads_follow_omp_num_threads)
{
    write_inputs("");
    expect(shell("OMP_NUM_THREADS=3 " ABUT " run s.scn --stats -") == 0);
    expect_has(out, "\"threads\": 3,");
}
END_TEST

static void mark_ranges(void *data, size_t begin, size_t end)
{
    memset((char *)data + begin, 1, end - begin);
}

static void run_a_loop(void *data)
{
    abut_parallel_for(64, 1, mark_ranges, data);
}

TEST(a_forked_child_runs_loops_on_threads)
{
    char marks[2][64] = {{0}};
    use_threads(2);
    abut_scene *scene = load("");
    expect(abut_scene_call(scene, run_a_loop, marks[0]) == ABUT_OK);
    usleep(600000); /* after a stall, loops would stay on one thread for a while */
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        _exit(abut_scene_call(scene, run_a_loop, marks[1]) != ABUT_OK || memchr(marks[1], 0, sizeof marks[1]));
    }
    int status = 1;
    expect(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST
