/* The description of a scene: a tree of elements that remember where they came from. XML and drafts both build it. */
#pragma once

#include <abut/topology.h>

enum { MAX_DEPTH = 200, MAX_XML_ELEMENTS = 2000000, MAX_INCLUDES = 100000, MAX_ATTRIBUTES = 1000 };

typedef struct location {
    const char *file;
    size_t line;
} location;

typedef struct setting {
    const char *name, *value;
    location where;
    bool sole; /* the value is an allocation of its own, and no other setting has it */
} setting;

/* A topology change from an edit. The element keeps it, to replay it whenever the body is rebuilt. */
typedef struct mesh_revision {
    abut_topology_change change;
    size_t points_before;
} mesh_revision;

typedef struct xml_element {
    const char *tag;
    location where;
    uint32_t serial; /* from 1, once it is in the graph. It stays the same through edits */
    ABUT_ARRAY(setting) settings;
    ABUT_ARRAY(struct xml_element *) children;
    ABUT_ARRAY(mesh_revision) revisions;
    uint32_t maker; /* the serial of the sibling whose `expand` made it, or 0 */
    bool expanded;  /* its own `expand` has run */
    bool removed;   /* by an edit, but still in its parent's list */
} xml_element;

setting *element_setting(const xml_element *element, const char *name);
/* Replaces the setting of this name, or adds it. */
void element_set(xml_element *element, setting value);

/* Builds a tree in the order in which it is written. All zero is an empty one. */
typedef struct tree_builder {
    xml_element top;              /* its children are the outermost elements */
    xml_element *open[MAX_DEPTH]; /* those that have not ended, outermost first */
    size_t depth;
} tree_builder;

/* These take over their strings. builder_begin needs a depth below MAX_DEPTH, and the others an open element. */
void builder_begin(tree_builder *tree, const char *tag, location where);
void builder_set(tree_builder *tree, setting value);
void builder_end(tree_builder *tree);
