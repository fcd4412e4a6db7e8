/* What watches a run on its author's behalf. It only reads the scene, and whatever it decides rests on counts and not
 * on the clock, so it says the same in every run. */
#ifndef CORE_DYNAMICS_ADVICE_ADVISER_H
#define CORE_DYNAMICS_ADVICE_ADVISER_H

#include <abut/advice.h>
#include <abut/model.h>

/* Steps between two looks at a quiet scene, and warnings of one kind. */
enum { QUIET_STEPS = 32, MAX_WARNINGS = 3 };

/* One kind of advice. Its work is counted in tries, of some tens of instructions, and paid for by waiting. */
typedef struct watch {
    uint64_t next;      /* the step of its next look */
    double tries;       /* so far */
    abut_hash_map said; /* the causes */
} watch;

typedef struct shortfall {
    const abut_component *solver;
    const char *attribute;
    int32_t iterations;
    double residual;
    uint64_t since, last; /* the steps of its present run of failures */
} shortfall;

typedef ABUT_ARRAY(shortfall) shortfall_list;

typedef struct adviser {
    watch pace, stiffness, convergence;
    size_t bonds;            /* that acted by force in the last step */
    shortfall_list *reports; /* this step's, for each worker; NULL while advice is off */
    shortfall_list struggling;
    abut_hash_map struggling_of;
} adviser;

/* adviser.c */
/* Takes the scene. */
void adviser_start(void *data);
/* Once a step's bonds are made. */
void advise_on_collisions(abut_scene *scene);
/* The cause that stands for all models of two bodies. */
uint64_t cause_of(const abut_model *a, const abut_model *b);
bool watch_wants(const watch *kind, uint64_t cause);
/* Notes that the cause is being reported, and returns the words that end its warning. */
const char *watch_note(watch *kind, uint64_t cause);

/* pace.c: returns the steps that may pass before it looks again. */
uint64_t pace_look(abut_scene *scene);
/* stiffness.c */
void stiffness_look(abut_scene *scene);
/* convergence.c: at the end of a step. */
void convergence_look(abut_scene *scene);

#endif
