#include "world/element.h"

setting *element_setting(const xml_element *holder, const char *name)
{
    for (size_t i = 0; i < holder->settings.count; i++)
        if (strcmp(holder->settings.at[i].name, name) == 0)
            return &holder->settings.at[i];
    return NULL;
}

void element_set(xml_element *holder, setting value)
{
    setting *old = element_setting(holder, value.name);
    value.sole = false;
    if (old)
        *old = value;
    else
        ABUT_PUSH(holder->settings, value);
}
