/* Makes a series: from a file of coefficients, from a mesh, or at random. */
#include "harmonic.h"

#include <ctype.h>

enum { ORDERS = 2 * MAX_DEGREE + 1, OVERSAMPLING = 8 };

/* The fraction of a mesh's volume that may be hidden from its centre without a warning. */
#define HIDDEN 1e-3

typedef struct row {
    double real, imaginary;
    size_t line; /* 0 if the file lacks it */
} row;

/* Commas and semicolons count as spaces. */
static bool next_number(abut_text *text, double *value)
{
    text->at += strspn(text->at, " \t,;");
    const abut_word word = {text->at, strcspn(text->at, " \t,;\r\n#")};
    text->at += word.length;
    return abut_word_real(word, value);
}

static bool is_at_end_of_line(const abut_text *text)
{
    const char *next = text->at + strspn(text->at, " \t,;");
    return next == text->end || (*next && strchr("\r\n#", *next));
}

/* Checks and stores one row of coefficients, and raises *degree to its n. */
static bool take_row(const abut_text *text, const double v[4], row (*rows)[ORDERS], uint32_t *degree)
{
    if (v[0] != floor(v[0]) || v[1] != floor(v[1]) || fabs(v[1]) > v[0])
        return abut_text_error(
            text, "there is no harmonic with n = %g and m = %g; give whole numbers, with m from -n to n", v[0], v[1]);
    if (v[0] > MAX_DEGREE)
        return abut_text_error(text, "the degree %g is above %d; remove the rows beyond that", v[0], MAX_DEGREE);
    if (hypot(v[2], v[3]) > 1e15)
        return abut_text_error(text, "the coefficient is above 1e15; check its units");
    row *entry = &rows[(size_t)v[0]][(size_t)(MAX_DEGREE + v[1])];
    if (entry->line > 0)
        return abut_text_error(text, "line %zu has already given n = %g and m = %g; keep one grain in a file",
                               entry->line, v[0], v[1]);
    *entry = (row){v[2], v[3], text->line};
    *degree = (uint32_t)abut_max(*degree, v[0]);
    return true;
}

static bool read_plain(abut_text *text, row (*rows)[ORDERS], uint32_t *degree)
{
    for (bool first = true; text->at < text->end; abut_text_skip_line(text)) {
        double v[4];
        if (is_at_end_of_line(text))
            continue;
        const bool heading = first && isalpha((unsigned char)text->at[strspn(text->at, " \t")]);
        first = false;
        for (uint32_t k = 0; k < 4 && !heading; k++)
            if (!next_number(text, &v[k]) || (k == 3 && !is_at_end_of_line(text)))
                return abut_text_error(text, "a row is four numbers with decimal points: n m real imaginary; correct "
                                             "it, or give a spreadsheet's table those four headings");
        if (!heading && !take_row(text, v, rows, degree))
            return false;
    }
    return true;
}

static bool is_heading(void *data, const abut_table *table)
{
    static const char *const names[] = {"n l degree", "m order", "re rea real", "im ima imag imaginary"};
    size_t *columns = data, found = 0;
    for (size_t k = 0; k < 4 * table->width; k++) {
        char plain[16] = {0};
        const abut_word cell = table->cells.at[k / 4];
        for (size_t c = 0, length = 0; c < cell.length && length + 1 < sizeof plain; c++)
            if (isalpha((unsigned char)cell.at[c]))
                plain[length++] = (char)tolower((unsigned char)cell.at[c]);
        if (abut_word_among(abut_word_of(plain), names[k % 4])) {
            columns[k % 4] = k / 4;
            found |= 1U << k % 4;
        }
    }
    return found == 15;
}

static bool read_table(const abut_component *reader, row (*rows)[ORDERS], uint32_t *degree)
{
    static const char *const names[] = {"n", "m", "real", "imaginary"};
    abut_table table;
    size_t columns[4];
    if (!abut_table_open(&table, reader, "filename", is_heading, columns,
                         "no row of headings was found; start the table with n, m, real, imaginary"))
        return false;
    while (abut_table_next(&table)) {
        double v[4];
        for (uint32_t k = 0; k < 4; k++)
            if (!abut_table_real(&table, columns[k], abut_word_of(names[k]), &v[k]))
                return false;
        if (!take_row(&table.row, v, rows, degree))
            return false;
    }
    return !table.failed;
}

/* A spreadsheet's table starts with words, and has separators between its cells. */
static bool is_table(abut_text text)
{
    double number = 0;
    while (text.at < text.end && is_at_end_of_line(&text))
        abut_text_skip_line(&text);
    return strpbrk(text.at, ",;\t") && !next_number(&text, &number);
}

/* A real radius has a(n, -m) = (-1)^m conj a(n, m), so either row may be left out. */
static bool take_term(abut_text *text, const row *middle, uint32_t m, double size, term *result)
{
    const row *entry = middle + m, *mirror = middle - m;
    const double sign = m % 2 ? -1 : 1, weight = m == 0 ? 0.5 : entry->line > 0 && mirror->line > 0 ? 1 : 2;
    result->real = weight * (entry->real + sign * mirror->real);
    result->imaginary = weight * (entry->imaginary - sign * mirror->imaginary);
    text->line = mirror->line;
    return weight == 2 ||
           hypot(entry->real - sign * mirror->real, entry->imaginary + sign * mirror->imaginary) <= 1e-4 * size ||
           abut_text_error(
               text, "this row would make the radius complex; a(n, -m) must be (-1)^m times the conjugate of a(n, m)");
}

bool series_read(const abut_component *reader, uint32_t degree, series *shape)
{
    abut_text text;
    if (!abut_text_open(&text, reader, "filename"))
        return false;
    row(*rows)[ORDERS] = abut_scratch_zeroed(MAX_DEGREE + 1, sizeof *rows);
    uint32_t highest = 0;
    if (!(is_table(text) ? read_table(reader, rows, &highest) : read_plain(&text, rows, &highest)))
        return false;
    const row *mean = &rows[0][MAX_DEGREE];
    text.line = mean->line > 0 ? mean->line : 1;
    if (!(mean->real > 1e-15))
        return abut_text_error(&text,
                               "the grain has no size; give a row \"0 0 A 0\", where A is 3.545 times its mean radius");
    *shape = series_make(degree < highest ? degree : highest);
    for (uint32_t n = 0; n <= shape->degree; n++)
        for (uint32_t m = 0; m <= n; m++)
            if (!take_term(&text, &rows[n][MAX_DEGREE], m, mean->real, term_of(shape, n, m)))
                return false;
    return true;
}

/* Six times the volume of the cones from the centre to the triangles that face it. */
static double hidden_from(const abut_surface *mesh, abut_vec3 centre)
{
    double hidden = 0;
    for (size_t t = 0; t < mesh->triangles.count / 3; t++)
        hidden += abut_max(0, abut_dot(abut_surface_area(mesh, t), abut_sub(centre, abut_surface_corner(mesh, t, 0))));
    return hidden;
}

bool series_fit(const abut_component *reader, uint32_t degree, series *shape, double *error)
{
    abut_surface mesh = {0};
    if (!abut_surface_read(reader, "filename", 1, &mesh) || !abut_surface_close(reader, "filename", &mesh))
        return false;
    abut_bvh bvh = abut_bvh_make(&mesh);
    const abut_bulk whole = abut_surface_bulk(&mesh);
    if (!abut_bvh_contains(&bvh, whole.centroid))
        return abut_error(
            reader, "filename",
            "the mesh's centroid lies outside it, so no radius describes it; use a DistanceFieldCollisionModel");
    if (hidden_from(&mesh, whole.centroid) > 6 * HIDDEN * whole.volume)
        abut_warn(reader, "filename",
                  "the mesh is not star-shaped about its centroid, so its hollows are filled; to keep them, use a "
                  "DistanceFieldCollisionModel");
    *shape = series_make(degree);
    shape->centre = whole.centroid;
    size_t count = 0;
    const ray *rays = rays_make(OVERSAMPLING * (degree + 4), &count);
    double *radii = ABUT_SCRATCH(double, count);
    for (size_t k = 0; k < count; k++) {
        abut_bvh_winding(&bvh, shape->centre, rays[k].direction, &radii[k]);
        series_project(shape, &rays[k], radii[k]);
    }
    latitude last = {0};
    for (size_t k = 0; k < count; k++)
        *error = abut_max(*error, fabs(series_radius(shape, rays[k].direction, &last) - radii[k]));
    abut_bvh_free(&bvh);
    abut_surface_free(&mesh);
    return true;
}

static double uniform(uint64_t *state)
{
    *state = abut_hash(*state, state, sizeof *state);
    return ((double)(*state >> 11U) + 0.5) * 0x1p-53;
}

/* Normal deviates (Box and Muller) favour no direction. Each degree is then scaled to its amplitude. */
series series_draw(const abut_reals *spectrum, uint64_t seed)
{
    const series shape = series_make((uint32_t)spectrum->count + 1);
    const double unit = sqrt(4 * ABUT_PI);
    shape.terms[0].real = unit;
    for (uint32_t n = 2; n <= shape.degree; n++) {
        double power = 0;
        for (uint32_t m = 0; m <= n; m++) {
            const double size = sqrt(-2 * log(uniform(&seed))), angle = 2 * ABUT_PI * uniform(&seed);
            term *at = term_of(&shape, n, m);
            at->real = size * cos(angle);
            at->imaginary = m > 0 ? size * sin(angle) : 0;
            power += at->real * at->real + at->imaginary * at->imaginary;
        }
        for (uint32_t m = 0; m <= n; m++) {
            const double scale = unit * spectrum->at[n - 2] * sqrt((m > 0 ? 2 : 1) / power);
            term_of(&shape, n, m)->real *= scale;
            term_of(&shape, n, m)->imaginary *= scale;
        }
    }
    return shape;
}
