/* GrainDomain's data, shared by the files that need the periodic box. */
#ifndef PLUGINS_GRANULAR_DOMAIN_H
#define PLUGINS_GRANULAR_DOMAIN_H

#include "grains.h"

struct domain {
    abut_reals corners;
    const char *axes;
    double pressure, strain_rate;

    const abut_component *component;
    double4 low, high;
    double4 periodic; /* 1 or 0 for each axis */
    uint32_t dimensions;
    double widest;      /* m: the width of the widest grain */
    size_t next_report; /* the count of lost grains at which to warn again */
};

static inline bool is_grains(const grains *dem, const abut_model *model)
{
    return model->proxy_count > 0 && owner_of(dem, model) && owner_of(dem, model)->loose && model->arity == 1;
}

#endif
