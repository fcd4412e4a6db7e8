/* The attributes and the elastic constants that the linear finite elements share. */
#include "corotation.h"

const abut_attribute elastic_attributes[] = {
    {"youngModulus", ABUT_FIELD(elastic, young), "5000", "Pa", "Once, or for each element", .flags = ABUT_NOT_NEGATIVE},
    {"poissonRatio", ABUT_FIELD(elastic, poisson), "0.45", NULL, "Once, or for each element; above -1 and below 0.5"},
    {"topology", ABUT_FIELD(elastic, topology_link), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    ABUT_INCLUDE(abut_state_link_attributes, elastic, state_link),
    {0},
};

const abut_topology *elastic_start(abut_component *component, abut_element kind)
{
    elastic *self = component->self;
    bool ok = (self->young.count > 0 && self->poisson.count > 0) ||
              abut_error(component, self->young.count > 0 ? "poissonRatio" : "youngModulus",
                         "this list is empty; give it a value");
    for (size_t k = 0; k < self->poisson.count && ok; k++)
        if (self->poisson.at[k] <= -1 || self->poisson.at[k] >= 0.5)
            ok = abut_error(component, "poissonRatio",
                            "poissonRatio is %g; write a value above -1 and below 0.5, such as 0.49",
                            self->poisson.at[k]);
    self->state = elements_take_state(component, self->state_link);
    if (!ok || !self->state)
        return NULL;
    if (self->initial_points.count > 0 && self->initial_points.count != self->state->count) {
        abut_error(component, "initialPoints", "initialPoints has %zu points, but the state has %zu; give one for each",
                   self->initial_points.count, self->state->count);
        return NULL;
    }
    self->rest_x = self->initial_points.count > 0 ? self->initial_points.at : self->state->rest_x;
    return abut_topology_need_with(component, self->topology_link, self->state, kind);
}

static bool check_list(const abut_component *component, const char *attribute, size_t elements, size_t cells)
{
    const abut_reals *list = abut_field(component, attribute, ABUT_REALS);
    bool uniform = true;
    for (size_t k = 1; k < list->count; k++)
        uniform &= list->at[k] == list->at[0];
    return uniform || list->count == elements || list->count == cells ||
           abut_error(component, attribute, "%s has %zu values for %zu elements; write one, or one for each", attribute,
                      list->count, cells);
}

bool elastic_check(const abut_component *component, abut_cells elements, size_t cells)
{
    return elements_check_some(component, elements) && check_list(component, "youngModulus", elements.count, cells) &&
           check_list(component, "poissonRatio", elements.count, cells);
}

/* An element's value from a list that divides the elements into equal runs; 1 if the list is empty. */
static double value_for(const abut_reals *list, size_t element, size_t count)
{
    return list->count > 0 ? list->at[element * list->count / count] : 1;
}

lame elastic_constants(const elastic *self, size_t element, size_t count)
{
    const double young = value_for(&self->local_factor, element, count) * value_for(&self->young, element, count);
    const double poisson = value_for(&self->poisson, element, count);
    return (lame){young * poisson / ((1 + poisson) * (1 - 2 * poisson)), young / (2 * (1 + poisson))};
}
