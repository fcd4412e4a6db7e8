/* The kernels for cylinders, against the closed form of a gap along a direction, and against GJK and EPA. */
#include "tests/support.h"

#include <stdio.h>

enum { PAIRS = 400 };

typedef enum posing { ANYHOW, SLENDER, LEVEL, ALL_BUT_LEVEL, POSINGS } posing;

/* A cylinder lies along y, and its radius is half.x. */
typedef struct piece {
    bool is_box;
    abut_vec3 centre, half;
    abut_quat turn;
} piece;

static double reach_along(const piece *own, abut_vec3 direction)
{
    const abut_vec3 d = abut_times(own->half, abut_unrotate(own->turn, direction));
    return abut_dot(own->centre, direction) + fabs(d.y) + (own->is_box ? fabs(d.x) + fabs(d.z) : hypot(d.x, d.z));
}

static double height_of(const piece *own, abut_vec3 point)
{
    const abut_vec3 p = abut_unrotate(own->turn, abut_sub(point, own->centre)), half = own->half;
    return fmax(fabs(p.y) - half.y,
                own->is_box ? fmax(fabs(p.x) - half.x, fabs(p.z) - half.z) : hypot(p.x, p.z) - half.x);
}

static double whole(double low, double high)
{
    return floor(uniform(low, high + 1));
}

/* Level pieces lie on a lattice, with quarter and eighth turns, and some have no length or radius. */
static piece random_piece(bool is_box, posing how, double size)
{
    double half[3], at[3];
    for (size_t k = 0; k < 3; k++) {
        half[k] = how == ANYHOW    ? uniform(0.3, 1)
                  : how == SLENDER ? pow(10, uniform(-2, 0.3))
                                   : ceil(uniform(-0.1, 2)) / 2;
        at[k] = how == ANYHOW ? uniform(-1, 1) : how == SLENDER ? uniform(-0.4, 0.4) : whole(-2, 2) / 2;
    }
    piece own = {is_box, abut_vec(at[0], at[1], at[2]), abut_vec(half[0], half[1], half[is_box ? 2 : 0]),
                 random_turn()};
    if (how >= LEVEL) {
        const double pitch = whole(0, 3) * ABUT_PI / 2, jitter = how == LEVEL ? 0 : pow(10, uniform(-14, 0));
        own.turn = abut_quat_euler(abut_vec(pitch, whole(0, 7) * ABUT_PI / 4, 0));
        own.turn = abut_quat_advance(own.turn, random_vector(jitter));
        own.centre = abut_add(own.centre, random_vector(how == LEVEL ? 0 : pow(10, uniform(-14, 0))));
    }
    own.centre = abut_scale(size, own.centre);
    own.half = abut_scale(size, own.half);
    return own;
}

static const char *node_of(const char *name, const piece *pieces)
{
    enum { ROOM = 200 * PAIRS };
    char *lists[3] = {kept(ROOM, 1), kept(ROOM, 1), kept(ROOM, 1)};
    int used[3] = {0};
    for (const piece *p = pieces; p < pieces + PAIRS; p++) {
        used[0] += sprintf(lists[0] + used[0], "%s %.17g %.17g %.17g %.17g ", vector_text(p->centre), p->turn.x,
                           p->turn.y, p->turn.z, p->turn.w);
        used[1] += sprintf(lists[1] + used[1], "%s ", p->is_box ? vector_text(p->half) : text("%.17g", p->half.x));
        used[2] += sprintf(lists[2] + used[2], "%.17g ", 2 * p->half.y);
    }
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s'/>%s</Node>", name, lists[0],
                pieces->is_box ? text("<OBBCollisionModel extents='%s'/>", lists[1])
                               : text("<CylinderCollisionModel radii='%s' heights='%s'/>", lists[1], lists[2]));
}

static void expect_right(const abut_hits *hits, const abut_pair *pair, const piece *a, const piece *b, double size)
{
    const abut_convex first = abut_convex_make(pair->a, pair->i, abut_zero()),
                      second = abut_convex_make(pair->b, pair->j, abut_zero());
    abut_separation general;
    expect(abut_convex_separate(&first, &second, INFINITY, &general) && hits->found.count > 0);
    const abut_hit *deepest = NULL;
    double least = INFINITY;
    for (size_t k = 0; k < hits->found.count; k++) {
        const abut_hit *hit = &hits->found.at[k].hit;
        const double gap = abut_dot(abut_sub(hit->on_b, hit->on_a), hit->normal);
        deepest = gap < least ? hit : deepest;
        least = fmin(gap, least);
    }
    expect(deepest);
    expect_near(abut_length(deepest->normal), 1, 1e-12);
    expect_near(least, -reach_along(a, deepest->normal) - reach_along(b, abut_neg(deepest->normal)), 1e-6 * size);
    expect(least > general.distance - 1e-7 * size);
    expect_near(height_of(a, deepest->on_a), 0, 1e-5 * size);
    expect_near(height_of(b, deepest->on_b), 0, 1e-5 * size);
}

LOOP_TEST(a_cylinders_gap_is_the_greatest_along_any_direction, 3 * 2 * POSINGS)
{
    seed((uint64_t)_i);
    const double size = (double[]){1, 1e-4, 1e3}[_i % 3];
    piece *pieces[2] = {kept(PAIRS, sizeof(piece)), kept(PAIRS, sizeof(piece))};
    for (size_t k = 0; k < 2 * (size_t)PAIRS; k++)
        pieces[k % 2][k / 2] = random_piece(k % 2 && _i / 3 % 2, (posing)(_i / 6 % POSINGS), size);
    abut_scene *scene = load(text("%s%s%s", pipeline("ExactIntersection", 9 * size, 0, "nullptr"),
                                  node_of("A", pieces[0]), node_of("B", pieces[1])));
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    const abut_component *method = abut_find(abut_scene_root(scene), ABUT_METHOD_ID, ABUT_DOWN);
    const abut_cell cell = abut_cell_find(context_with(1), method->type, models[0]->shape, models[1]->shape);
    expect(!cell.swapped && strcmp(cell.intersector->shape_a, "Cylinder") == 0);
    for (uint32_t k = 0; k < PAIRS; k++) {
        abut_found found[ABUT_MANIFOLD_POINTS + 1];
        abut_hits hits = {method->self, {found, 0, ABUT_COUNT(found)}};
        const abut_pair pair = {models[0], models[1], k, k, k};
        cell.intersector->collide(&pair, 1, &hits);
        expect_right(&hits, &pair, &pieces[0][k], &pieces[1][k], size);
    }
}
END_TEST
