/* Sums of spherical harmonics, and integrals over the sphere. */
#include "harmonic.h"

/* A harmonic is a polynomial in z, times (x + i y)^m. For n = m, that is the constant `rise`. */
series series_make(uint32_t degree)
{
    const series shape = {degree, ABUT_NEW(term, (size_t)(degree + 1) * (degree + 1))};
    for (uint32_t m = 0; m <= degree; m++) {
        term_of(&shape, m, m)->rise =
            m == 0 ? 1 / sqrt(4 * ABUT_PI) : -sqrt((2.0 * m + 1) / (2 * m)) * term_of(&shape, m - 1, m - 1)->rise;
        for (uint32_t n = m + 1; n <= degree; n++) {
            term *at = term_of(&shape, n, m);
            at->rise = sqrt((4.0 * n * n - 1) / (n * n - m * m));
            at->fall = n > m + 1 ? at->rise / at[-1].rise : 0;
        }
    }
    return shape;
}

/* Advances Legendre's recurrence to a term's polynomial, from those of the two degrees before it. */
static inline void next_degree(const term *to, double z, double *value, double *before)
{
    const double next = to->rise * z * *value - to->fall * *before;
    *before = *value;
    *value = next;
}

/* Multiplies by x + i y. */
static inline void times_xy(abut_vec3 direction, double *real, double *imaginary)
{
    const double product = *real * direction.x - *imaginary * direction.y;
    *imaginary = *real * direction.y + *imaginary * direction.x;
    *real = product;
}

static void sum_degrees(const series *shape, double z, latitude *cache)
{
    cache->known = true;
    cache->z = z;
    for (uint32_t m = 0; m <= shape->degree; m++) {
        const term *terms = term_of(shape, m, m);
        double value = terms->rise, before = 0, sums[2][2] = {{value * terms->real, value * terms->imaginary}};
        for (uint32_t k = 1; k <= shape->degree - m; k++) {
            next_degree(&terms[k], z, &value, &before);
            sums[k % 2][0] += value * terms[k].real;
            sums[k % 2][1] += value * terms[k].imaginary;
        }
        memcpy(cache->sums[m], sums, sizeof sums);
    }
}

double series_radius(const series *shape, abut_vec3 direction, latitude *last)
{
    if (!last->known || last->z != fabs(direction.z))
        sum_degrees(shape, fabs(direction.z), last);
    const double side = copysign(1, direction.z);
    double real = 0, imaginary = 0;
    for (uint32_t m = shape->degree + 1; m-- > 0;) {
        times_xy(direction, &real, &imaginary);
        real += last->sums[m][0][0] + side * last->sums[m][1][0];
        imaginary += last->sums[m][0][1] + side * last->sums[m][1][1];
    }
    return real;
}

/* Each term gains the conjugate of its harmonic. */
void series_project(series *shape, const ray *along, double radius)
{
    double real = radius * along->weight, imaginary = 0;
    for (uint32_t m = 0; m <= shape->degree; m++) {
        double value = (m > 0 ? 2 : 1) * term_of(shape, m, m)->rise, before = 0;
        for (uint32_t n = m; n <= shape->degree; n++) {
            term *at = term_of(shape, n, m);
            if (n > m)
                next_degree(at, along->direction.z, &value, &before);
            at->real += value * real;
            at->imaginary -= value * imaginary;
        }
        times_xy(along->direction, &real, &imaginary);
    }
}

/* A Gauss-Legendre point: root k of Legendre's polynomial, by Newton's method. Sets its weight. */
static double gauss_point(uint32_t k, uint32_t count, double *weight)
{
    double z = cos(ABUT_PI * (k + 0.75) / (count + 0.5)), slope = 1;
    for (uint32_t iteration = 0; iteration < 6; iteration++) {
        double value = 1, before = 0;
        for (uint32_t n = 1; n <= count; n++) {
            const double next = ((2 * n - 1) * z * value - (n - 1) * before) / n;
            before = value;
            value = next;
        }
        slope = count * (z * value - before) / (z * z - 1);
        z -= value / slope;
    }
    *weight = 2 / ((1 - z * z) * slope * slope);
    return z;
}

const ray *rays_make(uint32_t degree, size_t *count)
{
    const uint32_t rings = degree / 2 + 1, around = degree + 1;
    *count = (size_t)rings * around;
    ray *rays = ABUT_SCRATCH(ray, *count);
    for (uint32_t ring = 0; ring < rings; ring++) {
        double weight = 0;
        const double z = gauss_point(ring, rings, &weight), girth = sqrt(1 - z * z);
        for (uint32_t k = 0; k < around; k++) {
            const double angle = 2 * ABUT_PI * (k + 0.37) / around;
            rays[ring * around + k] = (ray){{girth * cos(angle), girth * sin(angle), z}, 2 * ABUT_PI * weight / around};
        }
    }
    return rays;
}

/* Integrates by quadrature. The integrand of highest degree is r^5 times a square of the direction. */
abut_bulk series_bulk(const series *shape)
{
    size_t count = 0;
    const ray *rays = rays_make(5 * shape->degree + 2, &count);
    abut_bulk sum = {0};
    latitude last = {0};
    for (const ray *along = rays; along < rays + count; along++) {
        const double r = series_radius(shape, along->direction, &last), cube = along->weight * r * r * r;
        sum.volume += cube / 3;
        sum.centroid = abut_madd(sum.centroid, cube * r / 4, along->direction);
        sum.inertia = abut_mat_madd(sum.inertia, cube * r * r / 5, abut_point_inertia(along->direction));
    }
    const abut_vec3 centroid = abut_scale(1 / sum.volume, sum.centroid);
    return (abut_bulk){sum.volume, abut_add(shape->centre, centroid),
                       abut_mat_madd(sum.inertia, -sum.volume, abut_point_inertia(centroid))};
}
