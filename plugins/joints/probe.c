/* JointProbe: the coordinate, speed, drive and reaction of each joint in and below its node. */
#include "joints.h"

typedef struct joint_probe {
    abut_probe probe;
    abut_components lists;
} joint_probe;

static const abut_quantity quantities[] = {{"coordinate", ""}, {"speed", ""}, {"drive", ""}, {"fx", "N"},
                                           {"fy", "N"},        {"fz", "N"},   {"tx", "N m"}, {"ty", "N m"},
                                           {"tz", "N m"},      {"broken", ""}};

/* The units of the first three quantities, or NULL for a kind that has no coordinate. */
static const char *const *units_of(const abut_component *list)
{
    static const char *const turning[] = {"rad", "rad/s", "N m"}, *const sliding[] = {"m", "m/s", "N"};
    if (list->type == &revolute_type)
        return turning;
    return list->type == &prismatic_type || list->type == &distance_type ? sliding : NULL;
}

static void start(void *data)
{
    joint_probe *self = data;
    const abut_component *component = self->probe.component;
    const abut_components all = abut_find_all(component->scene, ABUT_JOINT_KIND_ID);
    for (size_t c = 0; c < all.count; c++) {
        if (!abut_node_is_within(all.at[c]->node, component->node))
            continue;
        ABUT_PUSH(self->lists, all.at[c]);
        const size_t count = ((const abut_joint_list *)all.at[c]->self)->count;
        const char *path = abut_path(all.at[c]) + 1, *const *units = units_of(all.at[c]);
        for (size_t k = 0; k < count; k++)
            for (size_t q = 0; q < ABUT_COUNT(quantities); q++)
                ABUT_PUSH(self->probe.quantities,
                          (abut_quantity){count > 1 ? abut_format("%s.%zu.%s", path, k, quantities[q].name)
                                                    : abut_format("%s.%s", path, quantities[q].name),
                                          q < 3 && units ? units[q] : quantities[q].unit});
    }
    abut_free((void *)all.at);
    if (self->lists.count == 0)
        abut_error(component, NULL, "there is no joint in or below its node; move it up");
}

static void measure(void *data)
{
    const joint_probe *self = data;
    double *to = self->probe.values;
    for (size_t c = 0; c < self->lists.count; c++)
        for (size_t k = 0; k < ((const abut_joint_list *)self->lists.at[c]->self)->count; k++) {
            const abut_joint_reading r = abut_joint_read(self->lists.at[c], k);
            const double values[] = {r.coordinate, r.speed,    r.drive,    r.reaction.x, r.reaction.y,
                                     r.reaction.z, r.torque.x, r.torque.y, r.torque.z,   r.broken};
            to = (double *)memcpy(to, values, sizeof values) + ABUT_COUNT(values);
        }
}

const abut_component_type probe_type = {
    .name = "JointProbe",
    .help = "The coordinate, speed, drive and reaction of each joint in and below its node",
    .interface_id = ABUT_PROBE_ID,
    .functions = &(const abut_gauge){sizeof(abut_gauge), .start = start, .measure = measure},
    .self_size = sizeof(joint_probe),
    .attributes = abut_probe_attributes,
    .changed = abut_accept_changes,
    .flags = ABUT_TEAMWORK, /* every rank has all jointed bodies */
};
