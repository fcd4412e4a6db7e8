/* Advice during a run: warnings of what makes its results untrustworthy. It changes no result. [the scene's thread] */
#pragma once

#include <abut/component.h>

/* Turns on warnings of what makes results untrustworthy, for the steps to come. */
ABUT_API abut_status abut_scene_give_advice(abut_scene *scene);

/* Reports that a solver has reached its iteration limit with a significant relative residual. `attribute` is a constant
 * string that names that limit. The user is warned only if this goes on for many steps. [during a step; any worker] */
ABUT_API void abut_report_unconverged(const abut_component *solver, const char *attribute, int32_t iterations,
                                      double residual);
