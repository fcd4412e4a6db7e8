/* Coal's distance and overlap, for the benchmarks of pair queries and of meshes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

typedef struct triangle_mesh {
    double (*points)[3];
    uint32_t (*triangles)[3];
    size_t point_count, triangle_count;
} triangle_mesh;

typedef struct coal_meshes coal_meshes;

coal_meshes *coal_meshes_make(const triangle_mesh *a, const triangle_mesh *b);
void coal_meshes_pose(coal_meshes *meshes, const pose *of_a, const pose *of_b, size_t count);
/* The distance at one of those poses, which is at most 0 where the meshes cross. */
double coal_meshes_distance(coal_meshes *meshes, size_t index);
bool coal_meshes_overlap(coal_meshes *meshes, size_t index);
void coal_meshes_free(coal_meshes *meshes);

#ifdef __cplusplus
}
#endif
