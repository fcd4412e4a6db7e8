/* The file that HtmlReplay writes. tests/page/ reads it back in a browser. */
#include "tests/support.h"

#include <unistd.h>

static const char *record(abut_scene *scene, uint64_t steps)
{
    abut_recording *recording = NULL;
    expect(abut_recording_open(scene, "HtmlReplay", "r.html", steps + 1, &recording) == ABUT_OK);
    expect(abut_recording_state(recording) == ABUT_OK);
    for (uint64_t step = 0; step < steps; step++) {
        run(scene, 1);
        expect(abut_recording_step(recording, true) == ABUT_OK && abut_recording_state(recording) == ABUT_OK);
    }
    expect(abut_recording_close(recording, true) == ABUT_OK);
    return read_file("r.html");
}

static size_t bytes_of_last_frame(const char *page, size_t frames)
{
    for (size_t k = 0; k < frames; k++) {
        page = strstr(page + 1, "class=\"frame\">");
        expect(page != NULL);
    }
    expect(!strstr(page + 1, "class=\"frame\">"));
    return strcspn(page, "\n");
}

#define GRID "<RegularGridTopology n='40 40 1' min='0 0 0' max='7 9 0'/><MechanicalObject template='Vec3d'/>"

TEST(still_and_carried_meshes_take_no_room_in_a_frame)
{
    const char *inside = "<EulerExplicitSolver/><UniformMass totalMass='1'/><Node>" GRID
                         "<RigidMapping/><TriangleCollisionModel/></Node>";
    abut_scene *scene = load_with(DOWN, text("%s<Node>" GRID "<TriangleCollisionModel " FIXED "/></Node>",
                                             frame("Body", abut_zero(), abut_quat_identity(), inside)));
    expect(bytes_of_last_frame(record(scene, 5), 6) < 200);
}

/* 30 MB for 10,000 bodies over 200 frames is 15 bytes a pose, of which contacts and boxes may take 3. */
TEST(a_tumbling_body_takes_under_twelve_bytes_a_frame)
{
    const size_t bodies = 10000, steps = 50;
    abut_scene *scene = load_with(DOWN, text("<EulerExplicitSolver/><MechanicalObject template='Rigid3d' size='%zu'/>"
                                             "<UniformMass totalMass='1'/><OBBCollisionModel/>",
                                             bodies));
    size_t count = 0;
    abut_state *state = abut_scene_states(scene, &count)[0];
    seed(3);
    for (size_t i = 0; i < bodies; i++) {
        state->x[i] = random_vector(1e5);
        state->q[i] = random_turn();
        state->v[i] = random_vector(100);
        state->v[bodies + i] = random_vector(200);
    }
    expect(state->count == bodies);
    expect(strlen(strstr(record(scene, steps), "class=\"frame\">")) < 12 * bodies * (steps + 1));
}

LOOP_TEST(a_replay_needs_no_step_and_no_body, 2)
{
    abut_scene *scene = load(_i ? SHEET : "");
    forget_messages();
    const char *page = record(scene, 0);
    expect(bytes_of_last_frame(page, 1) > 0);
    expect_has(page, "three.js authors");
    ck_assert_str_eq(messages(), "");
}

TEST(a_missing_three_js_is_explained_and_leaves_no_file)
{
    abut_recording *recording = NULL;
    setenv("ABUT_THREE", "nowhere", 1);
    const abut_status status = abut_recording_open(load(SHEET), "HtmlReplay", "r.html", 1, &recording);
    unsetenv("ABUT_THREE");
    expect(status == ABUT_ERR_OUTPUT);
    expect_has(messages(), "install the package libjs-three");
    expect(access("r.html", F_OK) != 0 && access("r.html.partial", F_OK) != 0);
}
