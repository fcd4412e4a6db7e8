/* Builds the adjacency of each triangle model, at loading and after edits. */
#include "surface.h"

/* Finds the side from one vertex to another, other than `skip`. Adds the number of such sides to *count. */
static uint32_t find_side(const surface *mesh, uint32_t from, uint32_t to, uint32_t skip, uint32_t *count)
{
    uint32_t found = ABUT_NONE;
    for (uint32_t k = mesh->corners.start[from]; k < mesh->corners.start[from + 1]; k++) {
        const uint32_t corner = mesh->corners.members[k];
        if (corner != skip && mesh->model->vertices[corner_after(corner)] == to) {
            found = corner;
            ++*count;
        }
    }
    return found;
}

static bool *find_copies(const abut_model *model)
{
    const surface all = {model, abut_buckets_make(model->vertices, 3 * model->count, model->state->count)};
    bool *copies = ABUT_NEW(bool, model->count);
    for (uint32_t t = 0; t < model->count; t++) {
        uint32_t doubled = 0;
        for (uint32_t side = 3 * t; side < 3 * t + 3 && model->owns[t] & ABUT_HALF_OF_QUAD; side++)
            find_side(&all, model->vertices[side], model->vertices[corner_after(side)], side, &doubled);
        copies[t] = doubled >= 2;
    }
    return copies;
}

static surface make_surface(const abut_model *model)
{
    const size_t sides = 3 * model->count, vertices = model->state->count;
    bool *copies = find_copies(model);
    uint32_t *keys = ABUT_SCRATCH(uint32_t, sides), *twins = ABUT_NEW(uint32_t, sides);
    for (size_t side = 0; side < sides; side++)
        keys[side] = copies[side / 3] ? ABUT_NONE : model->vertices[side];
    const abut_buckets corners = abut_buckets_make(keys, sides, vertices);
    surface mesh = {model,
                    {abut_copy(corners.start, vertices + 1, sizeof(uint32_t)),
                     abut_copy(corners.members, corners.start[vertices], sizeof(uint32_t))},
                    twins,
                    copies};
    for (uint32_t side = 0; side < sides; side++) {
        const uint32_t one = model->vertices[side], next = model->vertices[corner_after(side)];
        uint32_t count = 0;
        const uint32_t against = find_side(&mesh, next, one, side, &count),
                       along = find_side(&mesh, one, next, side, &count);
        twins[side] = count != 1 ? ABUT_NONE : against != ABUT_NONE ? against : along;
    }
    shells_find(&mesh);
    return mesh;
}

static void add_surfaces(const exact_method *self, abut_model *const *models, size_t count)
{
    for (size_t m = 0; m < count; m++) {
        const abut_model *model = models[m];
        if (!model->shape->mesh || model->arity != 3 || !model->owns || model->count == 0)
            continue;
        const surface mesh = make_surface(model);
        self->surfaces[model->index] = abut_copy(&mesh, 1, sizeof mesh);
    }
}

bool surfaces_find(abut_component *method)
{
    exact_method *self = method->self;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(method->scene, &count);
    self->surfaces = ABUT_NEW(surface *, count);
    for (size_t m = 0; m < count; m++)
        if (!abut_ready(models[m]->component))
            return false;
    add_surfaces(self, models, count);
    return true;
}

static void free_surface(surface *mesh)
{
    for (size_t k = 0; k < mesh->shells.count; k++)
        abut_free(mesh->shells.at[k].triangles.at);
    void *const arrays[] = {mesh->corners.start, mesh->corners.members, mesh->twins,     mesh->copies, mesh->shells.at,
                            mesh->shell_of,      mesh->outwards,        mesh->thickness, mesh};
    for (size_t k = 0; k < ABUT_COUNT(arrays); k++)
        abut_free(arrays[k]);
}

bool surfaces_change(abut_component *method, const abut_changes *changes)
{
    exact_method *self = method->self;
    if (changes->phase != ABUT_APPLIED)
        return true;
    for (size_t m = 0; m < changes->old_model_count; m++)
        if (self->surfaces[m] && changes->new_index[m] == ABUT_NONE)
            free_surface(self->surfaces[m]);
    self->surfaces = (surface **)abut_changes_reorder(changes, (void *)self->surfaces, sizeof *self->surfaces);
    add_surfaces(self, changes->added_models, changes->added_model_count);
    return true;
}

void loose_parts(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++)
        if (!abut_mesh_covers(pair->a, pair->i, pair->b) && !abut_mesh_covers(pair->b, pair->j, pair->a))
            abut_convex_collide(pair, hits);
}
