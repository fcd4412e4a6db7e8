/* A table of measured grains, as laboratories and spreadsheets write it: a heading, and one grain in each row. */
#include "sizes.h"

#include <ctype.h>
#include <string.h>

enum { DIAMETER, VOLUME, MAJOR, MIDDLE, MINOR, QUANTITIES };

/* Any of these words in a heading names the quantity. */
static const char *const names[QUANTITIES] = {"diameter eqdiameter", "volume", "major longest",
                                              "middle intermediate medium", "minor shortest"};
/* In the order of SIZE_UNITS. Micro is u, the micro sign or either Greek letter. */
static const struct {
    const char *names;
    double metres;
} units[] = {
    {"", 0},     {"m", 1}, {"cm", 1e-2}, {"mm", 1e-3}, {"um \xc2\xb5m \xce\xbcm \xce\x9cm micron microns", 1e-6},
    {"nm", 1e-9}};

typedef struct column {
    abut_word heading; /* empty if the file lacks it */
    size_t index;
    double metres;
    bool equivalent; /* its heading says so */
    abut_word rival; /* another heading that is as good */
} column;

typedef struct table {
    abut_sheet sheet;
    column columns[QUANTITIES];
} table;

/* The heading in small letters, with spaces between its words, and without the power of a unit. */
static const char *plain_words(abut_word heading)
{
    char *words = ABUT_SCRATCH_ZEROED(char, heading.length + 1);
    for (size_t k = 0; k < heading.length; k++) {
        const uint8_t byte = (uint8_t)heading.at[k], next = (uint8_t)heading.at[k + 1];
        const bool apart = byte == 0xb3 || byte == 0xa0 || (byte == 0xc2 && next != 0xb5);
        words[k] = (char)(byte < 0x80 && isalpha(byte) ? tolower(byte) : byte >= 0x80 && !apart ? byte : ' ');
    }
    return words;
}

static bool mentions(const char *words, const char *list)
{
    for (abut_word word; abut_word_next(&words, &word);)
        if (abut_word_among(word, list))
            return true;
    return false;
}

static void note_heading(table *in, size_t index)
{
    const char *words = plain_words(in->sheet.cells.at[index]);
    column found = {in->sheet.cells.at[index], index, .equivalent = mentions(words, "equivalent equiv eq eqdiameter")};
    for (size_t u = 1; u < ABUT_COUNT(units); u++)
        found.metres = mentions(words, units[u].names) ? units[u].metres : found.metres;
    for (size_t q = QUANTITIES; q-- > 0;) {
        column *held = &in->columns[q];
        if (!mentions(words, names[q]))
            continue;
        if (held->heading.length == 0 || found.equivalent > held->equivalent)
            *held = found;
        else if (found.equivalent == held->equivalent)
            held->rival = found.heading;
        return;
    }
}

/* The size is in this column. */
static uint32_t size_column(const table *in)
{
    const column *diameter = &in->columns[DIAMETER];
    return diameter->heading.length > 0 && (diameter->equivalent || in->columns[VOLUME].heading.length == 0) ? DIAMETER
                                                                                                             : VOLUME;
}

/* The heading is the first row that names a size. */
static bool is_heading(void *data, const abut_sheet *sheet)
{
    table *in = data;
    memset(in->columns, 0, sizeof in->columns);
    for (size_t k = 0; k < sheet->cells.count; k++)
        note_heading(in, k);
    return in->columns[size_column(in)].heading.length > 0;
}

/* Keeps the columns that will be read, and settles their units. */
static bool choose_columns(table *in, uint32_t unit)
{
    column *columns = in->columns;
    const uint32_t size = size_column(in);
    columns[size == DIAMETER ? VOLUME : DIAMETER].heading.length = 0;
    for (column *at = columns; at < columns + QUANTITIES; at++) {
        if (at->heading.length == 0)
            continue;
        if (at->rival.length > 0)
            return abut_text_error(&in->sheet.row, "'%.*s' and '%.*s' name the same thing; remove or rename one",
                                   ABUT_WORD(at->heading), ABUT_WORD(at->rival));
        at->metres = at->metres > 0 ? at->metres : unit > 0 ? units[unit].metres : columns[size].metres;
        if (at->metres == 0)
            return abut_text_error(&in->sheet.row,
                                   "'%.*s' gives no unit of m, cm, mm, um and nm; add one to it, as in (mm), or set "
                                   "unit on the component",
                                   ABUT_WORD(at->heading));
    }
    return true;
}

/* As a length in metres, or 0 if the file lacks the column. */
static bool read_length(table *in, uint32_t quantity, double *length)
{
    const column *from = &in->columns[quantity];
    *length = 0;
    if (from->heading.length == 0)
        return true;
    double value = 0;
    if (!abut_sheet_real(&in->sheet, from->index, from->heading, &value))
        return false;
    if (value < 1e-60 || value > 1e60)
        return abut_text_error(&in->sheet.row, "'%.*s' holds '%.*s'; write a number above 0, or remove the row",
                               ABUT_WORD(from->heading), ABUT_WORD(in->sheet.cells.at[from->index]));
    *length = from->metres * (quantity == VOLUME ? portable_cube_root(6 / ABUT_PI * value) : value);
    return true;
}

static double ratio(double a, double b)
{
    return a > 0 && b > 0 ? abut_max(a / b, b / a) : 0;
}

static bool read_grain(table *in, specimens *grains)
{
    double length[QUANTITIES];
    for (uint32_t q = 0; q < QUANTITIES; q++)
        if (!read_length(in, q, &length[q]))
            return false;
    /* An image gives two axes. */
    const double width = length[MIDDLE] > 0 ? length[MIDDLE] : length[MINOR];
    ABUT_PUSH(*grains, (specimen){length[DIAMETER] + length[VOLUME], ratio(length[MAJOR], width),
                                  ratio(length[MIDDLE], length[MINOR])});
    return true;
}

bool measured_read(const abut_component *owner, uint32_t unit, specimens *grains)
{
    table in = {0};
    if (!abut_sheet_open(&in.sheet, owner, "filename", is_heading, &in,
                         "no heading names a diameter or a volume; start the file with a row such as "
                         "\"Equivalent Diameter (mm)\"") ||
        !choose_columns(&in, unit))
        return false;
    while (abut_sheet_next(&in.sheet))
        if (!read_grain(&in, grains))
            return false;
    abut_free(in.sheet.cells.at);
    return !in.sheet.failed &&
           (grains->count > 0 || abut_text_error(&in.sheet.text, "no grain follows the heading; add a row for each"));
}
