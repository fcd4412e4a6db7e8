/* `abut verify-plugin`. Each trial loads small scenes and moves their bodies, as any host could. */
#pragma once

#include "../cli.h"

/* A trial runs in a process of its own, since a plugin may crash or hang. It leaves this for its parent. */
typedef struct verdict {
    size_t cases; /* that it has passed */
    char fault[512];
    char skipped[512];   /* why it could not be run, if the user should know */
    char scene[1 << 20]; /* of the present case */
} verdict;

typedef struct trial {
    const abut_context *context;
    const char *plugin;
    uint64_t draws; /* how many random numbers it has drawn */
    verdict *found;
} trial;

/* trial.c */
typedef enum outcome { PASSED, FAILED, NOT_TRIED, OUTCOMES } outcome;
/* Runs `body` in a child process, and prints the result. After a failure the scene is in the working folder. */
outcome trial_run(trial run, const char *title, void (*body)(trial *run, const void *subject), const void *subject);
/* Notes the fault, and returns false. */
bool trial_fail(const trial *run, const char *format, ...) ABUT_PRINTF(2, 3);
/* Notes that the scene of the trial does not load, which is no failure, and returns false. */
bool trial_skip(const trial *run);
/* Both start a scene with no gravity. The second adds a pipeline of these stages; `response` may be NULL. */
abut_draft *trial_start(const trial *run);
abut_draft *trial_draft(const trial *run, const char *broad_phase, const char *method, double alarm,
                        const abut_component_type *response);
/* Each frees the draft. The first makes it the scene of the present case. The second gives NULL if it does not load. */
void trial_show(const trial *run, abut_draft *draft);
abut_scene *trial_load(const trial *run, abut_draft *draft);
/* The contacts of the scene as it lies. False, with a fault, if the detection fails. */
bool trial_detect(const trial *run, abut_scene *scene, const abut_contact **contacts, size_t *count);
double draw_between(trial *run, double low, double high);
/* Within a cube about the origin, or in the plane a square. */
abut_vec3 draw_point(trial *run, double size, bool planar);
abut_quat draw_turn(trial *run, bool planar);

/* A shape, on a frame of its own or on three particles that the frame carries. */
typedef struct specimen {
    const abut_type_info *info;
    bool on_particles;
} specimen;

/* A cell of the IntersectionMap. */
typedef struct pairing {
    const abut_component_type *method;
    specimen of[2];
    bool planar;
} pairing;

/* How the same two poses are given. */
typedef struct variant {
    const char *name;
    double scale;
    bool swapped;
    abut_motion motion; /* of the whole */
} variant;

/* specimens.c */
static inline const abut_shape *shape_of(const specimen *body)
{
    return body->info->type->functions;
}
/* Adds a component with the attributes of its type's `example`, and its lengths multiplied by `scale`. */
void specimens_add_example(abut_draft *draft, const abut_type_info *info, double scale);
/* The bodies are /A and /B, and their poses are those in the scene. */
abut_draft *specimens_draft(const trial *run, const pairing *pair, const variant *how, double alarm,
                            const abut_motion poses[2]);

/* reference.c: what the gap of two models must be. All is done in calls of their scene. */
typedef struct sampling {
    const abut_model *model;
    abut_nodes nodes; /* unless it is convex */
    abut_bvh bvh;
    double size; /* m: half its longest side; 0 for a plane */
} sampling;

typedef struct reference {
    double gap;
    bool sampled; /* it is only as good as the nodes */
    bool whole;   /* the gap holds for an overlap too, and not only its sign */
} reference;

/* Unit vectors that cover the sphere evenly, and the six axes. */
enum { DIRECTIONS = 206 };
abut_vec3 reference_direction(uint32_t k);

sampling reference_prepare(const abut_model *model);
reference reference_gap(const sampling *a, const sampling *b);
/* Of a point from the model's surface. */
double reference_distance(const sampling *shape, abut_vec3 point);
/* False, with a fault, if a support function contradicts itself. */
bool reference_check_support(const trial *run, const sampling *shape);

/* faces.c: likewise, if a shape's `face` contradicts its support function. */
bool faces_check(const trial *run, const sampling *shape);

/* The trials: of a pairing, of the type of a broad phase or a response, and of the abut_type_info of a force field. */
void try_response(trial *run, const void *subject_type);
void try_force(trial *run, const void *field);
void try_pairing(trial *run, const void *subject);
void try_broad_phase(trial *run, const void *subject);
