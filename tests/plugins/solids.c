#include "solids.h"

#include <stdio.h>

abut_surface surface_with_room(size_t points, size_t triangles)
{
    return (abut_surface){{kept(points, sizeof(abut_vec3)), 0, points},
                          {kept(3 * triangles, sizeof(uint32_t)), 0, 3 * triangles}};
}

abut_surface lathe(const double (*outline)[2], size_t corners, size_t steps)
{
    abut_surface made = surface_with_room(corners * steps, 2 * corners * steps);
    for (uint32_t k = 0; k < corners * steps; k++) {
        const uint32_t n = (uint32_t)corners, step = k / n, next = step * n + (k + 1) % n, all = n * (uint32_t)steps;
        const double angle = 2 * ABUT_PI * step / (double)steps, *at = outline[k % n];
        ABUT_PUSH(made.points, abut_vec(at[0] * cos(angle), at[0] * sin(angle), at[1]));
        abut_surface_add(&made, k, (k + n) % all, (next + n) % all);
        abut_surface_add(&made, k, (next + n) % all, next);
    }
    return made;
}

abut_surface torus(double thickness, size_t around, size_t steps)
{
    double(*outline)[2] = kept(around, sizeof *outline);
    for (size_t k = 0; k < around; k++) {
        outline[k][0] = 1 + thickness * cos(2 * ABUT_PI * (double)k / (double)around);
        outline[k][1] = thickness * sin(2 * ABUT_PI * (double)k / (double)around);
    }
    return lathe((const double(*)[2])outline, around, steps);
}

abut_surface tube(double bore)
{
    return lathe((const double[][2]){{bore, -1}, {1, -1}, {1, 1}, {bore, 1}}, 4, 48);
}

static bool has_cube(const char *cells, abut_vec3 wanted)
{
    for (abut_vec3 at = abut_zero(); *cells; cells++) {
        if (*cells == '#' && abut_distance(at, wanted) == 0)
            return true;
        at = *cells == '|'   ? abut_vec(0, 0, at.z + 1)
             : *cells == '/' ? abut_vec(0, at.y + 1, at.z)
                             : abut_vec(at.x + 1, at.y, at.z);
    }
    return false;
}

/* Each square has points of its own. */
abut_surface cubes(const char *cells)
{
    abut_surface made = surface_with_room(24 * strlen(cells), 12 * strlen(cells));
    for (uint32_t k = 0; k < 6 * 512; k++) {
        const uint32_t axis = k % 3, high = k / 3 % 2, cube = k / 6, first = (uint32_t)made.points.count;
        const abut_vec3 at = {cube & 7U, cube >> 3U & 7U, cube >> 6U};
        if (!has_cube(cells, at) || has_cube(cells, abut_add(at, abut_vec_from(axis, high ? 1 : -1, 0, 0))))
            continue;
        for (uint32_t c = 0; c < 4; c++) {
            const uint32_t corner = high ? c : 3 - c, further = corner / 2;
            ABUT_PUSH(made.points, abut_add(at, abut_vec_from(axis, high, corner % 2 != further, further)));
        }
        abut_surface_add(&made, first, first + 1, first + 2);
        abut_surface_add(&made, first, first + 2, first + 3);
    }
    return made;
}

void write_obj(const char *name, const abut_surface *mesh)
{
    FILE *file = fopen(name, "w");
    expect(file);
    for (const abut_vec3 *p = mesh->points.at; p < mesh->points.at + mesh->points.count; p++)
        fprintf(file, "v %.17g %.17g %.17g\n", p->x, p->y, p->z);
    for (const uint32_t *t = mesh->triangles.at; t < mesh->triangles.at + mesh->triangles.count; t += 3)
        fprintf(file, "f %u %u %u\n", t[0] + 1, t[1] + 1, t[2] + 1);
    fclose(file);
}

abut_scene *load_pair(const char *a, const char *b, double alarm)
{
    return load(text("%s%s%s", pipeline("ExactIntersection", alarm, 0, "nullptr"),
                     frame("A", abut_zero(), abut_quat_identity(), a),
                     frame("B", abut_zero(), abut_quat_identity(), b)));
}

void put_frame(const abut_scene *scene, const char *node, abut_vec3 at, abut_quat turn)
{
    state_of(scene, node)->x[0] = at;
    state_of(scene, node)->q[0] = turn;
}

abut_contact nearest(abut_scene *scene)
{
    size_t count = 0;
    const abut_contact *contacts = detect(scene, &count);
    abut_contact best = {.gap = INFINITY};
    for (size_t k = 0; k < count; k++)
        best = contacts[k].gap < best.gap ? contacts[k] : best;
    if (best.a && best.a->index > best.b->index)
        best = (abut_contact){
            best.b, best.a, .gap = best.gap, .on_a = best.on_b, .on_b = best.on_a, .normal = abut_neg(best.normal)};
    return best;
}

abut_bulk weigh(const char *model)
{
    const abut_state *state =
        state_of(load(frame("A", abut_zero(), abut_quat_identity(), text("<ShapeMass density='1'/>%s", model))), "A");
    return (abut_bulk){state->mass[0], state->x[0], abut_state_inertia(state, 0)};
}

void expect_bulk(abut_bulk found, abut_bulk wanted, double part)
{
    const double trace = wanted.inertia.x.x + wanted.inertia.y.y + wanted.inertia.z.z;
    expect_near(found.volume, wanted.volume, part * wanted.volume);
    expect_vector(found.centroid, wanted.centroid, part * cbrt(wanted.volume));
    expect_vector(found.inertia.x, wanted.inertia.x, part * trace);
    expect_vector(found.inertia.y, wanted.inertia.y, part * trace);
    expect_vector(found.inertia.z, wanted.inertia.z, part * trace);
}
