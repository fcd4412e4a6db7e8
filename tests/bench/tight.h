/* Tight-Inclusion's queries, for the benchmark of continuous detection. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Takes x, y and z of four points at the start, and then at the end. Returns 1 for an impact. */
int tight_query(const double *points, int edges);

#ifdef __cplusplus
}
#endif
