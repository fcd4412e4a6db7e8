#include "ovals.h"

#include <stdio.h>

enum { BATCH = 1000, SCATTERED = 120, STARTS = 5 };

void random_ovals(oval pair[2], double most_ratio, double least_exponent, double most_exponent)
{
    const double kind = uniform(0, 1), size = pow(10, uniform(-2, 2));
    for (size_t k = 0; k < 2; k++) {
        const double scale = size * uniform(0.3, 1);
        double r[3];
        for (size_t c = 0; c < 3; c++)
            r[c] = scale * pow(most_ratio, -(uniform(0, 1) < 0.3 ? floor(uniform(0, 2)) : uniform(0, 1)));
        pair[k] = (oval){abut_zero(), {r[0], r[1], r[2]}, random_turn(), 2, 2};
        if (kind < 0.1)
            pair[k].turn =
                abut_quat_from_rotvec(abut_vec_from((uint32_t)uniform(0, 3), ABUT_PI / 2 * floor(uniform(0, 2)), 0, 0));
        if (most_exponent > 0) {
            pair[k].n1 = least_exponent * pow(most_exponent / least_exponent, uniform(0, 1));
            pair[k].n2 = least_exponent * pow(most_exponent / least_exponent, uniform(0, 1));
        }
    }
    const abut_vec3 way = kind < 0.05 ? abut_vec(0, 1, 0) : random_direction();
    const double reach = abut_length(pair[0].radii) + abut_length(pair[1].radii);
    pair[1].centre = abut_scale(uniform(0, 1) < 0.01 ? 0 : 1.2 * reach * pow(uniform(0, 1), 2), way);
}

abut_scene *measure_ovals(const abut_context *context, const oval *shapes, size_t pairs)
{
    char *xml = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&xml, &size);
    const oval *end = shapes + 2 * pairs;
    expect(out);
    fputs("<Node><MechanicalObject template='Rigid3d' position='", out);
    for (const oval *s = shapes; s < end; s++)
        fprintf(out, "%.17g %.17g %.17g %.17g %.17g %.17g %.17g\n", s->centre.x, s->centre.y, s->centre.z, s->turn.x,
                s->turn.y, s->turn.z, s->turn.w);
    fputs(shapes->n1 == 2 ? "'/><EllipsoidCollisionModel radii='" : "'/><SuperquadricCollisionModel exponents='", out);
    for (const oval *s = shapes; s < end && shapes->n1 != 2; s++)
        fprintf(out, "%.17g %.17g\n%s", s->n1, s->n2, s + 1 == end ? "' radii='" : "");
    for (const oval *s = shapes; s < end; s++)
        fprintf(out, "%.17g %.17g %.17g\n", s->radii.x, s->radii.y, s->radii.z);
    fputs("'/></Node>", out);
    fclose(out);
    abut_scene *scene = NULL;
    expect(abut_scene_parse(context, "ovals.scn", xml,
                            &(abut_load_options){.stage = "ExactIntersection", .unmoving = true}, &scene) == ABUT_OK);
    free(xml);
    expect(abut_scene_measure(scene, INFINITY, true) == ABUT_OK);
    return scene;
}

static double norm(double x, double y, double power)
{
    const double most = fmax(fabs(x), fabs(y));
    return power == 2 || most == 0 ? sqrt(x * x + y * y)
                                   : most * pow(1 + pow(fmin(fabs(x), fabs(y)) / most, power), 1 / power);
}

static double height(const oval *own, abut_vec3 way)
{
    const abut_vec3 m = abut_times(own->radii, abut_unrotate(own->turn, way));
    return norm(norm(m.x, m.y, own->n2 / (own->n2 - 1)), m.z, own->n1 / (own->n1 - 1));
}

static double gap_along(const oval pair[2], abut_vec3 way)
{
    return abut_dot(way, abut_sub(pair[1].centre, pair[0].centre)) - height(&pair[0], way) - height(&pair[1], way);
}

/* To first order, by the equation of the surface. */
static double off_surface(const oval *own, abut_vec3 point)
{
    const abut_vec3 p = abut_unrotate(own->turn, abut_sub(point, own->centre)), r = own->radii;
    const double flat = norm(p.x / r.x, p.y / r.y, own->n2), whole = norm(flat, p.z / r.z, own->n1),
                 lead = pow(flat / whole, own->n1 - 1);
    const abut_vec3 slope = {flat > 0 ? lead * pow(fabs(p.x / r.x) / flat, own->n2 - 1) / r.x : 0,
                             flat > 0 ? lead * pow(fabs(p.y / r.y) / flat, own->n2 - 1) / r.y : 0,
                             pow(fabs(p.z / r.z) / whole, own->n1 - 1) / r.z};
    return fabs(whole - 1) / abut_length(slope);
}

typedef struct guess {
    abut_vec3 way;
    double gap;
} guess;

static guess guess_at(const oval pair[2], abut_vec3 way)
{
    return (guess){abut_unit(way), gap_along(pair, abut_unit(way))};
}

static int by_gap(const void *a, const void *b)
{
    return (((const guess *)a)->gap < ((const guess *)b)->gap) - (((const guess *)a)->gap > ((const guess *)b)->gap);
}

/* The simplex method of Nelder and Mead. */
static double climb(const oval pair[2], guess from)
{
    const abut_vec3 u = abut_perpendicular(from.way);
    guess at[] = {from, guess_at(pair, abut_madd(from.way, 0.05, u)),
                  guess_at(pair, abut_madd(from.way, 0.05, abut_cross(from.way, u)))};
    for (int k = 0; k < 250 && abut_distance(at[0].way, at[1].way) + abut_distance(at[0].way, at[2].way) > 1e-8; k++) {
        for (size_t n = 0; n < 3; n++)
            if (at[n % 2].gap < at[n % 2 + 1].gap) {
                const guess held = at[n % 2];
                at[n % 2] = at[n % 2 + 1];
                at[n % 2 + 1] = held;
            }
        const abut_vec3 middle = abut_lerp(at[0].way, at[1].way, 0.5);
        const guess turned = guess_at(pair, abut_lerp(middle, at[2].way, -1));
        const guess other = guess_at(pair, abut_lerp(middle, at[2].way,
                                                     turned.gap > at[0].gap   ? -2
                                                     : turned.gap > at[2].gap ? -0.5
                                                                              : 0.5));
        if (fmax(turned.gap, other.gap) > at[2].gap) {
            at[2] = other.gap > turned.gap ? other : turned;
            continue;
        }
        for (size_t n = 1; n < 3; n++)
            at[n] = guess_at(pair, abut_lerp(at[0].way, at[n].way, 0.5));
    }
    return fmax(at[0].gap, fmax(at[1].gap, at[2].gap));
}

/* From the best few of the shapes' axes, their cross products and scattered directions. */
static double search(const oval pair[2])
{
    guess all[15 + SCATTERED];
    abut_vec3 axes[6];
    for (uint32_t k = 0; k < 6; k++)
        axes[k] = abut_rotate(pair[k / 3].turn, abut_vec_from(k % 3, 1, 0, 0));
    for (size_t k = 0; k < ABUT_COUNT(all); k++) {
        const abut_vec3 any = random_direction(),
                        way = k < 6    ? axes[k]
                              : k < 15 ? abut_unit_or(abut_cross(axes[k % 3], axes[1 + k / 3]), any)
                                       : any;
        all[k] = guess_at(pair, abut_dot(way, pair[1].centre) < 0 ? abut_neg(way) : way);
    }
    qsort(all, ABUT_COUNT(all), sizeof *all, by_gap);
    double best = -INFINITY;
    for (size_t k = 0; k < STARTS; k++)
        best = fmax(best, climb(pair, all[k * (k + 1) / 2]));
    return best;
}

/* Where they are apart, the gap along the normal and the two points bound the distance from both sides. */
static void judge(const oval pair[2], const abut_contact *found, verdict *sum)
{
    const double size = abut_length(pair[0].radii) + abut_length(pair[1].radii);
    expect_near(abut_length(found->normal), 1, 1e-12);
    expect_vector(abut_madd(found->on_a, found->gap, found->normal), found->on_b, 1e-12 * size);
    sum->pairs++;
    sum->gap = fmax(sum->gap, fabs(gap_along(pair, found->normal) - found->gap) / size);
    sum->off = fmax(sum->off, fmax(off_surface(&pair[0], found->on_a), off_surface(&pair[1], found->on_b)) / size);
    if (found->gap > 0)
        return;
    const double better = (search(pair) - found->gap) / size;
    sum->overlapping++;
    sum->confirmed += fabs(better) < 1e-7;
    sum->better = fmax(sum->better, better);
}

void try_ovals(size_t pairs, double most_ratio, double least_exponent, double most_exponent, verdict *sum)
{
    const abut_context *context = context_with(1);
    oval *shapes = kept((size_t)2 * BATCH, sizeof *shapes);
    for (size_t done = 0; done < pairs; done += BATCH) {
        size_t count = pairs - done < BATCH ? pairs - done : BATCH, found = 0;
        for (size_t k = 0; k < count; k++)
            random_ovals(shapes + 2 * k, most_ratio, least_exponent, most_exponent);
        abut_scene *scene = measure_ovals(context, shapes, count);
        const abut_contact *contacts = abut_scene_contacts(scene, &found);
        expect(found == count);
        for (size_t k = 0; k < count; k++)
            judge(shapes + 2 * k, &contacts[k], sum);
        abut_scene_free(scene);
    }
}
