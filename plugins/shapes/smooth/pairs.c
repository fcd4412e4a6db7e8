/* The intersectors of smooth shapes with each other and with spheres. */
#include "smooth.h"

/* An error in the gap above this fraction of the pair's size is reported. */
#define MAX_ERROR 1e-8

/* A sphere's core is an ellipsoid of no size. */
static oval oval_of(const abut_convex *convex)
{
    const abut_model *model = convex->model;
    const double *n = model->shape == superquadric_type.functions ? exponents_of(model, convex->element) : NULL;
    return oval_make(convex->axes, model->half ? model->half[convex->element] : abut_zero(),
                     n && (n[0] != 2 || n[1] != 2) ? n : NULL);
}

/* The form of an ellipsoid that holds this one, grown all round by a margin. */
static abut_mat3 grown_form(const oval *shape, double margin)
{
    const double middle = (abut_min_coordinate(shape->radii) + abut_max_coordinate(shape->radii)) / 2;
    return abut_mat_madd(abut_mat_uniform(margin * (margin + middle)), 1 + margin / middle, oval_form(shape));
}

/* Two ellipsoids are apart if and only if their characteristic polynomial has two positive roots (Wang, Wang and Kim
 * 2001). In terms of their forms it is t c . adj(A + t B) c - (1 + t) det(A + t B), which is negative at 0 and at
 * infinity, so one positive value shows both roots. It is tried where its top would be if the ellipsoids touched along
 * *normal, which is replaced by a better guess. */
static bool has_two_roots(const abut_mat3 forms[2], abut_vec3 apart, abut_vec3 *normal)
{
    const double t =
        sqrt(abut_dot(*normal, abut_apply(forms[0], *normal)) / abut_dot(*normal, abut_apply(forms[1], *normal)));
    const abut_mat3 sum = abut_mat_madd(forms[0], t, forms[1]);
    const abut_mat3 adjugate = {abut_cross(sum.y, sum.z), abut_cross(sum.z, sum.x), abut_cross(sum.x, sum.y)};
    const abut_vec3 guess = abut_apply(adjugate, apart);
    *normal = abut_unit_or(guess, *normal);
    /* The last term covers the rounding of very thin shapes. */
    const double trace = sum.x.x + sum.y.y + sum.z.z;
    return t * abut_dot(apart, guess) > (1 + t) * (abut_dot(sum.x, adjugate.x) + 1e-14 * trace * trace * trace);
}

/* False if they are further apart than the limit. `last` is the normal of the last step, zero, or NULL. */
static bool separate_ellipsoids(const oval_pair *pair, double limit, abut_vec3 *last, common_normal *found,
                                double *error)
{
    const double margin = abut_min(limit, abut_length(pair->apart)) / 2;
    const abut_mat3 forms[] = {grown_form(&pair->a, margin), grown_form(&pair->b, margin)};
    const bool warm = last && abut_is_unit(*last);
    found->normal = warm ? *last : abut_unit_or(pair->apart, abut_vec(1, 0, 0));
    if (has_two_roots(forms, pair->apart, &found->normal))
        return false;
    found->normal = warm ? *last : found->normal;
    *error = newton_climb(pair, limit, found) && newton_is_global(pair, found) ? 0 : enclosing_search(pair, found);
    if (last)
        *last = found->normal;
    return found->gap <= limit;
}

static void two_ellipsoids(const abut_pair *pair, abut_hits *hits)
{
    const abut_vec3 centre = pair->a->state->x[pair->i], apart = abut_sub(pair->b->state->x[pair->j], centre);
    const double size = abut_max_coordinate(pair->a->half[pair->i]) + abut_max_coordinate(pair->b->half[pair->j]),
                 reach = abut_reach(hits, pair);
    if (abut_square(apart) > (size + reach) * (size + reach))
        return;
    const oval_pair both = {ellipsoid_of(pair->a, pair->i), ellipsoid_of(pair->b, pair->j), apart};
    common_normal found;
    double error = 0;
    if (!separate_ellipsoids(&both, reach + 1e-12 * size, abut_hits_cache(hits, pair), &found, &error))
        return;
    if (error > MAX_ERROR * size)
        abut_pair_doubt(pair, error);
    const abut_vec3 on_a = abut_add(centre, found.on_a);
    abut_hits_add(hits, pair, (abut_hit){on_a, abut_madd(on_a, found.gap, found.normal), found.normal, 0, 0});
}

ABUT_COLLIDE_EACH(ellipsoid_ellipsoid, two_ellipsoids)

static void ellipsoid_and_sphere(const abut_pair *pair, abut_hits *hits)
{
    const abut_vec3 centre = pair->b->state->x[pair->j];
    const abut_quat rotation = pair->a->state->q[pair->i];
    const double radius = pair->b->radius[pair->j];
    abut_vec3 normal;
    const double distance = ellipsoid_distance(
        pair->a->half[pair->i], abut_unrotate(rotation, abut_sub(centre, pair->a->state->x[pair->i])), &normal);
    normal = abut_rotate(rotation, normal);
    const abut_vec3 on_a = abut_madd(centre, -distance, normal), on_b = abut_madd(centre, -radius, normal);
    if (distance - radius <= abut_reach(hits, pair))
        abut_hits_add(hits, pair, (abut_hit){on_a, on_b, normal, 0, 0});
}

ABUT_COLLIDE_EACH(ellipsoid_sphere, ellipsoid_and_sphere)

static void to_separation(const abut_convex *a, const common_normal *local, abut_separation *found)
{
    found->on_a = abut_add(a->offset, local->on_a);
    found->on_b = abut_madd(found->on_a, local->gap, local->normal);
    found->normal = local->normal;
    found->distance = local->gap;
}

/* On a flat face the normal hardly changes, so Newton's method stalls there. GJK and EPA do not, and Newton's method
 * then polishes their result if it can. */
static bool fall_back(const abut_convex *a, const abut_convex *b, const oval_pair *pair, double limit,
                      abut_separation *found)
{
    if (!abut_convex_separate(a, b, limit, found))
        return false;
    common_normal local = {found->normal};
    const bool polished = newton_climb(pair, INFINITY, &local) && local.gap >= found->distance - found->tolerance;
    if (polished)
        to_separation(a, &local, found);
    if (polished && newton_is_global(pair, &local))
        found->error = 0;
    else if (found->error > 0.2 * found->tolerance || local.gap > found->distance + found->tolerance)
        abut_convex_refine(a, b, found);
    return true;
}

static bool separate_superquadrics(const abut_convex *a, const abut_convex *b, double limit, void *cache,
                                   abut_separation *found)
{
    const oval_pair pair = {oval_of(a), oval_of(b), abut_sub(b->inside, a->inside)};
    if (abut_length(pair.apart) > abut_length(pair.a.radii) + abut_length(pair.b.radii) + limit)
        return false;
    abut_vec3 cold = abut_zero(), *last = cache ? cache : &cold;
    common_normal local = {abut_unit_or(abut_is_unit(*last) ? *last : pair.apart, abut_vec(1, 0, 0))};
    *found = (abut_separation){.tolerance = 10 * TOLERANCE * oval_pair_size(&pair)};
    const double max_gap = limit + found->tolerance;
    if (!pair.a.exponents && !pair.b.exponents && b->model->half) {
        if (!separate_ellipsoids(&pair, max_gap, last, &local, &found->error))
            return false;
        to_separation(a, &local, found);
        return true;
    }
    const bool sure = newton_climb(&pair, max_gap, &local) && newton_is_global(&pair, &local);
    to_separation(a, &local, found);
    const bool near = local.gap <= max_gap && (sure || fall_back(a, b, &pair, limit, found));
    *last = found->normal;
    return near;
}

void superquadric_smooth(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    for (size_t k = 0; k < count; k++)
        abut_convex_collide_by(&pairs[k], hits, separate_superquadrics);
}
