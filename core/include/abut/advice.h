/* Advice during a run: warnings of what makes its results untrustworthy. It changes no result. [the scene's thread] */
#ifndef ABUT_ADVICE_H
#define ABUT_ADVICE_H

#include <abut/component.h>

/* Turns it on, for the steps to come. */
ABUT_API abut_status abut_scene_give_advice(abut_scene *scene);

/* For a solver that has used up its iterations and left a residual that matters, as a part of what it set out to
 * remove. `attribute` is a constant that names their limit. The author hears of it only if it goes on for many steps.
 * [during a step; any worker] */
ABUT_API void abut_report_unconverged(const abut_component *solver, const char *attribute, int32_t iterations,
                                      double residual);

#endif
