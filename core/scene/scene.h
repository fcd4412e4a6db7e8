/* The inside of a scene, and the phases of loading one. */
#ifndef CORE_SCENE_SCENE_H
#define CORE_SCENE_SCENE_H

#include "advice/adviser.h"
#include "collision/pipeline.h"
#include "host/host.h"
#include "plugin/context.h"
#include "query/query.h"
#include "scene/element.h"
#include "state/mechanics.h"

#include <abut/scene.h>

typedef enum phase { PARSED, STARTING, READY, FAILED } phase;

/* What the core keeps of a component. */
typedef struct part {
    abut_component component;
    const abut_offer *offer;
    xml_element *source;
    const setting **given; /* for each attribute of the offer, what sets it, or NULL */
    phase phase;
    bool linked;                 /* its links have been followed */
    bool lends;                  /* a link joins one of its lists with ABUT_EACH to another node, either way */
    bool has_heir;               /* an edit has made it again */
    bool ranged;                 /* one of its lists was written as ranges, or is a copy of such a list */
    size_t copied, longest_copy; /* the numbers that links have copied from it: in all, and in the longest list */
    size_t position;             /* in its node */
    size_t followed;             /* the attributes before this one have their values */
    uint32_t search;             /* the last search along links that has passed it */
    struct part *filler;         /* the component that makes its values; see ABUT_FILLS */
    const char *path;
    uint64_t files; /* for checkpoints: a digest of those that it has read */
} part;

/* What the core keeps of a node. */
typedef struct branch {
    abut_node node;
    part *self;             /* holds its attributes */
    abut_components firsts; /* of each type, if it has many components */
    size_t meshes;          /* among its models */
    abut_system *home;
    const char *path;
} branch;

/* The attributes of a node. */
typedef struct node_settings {
    double dt, time;
    abut_vec3 gravity;
    bool activated;
} node_settings;

struct abut_scene {
    heap heap;
    const abut_context *context;
    abut_status status; /* of the first failure */
    abut_table said;    /* the messages so far, so that none is repeated */
    size_t errors, warnings;
    bool old_dialect;
    size_t old_names; /* the different names in it that SOFA 25.12 refuses */
    ABUT_ARRAY(abut_translation) translations;
    abut_table translation_of;
    size_t xml_elements, includes;
    ABUT_ARRAY(part *) starting; /* those whose init is running, outermost first */
    uint32_t searches;
    abut_table total_of; /* by name, the places in `totals` of what limits count */
    abut_reals totals;
    bool has_strangers;        /* it names a component that nothing here stands for */
    uint32_t serials;          /* that its elements have been given */
    abut_load_options options; /* with strings of its own */

    branch *root;
    ABUT_ARRAY(part *) parts; /* nodes and components, in document order */
    abut_table part_by_name;
    abut_components spawned; /* those outside the graph */
    size_t spawned_at_load;
    abut_components writers; /* of files */
    abut_table writer_of;    /* by abut_file_key */
    abut_table inputs;       /* the files that it has read, likewise */
    abut_bytes identity;     /* for checkpoints */
    uint64_t fingerprint;

    double dt, time;
    double whole_dt;     /* while `dt` is that of a part of the step */
    bool lagging;        /* some state is */
    uint64_t first_step; /* that its components take */
    bool dt_chosen;      /* by the scene or the host */
    uint32_t wanted;     /* of the present step */
    abut_component *loop;
    abut_components observers;
    mechanics mechanics;
    pipeline pipeline;
    abut_stats stats;
    adviser adviser;
    hosting host;
    queries queries;

    team *team;                     /* NULL if it runs alone */
    const abut_component *narrowed; /* some state that holds only a part of its points, or NULL */
    abut_scene *twin;
    const char *xml; /* in a team, if it was loaded from memory */
};

extern const abut_component_type node_type, pipeline_type;

static inline part *part_of(const abut_component *component)
{
    return (part *)(uintptr_t)component; /* NOLINT(performance-no-int-to-ptr): every component is the scene's own */
}

static inline branch *branch_of(const abut_node *node)
{
    return (branch *)(uintptr_t)node; /* NOLINT(performance-no-int-to-ptr): likewise */
}

/* report.c. The first returns false. */
bool report_error(abut_scene *scene, place where, const char *format, ...) ABUT_PRINTF(3, 4);
void report_warning(abut_scene *scene, place where, const char *format, ...) ABUT_PRINTF(3, 4);
/* Where the attribute is written, or else the component. */
place place_of(const part *holder, const char *attribute);
/* Says which stages no loaded plugin provides, and where plugins were sought. False if there are such. */
bool report_missing_stages(abut_scene *scene, place where);

/* graph.c: makes the nodes and components. */
void graph_build(abut_scene *scene, xml_element *root);
part *part_make(abut_scene *scene, abut_node *node, const abut_offer *offer, xml_element *source);
/* The child node, or else the component, of this name. */
part *graph_named(const abut_scene *scene, const abut_node *node, abut_word name);
/* Passes gravity and activity down from the root, once the components are final. */
void graph_inherit(abut_scene *scene);

/* attributes.c */
/* The attribute's position in the offer, by any of its names, or ABUT_NONE. */
uint32_t attribute_find(const abut_offer *offer, abut_word name);
/* Whether an attribute of this name only draws or logs, on any component. */
bool is_for_display(const char *name);
/* Whether a setting comes from a host or its command line, and so is on no line of a file. */
bool is_override(const setting *given);
/* Matches the settings to the attributes, and warns of or refuses those that fit none. */
void attributes_match(part *holder);
/* Stores the defaults and the values that are written out. */
void attributes_parse(part *holder);
/* Frees the text of lists, which in a scene of many bodies outweighs their states. */
void attributes_forget_lists(const part *holder);
void attributes_override(abut_scene *scene, const char *assignment);

/* dialect.c: once the attributes are matched. */
void dialect_choose(abut_scene *scene, abut_dialect wanted);

/* Whether the attribute's default is its `old_initial`. */
bool dialect_takes_old_default(const part *holder, const abut_attribute *attribute);

/* lacking.c: whether SOFA or one of its plugins has a component of this name. It is asked only of those that Abut
 * lacks. */
bool sofa_has_component(const char *name);

/* swap.c: once the dialect is chosen, so that it stays the scene's own. */
void swap_stage(abut_scene *scene, const char *name);

/* writers.c */
void inputs_enrol(abut_scene *scene, const char *path);
/* Also protects the meshes that only display models or inactive nodes name. */
void inputs_enrol_unread(abut_scene *scene);
void writers_enrol(abut_component *component);

/* values.c. Both report at the setting, and return false after an error. */
bool value_parse(part *holder, const abut_attribute *attribute, const setting *from);
bool value_copy(part *holder, const abut_attribute *attribute, const setting *from, const part *source,
                const abut_attribute *offered);

/* links.c */
bool is_link(const abut_attribute *attribute, const setting *from);
/* What a path leads to, from a component or node; NULL, with a remedy in *fault, if nothing. */
part *link_follow(const part *from, abut_word path, const char **fault);
/* Splits "path.field" at the last dot after the last slash. */
bool link_split(abut_word link, abut_word *path, abut_word *field);
/* Makes a component the `filler` of what its attributes with ABUT_FILLS lead to. */
void links_enrol_filler(abut_component *component);
/* Fills the attributes that are linked, and those that `src` provides. */
bool links_resolve(part *holder);

/* observers.c */
void observers_start(abut_scene *scene);
/* What those need that are due after the coming step. */
uint32_t observers_want(const abut_scene *scene);
void observers_look(abut_scene *scene);

/* Lets the observers follow their points, before those are moved and after. */
void observers_watch(const abut_scene *scene, bool moved);

/* load.c */
/* Makes a scene from its elements. Unless that is NULL, it takes over the run of the one that `carried` replaces. */
struct remaking;
void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, struct remaking *carried);
/* Loads a team's scene again, for this rank alone. */
abut_status scene_load_alone(const abut_scene *scene, abut_scene **twin);

/* step.c: what follows every step, and loading. */
void scene_settle(abut_scene *scene);

#endif
