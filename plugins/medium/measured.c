/* Reads a table of measured grains, as laboratories and spreadsheets write it: a heading, and one grain per row. */
#include "sizes.h"

#include <ctype.h>

enum { DIAMETER, VOLUME, MAJOR, MIDDLE, MINOR, QUANTITIES };

/* Any of these words in a heading names the quantity. */
static const char *const names[QUANTITIES] = {"diameter eqdiameter", "volume", "major longest",
                                              "middle intermediate medium", "minor shortest"};
/* In the order of SIZE_UNITS. Micro is u, the micro sign or either Greek letter. */
static const struct {
    const char *names;
    double metres;
} units[] = {{"", 0},
             {"m meter meters metre metres", 1},
             {"cm centimeter centimeters centimetre centimetres", 1e-2},
             {"mm millimeter millimeters millimetre millimetres", 1e-3},
             {"um \xc2\xb5m \xce\xbcm \xce\x9cm micron microns micrometer micrometers micrometre micrometres", 1e-6},
             {"nm nanometer nanometers nanometre nanometres", 1e-9}};
/* Unsupported units. Inside brackets, any word that is not among `descriptions` counts as a unit too. */
static const char other_units[] =
    "inch inches yd yard yards ft feet mil mils thou dm km pm px pix pixel pixels vx voxel voxels ml cl "
    "dl l ul nl \xc2\xb5l \xce\xbcl cc litre liter litres liters phi mesh";
static const char descriptions[] = "equivalent equiv eq feret sphere spherical circle area volume axis length mean in "
                                   "cubic major middle minor";

typedef struct column {
    abut_word heading; /* empty if the file lacks it */
    size_t index;
    double metres;       /* 0 if its heading gives no unit, and negative if it gives an unknown one */
    uint32_t priority;   /* ranks the headings that name the same quantity */
    abut_word duplicate; /* another heading with the same priority */
} column;

enum { SPECIAL = 0, PLAIN, EQUIVALENT };

typedef struct table {
    abut_table csv;
    column columns[QUANTITIES];
} table;

/* The heading in lower case with spaces between its words, splitting camel case as in MATLAB's names. Digits and the
 * power of a unit are left out. */
static const char *plain_words(abut_word heading)
{
    char *words = ABUT_SCRATCH_ZEROED(char, 2 * heading.length + 1), *to = words;
    for (size_t k = 0; k < heading.length; k++) {
        const uint8_t byte = (uint8_t)heading.at[k], next = k + 1 < heading.length ? (uint8_t)heading.at[k + 1] : 0;
        const bool apart = byte == 0xb3 || byte == 0xa0 || (byte == 0xc2 && next != 0xb5);
        *to++ = (char)(byte < 0x80 && isalpha(byte) ? tolower(byte) : byte >= 0x80 && !apart ? byte : ' ');
        if (islower(byte) && isupper(next) && k + 2 < heading.length && islower((unsigned char)heading.at[k + 2]))
            *to++ = ' ';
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

static double unit_named(abut_word word)
{
    for (size_t u = 1; u < ABUT_COUNT(units); u++)
        if (abut_word_among(word, units[u].names))
            return units[u].metres;
    return 0;
}

/* Whether a number scales the unit, as in "10^-3 m", "0.1 mm" or "mm x 100". A digit that ends a name, as in d50 or
 * PrincipalAxisLength_1, or a 3 that follows a unit, does not. */
static bool has_factor(abut_word heading)
{
    for (size_t k = 1; k + 1 < heading.length; k++) {
        const char *at = heading.at + k;
        if (!isdigit((unsigned char)at[0]) || !strchr(" ([x*/\x97", at[-1]))
            continue;
        /* After the brackets of a unit, a number that no sign joins to it is a remark, such as a year. */
        const char *before = at - 1 - (k > 1 && at[-1] == ' ');
        const bool is_remark =
            (memchr(heading.at, ')', k) || memchr(heading.at, ']', k)) && !strchr("x*/\x97", *before);
        if (!is_remark && (isdigit((unsigned char)at[1]) || strchr(".,eE^", at[1]) || strchr("([", at[-1])))
            return true;
    }
    return false;
}

/* The heading's unit in metres; 0 if it gives none, and -1 if it gives an unsupported one. */
static double unit_of(abut_word heading)
{
    size_t bracket = 0;
    while (bracket < heading.length && !strchr("([", heading.at[bracket]))
        bracket++;
    const char *outside = plain_words((abut_word){heading.at, bracket}),
               *inside = plain_words((abut_word){heading.at + bracket, heading.length - bracket});
    double metres = 0;
    bool unknown = false, foreign = has_factor(heading) || memchr(heading.at, '"', heading.length); /* inches */
    abut_word word, last = {0};
    for (uint32_t part = 0; part < 2; part++)
        for (const char *cursor = part == 0 ? outside : inside; abut_word_next(&cursor, &word); last = word) {
            foreign |= abut_word_among(word, other_units) ||
                       (metres > 0 && unit_named(word) > 0 && unit_named(word) != metres);
            metres = unit_named(word) > 0 ? unit_named(word) : metres;
            unknown |= part == 1 && !abut_word_among(word, descriptions);
        }
    return foreign || (last.at && abut_word_is(last, "in")) || (metres == 0 && unknown) ? -1 : metres;
}

/* The quantity that a heading names, or QUANTITIES. MATLAB numbers the principal axes from the longest. */
static size_t quantity_of(abut_word heading, const char *words)
{
    for (size_t k = 0; k < heading.length && mentions(words, "principal"); k++)
        if (heading.at[k] >= '1' && heading.at[k] <= '3')
            return MAJOR + (size_t)(heading.at[k] - '1');
    for (size_t q = QUANTITIES; q-- > 0;)
        if (mentions(words, names[q]))
            return q;
    return QUANTITIES;
}

static void note_heading(table *in, size_t index)
{
    const abut_word heading = in->csv.cells.at[index];
    const char *words = plain_words(heading);
    const size_t quantity = quantity_of(heading, words);
    if (quantity == QUANTITIES)
        return;
    column found = {heading, index, unit_of(heading), PLAIN}, *best = &in->columns[quantity];
    if (mentions(words, "equivalent equiv eq eqdiameter"))
        found.priority = EQUIVALENT;
    else if (mentions(words, "feret convex filled"))
        found.priority = SPECIAL;
    if (best->heading.length == 0 || found.priority > best->priority)
        *best = found;
    else if (found.priority == best->priority)
        best->duplicate = found.heading;
}

/* The column that gives the size: DIAMETER or VOLUME. */
static uint32_t size_column(const table *in)
{
    const column *diameter = &in->columns[DIAMETER];
    if (diameter->heading.length == 0)
        return VOLUME;
    return diameter->priority == EQUIVALENT || in->columns[VOLUME].heading.length == 0 ||
                   (in->columns[VOLUME].metres < 0 && diameter->metres >= 0)
               ? DIAMETER
               : VOLUME;
}

/* The heading is the first row that names a size. */
static bool is_heading(void *data, const abut_table *csv)
{
    table *in = data;
    memset(in->columns, 0, sizeof in->columns);
    for (size_t k = 0; k < csv->cells.count; k++)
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
        if (at->duplicate.length > 0)
            return abut_text_error(&in->csv.row, "'%.*s' and '%.*s' name the same thing; remove or rename one",
                                   ABUT_WORD(at->heading), ABUT_WORD(at->duplicate));
        if (at->metres < 0)
            return abut_text_error(
                &in->csv.row,
                "the unit of '%.*s' is none of m, cm, mm, um and nm; write one of those there, and set "
                "scale on the component for any factor that is left",
                ABUT_WORD(at->heading));
        at->metres = at->metres > 0 ? at->metres : unit > 0 ? units[unit].metres : columns[size].metres;
        if (at->metres == 0)
            return abut_text_error(&in->csv.row,
                                   "'%.*s' gives no unit of m, cm, mm, um and nm; add one to it, as in (mm), or set "
                                   "unit on the component",
                                   ABUT_WORD(at->heading));
    }
    return true;
}

/* Reads a column of the current row as a length in metres, or 0 if the file lacks the column. */
static bool read_length(table *in, uint32_t quantity, double *length)
{
    const column *from = &in->columns[quantity];
    *length = 0;
    if (from->heading.length == 0)
        return true;
    double value = 0;
    if (!abut_table_real(&in->csv, from->index, from->heading, &value))
        return false;
    if (value < 1e-60 || value > 1e60)
        return abut_text_error(&in->csv.row, "'%.*s' holds '%.*s'; write a number above 0, or remove the row",
                               ABUT_WORD(from->heading), ABUT_WORD(in->csv.cells.at[from->index]));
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
    /* Image analysis gives only two axes. */
    const double width = length[MIDDLE] > 0 ? length[MIDDLE] : length[MINOR];
    ABUT_PUSH(*grains, (specimen){length[DIAMETER] + length[VOLUME], ratio(length[MAJOR], width),
                                  ratio(length[MIDDLE], length[MINOR])});
    return true;
}

bool measured_read(const abut_component *owner, uint32_t unit, specimens *grains)
{
    table in = {0};
    if (!abut_table_open(&in.csv, owner, "filename", is_heading, &in,
                         "no heading names a diameter or a volume; start the file with a row such as "
                         "\"Equivalent Diameter (mm)\"") ||
        !choose_columns(&in, unit))
        return false;
    while (abut_table_next(&in.csv))
        if (!read_grain(&in, grains))
            return false;
    abut_free(in.csv.cells.at);
    return !in.csv.failed &&
           (grains->count > 0 || abut_text_error(&in.csv.text, "no grain follows the heading; add a row for each"));
}
