/* Loads CHOLMOD and its BLAS, and keeps them from starting threads. */
#include "libraries.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUOTE(number) #number
#define CHOLMOD_FILE(version) "libcholmod.so." QUOTE(version)

/* OpenBLAS maps one such buffer for each core as it loads, and one for each thread that calls it at the same time. */
#define OPENBLAS_BUFFER_BYTES ((size_t)128 << 20U)

/* What openblas_get_parallel returns. */
enum { OPENBLAS_SERIAL, OPENBLAS_PTHREADS, OPENBLAS_OPENMP };

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static libraries functions;
static bool loaded;

/* A serial build of OpenBLAS may share its buffers between callers without a lock. */
static bool blas_needs_lock;
static pthread_mutex_t blas_lock = PTHREAD_MUTEX_INITIALIZER;

/* OpenBLAS retries a failed mapping for ever, so under `ulimit -v` it must not be loaded unless its buffers fit. */
static bool buffers_fit(void)
{
    const size_t bytes = (2 * (size_t)sysconf(_SC_NPROCESSORS_CONF) + 1) * OPENBLAS_BUFFER_BYTES;
    void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* Has OpenBLAS map its caller's buffer now, before a factor takes the address space. */
static void claim_buffer(void)
{
    const int32_t size = 1;
    const double one = 1;
    double side = 1;
    const thread_settings before = blas_begin();
    functions.dtrsm("R", "L", "N", "N", &size, &size, &one, &one, &size, &side, &size, 1, 1, 1, 1);
    blas_end(before);
}

/* Sets a pointer to a function, which ISO C cannot convert from dlsym's result. */
static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* The host may have loaded another build of OpenBLAS first, or the system may have no other. */
static void adapt_to_openblas(void *cholmod)
{
    int32_t (*get_parallel)(void) = NULL;
    void (*set_threads)(int32_t) = NULL;
    if (!find(cholmod, "openblas_get_parallel", &get_parallel))
        return;
    blas_needs_lock = get_parallel() == OPENBLAS_SERIAL;
    if (get_parallel() == OPENBLAS_PTHREADS && find(cholmod, "openblas_set_num_threads", &set_threads))
        set_threads(1);
}

static void load(void)
{
    if (!buffers_fit())
        return;
#ifdef BLAS_FOLDER
    /* CHOLMOD asks for these by their names alone, and so gets the ones that are already loaded. */
    if (dlopen(BLAS_FOLDER "/libblas.so.3", RTLD_LAZY))
        dlopen(BLAS_FOLDER "/liblapack.so.3", RTLD_LAZY);
#endif
    void *cholmod = dlopen(CHOLMOD_FILE(CHOLMOD_MAIN_VERSION), RTLD_LAZY);
    loaded = cholmod && find(cholmod, "cholmod_l_start", &functions.start) &&
             find(cholmod, "cholmod_l_finish", &functions.finish) &&
             find(cholmod, "cholmod_l_analyze", &functions.analyze) &&
             find(cholmod, "cholmod_l_factorize", &functions.factorize) &&
             find(cholmod, "cholmod_l_super_lsolve", &functions.lsolve) &&
             find(cholmod, "cholmod_l_super_ltsolve", &functions.ltsolve) &&
             find(cholmod, "cholmod_l_free_factor", &functions.free_factor) &&
             find(cholmod, "dgemm_", &functions.dgemm) && find(cholmod, "dtrsm_", &functions.dtrsm);
    if (!loaded)
        return;
    adapt_to_openblas(cholmod);
    claim_buffer();
}

const libraries *libraries_load(void)
{
    pthread_once(&load_once, load);
    return loaded ? &functions : NULL;
}

thread_settings blas_begin(void)
{
    const thread_settings before = {omp_get_max_threads(), omp_get_max_active_levels()};
    omp_set_num_threads(1);       /* for OpenBLAS */
    omp_set_max_active_levels(0); /* for CHOLMOD, whose loops ask for four threads whatever the setting above */
    if (blas_needs_lock)
        pthread_mutex_lock(&blas_lock);
    return before;
}

void blas_end(thread_settings before)
{
    if (blas_needs_lock)
        pthread_mutex_unlock(&blas_lock);
    omp_set_max_active_levels(before.active_levels);
    omp_set_num_threads(before.threads);
}
