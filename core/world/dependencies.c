/* Tracks dependencies between components as they load, to tell whether a body can be added or removed in place. */
#include "world/world.h"

#include <abut/abut.h>

/* The interfaces of components that belong to one body. So do those that have no interface. */
#define BODY_PARTS \
    ABUT_STATE_ID " " ABUT_SHAPE_ID " " ABUT_TOPOLOGY_ID " " ABUT_MAPPING_ID " " ABUT_FORCE_ID " " ABUT_CONSTRAINT_ID \
                  " " ABUT_CORRECTION_ID " " ABUT_INTEGRATOR_ID " " ABUT_LINEAR_SOLVER_ID " " SOURCES
/* The interfaces of components that others only read, while loading. */
#define SOURCES ABUT_MESH_FORMAT_ID " " ABUT_MATERIAL_ID " " ABUT_VISUAL_MODEL_ID
/* The interfaces of components that may keep data for particular bodies, without having listed them while loading. */
#define STAGES \
    ABUT_BROAD_PHASE_ID " " ABUT_NARROW_PHASE_ID " " ABUT_GROUP_MANAGER_ID " " ABUT_LOOP_ID \
                        " " ABUT_CONSTRAINT_SOLVER_ID " " ABUT_CCD_ID " " ABUT_OBSERVER_ID " " ABUT_PROBE_ID

activity activity_begin(const abut_component *component)
{
    const activity before = {component->scene->loading, node_enter(component->node)};
    component->scene->loading = record_of(component);
    return before;
}

void activity_end(abut_scene *scene, activity before)
{
    scene->loading = before.loading;
    arena_enter(before.arena);
}

void edit_decline(abut_scene *scene)
{
    assert(scene->editing);
    scene->declined = true;
    heap_abort();
}

static bool has_start(const abut_component *component)
{
    return abut_implements(component, ABUT_INTEGRATOR_ID) && abut_integrator_of(component)->start;
}

static bool belongs_to_a_body(const abut_component *component)
{
    const abut_type_info *info = record_of(component)->info;
    for (size_t k = 0; k < info->attribute_count; k++)
        if (info->attributes[k].flags & ABUT_WRITES)
            return false;
    return !info->type->changed && !has_start(component) &&
           (!info->type->interface_id || abut_implements(component, BODY_PARTS));
}

void dependencies_enrol(abut_component *component)
{
    abut_scene *scene = component->scene;
    if (belongs_to_a_body(component))
        return;
    if (scene->editing)
        edit_decline(scene);
    for (const abut_node *node = component->node; node; node = node->parent)
        node_record_of(node)->used_from_outside = true;
    if (component->type->changed)
        ABUT_PUSH(scene->followers, component);
    else
        scene->must_reload |=
            has_start(component) || (component->type->self_size > 0 && abut_implements(component, STAGES));
}

void dependency_note(const abut_component *other, bool uses)
{
    const component_record *user = other ? other->scene->loading : NULL;
    if (!user || user->component.node == other->node || user->component.type->changed)
        return;
    const bool works_on = uses ? other->type->interface_id && !abut_implements(other, SOURCES)
                               : abut_implements(other, ABUT_STATE_ID " " ABUT_TOPOLOGY_ID " " ABUT_SHAPE_ID);
    if (works_on && other->scene->editing && !record_of(other)->is_new) /* decline before that component is changed */
        edit_decline(other->scene);
    const abut_node *common = other->node;
    for (; !abut_node_is_within(user->component.node, common); common = common->parent)
        node_record_of(common)->used_from_outside = true;
    for (const abut_node *node = user->component.node; node != common && works_on; node = node->parent)
        node_record_of(node)->uses_outside = true;
}

void dependency_on_all(const abut_scene *scene)
{
    const abut_component *user = scene->loading ? &scene->loading->component : NULL;
    if (user && scene->editing)
        edit_decline(user->scene);
    if (user && !user->type->changed && !abut_implements(user, ABUT_RECORDER_ID))
        user->scene->must_reload = true;
}
