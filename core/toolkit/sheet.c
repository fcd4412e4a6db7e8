#include <abut/sheet.h>

#include <string.h>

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

bool abut_sheet_open(abut_sheet *sheet, const abut_component *reader, const char *attribute,
                     bool (*is_heading)(void *data, const abut_sheet *sheet), void *data, const char *lacking)
{
    *sheet = (abut_sheet){.failed = true};
    if (!abut_text_open(&sheet->text, reader, attribute))
        return false;
    for (; sheet->text.at < sheet->text.end; abut_text_skip_line(&sheet->text)) {
        sheet->row = sheet->text;
        split_by_best(sheet);
        sheet->width = cells_filled(sheet);
        if (*sheet->row.at != '#' && is_heading(data, sheet)) {
            sheet->failed = false;
            return true;
        }
    }
    sheet->text.line = 1;
    return abut_text_error(&sheet->text, "%s", lacking);
}

bool abut_sheet_next(abut_sheet *sheet)
{
    while (!sheet->failed) {
        abut_text_skip_line(&sheet->text);
        sheet->row = sheet->text;
        if (sheet->text.at == sheet->text.end)
            break;
        if (*sheet->row.at == '#')
            continue;
        if (!split(sheet))
            sheet->failed = !abut_text_error(&sheet->row, "a quotation mark is never closed; close it");
        else if (cells_filled(sheet) == 0)
            continue;
        else if (sheet->cells.count >= sheet->width && cells_filled(sheet) <= sheet->width)
            return true;
        else
            sheet->failed = !abut_text_error(&sheet->row,
                                             "the row has %zu cells, and the heading %zu; make them agree, and with "
                                             "commas between cells write decimals with a point",
                                             sheet->cells.count, sheet->width);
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
    sheet->failed = !abut_word_real(abut_word_of(digits), value);
    return !sheet->failed || abut_text_error(&sheet->row, "'%.*s' holds '%.*s'; write a number, or remove the row",
                                             ABUT_WORD(heading), ABUT_WORD(cell));
}
