/* Reads a grid of heights from a table or an ESRI ASCII grid, and passes pictures on. */
#include "terrain.h"

#include <abut/table.h>

#include <strings.h>

/* In a scene. It admits the common grid of 2049 by 2049. */
enum { MAX_HEIGHTS = 5000000 };

bool height_grid_set_size(height_grid *grid, const abut_component *reader, const char *attribute, double columns,
                          double rows)
{
    if (columns < 2 || rows < 2 || columns != floor(columns) || rows != floor(rows))
        return abut_error(reader, attribute, "the grid has %g columns and %g rows; give at least 2 whole ones of each",
                          columns, rows);
    if (!abut_count_against_limit(reader, attribute, "heights of terrain", columns * rows, MAX_HEIGHTS))
        return false;
    grid->columns = (size_t)columns;
    grid->rows = (size_t)rows;
    return true;
}

/* As abut_word_real, but also takes a decimal comma. */
static bool parse_real(abut_word word, double *value)
{
    char copy[64] = {0};
    const char *comma = memchr(word.at, ',', word.length);
    if (!comma || word.length >= sizeof copy)
        return abut_word_real(word, value);
    memcpy(copy, word.at, word.length);
    copy[comma - word.at] = '.';
    return abut_word_real(abut_word_of(copy), value);
}

static bool is_nan(abut_word word)
{
    return abut_word_among(word, "nan -nan NaN NAN");
}

static bool report_bad_height(const abut_text *text, abut_word word)
{
    return abut_text_error(text, "'%.*s' is not a height; give a finite number for each point, and no labels",
                           ABUT_WORD(word));
}

/* A grid needs no heading, so its first row of heights stands in for one. A row with a typing error must count too, or
 * it would be passed over as a title. */
static bool is_row_of_heights(void *data, const abut_table *table)
{
    (void)data;
    size_t numbers = 0, gaps = 0;
    double value = 0;
    for (size_t k = 0; k < table->width; k++) {
        const abut_word cell = table->cells.at[k];
        numbers += parse_real(cell, &value) || is_nan(cell);
        gaps += cell.length == 0;
    }
    return numbers > 0 && (2 * (numbers + gaps) > table->width || parse_real(table->cells.at[0], &value));
}

static bool read_table(height_grid *grid, const abut_component *reader)
{
    abut_table table;
    if (!abut_table_open(&table, reader, "filename", is_row_of_heights, NULL,
                         "it has no row of heights; give a table of numbers, an ESRI ASCII grid or a PNG picture"))
        return false;
    size_t rows = 0;
    do {
        for (size_t k = 0; k < table.width; k++) {
            const abut_word cell = table.cells.at[k];
            double height = 0;
            if (!(table.separator == ',' ? abut_word_real(cell, &height) : parse_real(cell, &height)))
                return report_bad_height(&table.row, cell);
            ABUT_PUSH(grid->heights, height);
        }
        rows++;
    } while (grid->heights.count <= MAX_HEIGHTS && abut_table_next(&table));
    return !table.failed && height_grid_set_size(grid, reader, "filename", (double)table.width, (double)rows);
}

enum { NCOLS, NROWS, CELLSIZE, DX, DY, NODATA, ESRI_KEYS = NODATA + 5 };

/* The index of a keyword of an ESRI grid's header, or ESRI_KEYS. */
static size_t esri_key(abut_word word)
{
    static const char *const keys[ESRI_KEYS] = {"ncols",        "nrows",     "cellsize",  "dx",        "dy",
                                                "nodata_value", "xllcorner", "yllcorner", "xllcenter", "yllcenter"};
    size_t k = 0;
    while (k < ESRI_KEYS && (strlen(keys[k]) != word.length || strncasecmp(keys[k], word.at, word.length) != 0))
        k++;
    return k;
}

static bool read_esri(height_grid *grid, abut_text *text)
{
    double header[ESRI_KEYS] = {[NODATA] = -9999};
    abut_word word = {0};
    bool more = abut_text_any_word(text, &word);
    for (; more && esri_key(word) < ESRI_KEYS; more = abut_text_any_word(text, &word)) {
        const size_t key = esri_key(word);
        abut_word value = {0};
        if (!abut_text_word(text, &value) || !(parse_real(value, &header[key]) || (key == NODATA && is_nan(value))))
            return abut_text_error(text, "%.*s has no number; write one after it", ABUT_WORD(word));
    }
    if (!height_grid_set_size(grid, text->reader, "filename", header[NCOLS], header[NROWS]))
        return false;
    for (size_t k = 0; k < 2; k++)
        grid->spacing[k] = header[DX + k] > 0 ? header[DX + k] : header[CELLSIZE];
    const size_t count = grid->columns * grid->rows;
    for (; more && grid->heights.count < count; more = abut_text_any_word(text, &word)) {
        double height = (double)NAN;
        if (!is_nan(word) && !parse_real(word, &height))
            return report_bad_height(text, word);
        ABUT_PUSH(grid->heights, height == header[NODATA] ? (double)NAN : height);
    }
    if (more || grid->heights.count < count)
        return abut_text_error(text, "it has %s heights than the %zu by %zu of its header; correct ncols and nrows",
                               more ? "more" : "fewer", grid->columns, grid->rows);
    return true;
}

bool height_grid_read(height_grid *grid, const abut_component *reader)
{
    abut_text text;
    if (!abut_text_open(&text, reader, "filename"))
        return false;
    if (strncmp(text.at, "\x89PNG", 4) == 0)
        return height_grid_read_png(grid, &text);
    if (!abut_text_decode(&text))
        return false;
    abut_text ahead = text;
    abut_word first;
    if (abut_text_any_word(&ahead, &first) && esri_key(first) < ESRI_KEYS)
        return read_esri(grid, &text);
    return read_table(grid, reader);
}
