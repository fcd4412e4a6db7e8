#include "tests/support.h"

static abut_scene *drawn;
static abut_drawables figures;

static void draw_figures(void *data)
{
    (void)data;
    figures = abut_scene_drawables(drawn);
}

static void draw(const char *inside)
{
    drawn = load(inside);
    expect(abut_scene_call(drawn, draw_figures, NULL) == ABUT_OK);
}

/* By the divergence theorem, so it is right only for a closed surface that faces outwards. */
static double volume_of(const abut_drawable *figure, size_t item)
{
    const abut_surface *surface = &figures.surfaces.at[figure->surface];
    const abut_vec3 scale = abut_drawable_place(figure, item).scale, *x = surface->points.at;
    double sum = 0;
    for (const uint32_t *t = surface->triangles.at; t < surface->triangles.at + surface->triangles.count; t += 3) {
        const abut_vec3 area = abut_cross(abut_sub(x[t[1]], x[t[0]]), abut_sub(x[t[2]], x[t[0]]));
        expect(abut_dot(abut_unit(area), surface->normals.at[t[0]]) > 0.5);
        sum += abut_dot(x[t[0]], area) / 6;
    }
    return sum * scale.x * scale.y * scale.z;
}

static const struct {
    const char *model;
    double volume;
} solids[] = {
    {"<SphereCollisionModel radius='2'/>", 32 * ABUT_PI / 3},
    {"<OBBCollisionModel extents='1 2 3'/>", 48},
    {"<OBBCollisionModel extents='1 2 0'/>", 0},
    {"<CapsuleCollisionModel defaultRadius='1' defaultHeight='4'/>", 16 * ABUT_PI / 3},
    {"<CylinderCollisionModel defaultRadius='2' defaultHeight='0.1' defaultLocalAxis='1 2 3'/>", 0.4 * ABUT_PI},
};

LOOP_TEST(a_solids_surface_holds_its_volume, ABUT_COUNT(solids))
{
    draw(frame("Body", abut_vec(5, 6, 7), random_turn(), solids[_i].model));
    expect(figures.list.count == 1 && figures.list.at->kind == ABUT_SOLIDS);
    expect_near(volume_of(figures.list.at, 0), solids[_i].volume, 0.02 * solids[_i].volume + 1e-4);
    expect_vector(abut_drawable_place(figures.list.at, 0).x, abut_vec(5, 6, 7), 0);
}
END_TEST

TEST(stretched_copies_share_a_surface_across_models)
{
    draw(text("%s%s%s", particles("A", "0 0 0 9 0 0", "<SphereCollisionModel listRadius='1 3'/>"),
              frame("B", abut_zero(), abut_quat_identity(), "<SphereCollisionModel radius='0.01'/>"),
              "<Node name='C'><MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1  0 0 0 0 0 0 1'/>"
              "<CylinderCollisionModel radii='1 2' heights='3 1'/></Node>"));
    expect(figures.list.count == 3 && figures.surfaces.count == 2 && figures.point_count == 5);
    expect_vector(abut_drawable_place(figures.list.at, 1).scale, abut_vec(3, 3, 3), 1e-9);
}
END_TEST

TEST(a_rounded_edge_is_a_rod_between_two_balls)
{
    draw(particles("A", "1 1 1 1 -3 4", "<MeshTopology edges='0 1'/><CapsuleCollisionModel defaultRadius='0.5'/>"));
    expect(figures.list.count == 2 && figures.list.at[0].kind == ABUT_RODS && figures.list.at[1].count == 2);
    const abut_placement rod = abut_drawable_place(figures.list.at, 0);
    expect_vector(abut_add(rod.x, abut_rotate(rod.q, abut_vec(0, rod.scale.y, 0))), abut_vec(1, -3, 4), 1e-12);
    expect_near(volume_of(figures.list.at, 0), 1.25 * ABUT_PI, 0.04);
}
END_TEST

TEST(triangles_cover_their_lines_and_a_bare_body_shows_its_springs)
{
    const char *mesh = "<MeshTopology triangles='0 1 2'/>", *corners = "0 0 0 1 0 0 0 1 0";
    draw(text("%s%s", particles("A", corners, text("%s<TriangleCollisionModel/><LineCollisionModel/>", mesh)),
              particles("B", corners, text("%s<MeshSpringForceField stiffness='1'/>", mesh))));
    const abut_drawable *list = figures.list.at;
    expect(figures.list.count == 3 && list[0].kind == ABUT_TRIANGLES && !list[0].covered && list[1].covered);
    expect(list[2].kind == ABUT_LINES && !list[2].model && list[2].count == 3 && list[2].first_point == 3);
}
END_TEST
