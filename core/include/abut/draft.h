/* Describes a scene, or a part to add to one, in code. A draft is the same tree of nodes, components and attributes
 * that reading XML builds, so it is checked like any file, and can be written as one. abut_scene_build and
 * abut_scene_edit take it. All these functions accept a NULL draft, and copy their arguments. [any thread; one at a
 * time for each draft] */
#pragma once

#include <abut/base.h>

typedef struct abut_draft abut_draft; /* opaque: a scene description that is being built */

/* Creates an empty draft, which the caller frees. NULL if memory has run out. */
ABUT_API abut_draft *abut_draft_create(void);
/* Frees a draft. */
ABUT_API void abut_draft_free(abut_draft *draft);

/* Starts a node within the present one. The name may be NULL. */
ABUT_API void abut_draft_node(abut_draft *draft, const char *name);
/* Ends the present node. */
ABUT_API void abut_draft_end(abut_draft *draft);
/* Adds a component of this type to the present node, or with "include" a file. */
ABUT_API void abut_draft_add(abut_draft *draft, const char *type);

/* Sets an attribute of what was last started or added, from its text. */
ABUT_API void abut_draft_text(abut_draft *draft, const char *attribute, const char *value);
/* As abut_draft_text, from numbers in the unit that `abut describe` shows. No number is rounded. */
ABUT_API void abut_draft_numbers(abut_draft *draft, const char *attribute, const double *values, size_t count);

/* Ends the open nodes and returns the XML, which lasts until the draft changes. It is NULL, which abut_scene_parse and
 * abut_scene_edit refuse, if memory has run out, or if there was nothing to end or to give an attribute to. */
ABUT_API const char *abut_draft_xml(abut_draft *draft);
