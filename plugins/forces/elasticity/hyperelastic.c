/* Linear tetrahedra of a hyperelastic material. */
#include "isotropic.h"
#include "packing.h"

/* A body that has been crushed has recovered once all its stretches are above this. */
#define RECOVERED 0.8

enum { SCAN_GRAIN = 2048 }; /* packs in one task of the search for crushed elements */

typedef struct hyperelastic_pack {
    simplex_indices indices;
    mat3x4 gradients; /* 1/m: of the shape functions of corners 1 to 3, at rest */
    double4 volume;   /* m^3, at rest */
} hyperelastic_pack;

typedef struct hyperelastic {
    abut_component *state_link, *topology_link;
    const char *material_name;
    abut_reals parameters;
    abut_state *state;
    isotropic_material material;
    packing packed;
    hyperelastic_pack *packs;
    uint64_t recovering; /* 1 from when an element is crushed until all have recovered; otherwise 0 */
} hyperelastic;

LANES_INLINE mat3x4 deformation_of(const hyperelastic_pack *pack, const abut_vec3 *x)
{
    const mat3x4 edges = edges_of(&pack->indices, x, 4);
    return mat3x4_mul(&edges, mat3x4_transpose(pack->gradients));
}

/* The energy's second derivative by the positions of two corners. Their shape gradients a and b are in the axes of the
 * Hessian's v, and the result is in those of its u. */
LANES_INLINE mat3x4 principal_block(const isotropic_hessian *hessian, vec3x4 a, vec3x4 b)
{
    const double4 *diagonal = hessian->scaling.diagonal, *off = hessian->scaling.off;
    double4 same[3], mirrored[3]; /* couple an entry of F across each axis to itself, and to its transpose */
    for (uint32_t k = 0; k < 3; k++) {
        same[k] = 0.5 * (hessian->flip[k] + hessian->twist[k]);
        mirrored[k] = 0.5 * (hessian->flip[k] - hessian->twist[k]);
    }
    const double4 xx = a.x * b.x, xy = a.x * b.y, xz = a.x * b.z;
    const double4 yx = a.y * b.x, yy = a.y * b.y, yz = a.y * b.z;
    const double4 zx = a.z * b.x, zy = a.z * b.y, zz = a.z * b.z;
    return (mat3x4){{diagonal[0] * xx + same[2] * yy + same[1] * zz, off[2] * yx + mirrored[2] * xy,
                     off[1] * zx + mirrored[1] * xz},
                    {off[2] * xy + mirrored[2] * yx, diagonal[1] * yy + same[0] * zz + same[2] * xx,
                     off[0] * zy + mirrored[0] * yz},
                    {off[1] * xz + mirrored[1] * zx, off[0] * yz + mirrored[0] * zy,
                     diagonal[2] * zz + same[1] * xx + same[0] * yy}};
}

LANES_INLINE void add_stiffness(const hyperelastic_pack *pack, const isotropic_hessian *hessian, abut_mat3 *edge_blocks)
{
    const mat3x4 rotated = mat3x4_mul_transposed(&hessian->v, &pack->gradients);
    vec3x4 gradients[4] = {[1] = rotated.x, rotated.y, rotated.z};
    gradients[0] = minus_sum(gradients);
    for (uint32_t e = 0; e < 6; e++) {
        const mat3x4 block = principal_block(hessian, vec3x4_scale(-pack->volume, gradients[edge_ends[e][0]]),
                                             gradients[edge_ends[e][1]]);
        add_blocks(edge_blocks, pack->indices.edges[e], into_world(&hessian->u, &block));
    }
}

/* SOFA's integrators get the true stiffness, as they do in SOFA. But they solve once a step and accept the result,
 * which from a crushed shape is only safe with absolute eigenvalues (Chen and others 2024). */
static eigenvalue_filter filter_of(const hyperelastic *self)
{
    if (abut_state_newton_step(self->state) > 0)
        return CLAMP_NEGATIVE;
    return self->recovering ? REFLECT_NEGATIVE : KEEP_NEGATIVE;
}

/* 1 if an element of these packs is crushed or, while the body is recovering, is below RECOVERED; otherwise 0. */
static double find_crushed(void *data, size_t begin, size_t end)
{
    const hyperelastic *self = data;
    for (size_t p = begin; p < end; p++) {
        const mat3x4 deformation = deformation_of(&self->packs[p], self->state->x);
        if (!stretches_exceed(&deformation, self->recovering ? RECOVERED : CRUSHED))
            return 1;
    }
    return 0;
}

static void begin_step(void *data)
{
    hyperelastic *self = data;
    if (abut_state_newton_step(self->state) == 0)
        self->recovering = abut_parallel_sum(self->packed.pack_count, SCAN_GRAIN, find_crushed, self) > 0;
}

static void keep_recovering(abut_component *component, abut_archive *archive)
{
    hyperelastic *self = component->self;
    abut_keep_integer(archive, "recovering", &self->recovering);
}

static void add_packs(void *data, size_t begin, size_t end)
{
    const assembly *sums = data;
    const hyperelastic *self = sums->field;
    const eigenvalue_filter filter = filter_of(self);
    for (const hyperelastic_pack *pack = self->packs + begin; pack < self->packs + end; pack++) {
        const mat3x4 deformation = deformation_of(pack, self->state->x);
        mat3x4 piola;
        isotropic_hessian hessian;
        isotropic_respond(&self->material, &deformation, filter, &piola, sums->edge_blocks ? &hessian : NULL);
        const mat3x4 on_corners = mat3x4_mul(&piola, mat3x4_scale(-pack->volume, pack->gradients));
        vec3x4 forces[4] = {[1] = on_corners.x, on_corners.y, on_corners.z};
        forces[0] = minus_sum(forces);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++)
            vec3x4_add_at(sums->force, pack->indices.corners[k], forces[k]);
        if (sums->edge_blocks)
            add_stiffness(pack, &hessian, sums->edge_blocks);
    }
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const hyperelastic *self = data;
    packing_for_each(&self->packed, add_packs, &(assembly){self, force, stiffness ? stiffness->edge : NULL});
}

static void stress_of_pack(const void *data, size_t p, abut_mat3 cauchy[4])
{
    const hyperelastic *self = data;
    const mat3x4 deformation = deformation_of(&self->packs[p], self->state->x);
    mat3x4 stress;
    isotropic_cauchy(&self->material, &deformation, &stress);
    for (uint32_t lane = 0; lane < 4; lane++)
        cauchy[lane] = mat3x4_lane(&stress, lane);
}

static abut_cells read_stress(const void *data, abut_mat3 *cauchy)
{
    const hyperelastic *self = data;
    return packing_stress(&self->packed, stress_of_pack, self, cauchy);
}

static void fill_pack(const hyperelastic *self, size_t p)
{
    hyperelastic_pack *pack = &self->packs[p];
    const packing *packed = &self->packed;
    for (uint32_t lane = 0; lane < 4; lane++) {
        const uint32_t element = packing_element(packed, p, lane);
        simplex_indices_set(&pack->indices, lane, self->state, &packed->cells, element);
        if (!packing_is_padding(packed, p, lane))
            pack->volume[lane] = simplex_size(&packed->cells, element, self->state->rest_x);
    }
    const mat3x4 edges = edges_of(&pack->indices, self->state->rest_x, 4), cofactor = cofactors(&edges);
    pack->gradients = mat3x4_scale(1 / vec3x4_dot(edges.x, cofactor.x), cofactor);
}

static bool finish(abut_component *component)
{
    hyperelastic *self = component->self;
    const strain_energy *energy = strain_energy_find(component, self->material_name, self->parameters);
    self->state = elements_take_state(component, self->state_link);
    const abut_topology *mesh =
        self->state ? abut_topology_need_with(component, self->topology_link, self->state, ABUT_TETRAHEDRON) : NULL;
    if (!energy || !mesh)
        return false;
    const abut_cells cells = elements_of(mesh, ABUT_TETRAHEDRON);
    if (cells.count == 0)
        return abut_error(component, NULL,
                          "its topology has no tetrahedra; give it some, or split hexahedra with a "
                          "Hexa2TetraTopologicalMapping");
    const abut_vec3 *rest_x = self->state->rest_x;
    self->material = isotropic_make(energy, self->parameters.at);
    self->packed = packing_make(cells, simplices_with_size(component, &cells, rest_x), self->state->count, rest_x);
    self->packs = ABUT_NEW(hyperelastic_pack, self->packed.pack_count);
    for (size_t p = 0; p < self->packed.pack_count; p++)
        fill_pack(self, p);
    return true;
}

static const abut_attribute attributes[] = {
    {"materialName", ABUT_FIELD(hyperelastic, material_name), NULL, NULL,
     "NeoHookean, StableNeoHookean, MooneyRivlin or StVenantKirchhoff; it must be given"},
    {"ParameterSet", ABUT_FIELD(hyperelastic, parameters), NULL, "Pa",
     "Lame's mu and lambda; for MooneyRivlin, c1, c2 and the bulk modulus"},
    {"topology", ABUT_FIELD(hyperelastic, topology_link), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    ABUT_INCLUDE(abut_state_link_attributes, hyperelastic, state_link),
    ABUT_WITHOUT_EFFECT("AnisotropyDirections", "", "these materials are isotropic; remove it"),
    ABUT_WITHOUT_EFFECT("matrixRegularization", "0", "SOFA does not read it either; remove it"),
    {0},
};

const abut_component_type hyperelastic_type = {
    .name = "TetrahedronHyperelasticityFEMForceField",
    .help = "A hyperelastic solid of tetrahedra, for large strains",
    .interface_id = ABUT_FORCE_ID,
    .example = "materialName=NeoHookean&ParameterSet=1e3 5e3",
    .functions =
        &(const abut_force){sizeof(abut_force), .add = add_forces, .begin_step = begin_step, .stress = read_stress},
    .self_size = sizeof(hyperelastic),
    .attributes = attributes,
    .quiet = "computeVonMisesStress tetrahedronInfo edgeInfo",
    .finish = finish,
    .keep = keep_recovering,
};
