/* HeightFieldCollisionModel: a grid of heights as a fixed triangle mesh, which has a state and a topology of its own.
 */
#include "terrain.h"

typedef struct height_field {
    abut_model model;
    abut_reals heights, size, spacing;
    int32_t columns;
    const char *file;
    double height_scale;
    abut_vec3 up, translation, rotation;
    abut_state state;
    abut_topology topology;
} height_field;

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(height_field, file), NULL, NULL,
     "A table of heights, an ESRI ASCII grid, or a greyscale PNG picture in which black is 0 and white is 1"},
    {"heights", ABUT_FIELD(height_field, heights), NULL, NULL, "In place of a file: row by row, as on a map"},
    {"columns", ABUT_FIELD(height_field, columns), NULL, NULL, "How many of `heights` make a row",
     .flags = ABUT_NOT_NEGATIVE},
    {"size", ABUT_FIELD(height_field, size), NULL, "m",
     "From the first column to the last, and from the first row to the last; one number gives square cells",
     .flags = ABUT_POSITIVE},
    {"spacing", ABUT_FIELD(height_field, spacing), NULL, "m",
     "In place of `size`: between columns and between rows, or one number for both; by default an ESRI grid's own",
     .flags = ABUT_POSITIVE},
    {"heightScale", ABUT_FIELD(height_field, height_scale), "1", "m", "What a height of 1 stands for"},
    {"up", ABUT_FIELD(height_field, up), NULL, NULL,
     "The direction of the heights; by default against gravity, or z if there is none"},
    {"translation", ABUT_FIELD(height_field, translation), "0 0 0", "m", "Where the grid's middle is, at height 0"},
    {"rotation", ABUT_FIELD(height_field, rotation), "0 0 0", "degrees",
     "Turns it there about x, then y, then z of the world"},
    ABUT_INCLUDE(abut_model_attributes, height_field, model),
    {0},
};

static bool read_heights(const abut_component *component, height_grid *grid)
{
    const height_field *self = component->self;
    const size_t count = self->heights.count;
    if (*self->file && (count > 0 || self->columns > 0))
        return abut_error(component, "filename", "the file gives the heights and the columns; remove those, or it");
    if (*self->file)
        return height_grid_read(grid, component);
    if (count == 0)
        return abut_error(component, NULL, "it has no heights; give a filename, or heights and columns");
    if (self->columns == 0 || count % (size_t)self->columns != 0)
        return abut_error(component, "columns",
                          "its %zu heights do not fill rows of %d; set columns to the number in each row", count,
                          self->columns);
    grid->heights = (abut_reals){abut_copy(self->heights.at, count, sizeof(double)), count, count};
    return height_grid_set_size(grid, component, "heights", self->columns, (double)count / self->columns);
}

static bool choose_spacing(const abut_component *component, height_grid *grid)
{
    const height_field *self = component->self;
    const bool by_size = self->size.count > 0;
    const abut_reals *given = by_size ? &self->size : &self->spacing;
    if (by_size && self->spacing.count > 0)
        return abut_error(component, "spacing", "it has both a size and a spacing; remove one");
    if (given->count > 2)
        return abut_error(component, by_size ? "size" : "spacing",
                          "it has %zu horizontal lengths; give one or two, and heightScale for the height",
                          given->count);
    const double cells[2] = {(double)grid->columns - 1, (double)grid->rows - 1};
    for (size_t k = 0; k < 2 && given->count > 0; k++)
        grid->spacing[k] = given->at[k % given->count] / (by_size ? cells[k % given->count] : 1);
    return (grid->spacing[0] > 0 && grid->spacing[1] > 0) ||
           abut_error(component, NULL, "nothing says how wide it is; give a size or a spacing");
}

/* The unit directions of east, north and up. East is as near to x as it can be, or to y if up is nearly along x. */
static bool choose_axes(const abut_component *component, abut_vec3 axes[3])
{
    const height_field *self = component->self;
    const bool given = abut_is_set(component, "up");
    abut_vec3 up = abut_unit(given ? self->up : abut_neg(component->node->gravity));
    if (abut_square(up) == 0 && given)
        return abut_error(component, "up", "up is zero; give it a direction, such as up=\"0 0 1\"");
    if (abut_square(up) == 0)
        up = abut_vec(0, 0, 1);
    const abut_vec3 north = abut_unit(abut_cross(up, fabs(up.x) < 0.9 ? abut_vec(1, 0, 0) : abut_vec(0, 1, 0)));
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    axes[0] = abut_rotate(rotation, abut_cross(north, up));
    axes[1] = abut_rotate(rotation, north);
    axes[2] = abut_rotate(rotation, up);
    return true;
}

static bool place_points(abut_component *component, const height_grid *grid)
{
    height_field *self = component->self;
    abut_vec3 axes[3] = {0};
    if (!choose_axes(component, axes))
        return false;
    self->state = (abut_state){component, .root = &self->state, .mapping.max_terms = 1};
    abut_state_resize(&self->state, grid->heights.count);
    for (size_t row = 0, i = 0; row < grid->rows; row++)
        for (size_t column = 0; column < grid->columns; column++, i++) {
            const double east = ((double)column - ((double)grid->columns - 1) / 2) * grid->spacing[0],
                         north = (((double)grid->rows - 1) / 2 - (double)row) * grid->spacing[1],
                         height = isnan(grid->heights.at[i]) ? 0 : self->height_scale * grid->heights.at[i];
            const abut_vec3 x =
                abut_madd(abut_madd(abut_madd(self->translation, east, axes[0]), north, axes[1]), height, axes[2]);
            if (!(abut_length(x) <= ABUT_MAX_LENGTH))
                return abut_error(component, NULL,
                                  "the point in row %zu and column %zu is over %g m away; correct its height, or the "
                                  "scales",
                                  row + 1, column + 1, ABUT_MAX_LENGTH);
            self->state.x[i] = self->state.rest_x[i] = x;
        }
    return true;
}

/* Two triangles for each cell, wound to face up, except those with a corner that has no height. */
static abut_indices triangulate(const height_grid *grid)
{
    const size_t width = grid->columns, halves[2][3] = {{0, width, 1}, {1, width, width + 1}};
    abut_indices corners = {0};
    ABUT_RESERVE(corners, 6 * grid->heights.count);
    for (size_t i = 0; i + width < grid->heights.count; i++)
        for (size_t half = 0; half < 2 && (i + 1) % width != 0; half++) {
            const double *heights = grid->heights.at + i;
            const size_t *offsets = halves[half];
            if (isnan(heights[offsets[0]]) || isnan(heights[offsets[1]]) || isnan(heights[offsets[2]]))
                continue;
            for (size_t k = 0; k < 3; k++)
                ABUT_PUSH(corners, (uint32_t)(i + offsets[k]));
        }
    return corners;
}

static bool finish(abut_component *component)
{
    height_field *self = component->self;
    abut_model *model = &self->model;
    height_grid grid = {0};
    if (!read_heights(component, &grid) || !choose_spacing(component, &grid) || !place_points(component, &grid))
        return false;
    self->topology.elements[ABUT_TRIANGLE] = triangulate(&grid);
    abut_free(grid.heights.at);
    const size_t count = abut_topology_count(&self->topology, ABUT_TRIANGLE);
    if (count == 0)
        return abut_error(component, "filename", "no cell has data at three corners; fill in the NODATA values");
    if (count < 2 * (grid.columns - 1) * (grid.rows - 1))
        abut_warn(component, "filename", "points without data leave holes in it; fill them in to close those");
    if (model->moving && abut_is_set(component, "moving"))
        abut_warn(component, "moving", "a height field never moves; remove that, or use a TriangleCollisionModel");
    model->moving = model->simulated = false;
    model->state = &self->state;
    model->topology = &self->topology;
    abut_topology_link(model->topology, self->state.count);
    triangles_from_topology(model);
    return true;
}

const abut_component_type height_field_type = {
    .name = "HeightFieldCollisionModel",
    .help = "Fixed terrain from a grid of heights, which needs no MechanicalObject",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &triangle_shape,
    .self_size = sizeof(height_field),
    .attributes = attributes,
    .finish = finish,
    .example = "heights=0 0.1 0.2 0&columns=2&size=1",
};
