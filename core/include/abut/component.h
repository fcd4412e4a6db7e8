/* Components: how a plugin declares a scene element, and what that may query while the scene loads. [in a call] */
#pragma once

#include <abut/containers.h>
#include <abut/draft.h>

/* The data type of an attribute. ABUT_FIELD deduces it from the member's C type. */
typedef enum abut_value {
    ABUT_BOOL,       /* bool */
    ABUT_INTEGER,    /* int32_t */
    ABUT_CHOICE,     /* uint32_t: the position of the word among `choices` */
    ABUT_REAL,       /* double */
    ABUT_VECTOR,     /* abut_vec3 */
    ABUT_TEXT,       /* const char *, never NULL */
    ABUT_REALS,      /* abut_reals */
    ABUT_POINTS,     /* abut_points */
    ABUT_INDICES,    /* abut_indices */
    ABUT_LINK,       /* abut_component *, NULL when unset; `choices` is the interface that it must have */
    ABUT_UNSUPPORTED /* nothing is stored: any value but `initial` is an error, with `help` as the remedy */
} abut_value;

/* The `flags` of an abut_attribute. */
enum {
    ABUT_POSITIVE = 1U << 0U,     /* values must be above 0 */
    ABUT_NOT_NEGATIVE = 1U << 1U, /* values must be at least 0 */
    ABUT_SHARED = 1U << 2U,       /* offered to components that name this one as their `src` */
    ABUT_SINGLE = 1U << 3U,       /* rounded to single precision, as SOFA rounds it */
    ABUT_NO_EFFECT = 1U << 4U,    /* has no effect, so setting it gives a warning with `help` as the reason */
    ABUT_RESULT = 1U << 5U,   /* the component sets it, for others to link to; what a scene writes there is ignored */
    ABUT_BOOLEANS = 1U << 6U, /* a list of reals that may also hold `true` and `false` */
    ABUT_NAMES = 1U << 7U,    /* a text that names types with the interface `choices`, which may tell the dialect */
    ABUT_EACH = 1U << 8U,     /* a list with an entry for each point of the node's state, or one default for all */
    ABUT_WRITES = 1U << 9U,   /* a text that names a file to write, which nothing else in the scene may read or write */
    /* SOFA had dropped its `old_names` and its `old_initial` by 2019, so those belong to the dialect of 2015 alone. */
    ABUT_ONLY_2015 = 1U << 10U,
    /* A link to the component whose values this one makes: the output of a mapping. Unset, it stands for the first
     * such component in the node. Whoever asks for that component finds it filled. */
    ABUT_FILLS = 1U << 11U,
    /* A number, vector or boolean that the component rereads in each step, so an edit need only store a new value. */
    ABUT_LIVE = 1U << 12U,
    /* The component keeps it up to date, so a saved medium has it even if the scene did not give it. */
    ABUT_SAVED = 1U << 13U
};

/* One row of a component's table, from which parsing, validation and `abut describe` all work:
 *     {"radius", ABUT_FIELD(spheres, radius), "1", "m", "Radius of each sphere", .flags = ABUT_POSITIVE}
 * A table ends with {0}. Lists of names are separated by spaces. */
typedef struct abut_attribute {
    const char *name;
    abut_value value;
    size_t offset;       /* of the value, in the component's `self` */
    const char *initial; /* the default, as a scene would write it */
    const char *unit;
    const char *help;
    uint32_t flags;
    uint32_t width;          /* a list's length must be a multiple of this */
    double max;              /* the greatest value allowed, unless 0 */
    const char *choices;     /* the words of an ABUT_CHOICE, or the interface of an ABUT_LINK */
    const char *aliases;     /* other names that a scene may use */
    const char *old_names;   /* names that SOFA once accepted, and 25.12 refuses */
    const char *old_initial; /* the default of the 2015 dialect, where it differs */
    /* Instead of all the above: another attribute table, whose struct lies at `offset`. */
    const struct abut_attribute *include;
} abut_attribute;

/* clang-format off */
/* Sets an attribute's `value` and `offset` from a member of the component's struct. */
#define ABUT_FIELD(type, member)                                                                                       \
    .value = _Generic(((type *)NULL)->member,                                                                          \
        bool: ABUT_BOOL, int32_t: ABUT_INTEGER, uint32_t: ABUT_CHOICE, double: ABUT_REAL, abut_vec3: ABUT_VECTOR,      \
        const char *: ABUT_TEXT, abut_reals: ABUT_REALS, abut_points: ABUT_POINTS, abut_indices: ABUT_INDICES,         \
        abut_component *: ABUT_LINK),                                                                                  \
    .offset = offsetof(type, member)
/* A row that embeds another attribute table, whose struct is this member. */
#define ABUT_INCLUDE(table, type, member) {.include = (table), .offset = offsetof(type, member)}
/* A row for an attribute of which Abut supports only one value. Any other is an error that gives the remedy. */
#define ABUT_LACKING(attribute, only, remedy)                                                                          \
    {.name = (attribute), .value = ABUT_UNSUPPORTED, .initial = (only), .help = (remedy)}
/* A row for an attribute that has no effect. Setting it gives a warning with the reason. */
#define ABUT_WITHOUT_EFFECT(attribute, usual, reason)                                                                  \
    {.name = (attribute), .value = ABUT_UNSUPPORTED, .initial = (usual), .help = (reason), .flags = ABUT_NO_EFFECT}
/* clang-format on */

/* The `flags` of an abut_component_type. */
enum {
    ABUT_DEFAULT = 1U << 0U, /* stands in when a scene needs its interface and names no component for it */
    ABUT_DISPLAY = 1U << 1U, /* has no physical effect; its attributes are not parsed */
    ABUT_RETIRED = 1U << 2U, /* SOFA had it under this name, and 25.12 refuses it */
    ABUT_LATE = 1U << 3U,    /* its finish runs after those without this flag or the next, so it may read models */
    ABUT_LAST = 1U << 4U, /* its finish runs once masses are centred, and abut_state_need gives it `authored` frames */
    ABUT_TEAMWORK = 1U << 5U,  /* it works on grains that are spread over ranks, as team.h describes */
    ABUT_TRUE_GAPS = 1U << 6U, /* an intersection method that finds each pair in range, and its exact distance */
    ABUT_MEASURES = 1U << 7U,  /* the intersection method that queries use, whatever the scene's own is */
    ABUT_TIMED = 1U << 8U      /* it follows the clock of one run, as a path does, so a saved medium leaves it out */
};

/* What a scene may write on any component, besides the attributes of its table. */
#define ABUT_COMMON_ATTRIBUTES "name template src type tags listening bbox componentState"

/* A kind of scene element: its name, its attributes, the interface that it implements, and its life cycle. */
typedef struct abut_component_type {
    const char *name;
    const char *help;
    const char *aliases, *old_names;
    const char *interface_id; /* such as ABUT_FORCE_ID; NULL if other components only read its attributes */
    const void *functions;    /* the table that this interface describes */
    size_t self_size;         /* of the struct that holds the attributes; it starts zeroed */
    const abut_attribute *attributes;
    const char *quiet;    /* attributes to ignore silently: other programs use them, and they change no result */
    const char *declares; /* an attribute that lists further ones, which the component reads with abut_written */
    uint32_t flags;

    /* Both may be NULL, and return false after abut_error, or when something that they need has failed. Scratch memory
     * is released after each. init runs in document order, or earlier for a component that another one asks for.
     * finish runs when every init has, so states have their final sizes and mappings. */
    bool (*init)(abut_component *component);
    bool (*finish)(abut_component *component);
    /* May be NULL. Saves or restores the data that the component carries between steps; see checkpoint.h. */
    void (*keep)(abut_component *component, abut_archive *archive);

    /* For a shape, a force field or a response: attributes, as "a=1&b=2", with which `abut verify-plugin` tries it on
     * bodies of about a metre. NULL for the defaults. */
    const char *example;
    /* May be NULL. Lets a component that serves the whole scene follow bodies that come and go; see changes.h. */
    bool (*changed)(abut_component *component, const abut_changes *changes);
    /* May be NULL. Describes nodes and components that the component's node gets after its own. It runs while the graph
     * is being built, so it may read only the component's attributes, which cannot be links, and files. It runs again
     * only if an edit sets one of those attributes, which replaces all that it made. False after an error. */
    bool (*expand)(abut_component *component, abut_draft *draft);
} abut_component_type;

/* Attributes with which `expand` gives an element the file and line that it stands for. Messages then name that place,
 * and the element's files are sought beside it. An element without them has its parent's, or else the component's. */
#define ABUT_SOURCE_FILE "abut:file"
#define ABUT_SOURCE_LINE "abut:line"

/* A node of the scene graph. The scene owns it. */
typedef struct abut_node {
    const char *name;
    struct abut_node *parent; /* NULL for the root */
    abut_components components;
    ABUT_ARRAY(struct abut_node *) children;
    abut_vec3 gravity; /* m/s^2 */
    bool active;
} abut_node;

/* Whether a node is `top`, or lies below it. */
static inline bool abut_node_is_within(const abut_node *node, const abut_node *top)
{
    while (node && node != top)
        node = node->parent;
    return node != NULL;
}

/* An instance of a component type in a scene, which owns it. */
struct abut_component {
    const abut_component_type *type;
    void *self; /* the type's struct, which holds the attributes */
    const char *name;
    abut_node *node;
    abut_scene *scene;
};

/* Reports an error at the line where the attribute is written, or at the component's when it is NULL or unset. Returns
 * false. During a step it makes the step fail. [in a call] */
ABUT_API bool abut_error(const abut_component *component, const char *attribute, const char *format, ...)
    ABUT_PRINTF(3, 4);
/* Logs a warning, at the line that abut_error would give. [in a call] */
ABUT_API void abut_warn(const abut_component *component, const char *attribute, const char *format, ...)
    ABUT_PRINTF(3, 4);

/* Whether the scene gives the attribute, directly or by a link. */
ABUT_API bool abut_is_set(const abut_component *component, const char *attribute);
/* The address of an attribute's value; NULL if the component has no attribute of this name and type. */
ABUT_API void *abut_field(const abut_component *component, const char *attribute, abut_value value);
/* The text of an attribute that is not in the component's table, such as `template`; NULL if it is not written. */
ABUT_API const char *abut_written(const abut_component *component, const char *name);
/* Whether the scene is in SOFA's dialect of 2015. */
ABUT_API bool abut_is_old_dialect(const abut_scene *scene);
/* For a component's abut_defer callback: whether the file that it has written to its `filename` is complete. It is not
 * if the run has failed, or continues after an edit. [any thread] */
ABUT_API bool abut_is_complete(const abut_component *component);

/* A component's path in the scene graph, as "/Node/name". The scene owns the string. */
ABUT_API const char *abut_path(const abut_component *component);
/* A node's path in the scene graph, as "/Node". The scene owns the string. */
ABUT_API const char *abut_node_path(const abut_node *node);

/* Whether a component has an interface. In this header, interface_id may list several, separated by spaces. */
ABUT_API bool abut_implements(const abut_component *component, const char *interface_id);

/* Where abut_find looks, relative to a node. */
typedef enum abut_search {
    ABUT_HERE, /* in the node */
    ABUT_UP,   /* there, or else in the nearest ancestor */
    ABUT_DOWN  /* there, or else the first in its subtree */
} abut_search;

/* The first component with this interface, or NULL. It may not be initialised yet. */
ABUT_API abut_component *abut_find(const abut_node *node, const char *interface_id, abut_search search);
/* Runs the component's init unless it has run or is running. False if it has failed. */
ABUT_API bool abut_ready(abut_component *component);
/* Whether a component takes a value from `source`, by one link or by a chain of them. If so, the init of `source` must
 * not ask for that component. */
ABUT_API bool abut_reads_from(const abut_component *component, const abut_component *source);
/* Adds `count` to the scene's total of `what`, such as "grid points", before memory is taken for them. False, after an
 * error at the attribute, if the total passes `limit`. */
ABUT_API bool abut_count_against_limit(const abut_component *component, const char *attribute, const char *what,
                                       double count, double limit);
/* Resolves a dependency: returns `link` if that is set, else what abut_find gives, initialised. Where there is none,
 * reports that `asker` lacks `what`, such as "a MechanicalObject". NULL on any failure. */
ABUT_API abut_component *abut_need(const abut_component *asker, abut_component *link, const char *interface_id,
                                   abut_search search, const char *what);
/* Every component with this interface in the active nodes, in document order; the caller owns the list. */
ABUT_API abut_components abut_find_all(const abut_scene *scene, const char *interface_id);

/* Makes and initialises a component that is no part of the graph, from a description such as "Name?a=1&b=2", or the
 * default for the interface when that is NULL. Faults are reported at the owner's attribute, and give NULL. */
ABUT_API abut_component *abut_spawn(const abut_component *owner, const char *attribute, const char *interface_id,
                                    const char *description);
