/* The fuzz targets on their corpus. A seed must be accepted, and what a fuzzer has found must do no harm. */
#include "targets.h"
#include "tests/support.h"

#include <glob.h>

TEST(the_fuzz_corpus_does_no_harm)
{
    glob_t files;
    expect(glob(SOURCE_FOLDER "/tests/fuzz/corpus/*/*", 0, NULL, &files) == 0);
    for (size_t k = 0; k < files.gl_pathc; k++) {
        const char *path = files.gl_pathv[k], *target = path + strlen(SOURCE_FOLDER "/tests/fuzz/corpus/");
#ifndef WITH_HDF5
        if (strstr(target, "checkpoint/"))
            continue;
#endif
        static uint8_t bytes[1 << 16];
        FILE *file = fopen(path, "rb");
        expect(file);
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        expect(fuzz_start(text("%.*s", (int)strcspn(target, "/"), target)));
        const bool accepted = fuzz_one(bytes, size);
        fuzz_end();
        ck_assert_msg(accepted || !strstr(target, "/seed"), "%s is refused", target);
    }
    globfree(&files);
}
END_TEST
