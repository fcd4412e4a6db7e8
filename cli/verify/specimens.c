/* The scene of two shapes, each made from its type's example at some scale. */
#include "verify.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 4096 };

/* The second shape is, so that it cannot be taken for the first. */
#define SMALLER 0.75

/* Copies the value that a description such as "a=1&b=2" gives a name. False if it gives none. */
static bool value_in(const char *description, const char *name, char value[LONGEST_VALUE])
{
    for (const char *at = description ? description : ""; *at; at += *at == '&') {
        const size_t length = strcspn(at, "&"), before = strcspn(at, "=&");
        if (before < length && abut_word_is((abut_word){at, before}, name))
            return snprintf(value, LONGEST_VALUE, "%.*s", (int)(length - before - 1), at + before + 1) >= 0;
        at += length;
    }
    return false;
}

static void add_scaled(abut_draft *draft, const char *attribute, const char *text, double scale)
{
    double numbers[LONGEST_VALUE / 2];
    size_t count = 0;
    for (abut_word word;
         abut_word_next(&text, &word) && count < ABUT_COUNT(numbers) && abut_word_real(word, &numbers[count]);)
        numbers[count++] *= scale;
    abut_draft_numbers(draft, attribute, numbers, count);
}

/* All lengths are scaled, but where there is an attribute named `scale`, that stands for those in lists. */
void specimens_add_example(abut_draft *draft, const abut_type_info *info, double scale)
{
    const abut_attribute *end = info->attributes + info->attribute_count, *factor = NULL;
    for (const abut_attribute *attribute = info->attributes; attribute < end; attribute++)
        factor = strcmp(attribute->name, "scale") == 0 ? attribute : factor;
    abut_draft_add(draft, info->type->name);
    for (const abut_attribute *attribute = info->attributes; attribute < end; attribute++) {
        char value[LONGEST_VALUE];
        const bool given = value_in(info->type->example, attribute->name, value);
        const bool scales = attribute == factor || (attribute->unit && strcmp(attribute->unit, "m") == 0 &&
                                                    (!factor || attribute->value == ABUT_REAL));
        if (scales && scale != 1 && (given || attribute->initial))
            add_scaled(draft, attribute->name, given ? value : attribute->initial, scale);
        else if (given)
            abut_draft_text(draft, attribute->name, value);
    }
}

static void add_body(abut_draft *draft, const char *name, const specimen *of, bool planar, double scale,
                     abut_motion pose)
{
    double numbers[ABUT_MAX_POSE_WIDTH];
    const abut_layout layout = {true, planar};
    abut_pose_write(layout, &pose.x, &pose.q, 0, numbers);
    abut_draft_node(draft, name);
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "template", planar ? "Rigid2d" : "Rigid3d");
    abut_draft_numbers(draft, "position", numbers, abut_pose_width(layout));
    if (of->on_particles) {
        abut_draft_node(draft, "Particles");
        abut_draft_add(draft, "MeshTopology");
        add_scaled(draft, "position", "-0.8 -0.5 0  0.9 -0.5 0  0 0.8 0", scale);
        abut_draft_text(draft, "triangles", "0 1 2");
        abut_draft_add(draft, "MechanicalObject");
        abut_draft_text(draft, "template", "Vec3d");
        abut_draft_add(draft, "RigidMapping");
    }
    specimens_add_example(draft, of->info, scale);
    if (of->on_particles)
        abut_draft_end(draft);
    abut_draft_end(draft);
}

abut_draft *specimens_draft(const trial *run, const pairing *pair, const variant *how, double alarm,
                            const abut_motion poses[2])
{
    abut_draft *draft = trial_draft(run, "BruteForceBroadPhase", pair->method->name, alarm * how->scale, NULL);
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t k = turn ^ how->swapped;
        add_body(draft, k ? "B" : "A", &pair->of[k], pair->planar, how->scale * (k ? SMALLER : 1), poses[k]);
    }
    return draft;
}
