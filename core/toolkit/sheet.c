/* Finds a table's heading and separator, splits its rows, and reads their numbers. */
#include <abut/sheet.h>

#include <ctype.h>
#include <libxml/encoding.h>
#include <limits.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92"

/* What spreadsheets in the commoner languages call a row that sums up the others. */
static const char summaries[] = "total totals subtotal sum mean average median min max minimum maximum std stdev "
                                "summe gesamt mittelwert somme moyenne suma promedio totale";

/* What is not UTF-8 is taken for Latin-1. */
static void make_utf8(abut_text *text)
{
    if (text->end - text->at >= INT_MAX / 2 || xmlCheckUTF8((const xmlChar *)text->at))
        return;
    int size = (int)(text->end - text->at), room = 2 * size;
    char *wide = ABUT_SCRATCH_ZEROED(char, (size_t)room + 1);
    isolat1ToUTF8((xmlChar *)wide, &room, (const xmlChar *)text->at, &size);
    *text = (abut_text){text->reader, text->path, wide, wide, wide + room, text->line};
}

/* A formula that has failed leaves a cell that starts with # too. */
static bool is_comment(const abut_text *row)
{
    return *row->at == '#' && !abut_word_among((abut_word){row->at, strcspn(row->at, ",;\t|\r\n")},
                                               "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV #WERT! #VALEUR!");
}

/* Reads the row at the cursor, and stops at its end. False if a quotation mark is left open. */
static bool split(abut_sheet *in)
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

/* Not counting empty ones at the end. */
static size_t cells_filled(const abut_sheet *in)
{
    size_t count = in->cells.count;
    while (count > 0 && in->cells.at[count - 1].length == 0)
        count--;
    return count;
}

/* By whichever separator gives the row most cells. */
static void split_by_best(abut_sheet *in)
{
    size_t most = 0;
    char best = ';';
    for (const char *separator = ";\t,|"; *separator; separator++) {
        in->separator = *separator;
        if (split(in) && in->cells.count > most) {
            most = in->cells.count;
            best = *separator;
        }
        in->text = in->row;
    }
    in->separator = best;
    split(in);
}

static bool is_number(abut_word cell)
{
    return cell.length > 0 && strspn(cell.at, "0123456789+-.,eE") >= cell.length && !isalpha((unsigned char)*cell.at);
}

static bool has_number(const abut_sheet *in)
{
    for (size_t k = 0; k < in->cells.count; k++)
        if (is_number(in->cells.at[k]))
            return true;
    return false;
}

static void try_as_heading(abut_sheet *in)
{
    in->row = in->text;
    split_by_best(in);
    in->width = cells_filled(in);
}

/* A title may use a heading's words, so the last such row before the numbers counts. A comment serves if no other row
 * does, since that is how NumPy writes a heading. */
bool abut_sheet_open(abut_sheet *sheet, const abut_component *reader, const char *attribute,
                     bool (*is_heading)(void *data, const abut_sheet *sheet), void *data, const char *lacking)
{
    *sheet = (abut_sheet){.failed = true};
    if (!abut_text_open(&sheet->text, reader, attribute))
        return false;
    make_utf8(&sheet->text);
    abut_text heading = {0}, comment = {0};
    for (bool any_numbers = false; sheet->text.at < sheet->text.end; abut_text_skip_line(&sheet->text)) {
        try_as_heading(sheet);
        const bool commented = is_comment(&sheet->row), numbers = !commented && has_number(sheet);
        if (heading.at && numbers)
            break;
        any_numbers |= numbers;
        if (!(commented && any_numbers) && is_heading(data, sheet))
            *(commented ? &comment : &heading) = sheet->row;
    }
    if (!heading.at && !comment.at) {
        sheet->text.line = 1;
        return abut_text_error(&sheet->text, "%s", lacking);
    }
    sheet->text = heading.at ? heading : comment;
    try_as_heading(sheet);
    sheet->failed = !is_heading(data, sheet);
    return !sheet->failed;
}

/* Whether one of its runs of letters names a summary, or with `alone` the whole cell. */
static bool names_summary(abut_word cell, bool alone)
{
    char plain[64] = {0};
    for (size_t k = 0; k < cell.length && k + 1 < sizeof plain; k++)
        plain[k] =
            (char)(isalpha((unsigned char)cell.at[k]) || cell.at[k] & 0x80 ? tolower((unsigned char)cell.at[k]) : ' ');
    const char *cursor = plain;
    for (abut_word word; abut_word_next(&cursor, &word);)
        if (abut_word_among(word, summaries) && (!alone || word.length == cell.length))
            return true;
    return false;
}

/* A summary's label is in the first cell, or in the second where rows are numbered. */
static bool check_row(const abut_sheet *in)
{
    if (in->cells.count < in->width || cells_filled(in) > in->width)
        return abut_text_error(&in->row,
                               "the row has %zu cells, and the heading %zu; make them agree, and with "
                               "commas between cells write decimals with a point",
                               in->cells.count, in->width);
    for (size_t k = 0; k < 2 && k < in->cells.count; k++)
        if (names_summary(in->cells.at[k], k > 0))
            return abut_text_error(
                &in->row, "the row '%.*s' is a summary, by its name; remove it or start it with #, or else rename it",
                ABUT_WORD(in->cells.at[k]));
    return true;
}

bool abut_sheet_next(abut_sheet *sheet)
{
    while (!sheet->failed) {
        abut_text_skip_line(&sheet->text);
        sheet->row = sheet->text;
        if (sheet->text.at == sheet->text.end)
            break;
        if (is_comment(&sheet->row))
            continue;
        if (!split(sheet))
            sheet->failed = !abut_text_error(&sheet->row, "a quotation mark is never closed; close it");
        else if (cells_filled(sheet) == 0)
            continue;
        else if (check_row(sheet))
            return true;
        else
            sheet->failed = true;
    }
    return false;
}

bool abut_sheet_real(abut_sheet *sheet, size_t column, abut_word heading, double *value)
{
    const abut_word cell = sheet->cells.at[column];
    char digits[64] = {0};
    sheet->failed = true;
    const size_t lead = cell.length > 4 ? cell.length - 4 : 0;
    if (sheet->separator == ',' && !sheet->decimal && lead > 0 && cell.at[lead] == ',' &&
        lead <= 3U + (*cell.at == '-') && cell.at[*cell.at == '-'] != '0')
        return abut_text_error(&sheet->row,
                               "the comma in '%.*s' could mark thousands or decimals; write it with a point for "
                               "decimals, and no other mark",
                               ABUT_WORD(cell));
    for (size_t k = 0; k < cell.length && cell.length < sizeof digits; k++) {
        const bool mark = cell.at[k] == '.' || cell.at[k] == ',';
        if (mark && sheet->decimal && sheet->decimal != cell.at[k])
            return abut_text_error(&sheet->row,
                                   "'%.*s' mixes points and commas with the numbers so far; use one mark for "
                                   "decimals, and none for thousands",
                                   ABUT_WORD(cell));
        sheet->decimal = (char)(mark ? cell.at[k] : sheet->decimal);
        digits[k] = (char)(mark ? '.' : cell.at[k]);
    }
    const size_t sign = strncmp(digits, MINUS_SIGN, strlen(MINUS_SIGN)) == 0 ? strlen(MINUS_SIGN) - 1 : 0;
    digits[sign] = (char)(sign > 0 ? '-' : digits[0]);
    sheet->failed = !abut_word_real(abut_word_of(digits + sign), value);
    return !sheet->failed || abut_text_error(&sheet->row, "'%.*s' holds '%.*s'; write a number, or remove the row",
                                             ABUT_WORD(heading), ABUT_WORD(cell));
}
