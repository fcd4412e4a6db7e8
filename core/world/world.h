/* The inside of a scene: its graph of nodes and components, its clock, and its messages. Each higher layer keeps its
 * own data behind one pointer. */
#ifndef CORE_WORLD_WORLD_H
#define CORE_WORLD_WORLD_H

#include "base/context.h"
#include "world/element.h"

#include <abut/plugin.h>
#include <abut/team.h>

typedef enum phase { PARSED, STARTING, READY, FAILED } phase;

/* What the core keeps of a component. */
typedef struct component_record {
    abut_component component;
    const abut_type_info *offer;
    xml_element *source;
    const setting **given; /* for each attribute of the offer, what sets it, or NULL */
    phase phase;
    bool linked;                     /* its links have been followed */
    bool lends;                      /* a link joins one of its lists with ABUT_EACH to another node, either way */
    bool has_heir;                   /* an edit has made it again */
    bool ranged;                     /* one of its lists was written as ranges, or is a copy of such a list */
    size_t copied, longest_copy;     /* the numbers that links have copied from it: in all, and in the longest list */
    size_t position;                 /* in its node */
    size_t followed;                 /* the attributes before this one have their values */
    uint32_t search;                 /* the last search along links that has passed it */
    struct component_record *filler; /* the component that makes its values; see ABUT_FILLS */
    const char *path;
    uint64_t files; /* for checkpoints: a digest of those that it has read */
} component_record;

/* What the core keeps of a node. */
typedef struct node_record {
    abut_node node;
    component_record *self; /* holds its attributes */
    abut_components firsts; /* of each type, if it has many components */
    size_t meshes;          /* among its models */
    abut_system *home;
    const char *path;
} node_record;

struct abut_scene {
    heap heap;
    const abut_context *context;
    abut_status status; /* of the first failure */
    abut_hash_map said; /* the messages so far, so that none is repeated */
    size_t errors, warnings;

    node_record *root;
    ABUT_ARRAY(component_record *) parts; /* nodes and components, in document order */
    abut_hash_map part_by_name;
    abut_components spawned; /* the components outside the graph */
    size_t spawned_at_load;
    uint32_t serials; /* how many have been given to elements */
    abut_component *loop;

    double dt, time;
    double whole_dt;     /* the scene's step, while `dt` is that of a sub-step */
    bool dt_chosen;      /* the scene or the host has given it */
    uint64_t first_step; /* the first that the present components take */
    uint32_t wanted;     /* what must be up to date after the present step */
    bool lagging;        /* some state is not */
    abut_stats stats;

    team *team;                     /* NULL if it runs alone */
    const abut_component *narrowed; /* some state of which this rank stores only a part, or NULL */

    struct pipeline *pipeline;
    struct mechanics *mechanics;
    struct loader *loader;
    struct hosting *host;
};

static inline component_record *record_of(const abut_component *component)
{
    return (component_record *)(uintptr_t)
        component; /* NOLINT(performance-no-int-to-ptr): every component is the scene's own */
}

static inline node_record *node_record_of(const abut_node *node)
{
    return (node_record *)(uintptr_t)node; /* NOLINT(performance-no-int-to-ptr): likewise */
}

/* report.c. The first returns false. */
bool report_error(abut_scene *scene, location where, const char *format, ...) ABUT_PRINTF(3, 4);
void report_warning(abut_scene *scene, location where, const char *format, ...) ABUT_PRINTF(3, 4);
/* Where the attribute is written, or else the component. */
location location_of(const component_record *holder, const char *attribute);
/* components.c */
bool type_implements(const abut_component_type *type, const char *interface_id);
/* The attribute's position in the offer, by any of its names, or ABUT_NONE. */
uint32_t attribute_find(const abut_type_info *offer, abut_word name);
/* state.c: makes room for the stiffness, once no more edges will be asked for. */
void state_compile(abut_state *state);

#endif
