/* A group manager says which systems are advanced as one in this step. A system is what one integrator moves. This one
 * joins all that touch, and each group takes the solvers of its first member. */
#include <abut/abut.h>

/* Each system starts as a group of its own, and each link names two that touch. */
static void group(void *self, abut_group *groups, size_t count, const abut_overlap *links, size_t link_count)
{
    (void)self;
    uint32_t *sets = abut_sets_make(count);
    for (size_t k = 0; k < link_count; k++)
        abut_sets_join(sets, links[k].a, links[k].b);
    for (uint32_t s = 0; s < count; s++)
        groups[s].leader = abut_sets_find(sets, s);
}

static const abut_component_type type = {
    .name = "StarterGroupManager",
    .help = "Advances bodies that touch as one system",
    .interface_id = ABUT_GROUP_MANAGER_ID,
    .functions = &(const abut_group_manager){.size = sizeof(abut_group_manager), .group = group},
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
