/* GrainContacts: the history of a saved medium's contacts, such as the friction that holds it. */
#include "markup.h"
#include "medium.h"

#include <abut/law.h>
#include <abut/medium.h>

typedef struct contacts {
    abut_saved_contacts saved;
    abut_vec3 rotation;
} contacts;

/* The rows of one root's grains under one law. */
typedef struct listing {
    const abut_component *response;
    abut_saved_contacts saved;
    ABUT_ARRAY(abut_keyed) order; /* by grain, and then by what it touches, so that it is the same on any ranks */
} listing;

/* Of two grains, one keeps their contact: one that is spread over the ranks, and then the first in the scene. */
static bool keeps_contact(const abut_model *own, uint32_t i, const abut_model *other, uint32_t j, const abut_node *top)
{
    if (!abut_model_holds_grains(own))
        return false;
    if (!abut_model_holds_grains(other) || !abut_node_is_within(other->state->root->component->node, top))
        return true;
    if (!own->state->root->ranks.owners != !other->state->root->ranks.owners)
        return own->state->root->ranks.owners != NULL;
    return own != other ? own->index < other->index
                        : abut_model_global_index(own, i) < abut_model_global_index(other, j);
}

static void push_vector(abut_reals *to, abut_vec3 v)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        ABUT_PUSH(*to, abut_along(v, axis));
}

typedef struct collector {
    listing *to;
    const abut_node *top;
} collector;

static void collect(void *data, const abut_held_contact *contact)
{
    const collector *task = data;
    abut_saved_contacts *saved = &task->to->saved;
    const abut_state *root = saved->state;
    const abut_model *const models[] = {contact->sides.a, contact->sides.b};
    const uint32_t elements[] = {contact->sides.i, contact->sides.j};
    for (uint32_t side = 0; side < 2 && contact->response->type == task->to->response->type; side++) {
        if (models[side]->state->root != root ||
            !keeps_contact(models[side], elements[side], models[!side], elements[!side], task->top))
            continue;
        const uint32_t grain = abut_model_grain(models[side], elements[side]);
        if (root->ranks.owners && !abut_state_owns(root, grain))
            continue;
        const abut_quat q = root->rigid ? root->q[grain] : abut_quat_identity();
        const double sign = side ? -1 : 1;
        const uint32_t identity[] = {models[side]->index, abut_model_global_index(models[side], elements[side]),
                                     models[!side]->index, abut_model_global_index(models[!side], elements[!side]),
                                     contact->feature};
        const uint64_t key =
            (uint64_t)abut_state_global_index(root, grain) << 32U | (uint32_t)abut_hash(0, identity, sizeof identity);
        ABUT_PUSH(task->to->order, (abut_keyed){key, (uint32_t)(saved->rows.count / abut_saved_width(saved))});
        ABUT_PUSH(saved->rows, abut_state_global_index(root, grain));
        push_vector(&saved->rows, abut_unrotate(q, contact->arms[side]));
        push_vector(&saved->rows, abut_unrotate(q, abut_scale(sign, contact->normal)));
        for (int32_t k = 0; k < saved->vectors; k++)
            push_vector(&saved->rows, abut_unrotate(q, abut_scale(sign, contact->history.vectors[k])));
        for (int32_t k = 0; k < saved->scalars; k++)
            ABUT_PUSH(saved->rows, contact->history.scalars[k]);
    }
}

static void put_row(const void *data, FILE *file, uint32_t row)
{
    const abut_saved_contacts *saved = data;
    const double *numbers = saved->rows.at + row * abut_saved_width(saved);
    fprintf(file, "\n%u", (uint32_t)numbers[0]);
    for (size_t k = 1; k < abut_saved_width(saved); k++)
        fprintf(file, k < ABUT_SAVED_HEAD ? " %.4g" : " %.9g", numbers[k]);
}

static void put_listing(FILE *file, const listing *list)
{
    const abut_saved_contacts *saved = &list->saved;
    const abut_scene *scene = list->response->scene;
    if (abut_reduce_value(scene, ABUT_MAX, (double)list->order.count) == 0)
        return;
    fprintf(file, "    <%s response=\"%s\" vectors=\"%d\" scalars=\"%d\" impactSpeed=\"", contacts_type.name,
            list->response->type->name, saved->vectors, saved->scalars);
    put_reals(file, &saved->impact_speed, 1, 0);
    fprintf(file, "\"%s rows=\"", saved->state->rigid ? "" : " rotation=\"0 0 0\"");
    abut_gather_rows(scene, file, list->order.at, list->order.count, put_row, saved);
    fputs("\"/>\n", file);
}

void contacts_write(FILE *file, abut_state *root, const abut_node *top)
{
    const abut_scene *scene = root->component->scene;
    const abut_component *loop = abut_scene_stage(scene, ABUT_LOOP_ID),
                         *stages = abut_scene_stage(scene, ABUT_PIPELINE_ID);
    const abut_loop *functions = loop ? loop->type->functions : NULL;
    if (!functions || !functions->list_held || !stages || !root->mass)
        return;
    const abut_pipeline *shared = stages->self;
    const abut_law_needs needs = abut_pipeline_needs(shared);
    for (size_t k = 0; k < shared->laws.count; k++) {
        size_t first = 0;
        while (shared->laws.at[first]->type != shared->laws.at[k]->type)
            first++;
        if (first < k)
            continue;
        listing list = {shared->laws.at[k], {root, .vectors = (int32_t)needs.vectors, (int32_t)needs.scalars}};
        list.saved.impact_speed = functions->list_held(loop->self, collect, &(collector){&list, top});
        put_listing(file, &list);
        abut_free(list.saved.rows.at);
        abut_free(list.order.at);
    }
}

static bool finish(abut_component *component)
{
    contacts *self = component->self;
    abut_saved_contacts *saved = &self->saved;
    saved->state = abut_state_need(component, NULL);
    if (!saved->state)
        return false;
    const size_t width = abut_saved_width(saved);
    if (abut_is_mapped(saved->state) || saved->state->ranks.global_index)
        return abut_error(component, NULL,
                          "its grains must be listed in its node, as a GrainWriter leaves them; remove it");
    if (saved->rows.count % width != 0)
        return abut_error(component, "rows", "rows has %zu numbers; write %zu for each contact", saved->rows.count,
                          width);
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    for (double *row = saved->rows.at; row < saved->rows.at + saved->rows.count; row += width) {
        if (!(row[0] >= 0 && row[0] < (double)saved->state->count && row[0] == floor(row[0])))
            return abut_error(component, "rows", "a row names grain %g, of %zu; save the medium again, or remove this",
                              row[0], saved->state->count);
        for (double *v = row + 1; v < row + width - saved->scalars && !saved->state->rigid; v += 3)
            memcpy(v, (const abut_vec3[]){abut_rotate(rotation, abut_vec(v[0], v[1], v[2]))}, sizeof(abut_vec3));
    }
    return true;
}

static const abut_attribute attributes[] = {
    {"response", ABUT_FIELD(contacts, saved.response), "", NULL, "The law whose history it is; another starts afresh"},
    {"vectors", ABUT_FIELD(contacts, saved.vectors), "1", NULL, "Of each history", .flags = ABUT_NOT_NEGATIVE,
     .max = ABUT_HISTORY_VECTORS},
    {"scalars", ABUT_FIELD(contacts, saved.scalars), "1", NULL, "Of each history", .flags = ABUT_NOT_NEGATIVE,
     .max = ABUT_HISTORY_SCALARS},
    {"impactSpeed", ABUT_FIELD(contacts, saved.impact_speed), "0", "m/s",
     "For which the loop had chosen the stiffness, which it keeps", .flags = ABUT_NOT_NEGATIVE},
    {"rotation", ABUT_FIELD(contacts, rotation), "0 0 0", "degrees",
     "Turns the rows of particles, as GrainPlacement does"},
    {"rows", ABUT_FIELD(contacts, saved.rows), NULL, NULL,
     "For each contact: its grain, the arm to it, the normal, and the history; in the grain's axes"},
    {0},
};

const abut_component_type contacts_type = {
    .name = "GrainContacts",
    .help = "In a saved medium: the friction and other history of its contacts, which the granular loop takes up again",
    .interface_id = ABUT_SAVED_CONTACTS_ID,
    .self_size = sizeof(contacts),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
};
