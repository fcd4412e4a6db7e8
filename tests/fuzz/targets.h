/* A fuzz target for each kind of file that Abut parses. Each writes its input to a file, and loads a scene that reads
 * that. Its seeds, and what has been found, are in corpus/NAME. */
#pragma once

#include <abut/abut.h>

/* False if there is no target of this name. Files go to the working folder. */
bool fuzz_start(const char *name);
/* Aborts if the outcome breaks a promise. Returns whether the input was accepted. */
bool fuzz_one(const uint8_t *bytes, size_t size);
void fuzz_end(void);

/* forgery.c, which needs HDF5. The first writes a checkpoint, and returns its scene. The second resumes and steps. */
abut_scene *forgery_make(const abut_context *context, const uint8_t *bytes, size_t size);
bool forgery_resume(abut_scene *scene);
void forgery_end(void);
