/* Reads and evaluates signals. */
#include <abut/signal.h>
#include <abut/table.h>

#include <ctype.h>
#include <strings.h>

const abut_attribute abut_signal_attributes[] = {
    {"table", ABUT_FIELD(abut_signal, table), NULL, NULL,
     "Times in s, each followed by a factor. It is linear between them, and keeps its first and last values outside",
     .width = 2},
    {"filename", ABUT_FIELD(abut_signal, file), "", NULL, "Instead, a CSV file with a column named time"},
    {"column", ABUT_FIELD(abut_signal, column), "", NULL, "The heading of that file's factors, if it has several"},
    {"repeat", ABUT_FIELD(abut_signal, repeats), "0", NULL, "After its last time, the table starts again"},
    {"frequency", ABUT_FIELD(abut_signal, frequency), "0", "Hz",
     "Unless 0, a further factor is mean + amplitude sin(2 pi frequency t + phase)", .flags = ABUT_NOT_NEGATIVE},
    {"mean", ABUT_FIELD(abut_signal, mean), "0", NULL, "Of that sine"},
    {"amplitude", ABUT_FIELD(abut_signal, amplitude), "1", NULL, "Of that sine"},
    {"phase", ABUT_FIELD(abut_signal, phase), "0", "rad", "Of that sine at time 0"},
    {"timeOffset", ABUT_FIELD(abut_signal, offset), "0", "s",
     "Is added to the scene's time. A saved medium has it, so that its signals go on where they were",
     .flags = ABUT_SAVED},
    {0},
};

/* The run of letters that starts at or after `from` in a heading; empty if there is none. */
static abut_word letters_after(abut_word heading, const char *from)
{
    const char *end = heading.at + heading.length;
    while (from < end && (unsigned char)*from < 0x80 && !isalpha((unsigned char)*from))
        from++;
    abut_word word = {from, 0};
    while (from + word.length < end &&
           ((unsigned char)from[word.length] >= 0x80 || isalpha((unsigned char)from[word.length])))
        word.length++;
    return word;
}

static bool is_spelt(abut_word word, const char *text)
{
    return word.length == strlen(text) && strncasecmp(word.at, text, word.length) == 0;
}

/* The column of times, or the number of cells if there is none. */
static size_t time_column(const abut_table *csv)
{
    size_t k = 0;
    for (; k < csv->cells.count; k++) {
        const abut_word name = letters_after(csv->cells.at[k], csv->cells.at[k].at);
        if (is_spelt(name, "time") || is_spelt(name, "t"))
            break;
    }
    return k;
}

static bool is_heading(void *data, const abut_table *csv)
{
    (void)data;
    return csv->cells.count > 1 && time_column(csv) < csv->cells.count;
}

/* The seconds in the unit that a heading of times gives; 0 for an unknown one. */
static double seconds_of(abut_word heading)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"sec", 1}, {"seconds", 1}, {"ms", 1e-3}, {"min", 60}, {"h", 3600}};
    const abut_word name = letters_after(heading, heading.at), unit = letters_after(heading, name.at + name.length);
    for (size_t k = 0; k < ABUT_COUNT(units); k++)
        if (is_spelt(unit, units[k].name))
            return units[k].seconds;
    return 0;
}

/* Finds the column that `column` names, with or without its unit, or else one named "factor", or the only other. */
static bool find_factors(const abut_signal *signal, const abut_table *csv, size_t *found)
{
    const size_t times = time_column(csv), length = strlen(signal->column);
    size_t count = 0;
    for (size_t k = 0; k < csv->cells.count; k++) {
        const abut_word cell = csv->cells.at[k];
        const bool named = cell.length >= length && strncasecmp(cell.at, signal->column, length) == 0 &&
                           (cell.length == length || strchr(" ([", cell.at[length]));
        if (length == 0 && is_spelt(cell, "factor")) {
            *found = k;
            return true;
        }
        if (k != times && cell.length > 0 && (length == 0 || named)) {
            *found = k;
            count++;
        }
    }
    if (count == 1)
        return true;
    if (length == 0)
        return abut_text_error(&csv->row, "it has %zu columns besides the times; name one in the attribute column",
                               count);
    return abut_text_error(&csv->row, "%zu headings are '%.60s'; give column one that the file has once", count,
                           signal->column);
}

/* A factor has no unit. Whether the scene has allowed for one in the heading cannot be told. */
static bool check_unit(const abut_table *csv, abut_word heading)
{
    const char *end = heading.at + heading.length, *open = heading.at;
    while (open < end && *open != '(' && *open != '[')
        open++;
    const abut_word unit = letters_after(heading, open);
    return unit.length == 0 || abut_word_among(unit, "m N Pa rad Nm") ||
           abut_text_error(&csv->row,
                           "the numbers under '%.*s' are not converted from %.*s; scale what they multiply, and remove "
                           "the unit from the heading",
                           ABUT_WORD(heading), ABUT_WORD(unit));
}

static bool read_file(abut_signal *signal, const abut_component *owner)
{
    abut_table csv = {0};
    size_t columns[2] = {0};
    if (!abut_table_open(&csv, owner, "filename", is_heading, NULL,
                         "no heading names the time; start the file with a row such as \"time,factor\"") ||
        !find_factors(signal, &csv, &columns[1]))
        return false;
    columns[0] = time_column(&csv);
    const abut_word headings[] = {csv.cells.at[columns[0]], csv.cells.at[columns[1]]};
    const double seconds = seconds_of(headings[0]);
    if (seconds == 0)
        return abut_text_error(&csv.row, "the unit of '%.*s' is none of s, ms, min and h; convert it to one of those",
                               ABUT_WORD(headings[0]));
    if (!check_unit(&csv, headings[1]))
        return false;
    while (abut_table_next(&csv)) {
        double time = 0, factor = 0;
        if (!abut_table_real(&csv, columns[0], headings[0], &time) ||
            !abut_table_real(&csv, columns[1], headings[1], &factor))
            return false;
        if (signal->table.count > 0 && time * seconds < signal->table.at[signal->table.count - 2])
            return abut_text_error(&csv.row, "the time %g is before the one above it; put the rows in order", time);
        ABUT_PUSH(signal->table, time * seconds);
        ABUT_PUSH(signal->table, factor);
    }
    abut_free(csv.cells.at);
    return !csv.failed &&
           (signal->table.count > 0 || abut_text_error(&csv.text, "no row follows the heading; add one for each time"));
}

bool abut_signal_start(abut_signal *signal, const abut_component *owner)
{
    if (*signal->file && signal->table.count > 0)
        return abut_error(owner, "filename", "it has both a table and a filename; keep one of them");
    if (*signal->column && !*signal->file)
        return abut_error(owner, "column", "column needs a filename; add that, or remove column");
    if (*signal->file && !read_file(signal, owner))
        return false;
    const double *at = signal->table.at;
    for (size_t k = 2; k < signal->table.count; k += 2)
        if (at[k] < at[k - 2])
            return abut_error(owner, "table", "the time %g follows %g; put them in rising order", at[k], at[k - 2]);
    if (signal->repeats && (signal->table.count == 0 || !(at[signal->table.count - 2] > at[0])))
        return abut_error(owner, "repeat", "only a table that spans some time can repeat; give one, or remove repeat");
    static const char *const of_sine[] = {"mean", "amplitude", "phase"};
    for (size_t k = 0; k < ABUT_COUNT(of_sine); k++)
        if (signal->frequency == 0 && abut_is_set(owner, of_sine[k]))
            return abut_error(owner, of_sine[k], "%s needs a frequency; add that, or remove %s", of_sine[k],
                              of_sine[k]);
    return true;
}

static abut_sample table_at(const abut_signal *signal, double time)
{
    const size_t count = signal->table.count / 2;
    if (count == 0)
        return (abut_sample){1, 0};
    const double *at = signal->table.at, *last = at + 2 * (count - 1);
    if (signal->repeats && time >= last[0])
        time = at[0] + fmod(time - at[0], last[0] - at[0]);
    if (time < at[0] || time >= last[0])
        return (abut_sample){time < at[0] ? at[1] : last[1], 0};
    for (size_t span = count - 1; span > 1; span -= span / 2)
        at += at[span / 2 * 2] <= time ? span / 2 * 2 : 0;
    const double rate = (at[3] - at[1]) / (at[2] - at[0]);
    return (abut_sample){at[1] + rate * (time - at[0]), rate};
}

abut_sample abut_signal_at(const abut_signal *signal, double time)
{
    time += signal->offset;
    const abut_sample listed = table_at(signal, time);
    if (signal->frequency == 0)
        return listed;
    const double speed = 2 * ABUT_PI * signal->frequency, angle = speed * time + signal->phase,
                 sine = signal->mean + signal->amplitude * sin(angle);
    return (abut_sample){listed.value * sine,
                         listed.rate * sine + listed.value * signal->amplitude * speed * cos(angle)};
}

abut_sample abut_signal_peak(const abut_signal *signal)
{
    abut_sample peak = {signal->table.count == 0, 0};
    const double *at = signal->table.at;
    for (size_t k = 0; k < signal->table.count; k += 2) {
        peak.value = abut_max(peak.value, fabs(at[k + 1]));
        if (k > 0 && at[k] > at[k - 2])
            peak.rate = abut_max(peak.rate, fabs(at[k + 1] - at[k - 1]) / (at[k] - at[k - 2]));
    }
    if (signal->frequency == 0)
        return peak;
    const double swing = fabs(signal->amplitude), sine = fabs(signal->mean) + swing;
    return (abut_sample){peak.value * sine, peak.rate * sine + peak.value * swing * 2 * ABUT_PI * signal->frequency};
}
