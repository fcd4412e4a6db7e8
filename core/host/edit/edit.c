/* Resolves the paths of a host's edits, and chooses how to apply them. */
#include "host/edit/edit.h"

#include <stdlib.h>

typedef struct request {
    abut_scene *scene;
    const abut_edit *edits;
    change *changes;
    size_t count;
    abut_status status;
} request;

static bool is_valid_remesh(const abut_topology_change *given)
{
    return given && given->kind < ABUT_ELEMENT_KINDS && (given->points || given->point_count == 0) &&
           (given->removed || given->removed_count == 0) && (given->added || given->added_count == 0) &&
           given->point_count <= ABUT_MAX_ELEMENTS && given->removed_count <= ABUT_MAX_ELEMENTS &&
           given->added_count <= ABUT_MAX_ELEMENTS;
}

static bool is_complete(const abut_edit *edit)
{
    switch (edit->kind) {
    case ABUT_ADD:
        return edit->draft ? draft_elements(edit->draft) != NULL : edit->text != NULL;
    case ABUT_REMOVE:
        return true;
    case ABUT_SET:
        return edit->text != NULL;
    case ABUT_REMESH:
        return is_valid_remesh(edit->change);
    default:
        return false;
    }
}

/* Checks a remesh, and sets the point count that it starts from, which earlier changes of the call may have raised. */
static const char *find_mesh(const change *earlier, change *found)
{
    const abut_component *topology = &found->target->component,
                         *holder = abut_find(topology->node, ABUT_STATE_ID, ABUT_HERE);
    const abut_state *state = holder && topology->node->active ? holder->self : NULL;
    if (!abut_implements(topology, ABUT_TOPOLOGY_ID) || !state || state->rigid || abut_is_mapped(state))
        return "that is no topology beside an active state of particles that no mapping drives; name one";
    found->points = state->count;
    for (; earlier < found; earlier++)
        if (earlier->edit && earlier->edit->kind == ABUT_REMESH && earlier->target == found->target)
            found->points += earlier->edit->change->point_count;
    return NULL;
}

static const char *find_target(const request *args, size_t k)
{
    const abut_scene *scene = args->scene;
    const abut_edit *edit = &args->edits[k];
    if (!edit->path || !is_complete(edit))
        return "it lacks a kind, a path or a text, or its draft or its change is faulty; give all that its kind needs";
    abut_word path = abut_word_of(edit->path), field = {"", 0};
    if (edit->kind == ABUT_SET && !link_split(path, &path, &field))
        return "it names no attribute; write it as /Box/mass.totalMass";
    const char *error = NULL;
    component_record *target = link_follow(scene->root->self, path, &error);
    if (!target)
        return error;
    if (edit->kind == ABUT_ADD && !is_node(target))
        return "only a node holds elements; name one";
    if ((edit->kind == ABUT_REMOVE && target == scene->root->self) || target->source->serial == 0)
        return "that is the root, or a stage which the options have given; name something else";
    if (abut_word_is(field, "name"))
        return "a name stays as it is; remove the element, and add it again";
    args->changes[k] = (change){edit, target, target->source->serial, field};
    return edit->kind == ABUT_REMESH ? find_mesh(args->changes, &args->changes[k]) : NULL;
}

static void find_targets(void *data)
{
    request *args = data;
    arena *temporary = arena_make(); /* for error messages */
    arena_enter(temporary);
    for (size_t k = 0; k < args->count; k++) {
        const char *error = find_target(args, k);
        if (error)
            args->status =
                host_refuse(args->scene, "cannot edit '%s': %s", args->edits[k].path ? args->edits[k].path : "", error);
    }
    arena_enter(NULL);
    arenas_release(&args->scene->heap, &temporary, 1);
}

/* Wakes what the edits may affect. A force field's bodies never rest, and a joint affects only its own. */
static void wake_affected(void *data)
{
    const request *args = data;
    pipeline *stages = args->scene->pipeline;
    const bool live = edits_are_live(args->changes, args->count);
    for (const change *item = args->changes; item < args->changes + args->count; item++) {
        const abut_component *target = &item->target->component;
        if (live && abut_implements(target, ABUT_JOINT_KIND_ID)) {
            const abut_joint_list *joints = target->self;
            for (const abut_rigid_joint *joint = joints->at; joint < joints->at + joints->count; joint++)
                for (uint32_t b = 0; b < joint->body_count; b++)
                    if (joint->root[b])
                        rest_wake_point(stages, joint->root[b], joint->index[b], false);
        } else if (!live || !abut_implements(target, ABUT_FORCE_ID)) {
            rest_wake_all(stages);
            drift_free(stages);
        }
    }
}

static abut_status check_editable(const abut_scene *scene)
{
    if (scene->loader->options.fixed)
        return host_refuse(scene, "this scene cannot be edited or reset; load it without `fixed`");
    if (scene->host->recordings > 0)
        return host_refuse(scene, "a recording needs the scene to stay as it is; close it first");
    return scene->team ? host_check(scene) : ABUT_OK;
}

abut_status abut_scene_edit(abut_scene *scene, const abut_edit *edits, size_t count)
{
    if (check_editable(scene) != ABUT_OK || host_check(scene) != ABUT_OK)
        return ABUT_ERR_INPUT;
    if (count > 0 && !edits)
        return host_refuse(scene, "there are no edits to make; give as many as their count says");
    if (scene->status != ABUT_OK)
        return abut_scene_call(scene, find_targets, NULL); /* which only reports that the scene has failed */
    request args = {scene, edits, calloc(count + 1, sizeof(change)), count};
    if (!args.changes) {
        host_refuse(scene, "out of memory; make fewer edits at once");
        return ABUT_ERR_MEMORY;
    }
    abut_status status = heap_call(&scene->heap, find_targets, &args);
    status = status == ABUT_OK ? args.status : status;
    status = status == ABUT_OK ? heap_call(&scene->heap, wake_affected, &args) : status;
    if (status == ABUT_OK && !edit_live(scene, args.changes, count, &status) &&
        !edit_in_place(scene, args.changes, count, &status))
        status = edit_by_reload(&(reload_job){scene, .continues = true, args.changes, count});
    free(args.changes);
    return status;
}

abut_status abut_scene_reset(abut_scene *scene)
{
    if (scene->host->stepping)
        return host_refuse(scene, "a callback cannot reset its scene; do so once abut_scene_step has returned");
    return check_editable(scene) == ABUT_OK ? edit_by_reload(&(reload_job){scene}) : ABUT_ERR_INPUT;
}
