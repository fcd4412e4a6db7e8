/* The recorder that draws the last state into a PNG file. */
#include "picture.h"

#include <png.h>

typedef struct picture {
    int32_t width, height;
    abut_reals view;
    bool gaps;
    const abut_scene *scene;
    const char *path;
    abut_output *output;
} picture;

static abut_status open_picture(void *data, const abut_scene *scene, const char *path, uint64_t frames)
{
    (void)frames;
    picture *self = data;
    self->scene = scene;
    self->path = abut_format("%s", path);
    return abut_output_open(abut_scene_context(scene), path, &self->output);
}

static abut_status ignore_state(void *data)
{
    (void)data;
    return ABUT_OK;
}

static abut_status ignore_step(void *data, bool due)
{
    (void)data, (void)due;
    return ABUT_OK;
}

static abut_status close_picture(void *data, bool complete)
{
    const picture *self = data;
    if (!complete)
        return abut_output_close(self->output, false);
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (uint32_t)self->width,
                     .height = (uint32_t)self->height,
                     .format = PNG_FORMAT_RGB};
    uint8_t *rgb = render(self->scene, self->view.count > 0 ? self->view.at : NULL, png.width, png.height, self->gaps);
    const bool written = png_image_write_to_stdio(&png, abut_output_stream(self->output), 0, rgb, 0, NULL);
    abut_free(rgb);
    const abut_status status = abut_output_close(self->output, written);
    if (written || status != ABUT_OK)
        return status;
    abut_log(abut_scene_context(self->scene), ABUT_ERROR, self->path, 0, "libpng failed: %s; try a smaller picture",
             png.message);
    return ABUT_ERR_OUTPUT;
}

static bool init(abut_component *component)
{
    const picture *self = component->self;
    return self->view.count == 0 || (self->view.count == 2 && fabs(self->view.at[1]) <= 90) ||
           abut_error(component, "view", "give an azimuth, and an elevation from -90 to 90");
}

static const abut_attribute attributes[] = {
    {"width", ABUT_FIELD(picture, width), "1200", NULL, "In pixels", .flags = ABUT_POSITIVE, .max = 4096},
    {"height", ABUT_FIELD(picture, height), "800", NULL, "In pixels", .flags = ABUT_POSITIVE, .max = 4096},
    {"view", ABUT_FIELD(picture, view), NULL, "degrees",
     "The camera's azimuth and elevation; by default 30 22, or head on for a flat scene"},
    {"gaps", ABUT_FIELD(picture, gaps), "0", NULL,
     "Draw bodies as glass, with a line between the two points of each contact"},
    {0},
};

static const abut_component_type picture_type = {
    .name = "PngPicture",
    .help = "Draws the last state of a run, for --png",
    .interface_id = ABUT_RECORDER_ID,
    .functions = &(const abut_recorder){sizeof(abut_recorder), open_picture, ignore_state, ignore_step, close_picture},
    .self_size = sizeof(picture),
    .attributes = attributes,
    .init = init,
};

ABUT_PLUGIN("picture", ABUT_COMPONENTS(&picture_type));
