/* Tests every pair of models, and descends the hierarchies of those that have many proxies. */
#include <abut/simd/lanes.h>

#include <abut/abut.h>

enum { LANES = ABUT_TREE_WIDTH, TASK_LEAVES = 32, TASK_TESTS = 2048, FEW_FIXED = 256 };

/* The bounds of eight models. */
typedef struct model_block {
    float low[3][LANES], high[3][LANES];
} model_block;

/* A task: a range of leaves of the model at position a, against the tree of the model at b. */
typedef struct descent {
    uint32_t a, b;
    size_t begin, end;
} descent;

typedef ABUT_ARRAY(descent) descent_list;

typedef struct brute_force {
    abut_reals box;
    ABUT_ARRAY(abut_tree) trees;       /* by position among the models; only for those with several proxies */
    abut_indices fitted_at;            /* likewise: the `still` of the model's root when its tree was last fitted */
    ABUT_ARRAY(descent_list) deferred; /* for each worker */
    /* Fixed obstacles never meet each other. If they are many, they are only searched, by a tree of their bounds. */
    abut_indices fixed, others; /* positions among the models */
    abut_tree fixed_tree;
    uint64_t revision; /* of the proxies, when they were divided */
} brute_force;

typedef struct search {
    brute_force *self;
    const abut_proxies *proxies;
    abut_overlap_sink *sink;
    void *data;
    model_block *blocks;
    descent *descents;
} search;

/* The data of a sink that turns element indices into proxy indices. */
typedef struct renumbering {
    const search *owner;
    uint32_t first_a, first_b;
} renumbering;

static void renumber(void *data, const abut_overlap *overlaps, size_t count)
{
    const renumbering *shift = data;
    const size_t mark = abut_scratch_mark();
    abut_overlap *proxies = ABUT_SCRATCH(abut_overlap, count);
    for (size_t k = 0; k < count; k++)
        proxies[k] = (abut_overlap){overlaps[k].a + shift->first_a, overlaps[k].b + shift->first_b};
    shift->owner->sink(shift->owner->data, proxies, count);
    abut_scratch_release(mark);
}

static bool is_inside(const brute_force *self, const abut_model *model)
{
    const double *corners = self->box.at;
    if (self->box.count == 0 || corners[0] >= corners[3])
        return true;
    const abut_box box =
        abut_box_make(abut_vec(corners[0], corners[1], corners[2]), abut_vec(corners[3], corners[4], corners[5]), 0);
    return abut_box_overlaps(&box, &model->bounds);
}

static void update_tree(const search *scan, uint32_t m)
{
    const abut_model *model = scan->proxies->models[m];
    abut_tree *tree = &scan->self->trees.at[m];
    const uint32_t still = model->state->root->still;
    const bool has_moved = model->moving && (!still || still != scan->self->fitted_at.at[m]);
    if (model->proxy_count > 1 && (has_moved || tree->count != model->proxy_count))
        abut_tree_update(tree, model->boxes, model->count);
    scan->self->fitted_at.at[m] = still;
}

static void update_trees(void *data, size_t begin, size_t end)
{
    const search *scan = data;
    for (size_t k = begin; k < end; k++)
        update_tree(scan, scan->self->others.at[k]);
}

static abut_box bounds_of(const search *scan, uint32_t m)
{
    return is_inside(scan->self, scan->proxies->models[m]) ? scan->proxies->models[m]->bounds : abut_box_empty();
}

static void divide(const search *scan)
{
    brute_force *self = scan->self;
    const abut_proxies *proxies = scan->proxies;
    size_t fixed = 0;
    for (size_t m = 0; m < proxies->model_count && proxies->revision != 0; m++)
        fixed += abut_model_is_fixed(proxies->models[m]);
    abut_box *bounds = ABUT_SCRATCH(abut_box, fixed);
    self->fixed.count = self->others.count = 0;
    for (uint32_t m = 0; m < proxies->model_count; m++)
        if (fixed <= FEW_FIXED || !abut_model_is_fixed(proxies->models[m])) {
            ABUT_PUSH(self->others, m);
        } else if (is_inside(self, proxies->models[m])) {
            update_tree(scan, m);
            bounds[self->fixed.count] = proxies->models[m]->bounds;
            ABUT_PUSH(self->fixed, m);
        }
    if (self->fixed.count > 0)
        abut_tree_update(&self->fixed_tree, bounds, self->fixed.count);
    self->revision = proxies->revision;
}

static model_block *gather_bounds(const search *scan)
{
    const size_t count = scan->self->others.count, blocks = (count + LANES - 1) / LANES;
    model_block *bounds = ABUT_SCRATCH(model_block, blocks);
    for (size_t k = 0; k < blocks * LANES; k++) {
        const abut_box box = k < count ? bounds_of(scan, scan->self->others.at[k]) : abut_box_empty();
        for (uint32_t axis = 0; axis < 3; axis++) {
            bounds[k / LANES].low[axis][k % LANES] = box.low[axis];
            bounds[k / LANES].high[axis][k % LANES] = box.high[axis];
        }
    }
    return bounds;
}

/* Defers a pair of trees to the list of descents, and tests any other pair at once. */
static void test_pair(const search *scan, uint32_t a, uint32_t b, descent_list *deferred)
{
    const abut_model *const *models = scan->proxies->models;
    if (!abut_models_collide(models[a], models[b]))
        return;
    const uint32_t large = models[a]->proxy_count >= models[b]->proxy_count ? a : b, small = a ^ b ^ large;
    const abut_tree *tree = &scan->self->trees.at[large];
    if (models[small]->proxy_count > 1)
        for (size_t leaf = 0; leaf < tree->leaves; leaf += TASK_LEAVES)
            ABUT_PUSH(*deferred, (descent){large, small, leaf,
                                           leaf + TASK_LEAVES < tree->leaves ? leaf + TASK_LEAVES : tree->leaves});
    else if (models[large]->proxy_count > 1)
        abut_tree_query(tree, &models[small]->bounds, 0, renumber,
                        &(renumbering){scan, models[small]->first_proxy, models[large]->first_proxy});
    else if (a != b)
        scan->sink(scan->data, &(abut_overlap){models[a]->first_proxy, models[b]->first_proxy}, 1);
}

static void test_fixed(void *data, const abut_overlap *overlaps, size_t count)
{
    const search *scan = data;
    for (const abut_overlap *pair = overlaps; pair < overlaps + count; pair++)
        test_pair(scan, pair->a, scan->self->fixed.at[pair->b], &scan->self->deferred.at[abut_worker()]);
}

static void test_models(void *data, size_t begin, size_t end)
{
    const search *scan = data;
    const size_t blocks = (scan->self->others.count + LANES - 1) / LANES;
    const uint32_t *positions = scan->self->others.at;
    for (uint32_t a = (uint32_t)begin; a < end; a++) {
        const abut_model *model = scan->proxies->models[positions[a]];
        if (!is_inside(scan->self, model))
            continue;
        if (scan->self->fixed.count > 0)
            abut_tree_query(&scan->self->fixed_tree, &model->bounds, positions[a], test_fixed, data);
        uint32_t wanted = ~0U << (a % LANES);
        for (uint32_t block = a / LANES; block < blocks; block++, wanted = ~0U) {
            const model_block *others = &scan->blocks[block];
            for (uint32_t lanes = wanted & overlaps8(others->low, others->high, model->bounds.low, model->bounds.high);
                 lanes; lanes &= lanes - 1)
                test_pair(scan, positions[a], positions[block * LANES + (uint32_t)__builtin_ctz(lanes)],
                          &scan->self->deferred.at[abut_worker()]);
        }
    }
}

static void run_descents(void *data, size_t begin, size_t end)
{
    const search *scan = data;
    const abut_tree *trees = scan->self->trees.at;
    for (const descent *job = scan->descents + begin; job < scan->descents + end; job++)
        abut_tree_overlaps(&trees[job->a], job->begin, job->end, &trees[job->b], renumber,
                           &(renumbering){scan, scan->proxies->models[job->a]->first_proxy,
                                          scan->proxies->models[job->b]->first_proxy});
}

static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    brute_force *self = data;
    search scan = {.self = self, .proxies = proxies, .sink = sink, .data = sink_data};
    ABUT_RESIZE(self->trees, proxies->model_count);
    ABUT_RESIZE(self->fitted_at, proxies->model_count);
    ABUT_RESIZE(self->deferred, abut_workers());
    if (proxies->revision == 0 || proxies->revision != self->revision)
        divide(&scan);
    const size_t count = self->others.count;

    /* If one model has most of the proxies, this loop runs serially so that its tree can update in parallel. */
    size_t largest = 0, in_trees = 0;
    for (size_t k = 0; k < count; k++) {
        const size_t size = proxies->models[self->others.at[k]]->proxy_count;
        largest = size > largest ? size : largest;
        in_trees += size - 1;
    }
    abut_parallel_for(count, 2 * largest > in_trees ? count + 1 : abut_grain(count, in_trees, TASK_TESTS), update_trees,
                      &scan);

    scan.blocks = gather_bounds(&scan);
    abut_parallel_for(count, abut_grain(count, count * (count / (2 * (size_t)LANES) + 32), TASK_TESTS), test_models,
                      &scan);

    descent_list *all = &self->deferred.at[0];
    for (size_t worker = 1; worker < self->deferred.count; worker++)
        for (descent_list *list = &self->deferred.at[worker]; list->count > 0; list->count--)
            ABUT_PUSH(*all, list->at[list->count - 1]);
    scan.descents = all->at;
    abut_parallel_for(all->count, 1, run_descents, &scan);
    all->count = 0;
}

/* The trees are indexed by the models' positions, which an edit changes. */
static bool changed(abut_component *component, const abut_changes *changes)
{
    const brute_force *self = component->self;
    for (size_t m = 0; m < self->trees.count && changes->phase == ABUT_APPLIED; m++)
        abut_tree_free(&self->trees.at[m]);
    return true;
}

static bool init(abut_component *component)
{
    const brute_force *self = component->self;
    return self->box.count == 0 || self->box.count == 6 ||
           abut_error(component, "box", "box has %zu numbers; write six: the lowest corner, then the highest",
                      self->box.count);
}

static const abut_attribute attributes[] = {
    {"box", ABUT_FIELD(brute_force, box), NULL, "m", "Two corners; a model whose bounds miss this box touches nothing"},
    {0},
};

static const abut_component_type type = {
    .name = "BruteForceBroadPhase",
    .help = "Tests the bounds of every pair of models, and descends the box hierarchies of those that overlap",
    .aliases = "BruteForceDetection ParallelBruteForceBroadPhase",
    .interface_id = ABUT_BROAD_PHASE_ID,
    .functions = &(const abut_broad_phase){sizeof(abut_broad_phase), find},
    .self_size = sizeof(brute_force),
    .changed = changed,
    .attributes = attributes,
    .quiet = "nbThreads taskSchedulerType",
    .init = init,
};

ABUT_PLUGIN("brute_force", ABUT_COMPONENTS(&type));
