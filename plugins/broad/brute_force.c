/* Tests every pair of models, and descends the hierarchies of those that have many proxies. */
#include <abut/simd/lanes.h>

#include <abut/abut.h>

enum { LANES = ABUT_TREE_WIDTH, TASK_LEAVES = 32, TASK_TESTS = 2048 };

/* The bounds of eight models. */
typedef struct model_block {
    float low[3][LANES], high[3][LANES];
} model_block;

/* Some leaves of the model at position a against the one at b. */
typedef struct descent {
    uint32_t a, b;
    size_t begin, end;
} descent;

typedef ABUT_ARRAY(descent) descent_list;

typedef struct brute_force {
    abut_reals box;
    ABUT_ARRAY(abut_tree) trees;    /* by position among the models; only for those with several proxies */
    ABUT_ARRAY(descent_list) later; /* for each worker */
} brute_force;

typedef struct search {
    brute_force *self;
    const abut_proxies *proxies;
    abut_overlap_sink *sink;
    void *data;
    model_block *blocks;
    descent *descents;
} search;

/* Turns the numbers of elements into those of proxies. */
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

static void update_trees(void *data, size_t begin, size_t end)
{
    const search *work = data;
    for (size_t m = begin; m < end; m++) {
        const abut_model *model = work->proxies->models[m];
        abut_tree *tree = &work->self->trees.at[m];
        if (model->proxy_count > 1 && (model->moving || tree->count != model->proxy_count))
            abut_tree_update(tree, model->boxes, model->count);
    }
}

static model_block *gather_bounds(const search *work)
{
    const size_t count = work->proxies->model_count, blocks = (count + LANES - 1) / LANES;
    const abut_box nothing = abut_box_empty();
    model_block *made = ABUT_SCRATCH(model_block, blocks);
    for (size_t m = 0; m < blocks * LANES; m++) {
        const abut_box *box =
            m < count && is_inside(work->self, work->proxies->models[m]) ? &work->proxies->models[m]->bounds : &nothing;
        for (uint32_t axis = 0; axis < 3; axis++) {
            made[m / LANES].low[axis][m % LANES] = box->low[axis];
            made[m / LANES].high[axis][m % LANES] = box->high[axis];
        }
    }
    return made;
}

/* A pair of trees waits for its turn among the descents; any other is done at once. */
static void test_pair(const search *work, uint32_t a, uint32_t b, descent_list *later)
{
    const abut_model *const *models = work->proxies->models;
    if (!abut_models_collide(models[a], models[b]))
        return;
    const uint32_t large = models[a]->proxy_count >= models[b]->proxy_count ? a : b, small = a ^ b ^ large;
    const abut_tree *tree = &work->self->trees.at[large];
    if (models[small]->proxy_count > 1)
        for (size_t leaf = 0; leaf < tree->leaves; leaf += TASK_LEAVES)
            ABUT_PUSH(*later, (descent){large, small, leaf,
                                        leaf + TASK_LEAVES < tree->leaves ? leaf + TASK_LEAVES : tree->leaves});
    else if (models[large]->proxy_count > 1)
        abut_tree_query(tree, &models[small]->bounds, 0, renumber,
                        &(renumbering){work, models[small]->first_proxy, models[large]->first_proxy});
    else if (a != b)
        work->sink(work->data, &(abut_overlap){models[a]->first_proxy, models[b]->first_proxy}, 1);
}

static void test_models(void *data, size_t begin, size_t end)
{
    const search *work = data;
    const size_t blocks = (work->proxies->model_count + LANES - 1) / LANES;
    for (uint32_t a = (uint32_t)begin; a < end; a++) {
        const abut_model *model = work->proxies->models[a];
        if (!is_inside(work->self, model))
            continue;
        uint32_t wanted = ~0U << (a % LANES);
        for (uint32_t block = a / LANES; block < blocks; block++, wanted = ~0U) {
            const model_block *others = &work->blocks[block];
            for (uint32_t lanes = wanted & overlaps8(others->low, others->high, model->bounds.low, model->bounds.high);
                 lanes; lanes &= lanes - 1)
                test_pair(work, a, block * LANES + (uint32_t)__builtin_ctz(lanes),
                          &work->self->later.at[abut_worker()]);
        }
    }
}

static void run_descents(void *data, size_t begin, size_t end)
{
    const search *work = data;
    const abut_tree *trees = work->self->trees.at;
    for (const descent *job = work->descents + begin; job < work->descents + end; job++)
        abut_tree_overlaps(&trees[job->a], job->begin, job->end, &trees[job->b], renumber,
                           &(renumbering){work, work->proxies->models[job->a]->first_proxy,
                                          work->proxies->models[job->b]->first_proxy});
}

static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    brute_force *self = data;
    const size_t count = proxies->model_count;
    search work = {.self = self, .proxies = proxies, .sink = sink, .data = sink_data};
    ABUT_RESIZE(self->trees, count);
    ABUT_RESIZE(self->later, abut_workers());

    /* A model with most of the proxies shares out its own work. */
    size_t largest = 0;
    for (size_t m = 0; m < count; m++)
        largest = proxies->models[m]->proxy_count > largest ? proxies->models[m]->proxy_count : largest;
    const size_t in_trees = proxies->count - count;
    abut_parallel_for(count, 2 * largest > in_trees ? count + 1 : abut_grain(count, in_trees, TASK_TESTS), update_trees,
                      &work);

    work.blocks = gather_bounds(&work);
    abut_parallel_for(count, abut_grain(count, count * (count / (2 * (size_t)LANES) + 32), TASK_TESTS), test_models,
                      &work);

    descent_list *all = &self->later.at[0];
    for (size_t worker = 1; worker < self->later.count; worker++)
        for (descent_list *own = &self->later.at[worker]; own->count > 0; own->count--)
            ABUT_PUSH(*all, own->at[own->count - 1]);
    work.descents = all->at;
    abut_parallel_for(all->count, 1, run_descents, &work);
    all->count = 0;
}

/* The trees go by the places of the models. */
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
