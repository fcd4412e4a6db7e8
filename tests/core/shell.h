/* Running the command as a user does. */
#ifndef TESTS_CORE_SHELL_H
#define TESTS_CORE_SHELL_H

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

#endif
