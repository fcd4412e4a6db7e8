/* Contact laws in the form that is evaluated on vectors, four contacts at a time, with a history of their own. The
 * stock laws for grains have this form. abut.h leaves this header out, since it needs the vector extension of GCC or
 * Clang. [any worker] */
#pragma once

#include <abut/simd/geometry.h>

#include <abut/detection.h>
#include <abut/response.h>

/* What a law needs of the loop that runs it. */
typedef struct abut_law_needs {
    /* The size of a contact's history: at most ABUT_HISTORY_VECTORS and ABUT_HISTORY_SCALARS. */
    uint32_t vectors, scalars;
    double range; /* m: it is evaluated, and a contact keeps its history, up to this gap */
    bool torque;  /* it reads the relative spin, or gives a torque */
} abut_law_needs;

/* Two models that meet, with what the loop would choose for them. */
typedef struct abut_law_pair {
    const abut_model *models[2];
    /* The rest is 0 under a loop that chooses no stiffness. The first two stop the hardest impact that it foresees at
     * ABUT_FORESEEN_DEPTH. */
    double stiffness; /* N/m: of a linear spring */
    double modulus;   /* Pa: E / (1 - poisson^2) of both sides, under Hertz's law */
    double size;      /* m: the least radius, or half width, of the elements that can move */
    bool is_wall[2];  /* that side is held more firmly than the other */
} abut_law_pair;

/* The most numbers that a law may work out for a pair of models. */
enum { ABUT_MATERIAL_WIDTH = 24 };

/* Four contacts. */
typedef struct abut_contact4 {
    vec3x4 normal;   /* unit, from a towards b */
    vec3x4 velocity; /* m/s: of b's surface relative to a's */
    double4 depth;   /* m: negative while they are apart */
    double4 mass;    /* kg: reduced; 0 if neither side can move */
    double4 radius;  /* m: reduced */
    double4 share;   /* the fraction of a whole contact that this point stands for. Scale all forces by it */
    double4 size;    /* m: set only for a law that hardens; see hardening.h */
    vec3x4 spin;     /* rad/s: b's less a's. Set only for a law that needs `torque` */
} abut_contact4;

/* The history of four contacts, which is zero for a new one. The law updates it in place. Vectors belong to b: they are
 * negated where a loop swaps the sides. A loop may store history in single precision. */
typedef struct abut_history4 {
    vec3x4 *vectors;
    double4 *scalars;
} abut_history4;

/* What a law gives for four contacts. Solvers take their stable step and their matrices from the derivatives. While
 * friction slides, its two derivatives are secants: those of sticking, times the factor that Coulomb's limit imposes.
 */
typedef struct abut_force4 {
    vec3x4 force;                               /* N, on b. The opposite acts on a */
    double4 normal_stiffness, normal_damping;   /* N/m and N s/m */
    double4 tangent_stiffness, tangent_damping; /* the same, across the normal */
    vec3x4 torque;                              /* N m: a couple on b. Read only if the law needs `torque` */
    double4 rolling_stiffness, rolling_damping; /* N m/rad and N m s/rad: its derivatives */
} abut_force4;

/* What all the contacts of one call have in common. */
typedef struct abut_law_call {
    const void *self;     /* the response's struct */
    const void *material; /* as `mix` has set it for their two models */
    double step;          /* s: since the history was last updated; 0 at first */
    double rate;          /* 1/s: the inverse of that, or a huge number */
    double lag;           /* the velocities are those of this fraction of `step` ago */
    bool implicit;        /* the forces will be linearised */
} abut_law_call;

/* Contacts for a law to evaluate, in groups of four. The results are ignored for spare lanes, and beyond the range. */
typedef struct abut_law_batch {
    abut_law_call call;
    size_t count; /* of groups */
    const abut_contact4 *contacts;
    abut_force4 *forces;
    double4 *history;          /* for each group its vectors, and then its scalars */
    uint32_t vectors, scalars; /* of each group; at least as many as the law needs */
} abut_law_batch;

/* The history of one group of a batch. */
LANES_INLINE abut_history4 abut_law_history(const abut_law_batch *batch, size_t group)
{
    double4 *first = batch->history + group * (3 * batch->vectors + batch->scalars);
    const abut_history4 history = {(vec3x4 *)first, first + 3 * (size_t)batch->vectors};
    return history;
}

/* The body of a function that applies `one` to each group of a batch. */
#define ABUT_LAW_LOOP(given, one) \
    const abut_law_batch batch = *(given); \
    for (size_t k = 0; k < batch.count; k++) \
    batch.forces[k] = one(&batch.call, &batch.contacts[k], abut_law_history(&batch, k))

#if defined(__x86_64__) && !defined(__AVX2__)
/* Defines the static function `name`, an abut_law's `evaluate`, from
 *     LANES_INLINE abut_force4 one(const abut_law_call *, const abut_contact4 *, abut_history4).
 * It uses AVX2 where the processor has that, whatever the compiler's options. */
#define ABUT_LAW_EACH(name, one) \
    __attribute__((target("avx2,fma"))) static void name##_avx2(const abut_law_batch *given) \
    { \
        ABUT_LAW_LOOP(given, one); \
    } \
    static void name(const abut_law_batch *given) \
    { \
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) { \
            name##_avx2(given); \
            return; \
        } \
        ABUT_LAW_LOOP(given, one); \
    }
#else
/* The same, where the compiler's options leave nothing to choose. */
#define ABUT_LAW_EACH(name, one) \
    static void name(const abut_law_batch *given) \
    { \
        ABUT_LAW_LOOP(given, one); \
    }
#endif

/* The functions of a contact law on vectors, for an abut_response's `batched`. */
typedef struct abut_law {
    /* Called once the scene has loaded, and after edits. */
    abut_law_needs (*needs)(const void *self);
    /* Sets the forces and updates the history. It may be called several times from one history, and must change nothing
     * else. It must treat both sides alike, and each lane apart from the others. */
    void (*evaluate)(const abut_law_batch *batch);
    /* Optional. Works out the values for two models, such as a mean of their frictions, in ABUT_MATERIAL_WIDTH doubles
     * that start as zeros. Returns whether their contacts harden, as hardening.h describes. */
    bool (*mix)(const void *self, const abut_law_pair *pair, double *material);
} abut_law;

/* A spring and a dashpot that slip together at a force of `limit`. The spring's force is updated for the `velocity`
 * over a step, in which it gains `gain` for each m/s. Returns their force, and in *scale the factor that slipping has
 * put on it. */
LANES_INLINE vec3x4 abut_law_slider(vec3x4 *spring, vec3x4 velocity, double4 gain, double4 dashpot, double4 limit,
                                    double4 *scale)
{
    const vec3x4 trial = vec3x4_madd(*spring, -gain, velocity), sum = vec3x4_madd(trial, -dashpot, velocity);
    *scale = double4_min(limit / double4_sqrt(vec3x4_dot(sum, sum) + 1e-280), double4_all(1));
    *spring = vec3x4_scale(*scale, trial);
    return vec3x4_scale(*scale, sum);
}

/* For loops: what one response needs. A law in another form has one vector and its age as its history. */
static inline abut_law_needs abut_response_needs(const abut_component *response)
{
    const abut_law *law = ((const abut_response *)response->type->functions)->batched;
    const abut_law_needs otherwise = {1, 1, 0, false};
    return law ? law->needs(response->self) : otherwise;
}

/* For loops: the most that any of a pipeline's laws needs on this rank. */
static inline abut_law_needs abut_pipeline_needs(const abut_pipeline *stages)
{
    abut_law_needs max = {1, 1, 0, false};
    for (size_t k = 0; k < stages->laws.count; k++) {
        const abut_law_needs one = abut_response_needs(stages->laws.at[k]);
        max.vectors = one.vectors > max.vectors ? one.vectors : max.vectors;
        max.scalars = one.scalars > max.scalars ? one.scalars : max.scalars;
        max.range = abut_max(one.range, max.range);
        max.torque |= one.torque;
    }
    return max;
}
