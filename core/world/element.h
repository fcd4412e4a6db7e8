/* A scene as it is written: a tree of XML elements that remember where they came from. */
#ifndef CORE_WORLD_ELEMENT_H
#define CORE_WORLD_ELEMENT_H

#include <abut/containers.h>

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

typedef struct xml_element {
    const char *tag;
    location where;
    uint32_t serial; /* from 1, once it is in the graph. It stays the same through edits */
    ABUT_ARRAY(setting) settings;
    ABUT_ARRAY(struct xml_element *) children;
} xml_element;

setting *element_setting(const xml_element *holder, const char *name);
/* Replaces the setting of this name, or adds it. */
void element_set(xml_element *holder, setting value);

#endif
