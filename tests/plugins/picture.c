/* Pictures, read back with libpng. The first body of a scene is blue. */
#include "tests/support.h"

#include <abut/recorder.h>

#include <png.h>

enum { WIDTH = 120, HEIGHT = 80, BYTES = 3 * WIDTH * HEIGHT };

static const uint8_t *draw(const char *root, const char *inside, const char *view)
{
    abut_recording *recording = NULL;
    expect(abut_recording_open(load_with(root, inside),
                               text("PngPicture?width=%d&height=%d&view=%s", WIDTH, HEIGHT, view), "p.png", 1,
                               &recording) == ABUT_OK);
    expect(abut_recording_state(recording) == ABUT_OK && abut_recording_close(recording, true) == ABUT_OK);
    png_image image = {.version = PNG_IMAGE_VERSION};
    uint8_t *bytes = kept(BYTES, 1);
    expect(png_image_begin_read_from_file(&image, "p.png") && image.width == WIDTH && image.height == HEIGHT);
    image.format = PNG_FORMAT_RGB;
    expect(png_image_finish_read(&image, NULL, bytes, 0, NULL));
    return bytes;
}

typedef struct patch {
    double area, x, y; /* in pixels */
} patch;

static patch blue_in(const uint8_t *bytes)
{
    patch found = {0};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++, bytes += 3)
            if (bytes[2] > bytes[0] + 45)
                found = (patch){found.area + 1, found.x + x + 0.5, found.y + y + 0.5};
    return (patch){found.area, found.x / found.area, found.y / found.area};
}

static const char *balls(const char *positions, const char *radii)
{
    return text("<Node>" IMPLICIT "<MechanicalObject position='%s'/><UniformMass totalMass='1'/><SphereCollisionModel "
                "listRadius='%s'/></Node>",
                positions, radii);
}

static const char *sheet(const char *positions, const char *quads)
{
    return text("<Node><MechanicalObject position='%s'/><MeshTopology quads='%s'/><TriangleCollisionModel " FIXED
                "/></Node>",
                positions, quads);
}

TEST(a_flat_scene_is_seen_head_on)
{
    /* The two discs span 10 m, and 82% of the width. */
    const double metre = 0.82 * WIDTH / 10;
    const patch seen = blue_in(draw("", balls("0 0 0 8 0 0", "1 1"), ""));
    expect_near(seen.area, 2 * ABUT_PI * metre * metre, 0.12 * seen.area);
    expect_near(seen.x, WIDTH / 2.0, 1);
    expect_near(seen.y, HEIGHT / 2.0, 1);
}
END_TEST

TEST(absent_grains_are_neither_drawn_nor_framed)
{
    const char *filled =
        "<Node>" IMPLICIT "<GrainFill name='fill' box='0 0 0 4 4 4' diameter='1' count='1' spare='9'/>"
        "<MechanicalObject src='@fill'/><UniformMass totalMass='1'/><SphereCollisionModel src='@fill'/></Node>";
    const double alone = blue_in(draw("", balls("1 1 1", "0.5"), "")).area;
    expect(alone > 300);
    expect_near(blue_in(draw("", filled, "")).area, alone, 0.02 * alone);
}
END_TEST

TEST(up_is_against_gravity_and_the_view_turns)
{
    const char *pair = balls("0 0 4 0 0 0", "2 0.5");
    expect(blue_in(draw(DOWN, pair, "")).y < HEIGHT / 2.0 - 4);
    expect(blue_in(draw("gravity='0 0 9'", pair, "")).y > HEIGHT / 2.0 + 4);
    expect(blue_in(draw("", pair, "90 0")).x < WIDTH / 2.0 - 4);
    expect(blue_in(draw("", pair, "-90 0")).x > WIDTH / 2.0 + 4);
    expect(blue_in(draw(DOWN, pair, "0 90")).area > 300);
}
END_TEST

TEST(a_huge_floor_and_a_stray_do_not_shrink_the_bodies)
{
    const double alone = blue_in(draw(DOWN, balls("0 0 1 3 0 1 0 3 1", "1 1 1"), "")).area;
    const uint8_t *bytes = draw(DOWN,
                                text("%s%s", balls("0 0 1 3 0 1 0 3 1 0 0 -9000", "1 1 1 1"),
                                     sheet("-1e5 -1e5 0 1e5 -1e5 0 1e5 1e5 0 -1e5 1e5 0", "0 1 2 3")),
                                "");
    expect(alone > 800);
    expect_near(blue_in(bytes).area, alone, 0.05 * alone);
    /* The floor reaches behind the camera, and yet fills the picture; part of it lies in shadow. */
    size_t shaded = 0;
    for (size_t k = 0; k < BYTES; k += 3) {
        expect(bytes[k] < 215 || bytes[k + 2] > 235);
        shaded += bytes[k] < 160 && bytes[k + 2] < bytes[k] + 25;
    }
    expect(bytes[BYTES - 3] < 215 && shaded > 40);
}
END_TEST

TEST(a_bin_shows_what_it_holds)
{
    const char *bin =
        sheet("-2 -2 0 2 -2 0 2 2 0 -2 2 0 -2 -2 5 2 -2 5 2 2 5 -2 2 5", "0 1 2 3 0 1 5 4 1 2 6 5 2 3 7 6 3 0 4 7");
    expect(blue_in(draw(DOWN, text("%s%s", balls("-1 0 1 1 0 1", "1 1"), bin), "")).area > 150);
}
END_TEST

TEST(lines_dots_and_nothing_are_drawn)
{
    expect(blue_in(draw("", "", "")).area == 0);
    expect(blue_in(draw("", "<Node>" IMPLICIT "<MechanicalObject position='1 2 3'/><UniformMass totalMass='1'/></Node>",
                        ""))
               .area > 3);
    const patch line =
        blue_in(draw("",
                     "<Node>" IMPLICIT "<MechanicalObject position='0 0 0 2 1 0'/><UniformMass totalMass='1'/>"
                     "<MeshTopology edges='0 1'/><LineCollisionModel/></Node>",
                     ""));
    expect(line.area > 0.5 * WIDTH && line.area < 3 * WIDTH);
}
END_TEST

TEST(the_picture_does_not_depend_on_the_threads)
{
    const char *places = "", *radii = "";
    seed(4);
    for (int k = 0; k < 200; k++) {
        places = text("%s %s", places, vector_text(random_vector(5)));
        radii = text("%s %g", radii, uniform(0.2, 1.5));
    }
    const char *scene = text("%s" SLAB, balls(places, radii));
    const uint8_t *alone = draw(DOWN, scene, "");
    use_threads(3);
    expect(memcmp(alone, draw(DOWN, scene, ""), BYTES) == 0);
}
END_TEST

TEST(a_failed_run_spares_the_earlier_picture)
{
    abut_recording *recording = NULL;
    write_file("p.png", "earlier");
    expect(abut_recording_open(load(""), "PngPicture", "p.png", 1, &recording) == ABUT_OK);
    expect(abut_recording_close(recording, false) == ABUT_OK);
    ck_assert_str_eq(read_file("p.png"), "earlier");
    expect(abut_recording_open(load(""), "PngPicture?view=0 91", "p.png", 1, &recording) == ABUT_ERR_INPUT);
    expect_has(messages(), "elevation from -90 to 90");
}
END_TEST
