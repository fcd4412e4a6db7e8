/* The current poses, velocities and contact loads of drawables. */
#include <abut/abut.h>

abut_placement abut_drawable_place(const abut_drawable *drawable, size_t item)
{
    const abut_state *state = drawable->state;
    const uint32_t *points = &drawable->points.at[item * drawable->arity];
    const abut_vec3 scale = drawable->scales.at[item];
    if (drawable->kind == ABUT_SOLIDS)
        return (abut_placement){state->x[*points], state->rigid ? state->q[*points] : abut_quat_identity(), scale};
    const abut_vec3 a = state->x[points[0]], b = state->x[points[1]], up = abut_vec(0, 1, 0);
    const abut_vec3 halfway = abut_unit_or(abut_add(up, abut_unit_or(abut_sub(b, a), up)), abut_vec(1, 0, 0));
    return (abut_placement){abut_lerp(a, b, 0.5), abut_quat_make(abut_cross(up, halfway), halfway.y),
                            abut_vec(scale.x, abut_distance(a, b) / 2, scale.z)};
}

static bool lacks_item(const abut_drawable *drawable, size_t item)
{
    bool lacks = !abut_state_owns(drawable->state, drawable->points.at[item * drawable->arity]);
    for (uint32_t k = 0; k < drawable->arity; k++)
        lacks |= abut_state_is_absent(drawable->state, drawable->points.at[item * drawable->arity + k]);
    return lacks;
}

static abut_drawable without_absent(const abut_drawable *whole)
{
    const size_t arity = whole->arity;
    abut_drawable part = *whole;
    part.count = 0;
    part.points = (abut_indices){ABUT_SCRATCH(uint32_t, whole->points.count)};
    part.elements = (abut_indices){ABUT_SCRATCH(uint32_t, whole->count)};
    part.scales = (abut_points){ABUT_SCRATCH(abut_vec3, whole->scales.count)};
    for (size_t item = 0; item < whole->count; item++) {
        if (lacks_item(whole, item))
            continue;
        memcpy(&part.points.at[arity * part.count], &whole->points.at[arity * item], arity * sizeof(uint32_t));
        part.elements.at[part.count++] = whole->elements.at[item];
        if (whole->scales.count > 0)
            part.scales.at[part.scales.count++] = whole->scales.at[item];
    }
    part.points.count = arity * part.count;
    part.elements.count = part.count;
    return part;
}

abut_drawables abut_drawables_present(const abut_drawables *all)
{
    abut_drawables present = *all;
    present.list.at = ABUT_SCRATCH(abut_drawable, all->list.count);
    for (size_t f = 0; f < all->list.count; f++) {
        const abut_state *root = all->list.at[f].state->root;
        present.list.at[f] = root->absent || root->ranks.replica ? without_absent(&all->list.at[f]) : all->list.at[f];
    }
    return present;
}

void abut_drawables_loads(const abut_scene *scene, const abut_drawables *drawables, double *loads)
{
    const size_t mark = abut_scratch_mark();
    size_t model_count = 0, count = 0;
    abut_scene_models(scene, &model_count);
    double **of_model = ABUT_SCRATCH(double *, model_count);
    for (const abut_drawable *drawable = drawables->list.at; drawable < drawables->list.at + drawables->list.count;
         drawable++)
        if (drawable->model)
            of_model[drawable->model->index] = loads + drawable->first_point;
    memset(loads, 0, drawables->point_count * sizeof *loads);
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    for (size_t k = 0; k < 2 * count; k++) {
        const abut_contact *contact = &contacts[k / 2];
        const abut_model *model = k % 2 ? contact->b : contact->a;
        for (uint32_t corner = 0; corner < model->arity; corner++)
            of_model[model->index][abut_model_vertex(model, k % 2 ? contact->j : contact->i, corner)] +=
                abut_length(contact->force) / model->arity;
    }
    for (size_t s = 0; s < drawables->states.count; loads += drawables->states.at[s++]->count)
        if (!drawables->states.at[s]->root->ranks.owners)
            abut_reduce(scene, ABUT_SUM, loads, drawables->states.at[s]->count);
    abut_scratch_release(mark);
}

void abut_drawables_velocities(const abut_drawables *drawables, abut_vec3 *velocities)
{
    for (size_t s = 0; s < drawables->states.count; s++) {
        const abut_state *state = drawables->states.at[s];
        const size_t mark = abut_scratch_mark();
        abut_vec3 *v = state->v;
        if (abut_is_mapped(state)) {
            v = ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(state));
            abut_state_map_velocity(state, state->root->v, v);
        }
        memcpy(velocities, v, state->count * sizeof *v);
        velocities += state->count;
        abut_scratch_release(mark);
    }
}
