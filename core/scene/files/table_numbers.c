/* Reads the numbers of a table. Refuses a point or comma that could be a thousands separator, and rows of totals. */
#include "scene/files/table_numbers.h"

#include <ctype.h>

#define MINUS_SIGN "\xe2\x88\x92"

/* With fewer numbers above it, a row may well equal their sum by chance. */
enum { FEW_ROWS = 4 };

/* Running statistics of one column. */
typedef struct column_stats {
    abut_word heading;
    size_t count;                        /* of its numbers in the rows before the present one */
    double sum, greatest;                /* their sum, and their largest magnitude */
    double rounding;                     /* half a unit of the last digit, summed over them */
    double first, value, value_rounding; /* the first number, and that of the present row */
    bool is_read;                        /* in the present row */
    bool has_whole;                      /* some number has no decimal mark */
    abut_word ambiguous;                 /* the first whose mark could stand for thousands */
    abut_text ambiguous_row;
} column_stats;

struct abut_table_history {
    column_stats *columns;
    bool has_fraction; /* some number has a mark that cannot stand for thousands */
    abut_word label;   /* the first cell of the row before */
    abut_text first_row, last_row;
    bool last_is_sum;
};

void table_history_start(abut_table *table)
{
    table->history = ABUT_SCRATCH_ZEROED(struct abut_table_history, 1);
    table->history->columns = ABUT_SCRATCH_ZEROED(column_stats, table->cells.count);
    for (size_t k = 0; k < table->cells.count; k++)
        table->history->columns[k].heading = table->cells.at[k];
}

abut_word table_heading(const abut_table *table, size_t column)
{
    return table->history->columns[column].heading;
}

/* Whether a number is one to three digits that do not start with 0, a point, and three more digits. */
static bool could_be_thousands(const char *digits)
{
    digits += *digits == '-' || *digits == '+';
    const size_t lead = strspn(digits, "0123456789");
    return lead >= 1 && lead <= 3 && *digits != '0' && digits[lead] == '.' &&
           strspn(digits + lead + 1, "0123456789") == 3 && digits[lead + 4] == '\0';
}

static void note_number(const abut_table *table, size_t index, const char *digits, double value)
{
    column_stats *stats = &table->history->columns[index];
    const char *mark = strchr(digits, '.'), *exponent = strpbrk(digits, "eE");
    int64_t power = 0;
    if (exponent)
        abut_word_integer(abut_word_of(exponent + 1), &power);
    stats->value = value;
    stats->value_rounding = pow(10, (double)power - (double)(mark ? strspn(mark + 1, "0123456789") : 0)) / 2;
    stats->is_read = true;
    stats->has_whole |= !mark;
    table->history->has_fraction |= mark && !could_be_thousands(digits);
    if (could_be_thousands(digits) && !stats->ambiguous.at) {
        stats->ambiguous = table->cells.at[index];
        stats->ambiguous_row = table->row;
    }
}

static bool refuse_mark(const abut_text *row, abut_word cell)
{
    return abut_text_error(row,
                           "the %s in '%.*s' could mark thousands or decimals; write it with no mark, or with a point "
                           "and a fourth decimal",
                           memchr(cell.at, ',', cell.length) ? "comma" : "point", ABUT_WORD(cell));
}

bool abut_table_real(abut_table *table, size_t column, abut_word heading, double *value)
{
    const abut_word cell = table->cells.at[column];
    const char earlier = table->decimal;
    char buffer[64] = {0};
    table->failed = true;
    for (size_t k = 0; k < cell.length && cell.length < sizeof buffer; k++) {
        const bool mark = cell.at[k] == '.' || cell.at[k] == ',';
        if (mark && table->decimal && table->decimal != cell.at[k])
            return abut_text_error(&table->row,
                                   "'%.*s' mixes points and commas with the numbers so far; use one mark for "
                                   "decimals, and none for thousands",
                                   ABUT_WORD(cell));
        table->decimal = (char)(mark ? cell.at[k] : table->decimal);
        buffer[k] = (char)(mark ? '.' : cell.at[k]);
    }
    char *digits = buffer;
    if (strncmp(digits, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        digits += strlen(MINUS_SIGN) - 1;
        *digits = '-';
    }
    if (table->separator == ',' && table->decimal == ',' && !earlier && could_be_thousands(digits))
        return refuse_mark(&table->row, cell);
    if (!abut_word_real(abut_word_of(digits), value))
        return abut_text_error(&table->row, "'%.*s' holds '%.*s'; write a number, or %s", ABUT_WORD(heading),
                               ABUT_WORD(cell), *digits == '#' ? "start the row with # and a space" : "remove the row");
    note_number(table, column, digits, *value);
    table->failed = false;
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

/* A row of totals is recognised by its sums, together with a label unlike the previous row's, or with being last. */
bool table_check_row(abut_table *table)
{
    struct abut_table_history *past = table->history;
    size_t read = 0, near = 0, exact = 0, outsized = 0, above = 0;
    bool any_sum = false;
    for (column_stats *stats = past->columns; stats < past->columns + table->width; stats++) {
        if (!stats->is_read)
            continue;
        const double error = fabs(stats->value - stats->sum) - 1e-12 * fabs(stats->sum);
        const bool is_near = error <= stats->rounding + stats->value_rounding;
        read++;
        near += is_near;
        exact += error <= stats->value_rounding;
        outsized += is_near && fabs(stats->value) > 2 * stats->greatest;
        any_sum |= fabs(stats->value) > stats->greatest;
        above = stats->count > above ? stats->count : above;

        stats->first = stats->count++ == 0 ? stats->value : stats->first;
        stats->sum += stats->value;
        stats->greatest = abut_max(stats->greatest, fabs(stats->value));
        stats->rounding += stats->value_rounding;
        stats->is_read = false;
    }
    if (read == 0)
        return true;
    const abut_word label = table->cells.at[0];
    const bool odd = (has_digit(past->label) && !has_digit(label)) || (past->label.length > 0 && label.length == 0);
    past->label = label;
    past->first_row = above == 0 ? table->row : past->first_row;
    past->last_row = table->row;
    past->last_is_sum = any_sum && exact == read && above >= FEW_ROWS;
    const bool is_sum = (any_sum && near == read && above >= 2) || (outsized > 0 && above >= FEW_ROWS);
    return !(odd && is_sum) || refuse_sum(&table->row);
}

bool table_check_whole(const abut_table *table)
{
    const struct abut_table_history *history = table->history;
    bool first_is_sum = true, any_sum = false;
    for (const column_stats *stats = history->columns; stats < history->columns + table->width; stats++) {
        if (stats->ambiguous.at && stats->has_whole && !history->has_fraction)
            return refuse_mark(&stats->ambiguous_row, stats->ambiguous);
        first_is_sum &= fabs(2 * stats->first - stats->sum) <= 1e-9 * fabs(stats->sum);
        any_sum |= stats->count > FEW_ROWS && stats->sum != 0;
    }
    if (first_is_sum && any_sum)
        return refuse_sum(&history->first_row);
    return !history->last_is_sum || refuse_sum(&history->last_row);
}
