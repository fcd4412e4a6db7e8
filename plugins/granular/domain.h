/* GrainDomain, as its own files see it. */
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
    double widest;      /* m: of the grains */
    size_t next_report; /* the count of lost grains at which it speaks again */
};

static inline bool is_grains(const grains *all, const abut_model *model)
{
    return model->proxy_count > 0 && owner_of(all, model) && owner_of(all, model)->loose && model->arity == 1;
}

#endif
