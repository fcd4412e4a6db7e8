/* The intersector for any two shapes that have a support function: true signed gaps, and whole manifolds. */
#include "manifold.h"
#include "culling.h"
#include "geometry/minkowski.h"
#include "world/convex.h"

/* Merge distances, as fractions of the solid's size: for hits of two elements, and for the deepest point. */
#define SAME_HIT 1e-5
#define SAME_POINT 1e-3
/* A depth whose error bound exceeds this many tolerances is reported. */
#define MAX_ERROR 1000

/* An origin near the smaller element, so that the larger one's rounding does not swamp it. */
static abut_vec3 choose_origin(const abut_pair *pair)
{
    const bool a_is_smaller = pair->a->typical_size < pair->b->typical_size;
    return abut_model_point(a_is_smaller ? pair->a : pair->b, a_is_smaller ? pair->i : pair->j, 0);
}

/* Whether a line or a point of a mesh leaves the contact to its neighbours. */
static bool leaves_to_neighbours(const convex_pair *pair)
{
    const abut_model *mesh = pair->a.model;
    const uint32_t element = pair->a.element;
    const abut_vec3 at = abut_add(pair->origin, pair->apart.on_a);
    const bool hidden = abut_mesh_hides(mesh, element, at, pair->apart.normal);
    if (hidden && pair->apart.distance < 0 && seam_is_kink(mesh, element, at))
        return false; /* the lines at a buried corner may all hide each other */
    return hidden || seam_is_smooth(mesh, element, at, SEAM_FLAT);
}

/* The deepest point replaces a clipped point that nearly coincides with it, which would double the force there. */
size_t manifold_add_deepest(const convex_pair *pair, abut_hit deepest, abut_hit *found, size_t count)
{
    const double near = SAME_POINT * abut_min(pair->a.model->typical_size, pair->b.model->typical_size);
    size_t k = 0;
    while (k < count && abut_square(abut_sub(found[k].on_a, deepest.on_a)) > near * near)
        k++;
    deepest.feature = k < count ? found[k].feature : 0;
    k -= k == ABUT_MANIFOLD_POINTS;
    found[k] = deepest;
    return count + (k == count);
}

size_t manifold_along_separation(const convex_pair *pair, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const abut_separation *apart = &pair->apart;
    const double gap = pair_gap(pair), rounding = apart->tolerance / 1024;
    /* The depth of a round side is found less exactly, and would add a point in each triangle that it lies across. */
    const double as_deep = pair->on_mesh && pair->a.model->count > 1 ? 1024 * apart->tolerance : rounding;
    size_t count = 0;
    bool has_deepest = false;
    const size_t clipped = abut_convex_clip(&pair->a, &pair->b, apart->normal, found);
    for (size_t k = 0; k < clipped; k++) {
        const double point_gap = abut_hit_gap(&found[k]);
        if (point_gap > pair->reach + rounding || point_gap < gap - apart->tolerance)
            continue;
        if (pair->on_mesh && is_on_flat_seam(pair, &found[k]))
            continue;
        has_deepest |= point_gap <= gap + as_deep;
        found[count++] = found[k];
    }
    return has_deepest ? count : manifold_add_deepest(pair, closest_hit(pair), found, count);
}

static size_t find_manifold(convex_pair *pair, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    if (pair->on_mesh && is_surface(pair->a.model))
        return facet_manifold(pair, found);
    if (!pair_separate(pair) || (pair->on_mesh && pair->a.model->arity < 3 && leaves_to_neighbours(pair)))
        return 0;
    return manifold_along_separation(pair, found);
}

/* Marks the solid's own points as roaming, so that they keep their feature ids as they cross a mesh. */
static uint32_t feature_on_mesh(const abut_convex *solid, uint32_t feature)
{
    if (!solid->model->shape->face)
        return ABUT_ROAMING;
    return feature == 0 || clip_is_corner_of_b(feature) ? feature | ABUT_ROAMING : feature;
}

/* The model of higher rank acts as the mesh. A loose line or point, or a lone triangle, counts as a solid against
 * another mesh's triangles. */
static uint32_t rank_as_mesh(const abut_model *model)
{
    return !model->shape->mesh ? 0 : model->arity == 3 && model->count > 1 ? 2 : 1;
}

void abut_convex_collide_by(const abut_pair *pair, abut_hits *hits, abut_separator *separate)
{
    const abut_vec3 origin = choose_origin(pair);
    const bool on_mesh = rank_as_mesh(pair->a) != rank_as_mesh(pair->b),
               swap = rank_as_mesh(pair->a) < rank_as_mesh(pair->b);
    const bool on_solid = pair->a->shape->mesh != pair->b->shape->mesh;
    convex_pair convex; /* an initialiser would clear it first, which is slow */
    convex.origin = origin;
    convex.a = convex_of(swap ? pair->b : pair->a, swap ? pair->j : pair->i, origin);
    convex.b = convex_of(swap ? pair->a : pair->b, swap ? pair->i : pair->j, origin);
    convex.on_mesh = on_mesh;
    convex.reach = abut_reach(hits, pair);
    convex.apart.distance = convex.apart.error = convex.apart.tolerance = 0;
    convex.separate = separate;
    convex.cache = separate ? abut_hits_cache(hits, pair) : NULL;
    abut_hit found[ABUT_MANIFOLD_POINTS];
    const size_t count = find_manifold(&convex, found);
    if (count > 0 && convex.apart.distance < 0 && convex.apart.error > MAX_ERROR * convex.apart.tolerance)
        abut_pair_doubt(pair, convex.apart.error);
    for (const abut_hit *point = found; point < found + count; point++) {
        const abut_hit hit = {abut_add(swap ? point->on_b : point->on_a, origin),
                              abut_add(swap ? point->on_a : point->on_b, origin),
                              swap ? abut_neg(point->normal) : point->normal,
                              on_solid ? feature_on_mesh(&convex.b, point->feature) : point->feature, 0};
        if (!on_solid || !abut_mesh_repeats(hits, pair, &hit, SAME_HIT * abut_distance(point->on_b, convex.b.inside)))
            abut_hits_add(hits, pair, hit);
    }
}

void abut_convex_collide(const abut_pair *pair, abut_hits *hits)
{
    abut_convex_collide_by(pair, hits, NULL);
}

static bool is_facet_and_solid(const abut_pair *pair)
{
    const abut_model *mesh = pair->b->shape->mesh ? pair->b : pair->a;
    return pair->a->shape->mesh != pair->b->shape->mesh && is_surface(mesh) && !mesh->radius;
}

/* Whether such a pair's solid is plainly beyond the triangle's reach. The triangles near one solid follow each other,
 * so its vertices are placed once. */
static bool is_culled(const abut_pair *pair, const abut_hits *hits, placed_vertices *solid)
{
    const bool swap = pair->b->shape->mesh;
    const abut_model *mesh = swap ? pair->b : pair->a, *other = swap ? pair->a : pair->b;
    if (solid->model != other || solid->element != (swap ? pair->i : pair->j))
        vertices_place(solid, other, swap ? pair->i : pair->j);
    return solid->count > 0 && triangle_is_beyond(solid, mesh, swap ? pair->j : pair->i, abut_reach(hits, pair));
}

_Static_assert(sizeof(warm_start) <= ABUT_CONVEX_CACHE, "a pair's cache holds a warm start");

void abut_convex_collide_all(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    placed_vertices solid;
    solid.model = NULL;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++)
        if (!is_facet_and_solid(pair))
            abut_convex_collide_by(pair, hits, convex_track);
        else if (!is_culled(pair, hits, &solid))
            abut_convex_collide_by(pair, hits, facet_separate);
}
