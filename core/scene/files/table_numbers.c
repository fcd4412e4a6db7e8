/* Reads the numbers of a table. It refuses a mark that could stand for thousands, and a row that sums up the others. */
#include "scene/files/table_numbers.h"

#include <ctype.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92"

/* With fewer numbers above it, a row may well equal their sum by chance. */
enum { FEW_ROWS = 4 };

typedef struct tally {
    abut_word heading;
    size_t count;                        /* of its numbers in the rows before the present one */
    double sum, greatest;                /* of those, and of their sizes */
    double rounding;                     /* half a unit of the last digit, summed over them */
    double first, value, value_rounding; /* the first number, and that of the present row */
    bool is_read;                        /* in the present row */
    bool has_whole;                      /* some number has no decimal mark */
    abut_word doubtful;                  /* the first whose mark could stand for thousands */
    abut_text doubtful_row;
} tally;

struct abut_table_history {
    tally *columns;
    bool has_fraction; /* some number has a mark that cannot stand for thousands */
    abut_word label;   /* the first cell of the row before */
    abut_text first_row, last_row;
    bool last_is_sum;
};

void sheet_history_start(abut_table *sheet)
{
    sheet->history = ABUT_SCRATCH_ZEROED(struct abut_table_history, 1);
    sheet->history->columns = ABUT_SCRATCH_ZEROED(tally, sheet->cells.count);
    for (size_t k = 0; k < sheet->cells.count; k++)
        sheet->history->columns[k].heading = sheet->cells.at[k];
}

abut_word sheet_heading(const abut_table *sheet, size_t column)
{
    return sheet->history->columns[column].heading;
}

/* One to three digits that do not start with 0, a mark, and three more. */
static bool could_be_thousands(const char *digits)
{
    digits += *digits == '-' || *digits == '+';
    const size_t lead = strspn(digits, "0123456789");
    return lead >= 1 && lead <= 3 && *digits != '0' && digits[lead] == '.' &&
           strspn(digits + lead + 1, "0123456789") == 3 && digits[lead + 4] == '\0';
}

static void note_number(const abut_table *sheet, size_t index, const char *digits, double value)
{
    tally *own = &sheet->history->columns[index];
    const char *mark = strchr(digits, '.'), *exponent = strpbrk(digits, "eE");
    int64_t power = 0;
    if (exponent)
        abut_word_integer(abut_word_of(exponent + 1), &power);
    own->value = value;
    own->value_rounding = pow(10, (double)power - (double)(mark ? strspn(mark + 1, "0123456789") : 0)) / 2;
    own->is_read = true;
    own->has_whole |= !mark;
    sheet->history->has_fraction |= mark && !could_be_thousands(digits);
    if (could_be_thousands(digits) && !own->doubtful.at) {
        own->doubtful = sheet->cells.at[index];
        own->doubtful_row = sheet->row;
    }
}

static bool refuse_mark(const abut_text *row, abut_word cell)
{
    return abut_text_error(row,
                           "the %s in '%.*s' could mark thousands or decimals; write it with no mark, or with a point "
                           "and a fourth decimal",
                           memchr(cell.at, ',', cell.length) ? "comma" : "point", ABUT_WORD(cell));
}

bool abut_table_real(abut_table *sheet, size_t column, abut_word heading, double *value)
{
    const abut_word cell = sheet->cells.at[column];
    const char earlier = sheet->decimal;
    char buffer[64] = {0};
    sheet->failed = true;
    for (size_t k = 0; k < cell.length && cell.length < sizeof buffer; k++) {
        const bool mark = cell.at[k] == '.' || cell.at[k] == ',';
        if (mark && sheet->decimal && sheet->decimal != cell.at[k])
            return abut_text_error(&sheet->row,
                                   "'%.*s' mixes points and commas with the numbers so far; use one mark for "
                                   "decimals, and none for thousands",
                                   ABUT_WORD(cell));
        sheet->decimal = (char)(mark ? cell.at[k] : sheet->decimal);
        buffer[k] = (char)(mark ? '.' : cell.at[k]);
    }
    char *digits = buffer;
    if (strncmp(digits, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        digits += strlen(MINUS_SIGN) - 1;
        *digits = '-';
    }
    if (sheet->separator == ',' && sheet->decimal == ',' && !earlier && could_be_thousands(digits))
        return refuse_mark(&sheet->row, cell);
    if (!abut_word_real(abut_word_of(digits), value))
        return abut_text_error(&sheet->row, "'%.*s' holds '%.*s'; write a number, or %s", ABUT_WORD(heading),
                               ABUT_WORD(cell), *digits == '#' ? "start the row with # and a space" : "remove the row");
    note_number(sheet, column, digits, *value);
    sheet->failed = false;
    return true;
}

static bool has_digit(abut_word word)
{
    for (size_t k = 0; k < word.length; k++)
        if (isdigit((unsigned char)word.at[k]))
            return true;
    return false;
}

static bool refuse_sum(const abut_text *row)
{
    return abut_text_error(row,
                           "this row holds the sum of the others, so it is taken for a total; remove it, or if it is "
                           "none move it among them");
}

/* A row of totals shows itself by its sums, together with a label unlike that before it, or with being the last. */
bool sheet_check_row(abut_table *sheet)
{
    struct abut_table_history *history = sheet->history;
    size_t read = 0, near = 0, exact = 0, towering = 0, above = 0;
    bool any_sum = false;
    for (tally *own = history->columns; own < history->columns + sheet->width; own++) {
        if (!own->is_read)
            continue;
        const double error = fabs(own->value - own->sum) - 1e-12 * fabs(own->sum);
        const bool is_near = error <= own->rounding + own->value_rounding;
        read++;
        near += is_near;
        exact += error <= own->value_rounding;
        towering += is_near && fabs(own->value) > 2 * own->greatest;
        any_sum |= fabs(own->value) > own->greatest;
        above = own->count > above ? own->count : above;

        own->first = own->count++ == 0 ? own->value : own->first;
        own->sum += own->value;
        own->greatest = abut_max(own->greatest, fabs(own->value));
        own->rounding += own->value_rounding;
        own->is_read = false;
    }
    if (read == 0)
        return true;
    const abut_word label = sheet->cells.at[0];
    const bool odd =
        (has_digit(history->label) && !has_digit(label)) || (history->label.length > 0 && label.length == 0);
    history->label = label;
    history->first_row = above == 0 ? sheet->row : history->first_row;
    history->last_row = sheet->row;
    history->last_is_sum = any_sum && exact == read && above >= FEW_ROWS;
    const bool is_sum = (any_sum && near == read && above >= 2) || (towering > 0 && above >= FEW_ROWS);
    return !(odd && is_sum) || refuse_sum(&sheet->row);
}

bool sheet_check_whole(const abut_table *sheet)
{
    const struct abut_table_history *history = sheet->history;
    bool first_is_sum = true, any_sum = false;
    for (const tally *own = history->columns; own < history->columns + sheet->width; own++) {
        if (own->doubtful.at && own->has_whole && !history->has_fraction)
            return refuse_mark(&own->doubtful_row, own->doubtful);
        first_is_sum &= fabs(2 * own->first - own->sum) <= 1e-9 * fabs(own->sum);
        any_sum |= own->count > FEW_ROWS && own->sum != 0;
    }
    if (first_is_sum && any_sum)
        return refuse_sum(&history->first_row);
    return !history->last_is_sum || refuse_sum(&history->last_row);
}
