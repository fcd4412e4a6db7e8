/* A scene as it is written: a tree of XML elements that remember where they came from. */
#ifndef CORE_SCENE_ELEMENT_H
#define CORE_SCENE_ELEMENT_H

#include <abut/containers.h>

enum { MOST_DEPTH = 200, MOST_XML_ELEMENTS = 2000000, MOST_INCLUDES = 100000, MOST_ATTRIBUTES = 1000 };

typedef struct place {
    const char *file;
    size_t line;
} place;

typedef struct setting {
    const char *name, *value;
    place where;
    bool sole; /* the value is an allocation of its own, and no other setting has it */
} setting;

typedef struct xml_element {
    const char *tag;
    place where;
    uint32_t serial; /* from 1, once it is in the graph. It stays the same through edits */
    ABUT_ARRAY(setting) settings;
    ABUT_ARRAY(struct xml_element *) children;
} xml_element;

/* xml.c. Reads the file, or `text` in its name if that is not NULL, as a tree that will hang `depth` elements down.
 * NULL after an error. */
xml_element *xml_read(abut_scene *scene, const char *path, const char *text, size_t depth);
setting *element_setting(const xml_element *holder, const char *name);
/* Replaces the setting of this name, or adds it. */
void element_set(xml_element *holder, setting value);

/* include.c. Replaces each <include>, at any depth, by what it names. */
void includes_expand(abut_scene *scene, xml_element *root, size_t depth);

#endif
