/* States, masses, topologies, mappings and springs. */
#include "derivatives.h"

#define CUBE \
    "<MechanicalObject position='0 0 0 1 0 0 1 1 0 0 1 0 0 0 1 1 0 1 1 1 1 0 1 1' restScale='0.8' rotation='10 20 " \
    "30'/><MeshTopology hexas='0 1 2 3 4 5 6 7'/>"

TEST(a_state_is_scaled_then_turned_then_moved)
{
    abut_scene *scene =
        load("<Node name='A'><MechanicalObject template='Rigid3d' position='0 1 0 0 0 0 1' velocity='1 0 0 0 0 2' "
             "scale3d='9 9 9' sy='2' rotation='90 0 90' translation='0 0 5' translation2='1 0 0'/></Node>");
    const abut_state *state = state_of(scene, "A");
    expect_vector(state->x[0], abut_vec(1, 0, 7), 1e-15);
    expect_vector(state->rest_x[0], abut_vec(0, 0, 7), 1e-15);
    expect_vector(abut_rotate(state->q[0], abut_vec(1, 0, 0)), abut_vec(0, 1, 0), 1e-15);
    expect_vector(state->v[1], abut_vec(0, 0, 2), 0);
}
END_TEST

TEST(one_velocity_is_for_all_points)
{
    abut_scene *scene =
        load("<Node name='A'><MechanicalObject velocity='0 3 0'/><MeshTopology position='0 0 0 1 0 0'/></Node>"
             "<Node name='B'><MechanicalObject position='0 0 0 1 0 0' velocity='0 3 0'/></Node>");
    expect(state_of(scene, "A")->count == 2 && state_of(scene, "A")->v[1].y == 3);
    expect(state_of(scene, "B")->v[0].y == 3 && state_of(scene, "B")->v[1].y == 3);
}
END_TEST

TEST(a_rigid_file_gives_inertia_per_kilogram)
{
    write_file("part.rigid", "Xsp 3.0\r\nvertexMass 5\r\nvolm 2\r\ninrt 1 0 0 0 2 0.5 0 0.5 3\r\ncntr 0 0 0\r\n");
    abut_scene *scene =
        load(text("%s%s", frame("A", abut_zero(), abut_quat_identity(), "<UniformMass filename='part.rigid'/>"),
                  frame("B", abut_zero(), abut_quat_identity(), "<UniformMass filename='part.rigid' totalMass='2'/>")));
    expect(state_of(scene, "A")->mass[0] == 5 && state_of(scene, "B")->mass[0] == 2);
    expect_vector(state_of(scene, "A")->inertia[0].z, abut_vec(0, 2.5, 15), 0);
    expect_vector(state_of(scene, "B")->inertia[0].z, abut_vec(0, 1, 6), 0);
}
END_TEST

TEST(a_hexahedron_has_twelve_edges_and_twelve_half_quads)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(load(CUBE "<LineCollisionModel/><TriangleCollisionModel/>"), &count);
    expect(models[0]->count == 12 && models[1]->count == 12);
    const abut_vec3 *x = models[1]->state->x, centre = abut_lerp(x[0], x[6], 0.5);
    for (uint32_t t = 0; t < 12; t++) {
        const abut_vec3 corner = abut_model_point(models[1], t, 0);
        const abut_vec3 normal =
            abut_triangle_normal(corner, abut_model_point(models[1], t, 1), abut_model_point(models[1], t, 2));
        expect_near(abut_dot(normal, abut_sub(corner, centre)), 0.5, 1e-14);
    }
}
END_TEST

TEST(chains_of_mappings_are_flattened)
{
    abut_scene *scene = load("<MechanicalObject template='Rigid3d' position='9 9 9 0 0 0 1  1 0 0 0 0 "
                             "0.7071067811865476 0.7071067811865476'/>"
                             "<Node name='Frames'><MechanicalObject template='Rigid3d' position='1 0 0 "
                             "0.7071067811865476 0 0 0.7071067811865476'/><RigidMapping indexFromEnd='1'/>"
                             "<Node name='Points'><MechanicalObject position='0 2 0 0 0 0'/><RigidMapping/>"
                             "<Node name='Copy'><MechanicalObject/><IdentityMapping/></Node></Node></Node>"
                             "<Node name='Each'><MechanicalObject position='5 5 5 6 6 6'/><RigidMapping "
                             "rigidIndexPerPoint='1 0' globalToLocalCoords='1'/></Node>");
    expect_vector(state_of(scene, "Copy")->x[0], abut_vec(1, 1, 2), 1e-14);
    expect_vector(state_of(scene, "Each")->x[0], abut_vec(5, 5, 5), 1e-14);
    const char *const nodes[] = {"Copy", "Frames", "Points", "Each"};
    for (size_t k = 0; k < ABUT_COUNT(nodes); k++) {
        abut_state_update_mapped(state_of(scene, nodes[k]));
        check_mapping(scene, nodes[k]);
    }
}
END_TEST

TEST(a_mapped_mass_weighs_on_its_root_unless_the_mapping_is_one_way)
{
    for (int mechanical = 0; mechanical < 2; mechanical++) {
        abut_scene *scene =
            load_with(DOWN, frame("A", abut_zero(), abut_quat_identity(),
                                  text(IMPLICIT "<UniformMass totalMass='1'/>"
                                                "<Node><MechanicalObject position='2 0 0'/><UniformMass "
                                                "totalMass='3'/><RigidMapping isMechanical='%d'/></Node>"
                                                "",
                                       mechanical)));
        state_of(scene, "A")->load[0].z = 8;
        state_of(scene, "A")->loaded = true;
        run(scene, 1);
        /* With the point mass, [4 -6; -6 13] (vz, wy) = (8, 0) h, on top of free fall. */
        expect_near(state_of(scene, "A")->v[0].z, 0.01 * (-G + (mechanical ? 8 * 13.0 / 16 : 8)), 1e-12);
        expect_near(state_of(scene, "A")->v[1].y, mechanical ? 0.01 * 8 * 6 / 16 : 0, 1e-12);
    }
}
END_TEST

TEST(the_stiffness_of_springs_is_the_derivative_of_their_force)
{
    expect_near(stiffness_error(load("<Node name='A'>" IMPLICIT CUBE
                                     "<MeshSpringForceField linesStiffness='30' cubesStiffness='7'/></Node>"),
                                "A"),
                0, 1e-8);
    expect_near(stiffness_error(load("<Node name='A'>" IMPLICIT CUBE "<Node><MechanicalObject/><IdentityMapping/>"
                                     "<MeshSpringForceField stiffness='5'/></Node></Node>"),
                                "A"),
                0, 1e-8);
}
END_TEST

TEST(a_spring_without_compression_only_pulls)
{
    for (int stretched = 0; stretched < 2; stretched++) {
        abut_scene *scene =
            load(text("<Node name='A'><EulerExplicitSolver/><MechanicalObject position='0 0 0 2 0 0' "
                      "restScale='%g'/><MeshTopology edges='0 1'/>"
                      "<UniformMass vertexMass='1'/><MeshSpringForceField stiffness='3' noCompression='1'/></Node>",
                      stretched ? 0.5 : 2.0));
        run(scene, 1);
        expect_near(state_of(scene, "A")->v[0].x, stretched ? 0.03 : 0, 1e-16);
    }
}
END_TEST
