/* Maps the handles and paths by which a host names bodies to their states, and back. */
#include "host/host.h"

static uint32_t serial_of_root(const abut_state *root)
{
    return record_of(root->component)->source->serial;
}

static family *family_for(host_data *host, abut_state *root)
{
    component_record *record = record_of(root->component);
    if (!record->family)
        record->family = abut_copy(&(family){root, .generation = ++host->generations}, 1, sizeof(family));
    return record->family;
}

void families_make(abut_scene *scene)
{
    const subgraph *scope = scene->loader->scope;
    for (size_t s = 0; s < scope->states->count; s++) {
        abut_state *root = scope->states->at[s];
        if (abut_is_mapped(root))
            continue;
        arena *before = node_enter(root->component->node);
        family *fam = family_for(scene->host, root);
        fam->written = scene->loader->options.fixed ? NULL : ABUT_NEW(abut_motion, root->count);
        for (size_t i = 0; i < root->count && fam->written; i++)
            fam->written[i] = root_motion(root, i);
        arena_enter(before);
    }
    for (size_t m = scope->models->count; m-- > 0;) {
        const abut_model *model = scope->models->at[m];
        arena *before = node_enter(model->state->root->component->node);
        family *fam = family_for(scene->host, model->state->root);
        arena_enter(before);
        fam->unmoving = model->moving ? fam->unmoving : model;
        fam->deforms |= model->count > 0 && abut_model_body(model, 0).index == ABUT_NONE;
        record_of(model->component)->next_model = fam->first_model;
        fam->first_model = model;
    }
}

void families_register(host_data *host, const record_list *records)
{
    for (size_t k = 0; k < records->count; k++)
        if (records->at[k]->family)
            pointer_map_set(&host->families, records->at[k]->source->serial, records->at[k]->family);
}

family *family_of(const abut_scene *scene, abut_body body)
{
    family *fam = pointer_map_get(&scene->host->families, body.state);
    if (!fam || record_of(fam->root->component)->removed)
        return NULL;
    return body.index == ABUT_NONE || body.index < fam->root->count ? fam : NULL;
}

abut_view abut_body_view(const abut_scene *scene, abut_body body)
{
    const family *fam = family_of(scene, body);
    if (!fam)
        return (abut_view){0};
    const abut_state *root = fam->root;
    return (abut_view){root->count, root->x,        root->v, root->q, root->rigid ? root->v + root->count : NULL,
                       body,        fam->generation};
}

const abut_state *abut_body_state(const abut_scene *scene, abut_body body)
{
    const family *fam = family_of(scene, body);
    return fam ? fam->root : NULL;
}

abut_body abut_model_body(const abut_model *model, uint32_t element)
{
    const bool particle = !abut_is_mapped(model->state) && !model->shape->mesh && model->arity == 1;
    const uint32_t index = particle ? abut_model_vertex(model, element, 0) : abut_model_frame(model, element);
    return (abut_body){serial_of_root(model->state->root), index};
}

abut_body body_with_shapes(const abut_scene *scene, abut_body body)
{
    const family *fam = family_of(scene, body);
    return (abut_body){body.state, fam && fam->deforms ? ABUT_NONE : body.index};
}

const char *abut_body_path(const abut_scene *scene, abut_body body)
{
    const family *fam = family_of(scene, body);
    return fam ? abut_node_path(fam->root->component->node) : NULL;
}

abut_status host_refuse(const abut_scene *scene, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    abut_log(scene->context, ABUT_ERROR, host_file(scene), 0, "%s", text);
    return ABUT_ERR_INPUT;
}

abut_status host_check(const abut_scene *scene)
{
    if (scene->team)
        return host_refuse(scene, "a host cannot do this to a scene on several ranks; run it on one");
    return scene->lagging ? host_refuse(scene, "the last step left the states behind; take it with ABUT_WANT_STATES")
                          : ABUT_OK;
}

abut_status host_check_body(const abut_scene *scene, abut_body body, bool may_be_whole)
{
    if (!family_of(scene, body))
        return host_refuse(scene, "this body is not in the scene; get one from abut_scene_body");
    return body.index != ABUT_NONE || may_be_whole
               ? ABUT_OK
               : host_refuse(scene, "this body is a whole state; give the index of one of its points");
}

typedef struct lookup {
    const abut_scene *scene;
    const char *path;
    abut_body body;
    abut_component *component;
} lookup;

static const abut_state *state_at(const abut_component *found)
{
    const abut_component *holder = found->type == &node_type ? abut_find(found->node, ABUT_STATE_ID, ABUT_HERE) : found;
    holder = holder ? holder : abut_find(found->node, ABUT_SHAPE_ID, ABUT_HERE);
    return !holder || !holder->node->active         ? NULL
           : abut_implements(holder, ABUT_STATE_ID) ? holder->self
           : abut_implements(holder, ABUT_SHAPE_ID) ? ((const abut_model *)holder->self)->state
                                                    : NULL;
}

static void find_body(void *data)
{
    lookup *args = data;
    const char *error = NULL;
    const component_record *found = link_follow(args->scene->root->self, abut_word_of(args->path), &error);
    const abut_state *state = found ? state_at(&found->component) : NULL;
    if (!state)
        host_refuse(args->scene, "'%s' is no body: %s", args->path,
                    found ? "it holds no active state or collision model; name the node of one" : error);
    else if (args->body.index != ABUT_NONE && args->body.index >= state->root->count)
        host_refuse(args->scene, "%s has %zu points, and none has the index %u; count them from 0",
                    abut_path(state->root->component), state->root->count, args->body.index);
    else
        args->body.state = serial_of_root(state->root);
}

abut_body abut_scene_body(abut_scene *scene, const char *path, uint32_t index)
{
    lookup args = {scene, path ? path : "", {0, index}};
    heap_call(&scene->heap, find_body, &args);
    return args.body.state != 0 ? args.body : (abut_body){0};
}

static void find_component(void *data)
{
    lookup *args = data;
    const char *error = NULL;
    component_record *found = link_follow(args->scene->root->self, abut_word_of(args->path), &error);
    if (found)
        args->component = &found->component;
    else
        host_refuse(args->scene, "'%s' is no component: %s", args->path, error);
}

abut_component *abut_scene_component(abut_scene *scene, const char *path)
{
    lookup args = {scene, path ? path : ""};
    heap_call(&scene->heap, find_component, &args);
    return args.component;
}
