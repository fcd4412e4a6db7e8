/* A plugin from another version of Abut. */
#include <abut/abut.h>

ABUT_API const abut_plugin abut_plugin_entry;
const abut_plugin abut_plugin_entry = {.abi_version = ABUT_ABI_VERSION + 1, .name = "stale"};
