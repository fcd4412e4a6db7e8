/* Coal's signed distance, for the benchmark of pair queries. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { HULL_POINTS = 24 };

typedef enum solid_kind { SPHERE, CAPSULE, BOX, CYLINDER, HULL, ELLIPSOID, SOLID_KINDS } solid_kind;

/* The capsule and the cylinder lie along y, with half[0] as their radius. */
typedef struct specimen {
    solid_kind kind;
    double half[3];
    double points[HULL_POINTS][3];
} specimen;

/* A position, then a quaternion with w last. */
typedef struct pose {
    double at[7];
} pose;

typedef struct coal_pairs coal_pairs;

coal_pairs *coal_make(const specimen *a, const specimen *b, const pose *of_a, const pose *of_b, size_t count);
/* Sets the tolerances of its searches, which start at 1e-6. */
void coal_tighten(coal_pairs *pairs, double tolerance);
void coal_query(coal_pairs *pairs, double *gaps);
void coal_free(coal_pairs *pairs);

#ifdef __cplusplus
}
#endif
