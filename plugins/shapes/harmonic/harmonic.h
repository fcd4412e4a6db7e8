/* Star-shaped grains, whose radius in each direction is a sum of spherical harmonics (Garboczi 2002). */
#pragma once

#include <abut/abut.h>

enum { MAX_DEGREE = 64 };

/* A term of degree n and order m >= 0, which stands for that of -m too. */
typedef struct term {
    double real, imaginary;
    double rise, fall; /* the weights of the two degrees before it, in Legendre's recurrence */
} term;

/* The radius about a centre: the sum of the real parts of each term times its harmonic. Those are orthonormal, with the
 * phase of Condon and Shortley. */
typedef struct series {
    uint32_t degree;
    term *terms;
    abut_vec3 centre;
} series;

static inline term *term_of(const series *shape, uint32_t n, uint32_t m)
{
    return &shape->terms[(size_t)m * (shape->degree + 1) + n];
}

/* A point of a quadrature rule on the sphere. */
typedef struct ray {
    abut_vec3 direction;
    double weight;
} ray;

/* A cache of the sums over the degrees, which all directions of one |z| share. Start it as zeros. */
typedef struct latitude {
    bool known;
    double z;
    double sums[MAX_DEGREE + 1][2][2]; /* for each order, even and odd in z, real and imaginary */
} latitude;

/* series.c */
series series_make(uint32_t degree);
/* The radius in a unit direction. It is far quicker when |z| is that of the call which filled `last`. */
double series_radius(const series *shape, abut_vec3 direction, latitude *last);
/* Adds one quadrature sample of the radius to each coefficient. */
void series_project(series *shape, const ray *along, double radius);
/* A quadrature rule that is exact for polynomials up to this degree, in scratch memory. */
const ray *rays_make(uint32_t degree, size_t *count);
abut_bulk series_bulk(const series *shape);

/* sources.c. Errors are reported at `filename`. A degree of ABUT_NONE keeps all that the file has. */
bool series_read(const abut_component *reader, uint32_t degree, series *shape);
/* Fits a series to a mesh, and raises *error to the greatest difference of their radii. */
bool series_fit(const abut_component *reader, uint32_t degree, series *shape, double *error);
/* A random series of mean radius 1. Entry k of the spectrum is the root mean square of degree k + 2. */
series series_draw(const abut_reals *spectrum, uint64_t seed);

/* A series, tabulated for quick queries. */
typedef struct grain {
    abut_vec3 centre;
    uint32_t cells;     /* along each side of a cube map */
    double (*knots)[4]; /* at their corners: the radius, its two derivatives and the mixed one */
    double min_radius, max_radius;
    double reach;    /* the bounding radius about the frame's origin */
    double steepest; /* the greatest secant between a ray and the normal */
    abut_surface surface;
    abut_nodes nodes;
    abut_bulk bulk;
} grain;

/* grain.c */
/* Tabulates a series. NULL if its least radius is below `waist` times its greatest. */
const grain *grain_make(const series *from, double waist);
double grain_distance(const grain *body, abut_vec3 point, abut_vec3 *normal);
/* An abut_level_set: the height over the tangent plane where the ray to the point leaves the grain. */
double grain_height(const void *data, abut_vec3 point, abut_vec3 *normal);
double grain_clearance(const grain *body, abut_vec3 point);
