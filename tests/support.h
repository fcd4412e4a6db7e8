/* What the suites share: scenes from strings, captured messages, seeded numbers and scratch files. */
#pragma once

#include "penalties.h"

#include <abut/abut.h>

#include <check.h>
#include <stdlib.h>
#include <string.h>

#define G 9.81

/* A case of its own for each test, so that CK_RUN_CASE can pick one. A test may run `loops` times, with _i. */
void add_test(const char *file, const TTest *test, int loops);
#define LOOP_TEST(name, loops) \
    static const TTest *name; \
    __attribute__((constructor)) static void add_##name(void) \
    { \
        add_test(__FILE__, name, (int)(loops)); \
    } \
    START_TEST(name)
#define TEST(name) LOOP_TEST(name, 1)
/* Ends a test that cannot run here. The reason, such as "there is no ../shared", must be a constant. */
void skip(const char *reason) __attribute__((noreturn));

/* Everything below lasts until the test ends. */
char *text(const char *format, ...) ABUT_PRINTF(1, 2);
void *kept(size_t count, size_t size);
abut_context *context_with(uint32_t threads);
/* All messages so far, as the command would print them. */
const char *messages(void);
void forget_messages(void);

/* `inside` is what the root holds, and starts on line 2. The root has dt = 0.01, and no gravity unless `root` says so.
 */
abut_scene *try_load(const char *root, const char *inside);
abut_scene *load_with(const char *root, const char *inside);
abut_scene *load(const char *inside);
/* The threads of the scenes that are loaded from now on; at first 1. */
void use_threads(uint32_t threads);
/* Lets those scenes use the types of a plugin that the test itself defines. */
void use_plugin(const abut_plugin *plugin);
void run(abut_scene *scene, int steps);
/* Steps until the run fails, which it must within so many. */
void run_to_failure(abut_scene *scene, int steps);
const abut_contact *detect(abut_scene *scene, size_t *count);
abut_state *state_of(const abut_scene *scene, const char *node);
/* The sum of the last step's contact forces on the node's models. */
abut_vec3 force_on(const abut_scene *scene, const char *node);

/* Each test runs in an empty folder of its own. */
void write_file(const char *name, const char *content);
char *read_file(const char *name);

void seed(uint64_t value);
double uniform(double low, double high);
abut_vec3 random_vector(double size);
abut_vec3 random_direction(void);
abut_quat random_turn(void);
const char *vector_text(abut_vec3 v);

/* Pieces of scenes. */
#define DOWN "gravity='0 0 -9.81'"
#define FIXED "moving='0' simulated='0'"
#define UNDAMPED "<EulerImplicitSolver rayleighMass='0' rayleighStiffness='0'/>"
#define IMPLICIT UNDAMPED "<CGLinearSolver iterations='200' tolerance='1e-13' threshold='0'/>"
#define SHEET \
    "<Node name='Floor'><MechanicalObject position='-50 -40 0 50 -40 0 0 60 0'/><MeshTopology triangles='0 1 " \
    "2'/><TriangleCollisionModel " FIXED "/></Node>"
#define SLAB \
    "<Node name='Floor'><MechanicalObject template='Rigid3d' position='0 0 -1 0 0 0 1'/><OBBCollisionModel " \
    "extents='50 50 1' " FIXED "/></Node>"
const char *pipeline(const char *method, double alarm, double contact, const char *response);
const char *particles(const char *name, const char *positions, const char *inside);
const char *frame(const char *name, abut_vec3 at, abut_quat turn, const char *inside);

/* Check's own macros write to a pipe even when they pass, which is slow in a loop. */
#define expect(holds) ((holds) ? (void)0 : fail_at(__FILE__, __LINE__, #holds))
#define expect_near(value, wanted, tolerance) near_at(__FILE__, __LINE__, #value, value, wanted, tolerance)
#define expect_vector(value, wanted, tolerance) vector_at(__FILE__, __LINE__, #value, value, wanted, tolerance)
#define expect_has(whole, part) has_at(__FILE__, __LINE__, whole, part)
void fail_at(const char *file, int line, const char *what) __attribute__((noreturn));
void near_at(const char *file, int line, const char *what, double value, double wanted, double tolerance);
void vector_at(const char *file, int line, const char *what, abut_vec3 value, abut_vec3 wanted, double tolerance);
void has_at(const char *file, int line, const char *whole, const char *part);
