/* Reads, checks and stores the value of one attribute. Every numeric kind passes through a list of doubles, whether it
 * comes from text or from a link, so that each rule is applied in one place. */
#include "scene/scene.h"

#include <abut/layout.h>

#include <float.h>
#include <strings.h>

/* The limit for a whole scene, including the copies that links make. */
enum { MAX_RANGED_INDICES = 20000000 };

typedef struct assignment {
    component_record *record;
    const abut_attribute *attribute;
    const setting *from;
} assignment;

static bool refuse(const assignment *to, const char *format, ...) ABUT_PRINTF(2, 3);

static bool refuse(const assignment *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *fault = abut_format_list(format, arguments);
    va_end(arguments);
    return report_error(to->record->component.scene, to->from->where, "%s: %s %s", to->record->source->tag,
                        to->from->name, fault);
}

static void *field_of(const component_record *record, const abut_attribute *attribute)
{
    return (char *)record->component.self + attribute->offset;
}

static bool is_word(abut_word word, const char *text)
{
    return strlen(text) == word.length && strncasecmp(word.at, text, word.length) == 0;
}

static bool read_bool(abut_word word, double *value)
{
    const bool yes = is_word(word, "true") || is_word(word, "t"), no = is_word(word, "false") || is_word(word, "f");
    *value = yes;
    return yes || no || abut_word_real(word, value);
}

enum { FREE_COPIES = 4, MAX_COPIED_NUMBERS = 100000000 };

static bool count_ranged(const assignment *to, double count)
{
    to->record->ranged = true;
    return abut_count_against_limit(&to->record->component, to->attribute->name, "indices from ranges", count,
                                    MAX_RANGED_INDICES);
}

/* "a-b" or "a-b-step", both ends included, rising or falling. */
static bool read_range(const assignment *to, abut_word word, abut_reals *numbers)
{
    int64_t parts[3] = {0, 0, 1};
    size_t count = 0;
    for (const char *at = word.at, *end = word.at + word.length; at <= end; count++) {
        const char *dash = memchr(at, '-', (size_t)(end - at));
        const abut_word number = {at, (size_t)((dash ? dash : end) - at)};
        if (count == 3 || !abut_word_integer(number, &parts[count]) || parts[2] == 0)
            return refuse(to, "holds '%.*s'; write whole numbers from 0, or ranges such as 2-5, with spaces between",
                          ABUT_WORD(word));
        at += number.length + 1;
    }
    const int64_t span = parts[1] - parts[0], steps = (span < 0 ? -span : span) / parts[2];
    if (!count_ranged(to, (double)steps + 1))
        return false;
    for (int64_t i = 0; i <= steps; i++)
        ABUT_PUSH(*numbers, (double)(parts[0] + (span < 0 ? -i : i) * parts[2]));
    return true;
}

static bool read_word(const assignment *to, abut_word word, abut_reals *numbers)
{
    double value = 0;
    const abut_value kind = to->attribute->value;
    if (kind == ABUT_BOOL || to->attribute->flags & ABUT_BOOLEANS ? read_bool(word, &value)
                                                                  : abut_word_real(word, &value)) {
        ABUT_PUSH(*numbers, value);
        return true;
    }
    if (kind == ABUT_INDICES)
        return read_range(to, word, numbers);
    if (kind == ABUT_BOOL)
        return refuse(to, "is '%.*s'; write 1 or 0, or true or false", ABUT_WORD(word));
    return refuse(to, "holds '%.*s', which is not a finite number; %s", ABUT_WORD(word),
                  memchr(word.at, ',', word.length) ? "use a point for decimals, and spaces between numbers"
                                                    : "write one such as 2, -0.5 or 1e-3");
}

static bool read_numbers(const assignment *to, abut_reals *numbers)
{
    /* Brackets, and the commas within them, only group a matrix's rows. */
    const char *cursor = to->from->value;
    if (strchr(cursor, '[')) {
        char *plain = abut_format("%s", cursor);
        bool inside = false;
        for (char *at = plain; *at; at++) {
            inside = *at == '[' || (inside && *at != ']');
            if (*at == '[' || *at == ']' || (inside && *at == ','))
                *at = ' ';
        }
        cursor = plain;
    }
    for (abut_word word; abut_word_next(&cursor, &word);)
        if (!read_word(to, word, numbers))
            return false;
    return true;
}

static bool check_number(const assignment *to, double value)
{
    const abut_attribute *attribute = to->attribute;
    const bool is_length = attribute->unit && strcmp(attribute->unit, "m") == 0;
    const double limit = attribute->value == ABUT_INTEGER   ? INT32_MAX
                         : attribute->value == ABUT_INDICES ? UINT32_MAX - 1
                         : is_length                        ? ABUT_MAX_LENGTH
                         : attribute->flags & ABUT_SINGLE   ? (double)FLT_MAX
                                                            : DBL_MAX;
    const bool whole = attribute->value == ABUT_INTEGER || attribute->value == ABUT_INDICES;
    if (whole && value != floor(value))
        return refuse(to, "holds %.15g; write a whole number", value);
    if (attribute->flags & ABUT_POSITIVE && value <= 0)
        return refuse(to, "is %.15g; write a value above 0", value);
    if ((attribute->flags & ABUT_NOT_NEGATIVE || attribute->value == ABUT_INDICES) && value < 0)
        return refuse(to, "is %.15g; write a value of 0 or more", value);
    if (attribute->max != 0 && value > attribute->max)
        return refuse(to, "is %.15g; write a value of at most %.15g", value, attribute->max);
    return fabs(value) <= limit || refuse(to, "is %.15g; write a value no larger than %.10g", value, limit);
}

bool value_is_list(abut_value kind)
{
    return kind == ABUT_REALS || kind == ABUT_POINTS || kind == ABUT_INDICES;
}

static bool check_count(const assignment *to, size_t count)
{
    const abut_value kind = to->attribute->value;
    if (value_is_list(kind)) {
        const uint32_t width = kind == ABUT_POINTS ? 3 : to->attribute->width;
        return width == 0 || count % width == 0 ||
               refuse(to, "has %zu numbers, but they go in sets of %u; complete or remove the last", count, width);
    }
    const size_t wanted = kind == ABUT_VECTOR ? 3 : 1;
    return count == wanted || refuse(to, "has %zu values; write %s", count, wanted == 3 ? "three: x y z" : "one");
}

/* Checks and stores the numbers. Takes ownership of the list. */
static bool store_numbers(const assignment *to, abut_reals numbers)
{
    const abut_attribute *attribute = to->attribute;
    if (!check_count(to, numbers.count))
        return false;
    ABUT_RESERVE(numbers, 1);
    for (size_t i = 0; i < numbers.count; i++) {
        if (!check_number(to, numbers.at[i]))
            return false;
        if (attribute->flags & ABUT_SINGLE)
            numbers.at[i] = (double)(float)numbers.at[i];
    }

    void *field = field_of(to->record, attribute);
    if (attribute->value == ABUT_REALS) {
        *(abut_reals *)field = numbers;
        return true;
    }
    if (attribute->value == ABUT_POINTS) {
        *(abut_points *)field = (abut_points){(abut_vec3 *)numbers.at, numbers.count / 3, numbers.count / 3};
        return true;
    }
    if (attribute->value == ABUT_INDICES) {
        abut_indices *list = field;
        ABUT_RESIZE(*list, numbers.count);
        for (size_t i = 0; i < numbers.count; i++)
            list->at[i] = (uint32_t)numbers.at[i];
    } else if (attribute->value == ABUT_BOOL) {
        *(bool *)field = numbers.at[0] != 0;
    } else if (attribute->value == ABUT_INTEGER) {
        *(int32_t *)field = (int32_t)numbers.at[0];
    } else {
        memcpy(field, numbers.at, numbers.count * sizeof(double));
    }
    abut_free(numbers.at);
    return true;
}

static bool store_choice(const assignment *to)
{
    const char *cursor = to->from->value, *choices = to->attribute->choices;
    abut_word given, choice;
    abut_word_next(&cursor, &given);
    const char *wanted = word_copy(given);
    for (uint32_t index = 0; !abut_word_next(&cursor, &choice) && abut_word_next(&choices, &choice); index++)
        if (is_word(choice, wanted)) {
            *(uint32_t *)field_of(to->record, to->attribute) = index;
            return true;
        }
    return refuse(to, "is '%.60s'; write one of: %s", to->from->value, to->attribute->choices);
}

/* Whether each word of the setting means what the attribute's default does. */
static bool is_default(const assignment *to)
{
    const char *cursor = to->from->value, *initial = to->attribute->initial ? to->attribute->initial : "";
    for (abut_word word; abut_word_next(&cursor, &word);) {
        double value = 0, usual = 0;
        const bool numeric = read_bool(word, &value) && read_bool((abut_word){initial, strcspn(initial, " ")}, &usual);
        if (!(numeric && value == usual) && !abut_word_among(word, initial))
            return false;
    }
    return true;
}

/* Repairs a wrong count of numbers. SOFA reads those that it needs and no more, which is accepted where the meaning is
 * clear: one number repeated, or the default's number written too few or too many times. */
static void repair_count(const assignment *to, abut_reals *numbers)
{
    const abut_attribute *attribute = to->attribute;
    const size_t wanted = attribute->value == ABUT_VECTOR ? 3 : 1;
    if (value_is_list(attribute->value) || numbers->count == wanted)
        return;
    bool repeated = numbers->count > wanted;
    for (size_t i = 1; i < numbers->count; i++)
        repeated &= numbers->at[i] == numbers->at[0];
    /* For a single-precision value SOFA takes three numbers as the default, which its own scenes rely on. */
    if (!repeated && attribute->flags & ABUT_SINGLE && numbers->count == 3 && attribute->initial && !is_default(to) &&
        abut_word_real(abut_word_of(attribute->initial), numbers->at)) {
        report_warning(to->record->component.scene, to->from->where,
                       "%s: %s has three values, so it counts as %s, as in SOFA; write one", to->record->source->tag,
                       to->from->name, attribute->initial);
        numbers->count = 1;
    } else if (repeated) {
        numbers->count = wanted;
    } else if (attribute->initial && is_default(to)) {
        abut_reals usual = {0};
        read_numbers(&(assignment){to->record, attribute, &(setting){.value = attribute->initial}}, &usual);
        if (usual.at && usual.count == wanted && usual.at[0] == usual.at[wanted / 2] &&
            usual.at[0] == usual.at[wanted - 1])
            *numbers = usual;
    }
}

bool value_parse(component_record *record, const abut_attribute *attribute, const setting *from)
{
    const assignment to = {record, attribute, from};
    if (attribute->flags & ABUT_NO_EFFECT && from->value != attribute->initial && !is_default(&to))
        report_warning(record->component.scene, from->where, "%s: %s has no effect: %s", record->source->tag,
                       from->name, attribute->help);
    switch (attribute->value) {
    case ABUT_UNSUPPORTED:
        return attribute->flags & ABUT_NO_EFFECT || is_default(&to) ||
               refuse(&to, "is '%.60s', which Abut does not simulate; %s", from->value, attribute->help);
    case ABUT_LINK:
        return true;
    case ABUT_TEXT:
        *(const char **)field_of(record, attribute) = from->value;
        return true;
    case ABUT_CHOICE:
        return store_choice(&to);
    default: {
        abut_reals numbers = {0};
        if (!read_numbers(&to, &numbers))
            return false;
        repair_count(&to, &numbers);
        return store_numbers(&to, numbers);
    }
    }
}

/* Copies a field's value as a list of doubles. False if the attribute is not numeric. */
static bool numbers_of(const void *field, abut_value kind, abut_reals *numbers)
{
    const double *reals = field;
    size_t count = kind == ABUT_VECTOR ? 3 : kind == ABUT_REAL ? 1 : 0;
    if (kind == ABUT_REALS) {
        reals = ((const abut_reals *)field)->at;
        count = ((const abut_reals *)field)->count;
    } else if (kind == ABUT_POINTS) {
        reals = (const double *)((const abut_points *)field)->at;
        count = 3 * ((const abut_points *)field)->count;
    } else if (count == 0 && kind != ABUT_INDICES && kind != ABUT_BOOL && kind != ABUT_INTEGER) {
        return false;
    }
    *numbers = (abut_reals){abut_copy(reals, count, sizeof(double)), count, count};
    if (kind == ABUT_BOOL || kind == ABUT_INTEGER)
        ABUT_PUSH(*numbers, kind == ABUT_BOOL ? *(const bool *)field : *(const int32_t *)field);
    for (size_t i = 0; kind == ABUT_INDICES && i < ((const abut_indices *)field)->count; i++)
        ABUT_PUSH(*numbers, ((const abut_indices *)field)->at[i]);
    return true;
}

/* Lists of points have three numbers each, and the lists of a Vec2d component two. */
static void change_width(const component_record *planar, size_t from, size_t to, abut_reals *numbers)
{
    abut_layout layout;
    if (!abut_layout_written(&planar->component, &layout) || !layout.planar || abut_pose_width(layout) == 3 ||
        numbers->count % from != 0)
        return;
    abut_reals changed = {0};
    for (size_t k = 0; k < numbers->count / from * to; k++)
        ABUT_PUSH(changed, k % to < 2 ? numbers->at[k / to * from + k % to] : 0);
    abut_free(numbers->at);
    *numbers = changed;
}

/* Links may copy a component's lists a few times over. Past that, a short scene could fill any memory with copies. */
static bool count_copy(const assignment *to, const component_record *source, size_t numbers)
{
    component_record *origin = record_of(&source->component);
    origin->longest_copy = numbers > origin->longest_copy ? numbers : origin->longest_copy;
    origin->copied += numbers;
    return origin->copied <= FREE_COPIES * origin->longest_copy ||
           abut_count_against_limit(&to->record->component, to->attribute->name, "numbers in repeated copies by links",
                                    (double)numbers, MAX_COPIED_NUMBERS);
}

bool value_copy(component_record *record, const abut_attribute *attribute, const setting *from,
                const component_record *source, const abut_attribute *offered)
{
    const assignment to = {record, attribute, from};
    const void *field = field_of(source, offered);
    abut_reals numbers = {0};
    if (record->component.node != source->component.node) {
        record->shares_list |= (attribute->flags & ABUT_EACH) != 0;
        record_of(&source->component)->shares_list |= (offered->flags & ABUT_EACH) != 0;
    }
    if (source->ranged && offered->value == ABUT_INDICES &&
        !count_ranged(&to, (double)((const abut_indices *)field)->count))
        return false;
    if (offered->value == ABUT_TEXT)
        return value_parse(record, attribute, &(setting){from->name, *(const char *const *)field, from->where});
    if (offered->value == ABUT_CHOICE && attribute->value == ABUT_CHOICE &&
        strcmp(offered->choices, attribute->choices) == 0) {
        memcpy(field_of(record, attribute), field, sizeof(uint32_t));
        return true;
    }
    if (attribute->value == ABUT_TEXT || attribute->value == ABUT_CHOICE ||
        !numbers_of(field, offered->value, &numbers))
        return refuse(&to, "cannot take the kind of value that '%s' holds; link to another, or write it out",
                      from->value);
    if (!count_copy(&to, source, numbers.count))
        return false;
    if (offered->value == ABUT_POINTS && attribute->value == ABUT_REALS)
        change_width(record, 3, 2, &numbers);
    if (offered->value == ABUT_REALS && attribute->value == ABUT_POINTS)
        change_width(source, 2, 3, &numbers);
    return store_numbers(&to, numbers);
}
