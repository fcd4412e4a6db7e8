/* Orientation, crossing triangles and times of impact. */
#include "tests/queries.h"
#include "tests/support.h"

TEST(case_27_points_within_ulps_of_a_line)
{
    size_t plain_wrong = 0;
    for (int k = 0; k < 256 * 256; k++) {
        const int i = k / 256, j = k % 256, wanted = (j > i) - (j < i);
        const double x = 0.5 + i * 0x1p-53, y = 0.5 + j * 0x1p-53, plain = (12 - x) * (24 - y) - (12 - y) * (24 - x);
        expect(abut_orient2d(x, y, 12, 12, 24, 24) == wanted);
        plain_wrong += (plain > 0) - (plain < 0) != wanted;
    }
    expect(plain_wrong > 10000);
}
END_TEST

/* For small whole coordinates. Two hulls are apart if and only if some axis parts them, and these are all that can. */
static bool are_parted(const abut_vec3 p[6])
{
    abut_vec3 ways[18] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    size_t count = 3;
    for (size_t k = 0; k < 36; k++)
        if (k / 6 < k % 6)
            ways[count++] = abut_sub(p[k % 6], p[k / 6]);
    for (size_t n = 0; n < count * count * (count + 1); n++) {
        const abut_vec3 square = abut_cross(ways[n % count], ways[n / count % count]);
        const abut_vec3 axis = n < count * count ? square : abut_cross(square, ways[n / count / count - 1]);
        double top = -INFINITY, bottom = INFINITY;
        for (size_t k = 0; k < 3; k++) {
            top = fmax(top, abut_dot(axis, p[k]));
            bottom = fmin(bottom, abut_dot(axis, p[3 + k]));
        }
        if (top < bottom)
            return true;
    }
    return false;
}

/* On a coarse lattice many touch, coincide or collapse. */
LOOP_TEST(triangles_meet_when_no_axis_parts_them, 3)
{
    size_t meeting = 0;
    seed((uint64_t)_i);
    for (int k = 0; k < 2000; k++) {
        abut_vec3 p[6];
        for (size_t n = 0; n < 6; n++) {
            const abut_vec3 any = random_vector(_i == 0 ? 1.5 : 2.5);
            p[n] = abut_vec(round(any.x), round(any.y), _i == 1 ? round(any.x) + round(any.y) : round(any.z));
            p[n] = n % 3 > 0 && uniform(0, 1) < 0.15 ? p[n - 1] : p[n];
        }
        const bool meet = abut_triangles_meet(p, p + 3);
        expect(meet == !are_parted(p) && abut_triangles_meet(p + 3, p) == meet);
        meeting += meet;
    }
    expect(meeting > 200 && meeting < 1800);
}
END_TEST

TEST(an_ulp_decides_whether_triangles_touch)
{
    const abut_vec3 slope[] = {{0, 0, 0}, {3, 0, 3}, {0, 3, 3}};
    for (int k = -1; k <= 1; k++)
        expect(abut_triangles_meet(slope, (const abut_vec3[]){{0.5, 0.25, 0.75 + k * 0x1p-53}, {0, 0, 5}, {1, 0, 5}}) ==
               (k <= 0));
}
END_TEST

/* Whole coordinates put the two in touch at time 1/4 exactly, often at a border, in one plane or in one line. */
LOOP_TEST(no_impact_is_missed_or_late, 6)
{
    const bool edges = _i % 2;
    const abut_vec3 room = {1, _i < 4, _i < 2};
    size_t on_time = 0;
    seed((uint64_t)_i);
    for (int k = 0; k < 5000; k++) {
        abut_vec3 at[4], start[4], end[4];
        for (size_t n = 0; n < 8; n++) {
            const abut_vec3 any = abut_times(room, random_vector(k % 2 ? 3 : 300));
            (n < 4 ? at : end)[n % 4] = abut_scale(4, abut_vec(round(any.x), round(any.y), round(any.z)));
        }
        const double s = floor(uniform(0, 3)) / 4, t = floor(uniform(0, 3)) / 4;
        const abut_vec3 miss = edges
                                   ? abut_sub(abut_lerp(at[2], at[3], t), abut_lerp(at[0], at[1], s))
                                   : abut_sub(abut_triangle_point(at[1], at[2], at[3], (abut_parameters){s, t}), at[0]);
        for (size_t n = 0; n < 4; n++) {
            start[n] = abut_sub(n < (edges ? 2U : 1U) ? abut_add(at[n], miss) : at[n], end[n]);
            end[n] = abut_madd(start[n], 4, end[n]);
        }
        const double time = (edges ? abut_impact_edge_edge : abut_impact_vertex_triangle)(start, end);
        expect(time <= 0.25);
        on_time += time > 0.25 - 1e-7;
    }
    expect(on_time > (_i < 2 ? 4000 : 50));
}
END_TEST

TEST(a_near_miss_is_no_impact)
{
    for (int digits = 3; digits < 14; digits++) {
        const double gap = pow(10, -digits);
        const abut_vec3 past_a_side[] = {{0.5 + gap, 0.5, 1},  {0, 0, 0}, {1, 0, 0}, {0, 1, 0},
                                         {0.5 + gap, 0.5, -1}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
        const abut_vec3 over_an_edge[] = {{-1, -1, gap}, {-1, 1, gap}, {0, 0, 0}, {0.1, 0.7, 0},
                                          {1, -1, gap},  {1, 1, gap},  {0, 0, 0}, {0.1, 0.7, 0}};
        expect(isinf(abut_impact_vertex_triangle(past_a_side, past_a_side + 4)));
        expect(isinf(abut_impact_edge_edge(over_an_edge, over_an_edge + 4)));
    }
}
END_TEST

LOOP_TEST(cases_24_and_25_the_public_queries, 4)
{
    static const size_t counts[][2] = {{3085, 248}, {4194, 187}, {92, 27}, {263, 107}};
    if (!has_queries())
        skip("there is no ../shared");
    query *all = kept(MAX_QUERIES, sizeof *all);
    const size_t count = read_queries(_i >= 2, _i % 2, all);
    size_t colliding = 0, false_alarms = 0;
    for (size_t k = 0; k < count; k++) {
        const bool found = query_time(&all[k], _i % 2) <= 1;
        expect(found || !all[k].collides);
        colliding += all[k].collides;
        false_alarms += found && !all[k].collides;
    }
    expect(count == counts[_i][0] && colliding == counts[_i][1]);
    ck_assert_uint_le(false_alarms, _i < 2 ? (count - colliding) / 50 : 0);
}
END_TEST

static size_t crossings_of(const char *inside)
{
    size_t count = 0;
    expect(abut_scene_crossings(load(inside), true, &count) == ABUT_OK);
    return count;
}

TEST(crossed_meshes_are_counted_and_named)
{
    const char *mesh = "<MeshTopology triangles='0 1 2 0 3 4'/><TriangleCollisionModel selfCollision='1'/>";
    expect(crossings_of(particles("A", "0 0 0 2 0 0 0 2 0 1 1 1 1 2 1", mesh)) == 0);
    expect(crossings_of(particles("A", "0 0 0 2 0 0 0 2 0 0.5 0.5 1 0.5 0.5 -1", mesh)) == 1);
    expect_has(messages(), "it touches or crosses itself in 1 place");
    expect(crossings_of(
               text("%s%s", SHEET,
                    particles("B", "0 0 -1 0 0 1", "<MeshTopology edges='0 1'/><LineCollisionModel name='m'/>"))) == 1);
    expect_has(messages(), "it touches or crosses /B/m");
}
END_TEST

LOOP_TEST(discrete_intersection_is_exact, 3)
{
    size_t count = 0;
    const char *mesh = "<MeshTopology triangles='0 1 2'/><TriangleCollisionModel/>";
    detect(load(text("<CollisionPipeline/><BruteForceBroadPhase/><DiscreteIntersection/><CollisionResponse "
                     "response='nullptr'/>%s%s",
                     particles("A", "0 0 0 3 0 3 0 3 3", mesh),
                     particles("B", text("0.5 0.25 %.17g 0 0 5 1 0 5", 0.75 + (_i - 1) * 0x1p-53), mesh))),
           &count);
    expect((count > 0) == (_i < 2));
}
END_TEST
