/* Running the command as a user does. */
#pragma once

#include "tests/support.h"

#include <sys/wait.h>

#define ABUT "'" BUILD_FOLDER "/abut'"

static const char *out, *err;

static inline int shell(const char *line)
{
    const int status = system(text("(%s) >out.txt 2>err.txt", line)); /* NOLINT(cert-env33-c) */
    out = read_file("out.txt");
    err = read_file("err.txt");
    expect(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* The words must be the same, and the numbers near. */
static inline void expect_files_near(const char *wanted, const char *name, double tolerance)
{
    char *one = read_file(wanted), *other = read_file(name);
    while (*one || *other) {
        char *one_end = one, *other_end = other;
        const double a = *one && strchr("-0123456789", *one) ? strtod(one, &one_end) : 0,
                     b = one_end > one ? strtod(other, &other_end) : 0;
        if (one_end > one ? other_end == other || !(fabs(a - b) <= tolerance * (1 + fabs(a))) : *one != *other)
            ck_abort_msg("%s has '%.60s' for '%.60s'", name, other, one);
        other = one_end > one ? other_end : other + 1;
        one = one_end > one ? one_end : one + 1;
    }
}
