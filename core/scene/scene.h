/* The phases of loading a scene. */
#pragma once

#include "dynamics/mechanics.h"
#include "scene/plugins/registry.h"

#include <abut/scene.h>

/* The attributes of a node. */
typedef struct node_settings {
    double dt, time;
    abut_vec3 gravity;
    bool activated;
} node_settings;

/* The part of a scene that is being loaded: all of it, or the bodies that an edit adds. Lists are in scene order. */
typedef struct subgraph {
    ABUT_ARRAY(abut_node *) tops; /* the roots of its subtrees */
    record_list *records;
    model_list *models;
    abut_states *states;
    system_list *systems;
    size_t slots;                       /* of its roots, which until an edit is applied are numbered from 0 */
    ABUT_ARRAY(node_memory *) memories; /* of its nodes, during an edit */
} subgraph;

/* The edits made since the scene's lists were last updated. */
typedef struct pending_edits {
    record_list added, removed;
    ABUT_ARRAY(node_record *) parents; /* that have gaps among their children */
    bool applying;                     /* they are being taken into the lists */
} pending_edits;

/* The loader's state, which lives as long as the scene. */
typedef struct loader {
    abut_load_options options; /* with strings of its own */
    size_t xml_elements, includes;
    bool has_unknown_types; /* the scene names a component that no plugin has */
    bool old_dialect;
    size_t old_names; /* how many different names in it SOFA 25.12 refuses */
    ABUT_ARRAY(abut_translation) translations;
    abut_hash_map translation_of;
    ABUT_ARRAY(component_record *) starting; /* the components whose init is running, outermost first */
    uint32_t searches;                       /* a count of the searches along links */
    abut_hash_map total_of;                  /* from the name of a limit to its place in `totals` */
    abut_reals totals;
    abut_components writers; /* the components that write files */
    abut_hash_map writer_of; /* by abut_file_key */
    abut_hash_map inputs;    /* the files that the scene has read, by abut_file_key */
    subgraph *scope;         /* the part that is being loaded */
    pending_edits pending;
} loader;

extern const abut_component_type node_type, pipeline_type;

/* Reports the stages that no loaded plugin provides, and where plugins were sought. False if any is missing. */
bool report_missing_stages(abut_scene *scene, location where);

/* graph.c: makes the nodes and components. */
/* Adds a node and its subtree to the loader's scope, and registers their paths. The node is not added to its parent's
 * children. `memory` holds its elements, unless the scene does. `name`, if not NULL, is for a node that has none. */
abut_node *graph_build(abut_scene *scene, abut_node *parent, xml_element *source, node_memory *memory,
                       const char *name);
/* Add a record to the index of paths, unless a live record has its path; and remove it from the index. */
void graph_register(component_record *record);
void graph_unregister(component_record *record);
component_record *record_make(abut_scene *scene, abut_node *node, const abut_type_info *info, xml_element *source);
/* The child node, or else the component, of this name. */
component_record *graph_named(const abut_scene *scene, const abut_node *node, abut_word name);
/* Passes gravity and activity down from the root, once the components are final. */
void graph_inherit(abut_scene *scene, const record_list *records);

/* draft.c: the outermost elements are the children of the result. NULL if the draft is NULL or faulty. */
const xml_element *draft_elements(const abut_draft *draft);

/* expansion.c */
/* Runs a component's `expand`, unless that has been done, and appends what it makes to the elements of its node. */
void expansion_make(component_record *record);
/* Removes from a node's element what one of its children has made, so that the next load expands that child again. */
void expansion_undo(xml_element *parent, xml_element *maker);

/* attributes.c */
/* Whether an attribute of this name only draws or logs, on any component. */
bool is_for_display(const char *name);
/* Whether a setting comes from a host or its command line, and so is on no line of a file. */
bool is_override(const setting *given);
/* Matches the settings to the attributes, and reports those that match none. */
void attributes_match(component_record *record);
/* Stores the defaults and the values that are written out. */
void attributes_parse(component_record *record);
/* Frees the text of lists, which in a scene of many bodies outweighs their states. */
void attributes_forget_lists(const component_record *record);
/* Applies a PATH.ATTRIBUTE=VALUE. If `only` is not NULL, one that leads elsewhere or nowhere is passed over. */
void attributes_override(abut_scene *scene, const char *assignment, const component_record *only);

/* dialect.c: chooses the scene's SOFA dialect. Call once the attributes are matched. */
void dialect_choose(abut_scene *scene, abut_dialect wanted);

/* Whether the attribute's default is its `old_initial`. */
bool dialect_takes_old_default(const component_record *record, const abut_attribute *attribute);

/* lacking.c: whether SOFA or one of its plugins has a component of this name. Only for names that Abut lacks. */
bool sofa_has_component(const char *name);

/* swap.c: replaces a stage of the pipeline. Call after dialect_choose, so that it cannot affect the dialect. */
void swap_stage(abut_scene *scene, const char *name);

/* writers.c */
void inputs_enrol(abut_scene *scene, const char *path);
/* Also protects the meshes that only display models or inactive nodes name. */
void inputs_enrol_unread(abut_scene *scene, const record_list *records);
void writers_enrol(abut_component *component);

/* values.c */
bool value_is_list(abut_value kind);
/* Both report at the setting, and return false after an error. */
bool value_parse(component_record *record, const abut_attribute *attribute, const setting *from);
bool value_copy(component_record *record, const abut_attribute *attribute, const setting *from,
                const component_record *source, const abut_attribute *offered);

/* links.c */
bool is_link(const abut_attribute *attribute, const setting *from);
/* Resolves a path relative to a component or node. Returns NULL, with a remedy in *fault, if it leads nowhere. */
component_record *link_follow(const component_record *from, abut_word path, const char **fault);
/* Splits "path.field" at the last dot after the last slash. */
bool link_split(abut_word link, abut_word *path, abut_word *field);
/* Makes a component the `filler` of what its attributes with ABUT_FILLS lead to. */
void links_enrol_filler(abut_component *component);
/* Fills the attributes that are linked, and those that `src` provides. */
bool links_resolve(component_record *record);

/* xml.c. Parses the file, or `text` under the file's name if that is not NULL, into a tree that will be attached at
 * `depth`. NULL after an error. */
xml_element *xml_read(abut_scene *scene, const char *path, const char *text, size_t depth);
/* include.c. Replaces each <include>, at any depth, by what it names. */
void includes_expand(abut_scene *scene, xml_element *root, size_t depth);

/* ranks.c */
/* Checks that all ranks have read the same scene. */
void team_compare_scenes(const abut_scene *scene);
/* After loading: refuses what cannot run on several ranks, and prepares the states for that. */
void team_admit(abut_scene *scene);

/* models.c: adds the component to `models`, if it is a collision model. */
void model_enrol(abut_component *component);

/* stages.c */
void pipeline_choose_stages(abut_scene *scene);
/* Settles the attributes of the scope's models, and gives the IntersectionMap any shapes that are new. */
void models_prepare(abut_scene *scene, const subgraph *scope);
/* The cells of the scene's first `count` shapes under a method. */
abut_cell *pipeline_map(const abut_scene *scene, const abut_component *method, size_t count);
/* Fills the map and the bounds, once there is a method. */
void pipeline_equip(abut_scene *scene);

/* checks.c: reports models that can never touch, and responses that nothing would enforce. */
void pipeline_advise(abut_scene *scene);
/* pipeline_advise for the models that an edit adds. False if only the full check can tell. */
bool pipeline_admits(abut_scene *scene, const subgraph *scope);

/* systems.c */
/* Finds the states and systems, and reports what is wrong with them. */
void mechanics_gather(abut_scene *scene, subgraph *scope);
/* Completes the scope's states. */
void states_prepare(abut_scene *scene, const subgraph *scope);
/* Starts the listeners and the integrators. */
void mechanics_start(abut_scene *scene);
/* Starts an integrator that runs the detection itself, which has to wait for the pipeline. */
void mechanics_start_detector(const mechanics *all);

/* load.c. The first makes the components from an element tree; if it succeeds, the second readies them to step. */
void load_components(abut_scene *scene, xml_element *root, const abut_load_options *options);
void load_compile(abut_scene *scene);
/* Does both for the nodes that an edit has built in the loader's scope. */
void load_subgraph(abut_scene *scene);

/* component.c: subtracts what the nodes of these records have counted against the scene's limits. */
void limits_release(abut_scene *scene, const record_list *records);

/* revisions.c */
/* After the init of a topology or a state: replays the changes that edits have made to its mesh. */
bool revisions_replay(abut_component *component);
/* Interpolates the position and velocity of the points from `first` on. False unless revisions created them. */
bool revisions_blend(abut_state *state, size_t first);
/* Marks as absent the points that revisions have left in no element. */
void revisions_drop_points(abut_state *state);

/* lists.c */
/* Applies the pending edits to the graph and to the lists of records, states, models and systems. The caller frees the
 * two output lists. */
void lists_update(abut_scene *scene, abut_states *added_states, model_list *added_models);
/* Frees what the edits have removed. Nothing may point to it any more. */
void lists_release_removed(abut_scene *scene);
