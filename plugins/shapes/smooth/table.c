/* Pairs of ellipsoids or superquadrics, one in each row of a spreadsheet. */
#include "smooth.h"

#include <ctype.h>
#include <strings.h>

enum { RADII = 0, CENTRE = 3, QUAT = 6, ANGLES = 10, EXPONENTS = 13, QUANTITIES = 15, LONGEST_HEADING = 32 };

/* A heading is one of these, and then 1 or 2, or a or b, for the shape. */
static const char *const stems[QUANTITIES] = {"a",  "b",  "c",  "x",  "y",  "z",  "qx", "qy",
                                              "qz", "qw", "rx", "ry", "rz", "n1", "n2"};
static const double defaults[QUANTITIES] = {[QUAT + 3] = 1, [EXPONENTS] = 2, [EXPONENTS + 1] = 2};

typedef struct pair_table {
    const char *file, *names;
    bool spread;
    abut_reals position, radii, exponents;
} pair_table;

typedef struct reading {
    abut_table table;
    abut_word *headings;
    uint32_t columns[2][QUANTITIES], name; /* ABUT_NONE where there is none */
    uint32_t twice, unknown;               /* the column of a repeated heading, and of an unknown one; or ABUT_NONE */
    ABUT_ARRAY(char) names;
} reading;

#define DEGREES "deg degree degrees grad grado grados degr\xc3\xa9s \xc2\xb0 \xc2\xba"
#define RADIANS "rad radian radians"
#define LENGTHS "m cm mm um nm \xc2\xb5m \xce\xbcm"

/* The unit of a heading: what it has in brackets, or else a known unit after its last underscore or blank; empty if it
 * has neither. Sets *stem to the length of what comes before. */
static abut_word split_unit(abut_word heading, size_t *stem)
{
    for (*stem = 0; *stem < heading.length; ++*stem)
        if (strchr("([", heading.at[*stem]))
            return (abut_word){heading.at + *stem + 1, *stem + 1 < heading.length ? heading.length - *stem - 2 : 0};
    size_t first = heading.length;
    while (first > 0 && !strchr("_ /", heading.at[first - 1]))
        first--;
    const abut_word last = {heading.at + first, heading.length - first};
    if (first == 0 || !abut_word_among(last, DEGREES " " RADIANS " " LENGTHS))
        return abut_word_of("");
    *stem = first;
    return last;
}

static abut_word unit_of(abut_word heading)
{
    size_t stem = 0;
    return split_unit(heading, &stem);
}

static bool has_unit_among(abut_word heading, const char *units)
{
    const abut_word unit = unit_of(heading);
    char plain[LONGEST_HEADING] = {0};
    for (size_t k = 0, length = 0; k < unit.length && length + 1 < sizeof plain; k++)
        if (!strchr(" .", unit.at[k]))
            plain[length++] = (char)tolower((unsigned char)unit.at[k]);
    return abut_word_among(abut_word_of(plain), units);
}

/* The entry of `columns` or `name` for a heading, or NULL. Case, spaces, underscores and a unit are ignored. */
static uint32_t *column_named(reading *in, abut_word heading)
{
    char plain[LONGEST_HEADING] = {0};
    size_t length = 0, stem = 0;
    split_unit(heading, &stem);
    for (size_t k = 0; k < stem && length + 1 < sizeof plain; k++)
        if (isalnum((unsigned char)heading.at[k]))
            plain[length++] = (char)tolower((unsigned char)heading.at[k]);
    if (abut_word_among(abut_word_of(plain), "name pair id case label"))
        return &in->name;
    for (uint32_t q = 0; q < QUANTITIES && length > 1 && strchr("12ab", plain[length - 1]); q++)
        if (abut_word_is((abut_word){plain, length - 1}, stems[q]))
            return &in->columns[strchr("2b", plain[length - 1]) != NULL][q];
    return NULL;
}

static bool is_heading(void *data, const abut_table *table)
{
    reading *in = data;
    memset(in->columns, 0xff, sizeof in->columns);
    in->name = in->twice = in->unknown = ABUT_NONE;
    for (uint32_t k = 0; k < table->width; k++) {
        uint32_t *column = column_named(in, table->cells.at[k]);
        if (column && *column == ABUT_NONE)
            *column = k;
        else if (column && column != &in->name)
            in->twice = k;
        else if (table->cells.at[k].length > 0)
            in->unknown = k;
    }
    return in->columns[0][RADII] != ABUT_NONE || in->columns[1][RADII] != ABUT_NONE;
}

static uint32_t count_columns(const uint32_t *columns, uint32_t count)
{
    uint32_t found = 0;
    for (uint32_t k = 0; k < count; k++)
        found += columns[k] != ABUT_NONE;
    return found;
}

/* Lengths are not converted, so they must share one unit. Angles must be in degrees or radians. */
static bool check_units(const reading *in)
{
    abut_word earlier = abut_word_of("");
    for (uint32_t k = 0; k < 2 * QUAT; k++) {
        const uint32_t column = in->columns[k / QUAT][k % QUAT];
        if (column == ABUT_NONE || unit_of(in->headings[column]).length == 0)
            continue;
        const abut_word unit = unit_of(in->headings[column]), other = unit_of(earlier);
        if (other.length > 0 && (other.length != unit.length || strncasecmp(other.at, unit.at, unit.length) != 0))
            return abut_text_error(&in->table.row, "'%.*s' and '%.*s' differ in their units; give all lengths in one",
                                   ABUT_WORD(earlier), ABUT_WORD(in->headings[column]));
        earlier = in->headings[column];
    }
    for (uint32_t k = 0; k < 6; k++) {
        const uint32_t column = in->columns[k / 3][ANGLES + k % 3];
        if (column != ABUT_NONE && unit_of(in->headings[column]).length > 0 &&
            !has_unit_among(in->headings[column], DEGREES " " RADIANS))
            return abut_text_error(&in->table.row,
                                   "the unit of '%.*s' is neither deg nor rad; give the angles in one of those",
                                   ABUT_WORD(in->headings[column]));
    }
    return true;
}

static bool check_heading(reading *in)
{
    const abut_text *row = &in->table.row;
    in->headings = abut_copy(in->table.cells.at, in->table.cells.count, sizeof(abut_word));
    if (in->twice != ABUT_NONE)
        return abut_text_error(row, "'%.*s' names the same thing as an earlier column; remove or rename one",
                               ABUT_WORD(in->headings[in->twice]));
    for (uint32_t side = 1; side <= 2; side++) {
        const uint32_t *columns = in->columns[side - 1], quat = count_columns(columns + QUAT, 4);
        if (count_columns(columns + RADII, 3) < 3)
            return abut_text_error(row, "shape %u lacks a radius; add the columns a%u, b%u and c%u", side, side, side,
                                   side);
        if (quat % 4 != 0 || (quat > 0 && count_columns(columns + ANGLES, 3) > 0))
            return abut_text_error(
                row, "shape %u needs all of qx, qy, qz and qw, or else angles rx, ry and rz; keep one whole set", side);
        if (count_columns(columns + EXPONENTS, 2) == 1)
            return abut_text_error(row, "shape %u has one exponent; give both n1_%u and n2_%u", side, side, side);
    }
    for (uint32_t k = 0; k < in->table.width && in->unknown != ABUT_NONE; k++)
        if (in->headings[k].length > 0 && !column_named(in, in->headings[k]))
            abut_log(abut_scene_context(row->reader->scene), ABUT_WARNING, row->path, row->line,
                     "the column '%.*s' is not read; `abut distance --help` lists those that are",
                     ABUT_WORD(in->headings[k]));
    return true;
}

/* Exponents may be left empty, for an ellipsoid among superquadrics. */
static bool read_shape(pair_table *self, reading *in, uint32_t side)
{
    double v[QUANTITIES];
    for (uint32_t q = 0; q < QUANTITIES; q++) {
        const uint32_t column = in->columns[side][q];
        v[q] = defaults[q];
        if (column == ABUT_NONE || (q >= EXPONENTS && in->table.cells.at[column].length == 0))
            continue;
        if (!abut_table_real(&in->table, column, in->headings[column], &v[q]))
            return false;
        v[q] *= q >= ANGLES && q < EXPONENTS && !has_unit_among(in->headings[column], RADIANS) ? ABUT_PI / 180 : 1;
        const double min = q < CENTRE ? 1e-15 : q >= EXPONENTS ? 1 : -1e15, max = q >= EXPONENTS ? 1000 : 1e15;
        if (v[q] < min || v[q] > max)
            return abut_text_error(&in->table.row, "'%.*s' holds %g; write a number from %g to %g",
                                   ABUT_WORD(in->headings[column]), v[q], min, max);
    }
    const abut_vec3 radii = {v[RADII], v[RADII + 1], v[RADII + 2]};
    const abut_quat written = {v[QUAT], v[QUAT + 1], v[QUAT + 2], v[QUAT + 3]};
    if (abut_max_coordinate(radii) > MAX_RATIO * abut_min_coordinate(radii))
        return abut_text_error(&in->table.row,
                               "the radii of shape %u differ by more than a factor of %g; check their units", side + 1,
                               MAX_RATIO);
    if (abut_quat_length(written) < 1e-6)
        return abut_text_error(&in->table.row, "the quaternion of shape %u is zero; write 0, 0, 0 and 1 for no turn",
                               side + 1);
    const abut_quat rotation =
        abut_quat_mul(abut_quat_unit(written), abut_quat_euler(abut_vec(v[ANGLES], v[ANGLES + 1], v[ANGLES + 2])));
    const double pose[] = {v[CENTRE], v[CENTRE + 1], v[CENTRE + 2], rotation.x, rotation.y, rotation.z, rotation.w};
    for (uint32_t k = 0; k < ABUT_COUNT(pose); k++)
        ABUT_PUSH(self->position, pose[k]);
    for (uint32_t k = 0; k < 3; k++)
        ABUT_PUSH(self->radii, v[RADII + k]);
    for (uint32_t k = 0; k < 2; k++)
        ABUT_PUSH(self->exponents, v[EXPONENTS + k]);
    return true;
}

static void read_name(reading *in, size_t number)
{
    char digits[ABUT_NUMBER_SIZE];
    snprintf(digits, sizeof digits, "%zu", number);
    const abut_word name = in->name != ABUT_NONE && in->table.cells.at[in->name].length > 0
                               ? in->table.cells.at[in->name]
                               : abut_word_of(digits);
    for (size_t k = 0; k < name.length; k++)
        if (k == 0 || name.at[k] != '"' || name.at[k - 1] != '"')
            ABUT_PUSH(in->names, (char)(strchr("\r\n", name.at[k]) ? ' ' : name.at[k]));
    ABUT_PUSH(in->names, '\n');
}

static abut_vec3 vector_at(const abut_reals *list, size_t first)
{
    return abut_vec(list->at[first], list->at[first + 1], list->at[first + 2]);
}

/* Lays the pairs out on a grid in the plane z = 0, in reading order. */
static void spread_out(pair_table *self, size_t pairs)
{
    const size_t columns = (size_t)ceil(sqrt((double)pairs));
    double pitch = 0;
    for (size_t k = 0; k < 2 * pairs; k++)
        pitch =
            abut_max(pitch, abut_distance(vector_at(&self->position, 7 * k), vector_at(&self->position, 7 * (k ^ 1U))) +
                                2.4 * abut_max_coordinate(vector_at(&self->radii, 3 * k)));
    for (size_t k = 0; k < pairs; k++) {
        const size_t row = k / columns;
        const abut_vec3 middle =
            abut_lerp(vector_at(&self->position, 14 * k), vector_at(&self->position, 14 * k + 7), 0.5);
        const abut_vec3 shift = abut_sub(abut_scale(pitch, abut_vec((double)(k % columns), -(double)row, 0)), middle);
        for (uint32_t c = 0; c < 6; c++)
            self->position.at[14 * k + (c < 3 ? c : c + 4)] += abut_along(shift, c % 3);
    }
}

static bool init(abut_component *component)
{
    pair_table *self = component->self;
    reading in = {0};
    self->position.count = self->radii.count = self->exponents.count = 0;
    if (!abut_table_open(
            &in.table, component, "filename", is_heading, &in,
            "no heading names the radii; start the file with a row such as a1,b1,c1,x1,y1,z1,a2,b2,c2,x2,y2,z2") ||
        !check_heading(&in) || !check_units(&in))
        return false;
    size_t pairs = 0;
    while (abut_table_next(&in.table)) {
        if (!read_shape(self, &in, 0) || !read_shape(self, &in, 1))
            return false;
        read_name(&in, ++pairs);
    }
    ABUT_PUSH(in.names, '\0');
    self->names = in.names.at;
    if (self->spread)
        spread_out(self, pairs);
    return !in.table.failed &&
           (pairs > 0 || abut_text_error(&in.table.text, "no pair follows the heading; add a row for each"));
}

#define OUTPUT (ABUT_RESULT | ABUT_SHARED)

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(pair_table, file), NULL, NULL,
     "A table with a pair in each row, as `abut distance --help` describes"},
    {"spread", ABUT_FIELD(pair_table, spread), "0", NULL, "Move the pairs onto a grid, so that a picture shows each"},
    {"position", ABUT_FIELD(pair_table, position), NULL, "m", "Two frames for each row", .flags = OUTPUT},
    {"radii", ABUT_FIELD(pair_table, radii), NULL, "m", "Three for each frame", .flags = OUTPUT},
    {"exponents", ABUT_FIELD(pair_table, exponents), NULL, NULL, "Two for each frame", .flags = OUTPUT},
    {"names", ABUT_FIELD(pair_table, names), NULL, NULL, "A line for each row: its name, or else its number",
     .flags = ABUT_RESULT},
    {0},
};

const abut_component_type pair_table_type = {
    .name = "PairTable",
    .help = "Reads pairs of ellipsoids or superquadrics, for a state and a collision model that name it as src",
    .self_size = sizeof(pair_table),
    .attributes = attributes,
    .init = init,
};
