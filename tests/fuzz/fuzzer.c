/* What libFuzzer calls. FUZZ_TARGET names the target. */
#include "targets.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(const int *count, char **const *words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(const int *count, char **const *words)
{
    (void)count, (void)words;
    const char *name = getenv("FUZZ_TARGET");
    if (name && fuzz_start(name))
        return 0;
    fputs("set FUZZ_TARGET to a folder of tests/fuzz/corpus\n", stderr);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_one(bytes, size);
    return 0;
}
