/* A plugin that calls a function which no library has, and only once a scene is under way. */
#include <abut/abut.h>

void function_of_a_forgotten_library(void);
ABUT_API void unbound_step(void);

void unbound_step(void)
{
    function_of_a_forgotten_library();
}

ABUT_API const abut_plugin abut_plugin_entry;
const abut_plugin abut_plugin_entry = {.abi_version = ABUT_ABI_VERSION, .name = "unbound"};
