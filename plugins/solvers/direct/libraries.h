/* CHOLMOD and its BLAS, which are loaded when a system first needs them. Every run loads this plugin, and OpenBLAS
 * takes milliseconds to start and reserves 128 MB of address space for each core. */
#pragma once

#include <abut/abut.h>
#include <suitesparse/cholmod.h>

/* The BLAS has Fortran's convention: arguments by address, and then the length of each string. */
typedef void blas_dgemm(const char *transpose_a, const char *transpose_b, const int32_t *m, const int32_t *n,
                        const int32_t *k, const double *alpha, const double *a, const int32_t *stride_a,
                        const double *b, const int32_t *stride_b, const double *beta, double *c,
                        const int32_t *stride_c, size_t, size_t);
typedef void blas_dtrsm(const char *side, const char *triangle, const char *transpose, const char *diagonal,
                        const int32_t *m, const int32_t *n, const double *alpha, const double *a,
                        const int32_t *stride_a, double *b, const int32_t *stride_b, size_t, size_t, size_t, size_t);

typedef struct libraries {
    __typeof__(cholmod_l_start) *start;
    __typeof__(cholmod_l_finish) *finish;
    __typeof__(cholmod_l_analyze) *analyze;
    __typeof__(cholmod_l_factorize) *factorize;
    __typeof__(cholmod_l_super_lsolve) *lsolve;
    __typeof__(cholmod_l_super_ltsolve) *ltsolve;
    __typeof__(cholmod_l_free_factor) *free_factor;
    blas_dgemm *dgemm;
    blas_dtrsm *dtrsm;
} libraries;

/* Returns NULL if the libraries cannot be loaded. Once loaded, they stay until the process ends. [any thread] */
const libraries *libraries_load(void);

/* The calling thread's OpenMP settings. */
typedef struct thread_settings {
    int32_t threads, active_levels;
} thread_settings;

/* Every use of the BLAS, directly or by CHOLMOD, is between these two. They keep both libraries on the calling thread,
 * since the rounding would otherwise depend on the number of cores. Nothing between them may allocate from Abut, which
 * could abandon the call. */
thread_settings blas_begin(void);
void blas_end(thread_settings before);
