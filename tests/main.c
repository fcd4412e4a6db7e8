/* Runs the tests that have registered themselves, with one suite for each source file. */
#include "support.h"

#include "fixture.h"

#include <stdio.h>

#define SKIP_MARK "skipped, since "

enum { MAX_SUITES = 128, SECONDS_FOR_EACH = 120 };

static struct {
    const char *file;
    Suite *suite;
} suites[MAX_SUITES];

void add_test(const char *file, const TTest *test, int loops)
{
    size_t k = 0;
    while (suites[k].file && strcmp(suites[k].file, file) != 0)
        k++;
    if (!suites[k].file) {
        suites[k].file = file;
        suites[k].suite = suite_create(strrchr(file, '/') + 1);
    }
    TCase *own = tcase_create(test->name);
    tcase_set_timeout(own, SECONDS_FOR_EACH);
    tcase_add_checked_fixture(own, fixture_begin, fixture_end);
    /* A slow build may ask for only so many cases of each loop, which are then spread over it. */
    const char *given = getenv("ABUT_MAX_CASES");
    const long most = given ? strtol(given, NULL, 10) : 0;
    const int cases = most > 0 && most < loops ? (int)most : loops;
    for (int c = 0; c < cases; c++) {
        const int index = cases > 1 ? c * (loops - 1) / (cases - 1) : 0;
        tcase_add_loop_test(own, test, index, index + 1);
    }
    suite_add_tcase(suites[k].suite, own);
}

void skip(const char *reason)
{
    fixture_end();
    ck_abort_msg(SKIP_MARK "%s", reason);
    abort();
}

/* Check knows no skips, so a test that is skipped ends as a failure with this mark. Returns how many really failed. */
static int report(SRunner *runner)
{
    TestResult **results = srunner_failures(runner);
    int failed = 0, skipped = 0;
    for (int k = 0; k < srunner_ntests_failed(runner); k++) {
        const bool is_skip = strncmp(tr_msg(results[k]), SKIP_MARK, strlen(SKIP_MARK)) == 0;
        printf("%s: %s: %s\n", is_skip ? "SKIP" : "FAIL", tr_tcname(results[k]),
               tr_msg(results[k]) + (is_skip ? strlen(SKIP_MARK) : 0));
        skipped += is_skip;
        failed += !is_skip;
    }
    free((void *)results);
    printf("%d passed, %d failed, %d skipped\n", srunner_ntests_run(runner) - failed - skipped, failed, skipped);
    return failed;
}

int main(void)
{
    SRunner *runner = srunner_create(NULL);
    for (size_t k = 0; suites[k].file; k++)
        srunner_add_suite(runner, suites[k].suite);
    srunner_run_all(runner, getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
    const bool passed = report(runner) == 0 && srunner_ntests_run(runner) > 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
