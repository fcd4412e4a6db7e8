/* Barycentric and subset mappings, their chains, and TransformEngine. */
#include "derivatives.h"

#define GRID "<RegularGridTopology n='3 4 2' max='2 1 1'/><MechanicalObject/>"
#define FLAT "<RegularGridTopology n='3 4 1' max='2 1 0'/><MechanicalObject/>"
#define CORNERS "<MechanicalObject position='0 0 0 2 0 0 2 1 0 0 1 0 0 0 1 2 0 1 2 1 1 0 1 1'/>"
#define SURFACE "position='0 0 0 2 0 0 0 1 0 0 0 1' triangles='0 2 1 0 1 3 0 3 2 1 2 3'"
#define CARRIED "<MechanicalObject position='0.3 0.4 0  1.9 0.1 0  3 -1 0  1 0.5 0'/>"
#define ROW "<MechanicalObject position='0 0 0 1 0 0 2 0 0 3 0 0'/>"

static const char *const inputs[] = {
    GRID,
    FLAT,
    CORNERS "<MeshTopology tetras='0 1 3 4 1 2 3 6'/>",
    CORNERS "<MeshTopology hexas='0 1 2 3 4 5 6 7'/>",
    CORNERS "<MeshTopology triangles='0 1 2 0 2 3'/>",
    CORNERS "<MeshTopology quads='0 1 2 3'/>",
    CORNERS "<TetrahedronSetTopologyContainer tetras='0 1 3 4 1 2 3 6'/>",
    CORNERS "<HexahedronSetTopologyContainer hexas='0 1 2 3 4 5 6 7'/>",
    CORNERS "<TriangleSetTopologyContainer triangles='0 1 2 0 2 3'/>",
    CORNERS "<QuadSetTopologyContainer quads='0 1 2 3'/>",
    "<SparseGridTopology n='4 4 4' " SURFACE "/><MechanicalObject/>",
    "<SparseGridTopology n='3 3 3' nbVirtualFinerLevels='1' " SURFACE "/><MechanicalObject/>",
    "<SparseGridRamificationTopology n='4 4 4' " SURFACE "/><MechanicalObject/>",
};

static abut_vec3 sheared(abut_vec3 x)
{
    return abut_vec(2 * x.x + x.y + 1, x.y - 3 * x.z, x.x + x.z - 2);
}

LOOP_TEST(a_barycentric_mapping_keeps_affine_motion_and_has_its_transpose, ABUT_COUNT(inputs))
{
    abut_scene *scene = load_body(text("%s<Node name='B'>" CARRIED "<BarycentricMapping/></Node>", inputs[_i]));
    abut_state *input = state_of(scene, "A"), *output = state_of(scene, "B");
    for (size_t i = 0; i < input->count; i++)
        input->x[i] = sheared(input->x[i]);
    abut_state_update_mapped(output);
    for (size_t i = 0; i < output->count; i++)
        expect_vector(output->x[i], sheared(output->rest_x[i]), 1e-12);
    check_mapping(scene, "B");
}
END_TEST

TEST(a_point_is_carried_by_the_cell_that_holds_it)
{
    abut_scene *scene = load_body(GRID "<Node name='B'><MechanicalObject position='1.25 0.5 0.5'/><BarycentricMapping/>"
                                       "<ConstantForceField forces='16 0 0'/></Node>");
    const abut_vec3 *force = forces_of(scene, "A");
    const double shares[] = {0, 3, 1};
    for (size_t i = 0; i < 24; i++)
        expect_near(force[i].x, i / 3 % 4 == 1 || i / 3 % 4 == 2 ? shares[i % 3] : 0, 1e-13);
}
END_TEST

TEST(on_edges_a_mesh_takes_the_first_abreast_and_a_container_the_nearest)
{
    for (int container = 0; container < 2; container++) {
        abut_scene *scene =
            load_body(text(CORNERS "<%s edges='0 1 3 2'/><Node name='B'><MechanicalObject position='0.5 0.9 0'/>"
                                   "<BarycentricMapping/></Node>",
                           container ? "EdgeSetTopologyContainer" : "MeshTopology"));
        abut_state_update_mapped(state_of(scene, "B"));
        expect_vector(state_of(scene, "B")->x[0], abut_vec(0.5, container, 0), 1e-15);
        check_mapping(scene, "B");
    }
}
END_TEST

LOOP_TEST(a_subset_is_listed_or_a_range_or_found_by_position, 5)
{
    static const char *const choices[] = {"indices='2 3' resizeToModel='1'", "first='2' last='3'", "first='2'",
                                          "first='2' last='99'", "radius='0.2'"};
    abut_scene *scene = load_body(text(
        ROW "<Node name='B'><MechanicalObject position='2.1 0 0 3 0.1 0'/><SubsetMapping %s/></Node>", choices[_i]));
    abut_state *output = state_of(scene, "B");
    abut_state_update_mapped(output);
    expect(output->count == 2);
    expect_vector(output->x[0], abut_vec(2, 0, 0), 0);
    expect_vector(output->x[1], abut_vec(3, 0, 0), 0);
    check_mapping(scene, "B");
}
END_TEST

TEST(stiffness_passes_through_a_chain_of_mappings)
{
    abut_scene *scene =
        load_body(GRID "<Node name='B'>" CORNERS "<MeshTopology tetras='0 1 3 4 1 2 3 6'/><BarycentricMapping/>"
                       "<Node name='C'>" CARRIED
                       "<BarycentricMapping/><Node name='D'><MechanicalObject/><SubsetMapping indices='3 0'/>"
                       "<SpringForceField spring='0 1 10 0 2'/></Node></Node></Node>");
    check_mapping(scene, "D");
    expect_near(stiffness_error(scene, "A"), 0, 1e-8);
}
END_TEST

TEST(only_the_switch_for_forces_cuts_a_mapping)
{
    static const char *const switches[] = {"mapForces", "mapMasses", "mapConstraints"};
    for (size_t k = 0; k < ABUT_COUNT(switches); k++) {
        abut_scene *scene = load_body(text(ROW "<UniformMass totalMass='1'/><Node><MechanicalObject/><IdentityMapping "
                                               "%s='0'/><ConstantForceField forces='1 0 0'/></Node>",
                                           switches[k]));
        expect_near(forces_of(scene, "A")[0].x, k > 0, 0);
    }
}
END_TEST

TEST(an_engine_scales_then_turns_then_moves_and_can_undo_it)
{
    const char *const change = "scale='2 1 1' rotation='0 0 90' translation='0 0 5'";
    abut_scene *scene = load(text("<TransformEngine name='to' input_position='1 3 0' %s/>"
                                  "<TransformEngine name='back' input_position='@to.output_position' inverse='1' %s/>"
                                  "<Node name='A'><MechanicalObject position='@to.output_position'/></Node>"
                                  "<Node name='B'><MechanicalObject position='@back.output_position'/></Node>",
                                  change, change));
    expect_vector(state_of(scene, "A")->x[0], abut_vec(-3, 2, 5), 1e-14);
    expect_vector(state_of(scene, "B")->x[0], abut_vec(1, 3, 0), 1e-14);
}
END_TEST
