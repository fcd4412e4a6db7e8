/* A table of measured grains, as laboratories and spreadsheets write it: a heading, and one grain in each row. */
#include "sizes.h"

#include <ctype.h>
#include <string.h>

enum { DIAMETER, VOLUME, MAJOR, MIDDLE, MINOR, QUANTITIES };

/* Any of these words in a heading names the quantity. */
static const char *const names[QUANTITIES] = {"diameter eqdiameter", "volume", "major longest",
                                              "middle intermediate medium", "minor shortest"};
/* In the order of SIZE_UNITS. Micro is u, the micro sign or either Greek letter in UTF-8, or the sign in Latin-1. */
static const struct {
    const char *names;
    double metres;
} units[] = {
    {"", 0},     {"m", 1}, {"cm", 1e-2}, {"mm", 1e-3}, {"um \xc2\xb5m \xce\xbcm \xce\x9cm \xb5m micron microns", 1e-6},
    {"nm", 1e-9}};

typedef struct column {
    abut_word heading; /* empty if the file lacks it */
    size_t index;
    double metres;
    bool equivalent; /* its heading says so */
    abut_word rival; /* another heading that is as good */
} column;

typedef struct table {
    abut_text text;
    char separator;
    char decimal; /* the mark met so far, or 0 */
    ABUT_ARRAY(abut_word) cells;
    column columns[QUANTITIES];
} table;

/* Reads the row at the cursor, and stops at its end. */
static bool split(table *in)
{
    abut_text *text = &in->text;
    in->cells.count = 0;
    for (;; text->at++) {
        const char *begin = text->at;
        bool quoted = false;
        for (; text->at < text->end; text->at++) {
            const char letter = *text->at;
            if (!quoted && (letter == in->separator || letter == '\n' || letter == '\r'))
                break;
            quoted ^= letter == '"' && begin[strspn(begin, " ")] == '"';
            text->line += letter == '\n';
        }
        const char *end = text->at;
        while (begin < end && strchr(" \t\"", *begin))
            begin++;
        while (begin < end && strchr(" \t\"", end[-1]))
            end--;
        ABUT_PUSH(in->cells, (abut_word){begin, (size_t)(end - begin)});
        if (text->at == text->end || *text->at != in->separator)
            return !quoted;
    }
}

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
    const char *words = plain_words(in->cells.at[index]);
    column found = {in->cells.at[index], index, .equivalent = mentions(words, "equivalent equiv eq eqdiameter")};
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

/* The heading is the first row that names a size, split by whichever separator gives it most cells. */
static bool find_heading(table *in)
{
    for (; in->text.at < in->text.end; abut_text_skip_line(&in->text)) {
        const abut_text start = in->text;
        size_t most = 0;
        char best = ';';
        for (const char *separator = ";\t,|"; *separator; separator++) {
            in->separator = *separator;
            if (split(in) && in->cells.count > most) {
                most = in->cells.count;
                best = *separator;
            }
            in->text = start;
        }
        in->separator = best;
        split(in);
        memset(in->columns, 0, sizeof in->columns);
        for (size_t k = 0; k < in->cells.count && *start.at != '#'; k++)
            note_heading(in, k);
        if (in->columns[size_column(in)].heading.length > 0)
            return true;
    }
    in->text.line = 1;
    return abut_text_error(&in->text, "no heading names a diameter or a volume; start the file with a row such as "
                                      "\"Equivalent Diameter (mm)\"");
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
            return abut_text_error(&in->text, "'%.*s' and '%.*s' name the same thing; remove or rename one",
                                   ABUT_WORD(at->heading), ABUT_WORD(at->rival));
        at->metres = at->metres > 0 ? at->metres : unit > 0 ? units[unit].metres : columns[size].metres;
        if (at->metres == 0)
            return abut_text_error(&in->text,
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
    const abut_word cell = in->cells.at[from->index];
    char digits[64] = {0};
    for (size_t k = 0; k < cell.length && cell.length < sizeof digits; k++) {
        const bool mark = cell.at[k] == '.' || cell.at[k] == ',';
        if (mark && in->decimal && in->decimal != cell.at[k])
            return abut_text_error(&in->text,
                                   "'%.*s' mixes points and commas with the numbers so far; use one mark for "
                                   "decimals, and none for thousands",
                                   ABUT_WORD(cell));
        in->decimal = (char)(mark ? cell.at[k] : in->decimal);
        digits[k] = (char)(mark ? '.' : cell.at[k]);
    }
    double value = 0;
    if (!abut_word_real(abut_word_of(digits), &value) || value < 1e-60 || value > 1e60)
        return abut_text_error(&in->text, "'%.*s' holds '%.*s'; write a number above 0, or remove the row",
                               ABUT_WORD(from->heading), ABUT_WORD(cell));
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

/* Not counting empty ones at the end. */
static size_t cells_filled(const table *in)
{
    size_t count = in->cells.count;
    while (count > 0 && in->cells.at[count - 1].length == 0)
        count--;
    return count;
}

bool measured_read(const abut_component *owner, uint32_t unit, specimens *grains)
{
    table in = {0};
    if (!abut_text_open(&in.text, owner, "filename") || !find_heading(&in) || !choose_columns(&in, unit))
        return false;
    const size_t width = cells_filled(&in);
    for (abut_text_skip_line(&in.text); in.text.at < in.text.end; abut_text_skip_line(&in.text)) {
        const abut_text start = in.text;
        if (*start.at == '#')
            continue;
        if (!split(&in))
            return abut_text_error(&start, "a quotation mark is never closed; close it");
        if (cells_filled(&in) == 0)
            continue;
        if (mentions(plain_words(in.cells.at[0]), "total totals sum mean average median min max std"))
            return abut_text_error(&start, "the row '%.*s' is a summary, not a grain; remove it, or start it with #",
                                   ABUT_WORD(in.cells.at[0]));
        if (in.cells.count < width || cells_filled(&in) > width)
            return abut_text_error(&start,
                                   "the row has %zu cells, and the heading %zu; make them agree, and with commas "
                                   "between cells write decimals with a point",
                                   in.cells.count, width);
        if (!read_grain(&in, grains))
            return false;
    }
    abut_free(in.cells.at);
    return grains->count > 0 || abut_text_error(&in.text, "no grain follows the heading; add a row for each");
}
