/* Builds a collider for each collision model, and records its poses. */
#include "detection.h"

/* Resting gaps, as fractions of a body's size. A sheet or a thread gets more, as its thickness, but at most a fraction
 * of its elements' size. An obstacle only limits the gaps of what meets it. */
#define SOLID_GAP 1e-4
#define SHEET_GAP 5e-4
#define ELEMENT_GAP 0.04
#define OBSTACLE_GAP 2e-3
#define OF_FALL 0.01

static double longest_side(const abut_model *model)
{
    abut_vec3 low = abut_model_point(model, 0, 0), high = low;
    for (uint32_t e = 0; e < model->count; e++)
        for (uint32_t k = 0; k < model->arity; k++) {
            low = abut_vec_min(low, abut_model_point(model, e, k));
            high = abut_vec_max(high, abut_model_point(model, e, k));
        }
    return abut_max_coordinate(abut_sub(high, low));
}

/* Whether a mesh is the skin of a volume: it follows a frame, or its state or one that drives it has solid elements. */
static bool has_volume(const abut_model *model)
{
    const abut_state *root = model->state->root;
    const abut_component *found = abut_find(root->component->node, ABUT_TOPOLOGY_ID, ABUT_UP);
    const abut_topology *mesh = found ? found->self : NULL;
    return root->rigid || (mesh && mesh->elements[ABUT_TETRAHEDRON].count + mesh->elements[ABUT_HEXAHEDRON].count > 0);
}

/* The resting gap for a model's size; infinity if it has none. */
static double gap_by_size(const collider *col)
{
    const abut_model *model = col->model;
    const bool yields = model->state->root->solver.dynamic && model->simulated && model->moving;
    const double size = model->outwards      ? 0
                        : model->shape->mesh ? abut_max(longest_side(model), model->typical_size)
                                             : model->typical_size;
    if (!(size > 0))
        return INFINITY;
    const double gap = size * (!yields ? OBSTACLE_GAP : col->thin && !has_volume(model) ? SHEET_GAP : SOLID_GAP);
    if (col->thin)
        return model->arity > 1 ? abut_min(gap, ELEMENT_GAP * model->typical_size) : gap;
    const double thickness = col->extent[0].inner;
    return yields && thickness > 0 ? abut_min(gap, ELEMENT_GAP * thickness) : gap;
}

static abut_extent *measure_elements(const abut_model *model)
{
    const abut_state *root = model->state->root;
    abut_extent *extents = ABUT_NEW(abut_extent, model->count);
    for (uint32_t e = 0; e < model->count; e++) {
        extents[e] = abut_model_extent(model, e);
        const uint32_t frame = abut_model_frame(model, e);
        double farthest = 0;
        for (uint32_t k = 0; k < model->arity && frame != ABUT_NONE; k++)
            farthest = abut_max(farthest, abut_distance(abut_model_point(model, e, k), root->x[frame]));
        extents[e].outer += farthest;
    }
    return extents;
}

static bool is_like_its_cover(const abut_model *model)
{
    const abut_model *cover = model->cover;
    return cover && cover->proxy_count > 0 && cover->simulated == model->simulated &&
           (cover->self_collision || !model->self_collision) && cover->groups.count == model->groups.count &&
           (model->groups.count == 0 ||
            memcmp(cover->groups.at, model->groups.at, model->groups.count * sizeof(double)) == 0);
}

static abut_hash_map sides_of(const abut_model *triangles)
{
    abut_hash_map sides = {0};
    for (uint32_t corner = 0; corner < 3 * triangles->count; corner++) {
        const uint32_t from = triangles->vertices[corner],
                       to = abut_model_vertex(triangles, corner / 3, (corner + 1) % 3);
        abut_hash_map_add(&sides, abut_unordered(from, to), 0);
        abut_hash_map_add(&sides, abut_unordered(from, from), 0);
    }
    return sides;
}

/* Marks as idle the lines and points that their `cover` of triangles includes. Returns whether all are. */
static bool find_covered(collider *col)
{
    const abut_model *model = col->model;
    if (!col->thin || !is_like_its_cover(model))
        return false;
    abut_hash_map sides = sides_of(model->cover);
    bool all = true;
    for (uint32_t e = 0; e < model->count; e++) {
        col->idle[e] =
            abut_hash_map_get(&sides, abut_unordered(abut_model_vertex(model, e, 0),
                                                     abut_model_vertex(model, e, model->arity - 1))) != ABUT_NONE;
        all &= col->idle[e];
    }
    abut_hash_map_free(&sides);
    return all;
}

static void copy_pose(const abut_state *state, abut_vec3 *x, abut_quat *q)
{
    memcpy(x, state->x, state->count * sizeof *x);
    if (q)
        memcpy(q, state->q, state->count * sizeof *q);
}

/* Returns whether the model takes part in detection. */
static bool make_collider(collider *col, abut_model *model)
{
    const abut_state *state = model->state;
    col->thin = model->shape->mesh && !state->rigid && !model->radius && model->arity <= 3;
    col->deforms = !state->root->rigid && state->root->solver.dynamic;
    col->idle = ABUT_NEW(bool, model->count);
    if (find_covered(col))
        return false;
    col->extent = measure_elements(model);
    col->gap = gap_by_size(col);
    col->start_x = ABUT_NEW(abut_vec3, state->count);
    col->last_x = ABUT_NEW(abut_vec3, state->count);
    col->start_q = state->rigid ? ABUT_NEW(abut_quat, state->count) : NULL;
    col->last_q = state->rigid ? ABUT_NEW(abut_quat, state->count) : NULL;
    col->change = ABUT_NEW(float, model->count);
    col->drift = ABUT_NEW(float, model->count);
    if (col->thin)
        mesh_link(col);
    for (uint32_t e = 0; e < model->count; e++)
        if (!col->idle[e])
            ABUT_PUSH(col->active, e);
    col->fat_boxes = ABUT_NEW(abut_box, model->moving ? model->count : 0);
    col->escaped = ABUT_NEW(bool, model->count);
    copy_pose(state, col->start_x, col->start_q);
    if (state->root->still)
        collider_note_pose(col);
    return true;
}

/* A lone point has no size. It takes the smallest gap of the other models, at most OF_FALL of a step's free fall. */
static void set_point_gaps(detection *self)
{
    double min_gap = INFINITY, farthest = 0;
    for (const collider *col = self->colliders; col < self->colliders + self->count; col++) {
        const double dt = abut_scene_dt(self->scene),
                     fall = dt * dt * abut_length(col->model->component->node->gravity);
        if (!col->start_x)
            continue;
        min_gap = abut_min(
            min_gap, abut_min(col->model->state->root->solver.dynamic ? col->gap : col->gap * SOLID_GAP / OBSTACLE_GAP,
                              fall > 0 ? OF_FALL * fall : HUGE_VAL));
        for (size_t i = 0; i < col->model->state->count; i++)
            farthest = abut_max(farthest, abut_length(col->model->state->x[i]));
    }
    min_gap = min_gap < HUGE_VAL ? min_gap : SOLID_GAP * (farthest > 0 ? farthest : 1);
    for (collider *col = self->colliders; col < self->colliders + self->count; col++)
        if (col->gap == HUGE_VAL && !col->model->outwards)
            col->gap = min_gap;
}

static void find_foreign_cells(detection *self, const abut_component *method)
{
    const abut_context *context = abut_scene_context(self->scene);
    for (size_t m = 0; m < self->count; m++)
        if (self->colliders[m].model->shape_id >= self->shape_count)
            self->shape_count = self->colliders[m].model->shape_id + 1;
    const abut_shape **shapes = ABUT_SCRATCH_ZEROED(const abut_shape *, self->shape_count);
    for (size_t m = 0; m < self->count; m++)
        shapes[self->colliders[m].model->shape_id] = self->colliders[m].model->shape;
    self->foreign = ABUT_NEW(bool, self->shape_count * self->shape_count);
    const char *plugin = abut_type_find(context, method->type->name)->plugin;
    for (size_t k = 0; k < self->shape_count * self->shape_count; k++) {
        const abut_shape *a = shapes[k / self->shape_count], *b = shapes[k % self->shape_count];
        const abut_cell cell = a && b ? abut_cell_find(context, method->type, a, b) : (abut_cell){0};
        self->foreign[k] = cell.intersector && cell.plugin && strcmp(cell.plugin, plugin) != 0 &&
                           cell.intersector->shape_a[0] != '*' && cell.intersector->shape_b[0] != '*';
    }
}

void colliders_make(detection *self, abut_scene *scene)
{
    const abut_component *method = abut_scene_stage(scene, ABUT_METHOD_ID);
    abut_model *const *models = abut_scene_models(scene, &self->count);
    self->scene = scene;
    self->manager = abut_scene_stage(scene, ABUT_CONTACT_MANAGER_ID);
    self->narrow = abut_scene_stage(scene, ABUT_NARROW_PHASE_ID);
    self->count = method && abut_scene_stage(scene, ABUT_BROAD_PHASE_ID) && self->manager ? self->count : 0;
    self->method = method ? method->self : NULL;
    self->pipeline = self->count > 0 ? abut_scene_stage(scene, ABUT_PIPELINE_ID)->self : NULL;
    self->colliders = ABUT_NEW(collider, self->count);
    self->excluded = ABUT_NEW(bool, self->count);
    self->workers = ABUT_NEW(worker_lists, abut_workers());
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        self->workers[worker].intersected.method = self->method;
    for (size_t m = 0; m < self->count; m++) {
        self->colliders[m].model = models[m];
        self->excluded[m] = models[m]->proxy_count == 0 || !make_collider(&self->colliders[m], models[m]);
        collider *col = &self->colliders[m];
        self->proxy_count += models[m]->proxy_count;
        self->fixed_skin =
            abut_max(self->fixed_skin, models[m]->moving && models[m]->state->root->mass ? 0 : models[m]->skin);
        col->self_collides = !self->excluded[m] && col->thin && col->deforms &&
                             abut_models_collide(models[m], models[m]) && is_solved_here(self, models[m], models[m]);
    }
    set_point_gaps(self);
    if (self->count > 0)
        find_foreign_cells(self, method);
}

void colliders_free(detection *self)
{
    for (const collider *col = self->colliders; col < self->colliders + self->count; col++)
        FREE_ALL(col->start_x, col->last_x, col->start_q, col->last_q, col->active.at, col->idle, col->owns,
                 col->extent, col->fat_boxes, col->escaped, col->change, col->drift, col->neighbours.start,
                 col->neighbours.members, col->fans.start, col->fans.members, col->closed_fan, (void *)col->sunk_in);
    for (const worker_lists *lists = self->workers; lists < self->workers + abut_workers(); lists++)
        FREE_ALL(lists->candidates.at, lists->fast.at, lists->grazes.at, lists->hits.at, lists->intersected.found.at);
    FREE_ALL(self->colliders, self->excluded, self->foreign, self->workers, self->candidates.at, self->hits.at,
             self->live.at);
    abut_hash_map_free(&self->tangles);
}

void collider_note_pose(const collider *col)
{
    copy_pose(col->model->state, col->last_x, col->last_q);
}

static bool lacks_points(const abut_state *root)
{
    return root->absent && memchr(root->absent, true, root->count);
}

/* A path sets its points once more after each step, which may move them by rounding. */
static bool is_unmoved(const collider *col)
{
    const abut_state *state = col->model->state;
    const double max_shift = col->gap < HUGE_VAL ? TOUCHING * col->gap : 0;
    bool unmoved = !lacks_points(state->root);
    for (size_t i = 0; i < state->count; i++) {
        unmoved &= abut_square(abut_sub(state->x[i], col->last_x[i])) <= max_shift * max_shift;
        if (state->rigid)
            unmoved &=
                abut_length(abut_quat_to_rotvec(abut_quat_mul(state->q[i], abut_quat_inverse(col->last_q[i])))) <=
                TOUCHING * SOLID_GAP;
    }
    return unmoved;
}

bool colliders_are_unmoved(const detection *self)
{
    bool unmoved = true;
    for (size_t m = 0; m < self->count && unmoved; m++)
        unmoved = self->excluded[m] || abut_model_is_still(self->colliders[m].model) || is_unmoved(&self->colliders[m]);
    return unmoved;
}

/* A still collider has the pipeline's boxes in place of fat ones, so the candidates are rebuilt when it moves again. */
static void note_stillness(detection *self, collider *col)
{
    const uint32_t still = col->model->state->root->still;
    if (col->still != still && col->model->moving) {
        memset(col->escaped, 0, col->model->count * sizeof *col->escaped);
        memset(col->change, 0, col->model->count * sizeof *col->change);
        self->updates = still ? self->updates : 0;
    }
    col->still = still;
}

static void list_live(detection *self)
{
    self->live.count = 0;
    for (uint32_t m = 0; m < self->count; m++) {
        if (self->excluded[m])
            continue;
        note_stillness(self, &self->colliders[m]);
        if (!self->colliders[m].still)
            ABUT_PUSH(self->live, m);
    }
    self->live_revision = self->pipeline->live_revision;
}

void colliders_begin(detection *self)
{
    if (self->count > 0 && self->live_revision != self->pipeline->live_revision)
        list_live(self);
    for (size_t k = 0; k < self->live.count && self->untangled; k++)
        self->untangled = !live_collider(self, k)->model->moving || is_unmoved(live_collider(self, k));
    for (size_t k = 0; k < self->live.count; k++) {
        const collider *col = live_collider(self, k);
        if (col->model->moving || !self->untangled)
            copy_pose(col->model->state, col->start_x, col->start_q);
    }
}

void colliders_end(detection *self, bool untangled)
{
    self->untangled = untangled && !self->touching && self->tangles.count == 0;
    for (size_t k = 0; k < self->live.count; k++)
        self->untangled &= !lacks_points(live_collider(self, k)->model->state->root);
}

double element_angle(const detection *self, const abut_model *model, uint32_t element)
{
    const abut_state *root = model->state->root;
    const uint32_t frame = root->solver.system ? abut_model_frame(model, element) : ABUT_NONE;
    return frame == ABUT_NONE ? 0 : abut_length(self->u[root->solver.slot + root->count + frame]);
}
