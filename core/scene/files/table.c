/* Finds a table's heading and separator, and splits its rows. */
#include "scene/files/table_numbers.h"

#include <ctype.h>

/* What spreadsheets in the commoner languages call a row that sums up the others. */
static const char summaries[] =
    "total totals subtotal sum mean average avg sd median min max minimum maximum std stdev "
    "summe gesamt mittelwert somme moyenne suma promedio totale";

/* Words that a summary's label may also contain, besides those of the heading. */
static const char fillers[] = "grand sub overall all of the dev deviation standard value values rows size sizes "
                              "particle particles grain grains sample samples";

/* A formula that has failed leaves a cell that starts with # too. */
static bool is_comment(const abut_text *row)
{
    return *row->at == '#' && !abut_word_among((abut_word){row->at, strcspn(row->at, ",;\t|\r\n")},
                                               "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV #WERT! #VALEUR!");
}

/* Cells between runs of spaces, as NumPy writes them. A unit in brackets belongs to the word before it. */
static void split_at_spaces(abut_table *in)
{
    in->text.at += *in->text.at == '#' && isspace((unsigned char)in->text.at[1]);
    for (abut_word word; abut_text_word(&in->text, &word);) {
        abut_word *last = in->cells.count > 0 ? &in->cells.at[in->cells.count - 1] : NULL;
        if (last && strchr("([", *word.at))
            last->length = (size_t)(word.at + word.length - last->at);
        else
            ABUT_PUSH(in->cells, word);
    }
    if (in->cells.count == 0)
        ABUT_PUSH(in->cells, (abut_word){in->text.at, 0});
}

/* Reads the row at the cursor, and stops at its end. False if a quotation mark is left open. */
static bool split(abut_table *in)
{
    abut_text *text = &in->text;
    in->cells.count = 0;
    if (in->separator == ' ') {
        split_at_spaces(in);
        return true;
    }
    for (;; text->at++) {
        const char *begin = text->at;
        bool quoted = false;
        for (; text->at < text->end; text->at++) {
            const char c = *text->at;
            if (!quoted && (c == in->separator || c == '\n' || c == '\r'))
                break;
            quoted ^= c == '"' && begin[strspn(begin, " ")] == '"';
            text->line += c == '\n';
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

/* The number of cells, not counting empty ones at the end. */
static size_t cells_filled(const abut_table *in)
{
    size_t count = in->cells.count;
    while (count > 0 && in->cells.at[count - 1].length == 0)
        count--;
    return count;
}

/* Whether the first line of numbers alone has several, with only spaces between. "1 250" may be one number. */
static bool has_spaced_numbers(abut_text text)
{
    for (; text.at < text.end; abut_text_skip_line(&text)) {
        const char *line = text.at;
        size_t count = 0;
        abut_word word, last = {0};
        for (double value = 0; abut_text_word(&text, &word) && abut_word_real(word, &value); count++)
            last = word;
        if (word.length > 0 || count == 0)
            continue;
        const bool grouped =
            count == 2 && last.length == 3 && strspn(line, " 0123456789") >= (size_t)(last.at + 3 - line);
        return count > 1 && !grouped && !memchr(line, '\t', (size_t)(text.at - line));
    }
    return false;
}

/* Splits the row by the separator that gives most cells, or by spaces if none does and the numbers are `spaced`. In a
 * row of numbers alone that semicolons or tabs divide, commas are decimal marks. */
static void split_by_best(abut_table *in, bool spaced)
{
    size_t max_cells = 0;
    char best = ';';
    const bool numeric = strspn(in->row.at, "0123456789+-.,eE; \t\"") == strcspn(in->row.at, "\r\n");
    for (const char *separator = ";\t,|"; *separator; separator++) {
        if (*separator == ',' && numeric && max_cells > 1)
            break;
        in->separator = *separator;
        if (split(in) && in->cells.count > max_cells) {
            max_cells = in->cells.count;
            best = *separator;
        }
        in->text = in->row;
    }
    in->separator = (char)(max_cells <= 1 && spaced ? ' ' : best);
    split(in);
}

static bool is_number(abut_word cell)
{
    return cell.length > 0 && strspn(cell.at, "0123456789+-.,eE") >= cell.length && !isalpha((unsigned char)*cell.at);
}

static bool has_number(const abut_table *in)
{
    for (size_t k = 0; k < in->cells.count; k++)
        if (is_number(in->cells.at[k]))
            return true;
    return false;
}

static void try_as_heading(abut_table *in, bool spaced)
{
    in->row = in->text;
    split_by_best(in, spaced);
    in->width = cells_filled(in);
}

/* A title may use a heading's words, so the heading is the last matching row before the numbers. A comment serves if no
 * other row does, since that is how NumPy writes a heading. */
bool abut_table_open(abut_table *table, const abut_component *reader, const char *attribute,
                     bool (*is_heading)(void *data, const abut_table *table), void *data, const char *lacking)
{
    *table = (abut_table){.failed = true};
    if (!abut_text_open(&table->text, reader, attribute) || !abut_text_decode(&table->text))
        return false;
    const bool spaced = has_spaced_numbers(table->text);
    abut_text heading = {0}, comment = {0};
    for (bool any_numbers = false; table->text.at < table->text.end; abut_text_skip_line(&table->text)) {
        try_as_heading(table, spaced);
        const bool commented = is_comment(&table->row), numbers = !commented && has_number(table);
        if (heading.at && numbers)
            break;
        any_numbers |= numbers;
        if (!(commented && any_numbers) && is_heading(data, table))
            *(commented ? &comment : &heading) = table->row;
    }
    if (!heading.at && !comment.at) {
        table->text.line = 1;
        return abut_text_error(&table->text, "%s", lacking);
    }
    table->text = heading.at ? heading : comment;
    try_as_heading(table, spaced);
    table->failed = !is_heading(data, table);
    table_history_start(table);
    if (spaced && table->separator != ' ' && table->width > 1) { /* NumPy takes any text for a heading */
        abut_table ahead = {table->text, .separator = table->separator};
        abut_text_skip_line(&ahead.text);
        table->separator =
            (char)(split(&ahead) && ahead.cells.count == 1 && cells_filled(&ahead) == 1 ? ' ' : table->separator);
        abut_free(ahead.cells.at);
    }
    return !table->failed;
}

enum { LONGEST_LABEL = 64 };

/* The cell's letters in lower case, with spaces in place of all else. */
static const char *plain_label(abut_word cell, char plain[LONGEST_LABEL])
{
    size_t k = 0;
    for (; k < cell.length && k + 1 < LONGEST_LABEL; k++)
        plain[k] =
            (char)(isalpha((unsigned char)cell.at[k]) || cell.at[k] & 0x80 ? tolower((unsigned char)cell.at[k]) : ' ');
    plain[k] = '\0';
    return plain;
}

static bool is_in_heading(const abut_table *in, abut_word word)
{
    char plain[LONGEST_LABEL];
    for (size_t k = 0; k < in->width; k++)
        if (abut_word_among(word, plain_label(table_heading(in, k), plain)))
            return true;
    return false;
}

/* Whether a label names a summary row: "Grand total" and "Mean diameter" do, "min gap" does not. With `alone`, only a
 * single word counts. */
static bool names_summary(const abut_table *in, abut_word cell, bool alone)
{
    char plain[LONGEST_LABEL];
    const char *cursor = plain_label(cell, plain);
    bool named = false;
    for (abut_word word; abut_word_next(&cursor, &word);)
        if (abut_word_among(word, summaries) && (!alone || word.length == cell.length))
            named = true;
        else if (!abut_word_among(word, fillers) && !is_in_heading(in, word))
            return false;
    return named;
}

/* A summary's label is in the first cell, or in the second where rows are numbered. */
static bool check_row(const abut_table *in)
{
    if (in->cells.count < in->width || cells_filled(in) > in->width)
        return abut_text_error(&in->row,
                               "the row has %zu cells, and the heading %zu; make them agree, and with "
                               "commas between cells write decimals with a point",
                               in->cells.count, in->width);
    for (size_t k = 0; k < 2 && k < in->cells.count; k++)
        if (names_summary(in, in->cells.at[k], k > 0))
            return abut_text_error(
                &in->row, "the row '%.*s' is a summary, by its name; remove it or start it with #, or else rename it",
                ABUT_WORD(in->cells.at[k]));
    return true;
}

/* A row that starts with # is a comment, unless the # begins a label and all the row's cells follow. */
static bool has_hash_label(abut_table *in)
{
    abut_text line = in->text;
    in->text.end = in->text.at + strcspn(in->text.at, "\r\n");
    const bool labelled = !isspace((unsigned char)line.at[1]) && in->width > 1 && split(in) &&
                          cells_filled(in) == in->width && has_number(in) && !names_summary(in, in->cells.at[0], false);
    in->text = line;
    return labelled;
}

static bool next_row(abut_table *table)
{
    for (abut_text_skip_line(&table->text); table->text.at < table->text.end; abut_text_skip_line(&table->text)) {
        table->row = table->text;
        if (is_comment(&table->row) && !has_hash_label(table))
            continue;
        if (is_comment(&table->row) && !isdigit((unsigned char)table->row.at[1]))
            return abut_text_error(
                &table->row, "'%.*s' could be a label or begin a comment; put it in quotes, or put a space after the #",
                ABUT_WORD(table->cells.at[0]));
        if (!split(table))
            return abut_text_error(&table->row, "a quotation mark is never closed; close it");
        if (cells_filled(table) > 0)
            return check_row(table);
    }
    table->cells.count = 0;
    return table_check_whole(table);
}

bool abut_table_next(abut_table *table)
{
    table->failed = table->failed || !table_check_row(table) || !next_row(table);
    return !table->failed && table->cells.count > 0;
}
