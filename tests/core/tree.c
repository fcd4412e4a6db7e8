/* The hierarchy of boxes, against testing every pair. */
#include "tests/support.h"

enum { MOST = 700 };

typedef struct trial {
    size_t counts[2];
    abut_box boxes[2][MOST];
    uint8_t seen[MOST][MOST];
} trial;

static void tally(void *data, const abut_overlap *overlaps, size_t count)
{
    trial *t = data;
    for (size_t k = 0; k < count; k++)
        t->seen[overlaps[k].a][overlaps[k].b]++;
}

/* On a coarse lattice, so that many bounds tie and touch. */
static void scatter(abut_box *boxes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            boxes[i].low[k] = (float)floor(uniform(0, 20));
            boxes[i].high[k] = boxes[i].low[k] + (float)floor(uniform(0, 3));
        }
}

static void compare(trial *t, size_t other)
{
    for (size_t i = 0; i < t->counts[0]; i++)
        for (size_t j = other ? 0 : i; j < t->counts[other]; j++) {
            const int wanted = (other || i != j) && abut_box_overlaps(&t->boxes[0][i], &t->boxes[other][j]);
            expect(t->seen[i][j] + (other ? 0 : t->seen[j][i]) == wanted);
        }
    memset(t->seen, 0, sizeof t->seen);
}

static void try_trees(void *data)
{
    trial *t = data;
    abut_tree trees[2] = {{0}};
    for (int round = 0; round < 3; round++) {
        for (int k = 0; k < 2; k++) {
            scatter(t->boxes[k], round == 1 ? t->counts[k] / 50 : t->counts[k]); /* a refit, then a rebuild */
            abut_tree_update(&trees[k], t->boxes[k], t->counts[k]);
        }
        for (size_t other = 0; other < 2; other++) {
            abut_tree_overlaps(&trees[0], 0, trees[0].leaves / 3, &trees[other], tally, t);
            abut_tree_overlaps(&trees[0], trees[0].leaves / 3, trees[0].leaves, &trees[other], tally, t);
            compare(t, other);
        }
        for (uint32_t i = 0; i < t->counts[0]; i++)
            abut_tree_query(&trees[1], &t->boxes[0][i], i, tally, t);
        compare(t, 1);
    }
}

static const size_t sizes[][2] = {{0, 5}, {1, 0}, {1, 1}, {8, 9}, {64, 65}, {513, 7}, {MOST, 512}};

LOOP_TEST(trees_find_each_overlap_once, ABUT_COUNT(sizes))
{
    trial *t = kept(1, sizeof *t);
    memcpy(t->counts, sizes[_i], sizeof t->counts);
    seed((uint64_t)_i);
    expect(abut_call(context_with(1), try_trees, t) == ABUT_OK);
}
END_TEST

TEST(boxes_are_rounded_outwards)
{
    for (int k = 0; k < 5000; k++) {
        const abut_vec3 p = random_vector(pow(10, uniform(-9, 9)));
        const double margin = k % 2 ? 0 : pow(10, uniform(-9, 9));
        const abut_box box = abut_box_make(p, p, margin);
        for (uint32_t axis = 0; axis < 3; axis++)
            expect((double)box.low[axis] <= abut_along(p, axis) - margin &&
                   (double)box.high[axis] >= abut_along(p, axis) + margin);
    }
}
END_TEST

static void compare_depths(void *data)
{
    (void)data;
    abut_box boxes[100];
    abut_tree tree = {0};
    seed(5);
    for (size_t i = 0; i < ABUT_COUNT(boxes); i++) {
        const abut_vec3 at = random_vector(10);
        boxes[i] = abut_box_make(at, at, 1);
    }
    abut_tree_update(&tree, boxes, ABUT_COUNT(boxes));
    const size_t widths[] = {1, 2, 13, 100, 0};
    for (uint32_t depth = 0, span = 512; depth < ABUT_COUNT(widths); depth++, span /= 8) {
        expect(abut_tree_width(&tree, depth) == widths[depth]);
        for (size_t n = 0; n < widths[depth]; n++) {
            abut_box around = abut_box_empty();
            for (size_t i = n * span; i < (n + 1) * span && i < ABUT_COUNT(boxes); i++)
                around = abut_box_join(&around, &boxes[tree.order[i]]);
            const abut_box box = abut_tree_box(&tree, depth, n);
            for (uint32_t axis = 0; axis < 3; axis++)
                expect(box.low[axis] == around.low[axis] && box.high[axis] == around.high[axis]);
        }
    }
}

TEST(each_box_of_a_depth_is_the_box_around_its_eight_below)
{
    abut_scene *scene = load("");
    expect(abut_scene_call(scene, compare_depths, NULL) == ABUT_OK);
}

static void shuffle_beside_an_outlier(void *data)
{
    (void)data;
    abut_box boxes[4096];
    abut_tree tree = {0};
    seed(6);
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < ABUT_COUNT(boxes); i++) {
            const abut_vec3 at = i == 0 ? abut_vec(1e12, 0, 0) : random_vector(8);
            boxes[i] = abut_box_make(at, at, 0);
        }
        abut_tree_update(&tree, boxes, ABUT_COUNT(boxes));
        size_t wide = 0;
        for (size_t leaf = 0; leaf < tree.leaves; leaf++) {
            const abut_box box = abut_tree_box(&tree, tree.levels - 1, leaf);
            wide += box.high[1] - box.low[1] > 8;
        }
        expect(wide < tree.leaves / 8);
    }
}

TEST(a_far_outlier_does_not_keep_a_spread_tree_from_being_built_anew)
{
    expect(abut_scene_call(load(""), shuffle_beside_an_outlier, NULL) == ABUT_OK);
}
END_TEST
