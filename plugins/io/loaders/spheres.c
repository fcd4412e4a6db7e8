/* SOFA's .sph files of spheres. */
#include "loader.h"

typedef struct sphere_loader {
    const char *file;
    abut_points centres;
    abut_reals radii;
    abut_vec3 scaling, rotation, translation;
} sphere_loader;

static bool init(abut_component *component)
{
    sphere_loader *self = component->self;
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    abut_text text;
    abut_word key;
    if (!abut_text_open(&text, component, "filename"))
        return false;
    for (bool first = true, warned = false; abut_text_any_word(&text, &key);
         abut_text_skip_line(&text), first = false) {
        double values[5];
        if (!abut_word_is(key, "sphe")) {
            if (!first && !abut_word_is(key, "nums"))
                loader_warn_unknown(&text, key, &warned);
            continue;
        }
        if (!abut_text_reals(&text, values, 5, "this sphere"))
            return false;
        if (values[4] < 0)
            return abut_text_error(&text, "this sphere's radius is %g; write 0 or more", values[4]);
        const abut_vec3 scaled = abut_times(self->scaling, abut_vec(values[1], values[2], values[3]));
        ABUT_PUSH(self->centres, abut_add(abut_rotate(rotation, scaled), self->translation));
        ABUT_PUSH(self->radii, values[4]);
    }
    return self->centres.count > 0 ||
           abut_text_error(&text, "the file has no spheres; add lines of sphe NUMBER X Y Z RADIUS");
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(sphere_loader, file), NULL, NULL,
     "The file, sought beside the scene and then in the data folders"},
    {"scale3d", ABUT_FIELD(sphere_loader, scaling), "1 1 1", NULL, "Scales the centres, first; radii stay",
     .aliases = "scale"},
    {"rotation", ABUT_FIELD(sphere_loader, rotation), "0 0 0", "degrees", "Then turns them about x, y and z"},
    {"translation", ABUT_FIELD(sphere_loader, translation), "0 0 0", "m", "Then moves them"},
    {"position", ABUT_FIELD(sphere_loader, centres), NULL, "m", "The centres", .flags = ABUT_SHARED | ABUT_RESULT,
     .aliases = "sphere_centers"},
    {"listRadius", ABUT_FIELD(sphere_loader, radii), NULL, "m", "The radii", .flags = ABUT_SHARED | ABUT_RESULT},
    {0},
};

const abut_component_type sphere_loader_type = {
    .name = "SphereLoader",
    .help = "Reads centres and radii from a .sph file",
    .self_size = sizeof(sphere_loader),
    .attributes = attributes,
    .init = init,
};
