/* Runs the tests that have registered themselves, with one suite for each source file. */
#include "support.h"

#include "fixture.h"

enum { MOST_SUITES = 128, SECONDS_FOR_EACH = 120 };

static struct {
    const char *file;
    Suite *suite;
} suites[MOST_SUITES];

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
    const char *given = getenv("ABUT_MOST_CASES");
    const long most = given ? strtol(given, NULL, 10) : 0;
    const int cases = most > 0 && most < loops ? (int)most : loops;
    for (int c = 0; c < cases; c++) {
        const int index = cases > 1 ? c * (loops - 1) / (cases - 1) : 0;
        tcase_add_loop_test(own, test, index, index + 1);
    }
    suite_add_tcase(suites[k].suite, own);
}

int main(void)
{
    SRunner *runner = srunner_create(NULL);
    for (size_t k = 0; suites[k].file; k++)
        srunner_add_suite(runner, suites[k].suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0 && srunner_ntests_run(runner) > 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
