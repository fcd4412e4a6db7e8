/* The volume that the parts of one body share. Each overlap of two parts is cut into a grid of parallel lines, and
 * integrated exactly along each. The grid fits the overlap of the two bounding boxes, so boxes whose faces lie along
 * the axes come out exactly. */
#include <abut/solid.h>

enum { LINES = 48, PLANAR_LINES = 512 }; /* along each side of the grid */

/* Lines lie this fraction of a cell off its centre, so that none runs through an edge of a symmetric mesh. */
#define OFFSET_U 1.4142e-7
#define OFFSET_V 1.7321e-7
/* Boxes that overlap by less than this fraction of their size only touch. */
#define TOUCHING 1e-9

typedef struct bounds {
    abut_vec3 low, high;
} bounds;

/* A place where a line enters or leaves one of the parts near an overlap. */
typedef struct crossing {
    double at;
    uint32_t part;
} crossing;

/* One overlap while it is integrated. Vectors are rotated so that the lines run along x, and start at the box's corner.
 */
typedef struct overlap {
    ABUT_ARRAY(const abut_part *) near; /* the two parts, and then those whose volume has been counted already */
    bounds box;
    uint32_t axis; /* of the lines */
    bool planar;
    ABUT_ARRAY(crossing) crossings;
    double volume;
    abut_vec3 moment;
    abut_mat3 squares; /* the integral of x x^T */
} overlap;

static bounds bounds_of(const abut_part *part)
{
    const abut_vec3 half = abut_vec(part->radius, part->radius, part->radius);
    if (part->surface.triangles.count == 0)
        return (bounds){abut_sub(part->centre, half), abut_add(part->centre, half)};
    bounds box = {part->surface.points.at[0], part->surface.points.at[0]};
    for (size_t k = 1; k < part->surface.points.count; k++)
        box = (bounds){abut_vec_min(box.low, part->surface.points.at[k]),
                       abut_vec_max(box.high, part->surface.points.at[k])};
    return box;
}

static bool intersect(bounds a, bounds b, bounds *common)
{
    *common = (bounds){abut_vec_max(a.low, b.low), abut_vec_min(a.high, b.high)};
    return abut_min_coordinate(abut_sub(common->high, common->low)) >
           TOUCHING * abut_max_coordinate(abut_sub(a.high, a.low));
}

static abut_vec3 to_grid(const overlap *self, abut_vec3 point)
{
    const abut_vec3 v = abut_sub(point, self->box.low);
    return abut_vec(abut_along(v, self->axis), abut_along(v, (self->axis + 1) % 3),
                    abut_along(v, (self->axis + 2) % 3));
}

static void add_crossing(overlap *self, double at, uint32_t part)
{
    ABUT_PUSH(self->crossings, (crossing){at, part});
    crossing *list = self->crossings.at;
    for (size_t k = self->crossings.count - 1; k > 0 && list[k - 1].at > at; k--) {
        list[k] = list[k - 1];
        list[k - 1] = (crossing){at, part};
    }
}

typedef struct triangle {
    abut_vec3 corners[3];
    uint32_t part;
} triangle;

typedef ABUT_ARRAY(triangle) triangles;

/* Lists the triangles that the plane y = u cuts. */
static void list_row(const overlap *self, double u, triangles *row)
{
    row->count = 0;
    for (uint32_t p = 0; p < self->near.count; p++) {
        const abut_surface *surface = &self->near.at[p]->surface;
        for (size_t t = 0; t < surface->triangles.count / 3; t++) {
            triangle face = {.part = p};
            uint32_t below = 0;
            for (uint32_t k = 0; k < 3; k++) {
                face.corners[k] = to_grid(self, abut_surface_corner(surface, t, k));
                below += face.corners[k].y < u;
            }
            if (below % 3 != 0)
                ABUT_PUSH(*row, face);
        }
    }
}

/* Finds where the line through (y, z) = (u, v) crosses the parts, in rising order. */
static void find_crossings(overlap *self, const triangles *row, double u, double v)
{
    self->crossings.count = 0;
    for (uint32_t p = 0; p < self->near.count; p++) {
        const abut_part *part = self->near.at[p];
        if (part->surface.triangles.count > 0)
            continue;
        const abut_vec3 centre = to_grid(self, part->centre);
        const double square = part->radius * part->radius - abut_square(abut_vec(0, centre.y - u, centre.z - v));
        for (uint32_t end = 0; end < 2 && square > 0; end++)
            add_crossing(self, centre.x + (end ? 1 : -1) * sqrt(square), p);
    }
    for (const triangle *face = row->at; face < row->at + row->count; face++) {
        double weights[3], total = 0, at = 0;
        for (uint32_t k = 0; k < 3; k++) {
            const abut_vec3 a = face->corners[(k + 1) % 3], b = face->corners[(k + 2) % 3];
            weights[k] = (a.y - u) * (b.z - v) - (a.z - v) * (b.y - u);
            total += weights[k];
            at += weights[k] * face->corners[k].x;
        }
        if (weights[0] * total > 0 && weights[1] * total > 0 && weights[2] * total > 0)
            add_crossing(self, at / total, face->part);
    }
}

/* Adds the stretches of one line that lie in the first two parts and in no other. `cell` is its cross-section. */
static void integrate_line(overlap *self, bool *inside, abut_vec3 through, abut_vec3 cell)
{
    memset(inside, 0, self->near.count);
    size_t covers = 0;
    for (size_t k = 0; k + 1 < self->crossings.count; k++) {
        const crossing *from = &self->crossings.at[k];
        inside[from->part] = !inside[from->part];
        covers = inside[from->part] ? covers + 1 : covers - 1;
        if (covers != 2 || !inside[0] || !inside[1])
            continue;
        cell.x = from[1].at - from->at;
        through.x = (from[1].at + from->at) / 2;
        const double volume = cell.x * (self->planar ? cell.y + cell.z : cell.y * cell.z);
        const abut_mat3 own = abut_mat_columns(abut_vec(cell.x * cell.x, 0, 0), abut_vec(0, cell.y * cell.y, 0),
                                               abut_vec(0, 0, cell.z * cell.z));
        self->volume += volume;
        self->moment = abut_madd(self->moment, volume, through);
        self->squares =
            abut_mat_madd(abut_mat_madd(self->squares, volume, abut_mat_outer(through, through)), volume / 12, own);
    }
}

static abut_bulk bulk_of(const overlap *self)
{
    const abut_mat3 to_body = abut_mat_columns(abut_vec_from(self->axis, 1, 0, 0), abut_vec_from(self->axis, 0, 1, 0),
                                               abut_vec_from(self->axis, 0, 0, 1));
    const abut_vec3 centroid = abut_scale(1 / self->volume, self->moment);
    const abut_mat3 squares =
        abut_mat_rotated(to_body, abut_mat_madd(self->squares, -self->volume, abut_mat_outer(centroid, centroid)));
    const abut_mat3 trace = abut_mat_uniform(squares.x.x + squares.y.y + squares.z.z);
    return (abut_bulk){self->volume, abut_add(self->box.low, abut_apply(to_body, centroid)),
                       self->planar ? trace : abut_mat_madd(trace, -1, squares)};
}

static abut_bulk integrate(overlap *self)
{
    if (self->planar)
        self->box.low.z = self->box.high.z = 0;
    self->axis = self->planar ? 0 : abut_max_axis(abut_sub(self->box.high, self->box.low));
    self->volume = 0;
    self->moment = abut_zero();
    self->squares = abut_mat_uniform(0);
    const uint32_t rows = self->planar ? PLANAR_LINES : LINES, columns = self->planar ? 1 : LINES;
    const abut_vec3 cell = abut_times(to_grid(self, self->box.high), abut_vec(0, 1.0 / rows, 1.0 / columns));
    bool *inside = ABUT_NEW(bool, self->near.count);
    triangles row = {0};
    for (uint32_t i = 0; i < rows; i++) {
        const double u = (i + 0.5 + OFFSET_U) * cell.y;
        list_row(self, u, &row);
        for (uint32_t j = 0; j < columns; j++) {
            find_crossings(self, &row, u, (j + 0.5 + OFFSET_V) * cell.z);
            integrate_line(self, inside, abut_vec(0, (i + 0.5) * cell.y, (j + 0.5) * cell.z), cell);
        }
    }
    abut_free(row.at);
    abut_free(inside);
    return self->volume > 0 ? bulk_of(self) : (abut_bulk){0};
}

void abut_parts_shared(const abut_part *parts, size_t count, bool planar, abut_bulk *shared)
{
    bounds *boxes = ABUT_NEW(bounds, count), unused;
    overlap self = {.planar = planar};
    abut_indices earlier = {0};
    for (size_t k = 0; k < count; k++) {
        boxes[k] = bounds_of(&parts[k]);
        shared[k] = (abut_bulk){0};
        earlier.count = 0;
        for (uint32_t j = 0; j < k; j++) {
            if (!intersect(boxes[k], boxes[j], &self.box))
                continue;
            self.near.count = 0;
            ABUT_PUSH(self.near, &parts[k]);
            ABUT_PUSH(self.near, &parts[j]);
            for (size_t n = 0; n < earlier.count; n++)
                if (intersect(self.box, boxes[earlier.at[n]], &unused))
                    ABUT_PUSH(self.near, &parts[earlier.at[n]]);
            const abut_bulk found = integrate(&self);
            if (found.volume > 0) {
                shared[k] = abut_bulk_join(shared[k], 1, found);
                ABUT_PUSH(earlier, j);
            }
        }
        if (planar)
            shared[k].inertia = abut_mat_uniform(shared[k].inertia.z.z);
    }
    abut_free(earlier.at);
    abut_free((void *)self.near.at);
    abut_free(self.crossings.at);
    abut_free(boxes);
}
