/* The private definition of a scene: its graph of nodes and components, its clock, and its messages. Each higher layer
 * keeps its own data behind one pointer. */
#pragma once

#include "base/context.h"
#include "base/pointer_map.h"
#include "world/element.h"

#include <abut/plugin.h>
#include <abut/team.h>

typedef enum phase { PARSED, STARTING, READY, FAILED } phase;

/* The core's private data for a component. */
typedef struct component_record {
    abut_component component;
    const abut_type_info *info;
    xml_element *source;
    const setting **given; /* for each attribute of its type, what sets it, or NULL */
    phase phase;
    bool linked;                     /* its links have been followed */
    bool shares_list;                /* a link joins one of its lists with ABUT_EACH to another node, either way */
    bool has_successor;              /* an edit has rebuilt it */
    bool ranged;                     /* one of its lists was written as ranges, or is a copy of such a list */
    size_t copied, longest_copy;     /* the numbers that links have copied from it: in all, and in the longest list */
    size_t position;                 /* in its node */
    size_t followed;                 /* the attributes before this one have their values */
    uint32_t search;                 /* the last search along links that has passed it */
    struct component_record *filler; /* the component that makes its values; see ABUT_FILLS */
    const char *path;
    uint64_t files; /* for checkpoints: a digest of the files that it has read */

    bool is_new;                        /* an edit has made it, and it is not yet in the scene's lists */
    bool removed;                       /* an edit has taken it out, but it may still be in those lists */
    struct component_record *successor; /* then, what the edit has made in its place; or NULL */
    abut_system *system;                /* of an integrator that has one */
    struct family *family;              /* for the host layer: of a root state */
    const abut_model *next_model;       /* for the host layer: another model on the same root */
    double shortest_edge;               /* m: of a model, for `cfl` */
    uint32_t measured_at;               /* the `still` of its root when that was measured */
} component_record;

typedef ABUT_ARRAY(component_record *) record_list;
typedef ABUT_ARRAY(abut_model *) model_list;
typedef ABUT_ARRAY(abut_system *) system_list;

/* What a node's components allocated while they loaded. It is freed once the node is gone and no other borrows it. */
typedef struct node_memory {
    arena *arena;
    uint32_t users;
    ABUT_ARRAY(struct node_memory *) borrowed; /* the memories that hold data which its models share */
    ABUT_ARRAY(struct shared_data *) lent;     /* the shared data that it holds itself */
} node_memory;

/* An amount that a node has added to one of the scene's limited totals. */
typedef struct limit_use {
    uint32_t total;
    double count;
} limit_use;

/* The core's private data for a node. */
typedef struct node_record {
    abut_node node;
    component_record *self; /* holds its attributes */
    abut_components firsts; /* the first component of each type, if the node has many */
    size_t meshes;          /* the number of meshes among its models */
    abut_system *home;
    const char *path;
    node_memory *memory; /* NULL for the root, and in a scene that is never edited */
    ABUT_ARRAY(limit_use) limit_uses;
    uint32_t position;  /* among its parent's children */
    uint32_t unnamed;   /* how many of its children have been given a name such as "Node1" */
    bool has_namesakes; /* two of its children have one name */
    bool has_gaps;      /* some of its children are removed */
    /* A node can be removed or made again in place only if neither of these is set. */
    bool used_from_outside; /* something outside its subtree depends on a component within it */
    bool uses_outside;      /* a component within it works on a state, a topology or a solver outside */
} node_record;

struct abut_scene {
    heap heap;
    const abut_context *context;
    abut_status status;                /* of the first failure */
    abut_hash_map said, logged_errors; /* the warnings and the errors so far, so that none is repeated */
    size_t errors, warnings;

    node_record *root;
    record_list parts; /* nodes and components, in document order */
    pointer_map part_by_name;
    abut_components spawned; /* the components outside the graph */

    uint32_t serials; /* the number of serials given to elements */
    abut_component *loop;
    pointer_map shared; /* for abut_model_shared */

    component_record *loading; /* the component whose init, finish or start is running, or NULL */
    abut_components followers; /* the components that have a `changed` callback */
    bool must_reload;          /* some component serves the whole scene and has no such callback */
    bool editing;              /* new bodies are being loaded in place */
    bool declined;             /* that edit in place has turned out to be impossible */

    double dt, time;
    double whole_dt;     /* the scene's step, while `dt` is that of a sub-step */
    bool dt_chosen;      /* the scene or the host has set dt */
    uint64_t first_step; /* the first that the present components take */
    uint32_t wanted;     /* what must be up to date after the present step */
    bool lagging;        /* some state is out of date */
    abut_stats stats;

    team *team;                          /* NULL without MPI */
    const abut_component *holds_a_share; /* some state of which this rank stores only a part, or NULL */

    struct pipeline *pipeline;
    struct mechanics *mechanics;
    struct loader *loader;
    struct host_data *host;
};

static inline component_record *record_of(const abut_component *component)
{
    return (component_record *)(uintptr_t)component; /* NOLINT(performance-no-int-to-ptr): the scene owns it */
}

static inline node_record *node_record_of(const abut_node *node)
{
    return (node_record *)(uintptr_t)node; /* NOLINT(performance-no-int-to-ptr): the scene owns every node */
}

/* report.c. report_error returns false. */
bool report_error(abut_scene *scene, location where, const char *format, ...) ABUT_PRINTF(3, 4);
void report_warning(abut_scene *scene, location where, const char *format, ...) ABUT_PRINTF(3, 4);
/* After a call whose errors refuse an edit and leave the scene sound: clears them, and returns the call's outcome. */
abut_status errors_forget(abut_scene *scene, abut_status of_call);
/* Where the attribute is written, or else where the component is. */
location location_of(const component_record *record, const char *attribute);
static inline bool is_node(const component_record *record)
{
    return node_record_of(record->component.node)->self == record;
}

/* memory.c */
/* Makes a node's memory, with a reference count of 1. */
node_memory *node_memory_make(void);
/* Makes new blocks belong to a node. Returns the arena to enter again afterwards. */
arena *node_enter(const abut_node *node);
/* Drops a reference to each, and frees those that have no more. It allocates nothing. */
void node_memories_release(abut_scene *scene, node_memory *const *list, size_t count);

/* dependencies.c */
/* The loading component and the arena that activity_end restores. */
typedef struct activity {
    component_record *loading;
    arena *arena;
} activity;
/* Between these two, memory belongs to the component's node, and what it looks up is noted as its dependency. */
activity activity_begin(const abut_component *component);
void activity_end(abut_scene *scene, activity before);
/* Notes what a component's type means for edits, before its init. */
void dependencies_enrol(abut_component *component);
/* Notes that the loading component has looked up `other`, or with `uses` takes values from it or works on it. */
void dependency_note(const abut_component *other, bool uses);
/* Notes that the loading component has listed all the scene's components, states or models. */
void dependency_on_all(const abut_scene *scene);
/* Abandons an edit in place, in favour of loading the scene again. */
void edit_decline(abut_scene *scene) __attribute__((noreturn));

/* components.c */
bool type_implements(const abut_component_type *type, const char *interface_id);
/* The components of a list that have this interface and are in an active node. The caller frees the result. */
abut_components records_with(const record_list *records, const char *interface_id);
/* An attribute's index in its type's table, by any of its names, or ABUT_NONE. */
uint32_t attribute_find(const abut_type_info *info, abut_word name);
/* state.c: allocates the stiffness blocks, once no more edges will be added. */
void state_compile(abut_state *state);
