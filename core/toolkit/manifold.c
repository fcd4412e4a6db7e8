/* The intersector for any two shapes that have a support function: true signed gaps, and whole manifolds. */
#include "minkowski.h"
#include "seams.h"

/* An edge or a face of a solid lies against a triangle when its slope to that is below this. */
#define LYING 0.01
/* The sines of a seam that lies in one plane, and of one that is no rim. */
#define FLAT 1e-7
#define GENTLE 0.7
/* Hits of two elements are one when they are nearer than this part of the solid's size. */
#define SAME 1e-5
#define ALL_BUT_SAME 1e-3
/* A depth that is less sure than this many tolerances is reported. */
#define DOUBTFUL 1000

/* A pair on its way to a manifold. Points are relative to the origin. */
typedef struct meeting {
    abut_vec3 origin;
    abut_convex a, b;
    abut_separation apart;
    bool on_mesh;             /* a is part of a mesh, and b a solid */
    bool turned;              /* the normal is that of a's face, in place of a direction that its neighbours hide */
    bool goes_on;             /* and the surface goes on there, so that the way out sideways bounds no depth */
    abut_separator *separate; /* NULL for GJK */
    void *cache;
} meeting;

/* Near the smaller element, so that a large one's rounding does not swamp it. */
static abut_vec3 choose_origin(const abut_pair *pair)
{
    const bool a_is_smaller = pair->a->typical_size < pair->b->typical_size;
    return abut_model_point(a_is_smaller ? pair->a : pair->b, a_is_smaller ? pair->i : pair->j, 0);
}

/* Returns false if the pair makes no contact. A triangle that is met in a hidden direction still offers its face. */
static bool respect_neighbours(meeting *pair)
{
    const abut_model *mesh = pair->a.model;
    const uint32_t element = pair->a.element;
    const abut_vec3 at = abut_add(pair->origin, pair->apart.on_a);
    const bool hidden = abut_mesh_hides(mesh, element, at, pair->apart.normal);
    if (hidden && pair->apart.distance < 0 && seam_is_kink(mesh, element, at))
        return true; /* the lines at a buried corner may all hide each other */
    if (mesh->arity < 3)
        return !hidden && !seam_is_smooth(mesh, element, at, FLAT);
    if (hidden) {
        const abut_vec3 face = abut_triangle_normal(
            abut_model_point(mesh, element, 0), abut_model_point(mesh, element, 1), abut_model_point(mesh, element, 2));
        pair->apart.normal = abut_dot(face, abut_sub(pair->b.inside, pair->a.inside)) >= 0 ? face : abut_neg(face);
        pair->turned = true;
        pair->goes_on = seam_is_smooth(mesh, element, at, GENTLE);
    }
    return true;
}

/* Whether a point of abut_convex_clip is a corner of b over the face of a. Where both faces lie flat, a's is the one
 * that cuts. */
static bool clip_is_corner_of_b(uint32_t feature)
{
    return feature % 2 == 0 && feature >= 4 && feature < 4 + 2 * ABUT_FACE_CORNERS;
}

/* Whether a point of the manifold would be there if the mesh had no seams. */
static bool is_real(const meeting *pair, const abut_hit *hit)
{
    if (clip_is_corner_of_b(hit->feature))
        return true;
    if (seam_is_smooth(pair->a.model, pair->a.element, abut_add(pair->origin, hit->on_a), FLAT))
        return false;
    if (!pair->turned)
        return true;
    const abut_vec3 lowest =
        abut_madd(abut_convex_support(&pair->b, abut_neg(hit->normal)), -pair->b.radius, hit->normal);
    const abut_vec3 rise = abut_sub(hit->on_b, lowest);
    return abut_dot(rise, hit->normal) <= LYING * abut_length(rise) + pair->apart.tolerance;
}

/* It takes the place of a clipped point that is all but the same, which would otherwise double the force there. */
static size_t add_deepest(const meeting *pair, abut_hit *found, size_t count)
{
    const abut_separation *apart = &pair->apart;
    const abut_vec3 on_a = abut_madd(apart->on_a, pair->a.radius, apart->normal);
    const double near = ALL_BUT_SAME * abut_min(pair->a.model->typical_size, pair->b.model->typical_size);
    size_t k = 0;
    while (k < count && abut_square(abut_sub(found[k].on_a, on_a)) > near * near)
        k++;
    found[k] = (abut_hit){on_a, abut_madd(apart->on_b, -pair->b.radius, apart->normal), apart->normal,
                          k < count ? found[k].feature : 0, 0};
    return count + (k == count);
}

static size_t find_manifold(meeting *pair, double reach, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const abut_separation *apart = &pair->apart;
    const double radii = pair->a.radius + pair->b.radius;
    if (pair->separate ? !pair->separate(&pair->a, &pair->b, reach + radii, pair->cache, &pair->apart)
                       : !abut_convex_separate(&pair->a, &pair->b, reach + radii, &pair->apart))
        return 0;
    const double gap = apart->distance - radii, rounding = apart->tolerance / 1024;
    if (gap > reach + rounding || (pair->on_mesh && !respect_neighbours(pair)))
        return 0;

    /* The depth of a round side is found less exactly, and would add a point in each triangle that it lies across. */
    const double as_deep = pair->on_mesh && pair->a.model->count > 1 ? 1024 * apart->tolerance : rounding;
    size_t count = 0;
    bool has_deepest = pair->turned;
    const size_t clipped = abut_convex_clip(&pair->a, &pair->b, apart->normal, found);
    for (size_t k = 0; k < clipped; k++) {
        const double own = abut_hit_gap(&found[k]);
        if (own > reach + rounding || (own < gap - apart->tolerance && !pair->goes_on))
            continue;
        has_deepest |= own <= gap + as_deep;
        if (!pair->on_mesh || is_real(pair, &found[k]))
            found[count++] = found[k];
    }
    return has_deepest ? count : add_deepest(pair, found, count);
}

/* A solid's own points keep their features as they cross a mesh. */
static uint32_t feature_on_mesh(const abut_convex *solid, uint32_t feature)
{
    if (!solid->model->shape->face)
        return ABUT_ROAMING;
    return feature == 0 || clip_is_corner_of_b(feature) ? feature | ABUT_ROAMING : feature;
}

/* Of two meshes, a loose line or point, or a lone triangle, counts as a solid against the other's triangles. */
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
    meeting met; /* an initialiser would clear it first, which is slow */
    met.origin = origin;
    met.a = convex_of(swap ? pair->b : pair->a, swap ? pair->j : pair->i, origin);
    met.b = convex_of(swap ? pair->a : pair->b, swap ? pair->i : pair->j, origin);
    met.on_mesh = on_mesh;
    met.turned = met.goes_on = false;
    met.apart.error = met.apart.tolerance = 0;
    met.separate = separate;
    met.cache = separate ? abut_hits_cache(hits, pair) : NULL;
    abut_hit found[ABUT_MANIFOLD_POINTS];
    const size_t count = find_manifold(&met, abut_reach(hits, pair), found);
    if (count > 0 && met.apart.distance < 0 && met.apart.error > DOUBTFUL * met.apart.tolerance)
        abut_pair_doubt(pair, met.apart.error);
    for (const abut_hit *own = found; own < found + count; own++) {
        const abut_hit hit = {abut_add(swap ? own->on_b : own->on_a, origin),
                              abut_add(swap ? own->on_a : own->on_b, origin),
                              swap ? abut_neg(own->normal) : own->normal,
                              on_solid ? feature_on_mesh(&met.b, own->feature) : own->feature, 0};
        if (!on_solid || !abut_mesh_repeats(hits, pair, &hit, SAME * abut_distance(own->on_b, met.b.inside)))
            abut_hits_add(hits, pair, hit);
    }
}

void abut_convex_collide(const abut_pair *pair, abut_hits *hits)
{
    abut_convex_collide_by(pair, hits, NULL);
}
