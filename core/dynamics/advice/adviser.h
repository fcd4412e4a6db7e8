/* Run-time diagnostics for a scene's author. They only read the scene, and are scheduled by counts and not by the
 * clock, so every run gives the same warnings. */
#pragma once

#include <abut/advice.h>
#include <abut/model.h>

/* The steps between two checks of a quiet scene, and the limit on warnings of one kind. */
enum { QUIET_STEPS = 32, MAX_WARNINGS = 3 };

/* One kind of check. Its cost is counted in tries, of tens of instructions each, and amortised by skipping steps. */
typedef struct watch {
    uint64_t next;      /* the step of its next check */
    double tries;       /* so far */
    abut_hash_map said; /* the causes already reported */
} watch;

/* A solver's failure to converge. */
typedef struct solver_failure {
    const abut_component *solver;
    const char *attribute;
    int32_t iterations;
    double residual;
    uint64_t since, last; /* the steps of its current run of failures */
} solver_failure;

typedef ABUT_ARRAY(solver_failure) failure_list;

/* A hierarchy of the boxes of a model of solids that is still. */
typedef struct still_tree {
    abut_tree tree;
    uint64_t revision; /* of the proxies, when it was fitted */
    uint32_t still;    /* that of the model's root, then */
} still_tree;

typedef struct adviser {
    watch pace, stiffness, convergence;
    size_t bonds;          /* the force-based contact constraints of the last step */
    failure_list *reports; /* this step's, for each worker; NULL while advice is off */
    failure_list struggling;
    abut_hash_map struggling_of;
    ABUT_ARRAY(still_tree) trees; /* by model */
} adviser;

/* adviser.c */
/* Turns the diagnostics on. `data` is the scene. */
void adviser_start(void *data);
/* Call once a step's contact constraints are built. */
void advise_on_collisions(abut_scene *scene);
/* A key for the two bodies that own these models, so that each pair of bodies is reported once. */
uint64_t cause_of(const abut_model *a, const abut_model *b);
bool watch_wants(const watch *kind, uint64_t cause);
/* Records that the cause is being reported, and returns the text that ends its warning. */
const char *watch_note(watch *kind, uint64_t cause);

/* pace.c: returns how many steps may pass before the next check. */
uint64_t pace_check(abut_scene *scene);
/* stiffness.c */
void stiffness_check(abut_scene *scene);
/* convergence.c: at the end of a step. */
void convergence_check(abut_scene *scene);
