/* The internals of a matrix-vector product with a system's matrix. */
#pragma once

#include <abut/system.h>

/* A state's slots are multiplied a window at a time. */
enum { WINDOW_SLOTS = 256 };

typedef struct abut_piece {
    uint32_t root, window;
} piece;

/* slices.c */
/* Copies the stiffness of the state's edges to the layout for products. */
void slices_fill(abut_state *state);
void slices_free(abut_state *state);
/* Sets one window of y to `factor` times the edges' stiffness times x. The arrays start at the state. */
void slices_multiply(const abut_state *state, size_t window, double factor, const abut_vec3 *x, abut_vec3 *y);

/* operator.c: completes an operator whose rows are set. */
void operator_prepare(abut_operator *matrix);
