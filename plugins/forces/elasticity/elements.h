/* Helpers for all finite elements. Elements are evaluated in packs of four, one in each SIMD lane. */
#pragma once

#include <abut/simd/geometry.h>

#include <abut/abut.h>

extern const abut_component_type tetrahedra_type, corotational_tetrahedra_type, hyperelastic_type, hexahedra_type,
    triangles_type, triangular_type;

/* elements.c */
/* Attaches a force field to its state, which must hold particles. NULL after an error. */
abut_state *elements_take_state(abut_component *component, abut_component *link);
/* A view of a topology's elements of one kind; the topology owns the corner indices. */
abut_cells elements_of(const abut_topology *mesh, abut_element kind);
/* Refuses a mesh with no elements of the kind, since the body would fall apart. */
bool elements_check_some(const abut_component *component, abut_cells cells);
/* Twice the index of edge (a, b) in the state's matrix, plus 1 if a > b, when the block must be transposed. */
uint32_t elements_edge(abut_state *state, uint32_t a, uint32_t b);
/* Warns of degenerate elements, which are left out. It is an error if all `count` are degenerate. */
void elements_report_flat(const abut_component *component, size_t flat, size_t first, size_t count);
/* The volume of a tetrahedron or the area of a triangle, with its points at x; 0 if it is flat. */
double simplex_size(const abut_cells *cells, size_t element, const abut_vec3 *x);
/* The tetrahedra or triangles that are not degenerate at x, in ascending order. Warns of the others. */
abut_indices simplices_with_size(const abut_component *component, const abut_cells *cells, const abut_vec3 *x);

/* The corners at the ends of a tetrahedron's edges. The first three are those of a triangle. */
static const uint8_t edge_ends[6][2] = {{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}};

/* The point indices and stiffness-block indices of four tetrahedra or triangles. */
typedef struct simplex_indices {
    uint32_t corners[4][4]; /* by corner, then lane */
    uint32_t edges[6][4];   /* from elements_edge, in the order of edge_ends */
} simplex_indices;

void simplex_indices_set(simplex_indices *out, uint32_t lane, abut_state *state, const abut_cells *cells, size_t index);

/* The edges from corner 0, as columns. A triangle's third is zero. */
LANES_INLINE mat3x4 edges_of(const simplex_indices *indices, const abut_vec3 *x, uint32_t corner_count)
{
    const vec3x4 origin = vec3x4_at(x, indices->corners[0]);
    return (mat3x4){
        vec3x4_sub(vec3x4_at(x, indices->corners[1]), origin), vec3x4_sub(vec3x4_at(x, indices->corners[2]), origin),
        corner_count == 4 ? vec3x4_sub(vec3x4_at(x, indices->corners[3]), origin) : (vec3x4){{0}, {0}, {0}}};
}

/* Corner 0's force or shape gradient, which balances those of corners 1 to 3. */
LANES_INLINE vec3x4 minus_sum(const vec3x4 v[4])
{
    return vec3x4_scale(double4_all(-1), vec3x4_add(vec3x4_add(v[1], v[2]), v[3]));
}

/* Adds four blocks of the stiffness at edges from elements_edge. */
LANES_INLINE void add_blocks(abut_mat3 *edges, const uint32_t coded[4], mat3x4 blocks)
{
    mat3x4_add_at(edges, (const uint32_t[]){coded[0] / 2, coded[1] / 2, coded[2] / 2, coded[3] / 2},
                  mat3x4_transpose_where(mask4_of_odd(coded), blocks));
}

LANES_INLINE double4 mat3x4_square(const mat3x4 *m)
{
    return vec3x4_dot(m->x, m->x) + vec3x4_dot(m->y, m->y) + vec3x4_dot(m->z, m->z);
}

LANES_INLINE mat3x4 mat3x4_scale(double4 s, mat3x4 m)
{
    return (mat3x4){vec3x4_scale(s, m.x), vec3x4_scale(s, m.y), vec3x4_scale(s, m.z)};
}

/* a b */
LANES_INLINE mat3x4 mat3x4_mul(const mat3x4 *a, mat3x4 b)
{
    return (mat3x4){mat3x4_apply(a, b.x), mat3x4_apply(a, b.y), mat3x4_apply(a, b.z)};
}

/* a^T b */
LANES_INLINE mat3x4 mat3x4_mul_transposed(const mat3x4 *a, const mat3x4 *b)
{
    return (mat3x4){mat3x4_apply_transposed(a, b->x), mat3x4_apply_transposed(a, b->y),
                    mat3x4_apply_transposed(a, b->z)};
}

/* left diag(diagonal) right^T */
LANES_INLINE mat3x4 mat3x4_compose(const mat3x4 *left, const double4 diagonal[3], const mat3x4 *right)
{
    const mat3x4 scaled = {vec3x4_scale(diagonal[0], left->x), vec3x4_scale(diagonal[1], left->y),
                           vec3x4_scale(diagonal[2], left->z)};
    return mat3x4_mul(&scaled, mat3x4_transpose(*right));
}

/* The inverse of m's transpose, times its determinant. */
LANES_INLINE mat3x4 cofactors(const mat3x4 *m)
{
    return (mat3x4){vec3x4_cross(m->y, m->z), vec3x4_cross(m->z, m->x), vec3x4_cross(m->x, m->y)};
}

/* frames tensor frames^T */
LANES_INLINE mat3x4 into_world(const mat3x4 *frames, const mat3x4 *tensor)
{
    const mat3x4 left = mat3x4_mul(frames, *tensor);
    return mat3x4_mul(&left, mat3x4_transpose(*frames));
}
