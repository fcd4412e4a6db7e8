/* Parses a formula by recursive descent, and evaluates it. */
#include "field.h"

#include <ctype.h>

enum { MAX_DEPTH = 64 };

typedef enum opcode { NUMBER, X, Y, Z, NEGATE, SQUARE, CALL_ONE, ADD, SUBTRACT, MULTIPLY, DIVIDE, CALL_TWO } opcode;

typedef struct operation {
    opcode code;
    double number;
    double (*one)(double);
    double (*two)(double, double);
} operation;

/* A quick hypot, without its care for overflow. */
static double length(double a, double b)
{
    return sqrt(a * a + b * b);
}

static const struct {
    const char *name;
    operation op;
} words[] = {
    {"x", {X}},
    {"y", {Y}},
    {"z", {Z}},
    {"pi", {NUMBER, ABUT_PI}},
    {"abs", {CALL_ONE, .one = fabs}},
    {"sqrt", {CALL_ONE, .one = sqrt}},
    {"exp", {CALL_ONE, .one = exp}},
    {"log", {CALL_ONE, .one = log}},
    {"sin", {CALL_ONE, .one = sin}},
    {"cos", {CALL_ONE, .one = cos}},
    {"tan", {CALL_ONE, .one = tan}},
    {"asin", {CALL_ONE, .one = asin}},
    {"acos", {CALL_ONE, .one = acos}},
    {"atan", {CALL_ONE, .one = atan}},
    {"tanh", {CALL_ONE, .one = tanh}},
    {"floor", {CALL_ONE, .one = floor}},
    {"min", {CALL_TWO, .two = fmin}},
    {"max", {CALL_TWO, .two = fmax}},
    {"hypot", {CALL_TWO, .two = length}},
    {"pow", {CALL_TWO, .two = pow}},
    {"atan2", {CALL_TWO, .two = atan2}},
};

typedef struct parser {
    const abut_component *owner;
    const char *attribute, *text, *at;
    formula *program;
    uint32_t nesting, height; /* the depth of recursion, and the height of the stack after the steps so far */
} parser;

static bool expected(const parser *in, const char *wanted)
{
    if (!*in->at)
        return abut_error(in->owner, in->attribute, "the function ends too soon; add %s", wanted);
    return abut_error(in->owner, in->attribute, "the function has '%.12s' at character %zu; write %s there", in->at,
                      (size_t)(in->at - in->text) + 1, wanted);
}

static bool consume(parser *in, const char *sign)
{
    in->at += strspn(in->at, " \t\r\n");
    const bool has = strncmp(in->at, sign, strlen(sign)) == 0;
    in->at += has ? strlen(sign) : 0;
    return has;
}

static bool emit(parser *in, operation step)
{
    in->height = step.code < NEGATE ? in->height + 1 : step.code >= ADD ? in->height - 1 : in->height;
    ABUT_PUSH(in->program->steps, step);
    return in->height < MAX_DEPTH || expected(in, "fewer brackets within brackets");
}

/* NOLINTBEGIN(misc-no-recursion): at most MAX_DEPTH deep */
static bool read_sum(parser *in);

/* min, max and hypot take any number of arguments from two. */
static bool read_call(parser *in, operation call)
{
    if (!(consume(in, "(") || expected(in, "'('")) || !read_sum(in))
        return false;
    if (call.code == CALL_ONE)
        return emit(in, call) && (consume(in, ")") || expected(in, "')'"));
    if (!consume(in, ","))
        return expected(in, "',' and a second argument");
    do {
        if (!read_sum(in) || !emit(in, call))
            return false;
    } while (call.two != pow && call.two != atan2 && consume(in, ","));
    return consume(in, ")") || expected(in, "')'");
}

static bool read_atom(parser *in)
{
    if (consume(in, "("))
        return read_sum(in) && (consume(in, ")") || expected(in, "')'"));
    abut_word word = {in->at, strspn(in->at, "0123456789.")};
    if (word.length > 0 && tolower((unsigned char)in->at[word.length]) == 'e') {
        word.length += in->at[word.length + 1] == '-' || in->at[word.length + 1] == '+' ? 2 : 1;
        word.length += strspn(in->at + word.length, "0123456789");
    }
    operation number = {NUMBER};
    if (word.length > 0 && abut_word_real(word, &number.number)) {
        in->at += word.length;
        return emit(in, number);
    }
    for (word.length = 0; isalnum((unsigned char)in->at[word.length]);)
        word.length++;
    for (size_t k = 0; k < ABUT_COUNT(words); k++)
        if (abut_word_is(word, words[k].name)) {
            in->at += word.length;
            return words[k].op.code < NEGATE ? emit(in, words[k].op) : read_call(in, words[k].op);
        }
    return expected(in,
                    "a number, x, y, z, pi, or one of abs sqrt exp log sin cos tan asin acos atan tanh floor min max "
                    "hypot pow atan2");
}

/* Parses a signed power. A power binds tighter than a sign, and associates to the right. */
static bool read_factor(parser *in)
{
    if (++in->nesting > MAX_DEPTH)
        return expected(in, "fewer brackets within brackets");
    bool done = true;
    if (consume(in, "-")) {
        done = read_factor(in) && emit(in, (operation){NEGATE});
    } else if (consume(in, "+")) {
        done = read_factor(in);
    } else if (!read_atom(in)) {
        done = false;
    } else if (consume(in, "^") || consume(in, "**")) {
        done = read_factor(in);
        const operation last = in->program->steps.at[in->program->steps.count - 1];
        const bool square = done && last.code == NUMBER && last.number == 2;
        in->program->steps.count -= square;
        in->height -= square;
        done = done && emit(in, square ? (operation){SQUARE} : (operation){CALL_TWO, .two = pow});
    }
    in->nesting--;
    return done;
}

static bool read_product(parser *in)
{
    bool done = read_factor(in);
    for (bool times = false; done && ((times = consume(in, "*")) || consume(in, "/"));)
        done = read_factor(in) && emit(in, (operation){times ? MULTIPLY : DIVIDE});
    return done;
}

static bool read_sum(parser *in)
{
    bool done = read_product(in);
    for (bool plus = false; done && ((plus = consume(in, "+")) || consume(in, "-"));)
        done = read_product(in) && emit(in, (operation){plus ? ADD : SUBTRACT});
    return done;
}
/* NOLINTEND(misc-no-recursion) */

/* An equation stands for its left side minus its right. */
bool formula_parse(const abut_component *owner, const char *attribute, formula *program)
{
    const char *text = *(const char *const *)abut_field(owner, attribute, ABUT_TEXT);
    parser in = {owner, attribute, text, text, program};
    return read_sum(&in) && (!consume(&in, "=") || (read_sum(&in) && emit(&in, (operation){SUBTRACT}))) &&
           (!*in.at || expected(&in, "one of + - * / ^"));
}

/* The top of the stack is kept in `top`. */
double formula_value(const formula *function, abut_vec3 point)
{
    double stack[MAX_DEPTH], top = 0;
    size_t height = 0;
    stack[0] = 0;
    for (const operation *step = function->steps.at; step < function->steps.at + function->steps.count; step++) {
        if (step->code < NEGATE) {
            stack[++height] = top;
            top = step->code == NUMBER ? step->number : abut_along(point, step->code - X);
        } else if (step->code < ADD) {
            top = step->code == NEGATE ? -top : step->code == SQUARE ? top * top : step->one(top);
        } else if (height > 0) {
            const double left = stack[height--];
            top = step->code == ADD        ? left + top
                  : step->code == SUBTRACT ? left - top
                  : step->code == MULTIPLY ? left * top
                  : step->code == DIVIDE   ? left / top
                                           : step->two(left, top);
        }
    }
    return top;
}
