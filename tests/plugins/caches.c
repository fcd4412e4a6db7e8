/* The intersectors that keep a cache, given none, or bytes that they never wrote, as from a forged checkpoint. */
#include "tests/support.h"

#define BOX "<OBBCollisionModel extents='0.5 0.4 0.25'/>"

static const struct {
    const char *method, *model;
} keepers[] = {{"CommonPlaneIntersection", BOX},
               {"VClipIntersection", BOX},
               {"ExactIntersection", "<EllipsoidCollisionModel radii='0.5 0.4 0.25'/>"},
               {"ExactIntersection", "<SuperquadricCollisionModel radii='0.5 0.4 0.25' exponents='6 4'/>"},
               {"ExactIntersection",
                "<DistanceFieldCollisionModel function='hypot(hypot(x,y),z)-.4' box='-.5 -.5 -.5 .5 .5 .5' "
                "spacing='0.1'/>"}};

enum { MAX_WORDS = 128, POSES = 200 };

/* The cache may be NULL. */
static double least_gap(const abut_scene *scene, char *cache)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    const abut_component *method = abut_scene_stage(scene, ABUT_METHOD_ID);
    const abut_intersector *cell =
        abut_cell_find(abut_scene_context(scene), method->type, models[0]->shape, models[1]->shape).intersector;
    expect(cell->cache_size > 0 && cell->cache_size <= MAX_WORDS * sizeof(uint32_t));
    abut_found found[64];
    abut_hits hits = {method->self, {found, 0, ABUT_COUNT(found)}};
    hits.caches = cache;
    hits.cache_size = cache ? cell->cache_size : 0;
    cell->collide(&(abut_pair){models[1], models[0]}, 1, &hits);
    double least = hits.method->alarm;
    for (size_t k = 0; k < hits.found.count; k++)
        least = abut_min(least, abut_hit_gap(&found[k].hit));
    return least;
}

static void compare(void *scene)
{
    /* Small numbers pass for indices and kinds; the others make NaN, infinity and vast numbers. */
    static const uint32_t words[] = {0, 1, 2, 3, 7, 17, 100, 0x3ff00000, 0x7fe00000, 0x7ff00000, UINT32_MAX};
    _Alignas(16) uint32_t cache[MAX_WORDS] = {0};
    const double wanted = least_gap(scene, (char *)cache);
    const size_t choices = uniform(0, 1) < 0.5 ? 4 : ABUT_COUNT(words);
    expect(wanted < 1);
    expect_near(least_gap(scene, NULL), wanted, 1e-12);
    for (size_t w = 0; w < MAX_WORDS; w++)
        cache[w] = words[(size_t)uniform(0, (double)choices)];
    expect_near(least_gap(scene, (char *)cache), wanted, 1e-6);
}

LOOP_TEST(no_cache_changes_a_gap, ABUT_COUNT(keepers))
{
    seed((uint64_t)_i);
    abut_scene *scene = load(text("%s%s%s", pipeline(keepers[_i].method, 1, 0, "nullptr"),
                                  frame("A", abut_zero(), random_turn(), keepers[_i].model),
                                  frame("B", abut_zero(), random_turn(), keepers[_i].model)));
    abut_state *moving = state_of(scene, "B");
    for (int k = 0; k < POSES; k++) {
        moving->x[0] = abut_scale(uniform(0.7, 1.2), random_direction());
        moving->q[0] = random_turn();
        expect(abut_call(context_with(1), compare, scene) == ABUT_OK);
    }
}
END_TEST
