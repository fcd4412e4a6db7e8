/* HeightFieldCollisionModel from PNG pictures. */
#include "tests/support.h"

#include <png.h>
#include <unistd.h>

#define FROM_PICTURE "<HeightFieldCollisionModel name='h' filename='h.png' size='4' heightScale='%d'/>"

static void write_picture(uint32_t format, const void *pixels)
{
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 3, .height = 2, .format = format};
    expect(png_image_write_to_file(&image, "h.png", 0, pixels, 0, NULL));
}

static const abut_vec3 *points_of(const char *field)
{
    const abut_model *model = abut_scene_component(load_with(DOWN, field), "/h")->self;
    return model->state->x;
}

LOOP_TEST(a_picture_gives_the_same_as_its_numbers, 3)
{
    static const uint8_t bytes[] = {0, 1, 2, 100, 200, 255};
    static const uint16_t words[] = {0, 1, 2, 100, 200, 255};
    uint8_t rgba[4 * 6];
    for (size_t k = 0; k < sizeof rgba; k++)
        rgba[k] = k % 4 == 3 ? 255 : bytes[k / 4];
    const uint32_t formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_RGBA, PNG_FORMAT_LINEAR_Y};
    const void *const pixels[] = {bytes, rgba, words};
    write_picture(formats[_i], pixels[_i]);
    const abut_vec3 *read = points_of(text(FROM_PICTURE, pixels[_i] == words ? UINT16_MAX : UINT8_MAX));
    const abut_vec3 *written =
        points_of("<HeightFieldCollisionModel name='h' columns='3' heights='0 1 2 100 200 255' spacing='2'/>");
    for (size_t k = 0; k < ABUT_COUNT(bytes); k++)
        expect_vector(read[k], written[k], 1e-12);
}

TEST(a_coloured_or_damaged_picture_is_refused)
{
    write_picture(PNG_FORMAT_RGB, (const uint8_t[3 * 6]){[16] = 9});
    expect(try_load(DOWN, text(FROM_PICTURE, 1)) == NULL);
    expect_has(messages(), "it has colours");
    expect(truncate("h.png", 50) == 0);
    expect(try_load(DOWN, text(FROM_PICTURE, 1)) == NULL);
    expect_has(messages(), "cut short");
}
