/* The stress in a scene's finite elements, for a host. */
#include "host/host.h"

static void list_fields(abut_scene *scene)
{
    const abut_states *states = &scene->mechanics->states;
    for (size_t i = 0; i < states->count; i++)
        for (size_t k = 0; k < states->at[i]->solver.forces.count; k++) {
            const abut_component *component = states->at[i]->solver.forces.at[k];
            const abut_force *functions = component->type->functions;
            if (!functions->stress)
                continue;
            abut_path(component); /* builds the path now, so that the host may ask for it outside a call */
            const abut_cells cells = functions->stress(component->self, NULL);
            const abut_stress_field field = {.component = component,
                                             .state = states->at[i],
                                             .cells = cells,
                                             .cauchy = ABUT_NEW(abut_mat3, cells.count),
                                             .von_mises = ABUT_NEW(double, cells.count)};
            ABUT_PUSH(scene->host->stresses, field);
        }
}

static void evaluate_fields(void *data)
{
    abut_scene *scene = data;
    host_settle(scene);
    if (scene->host->stresses.count == 0)
        list_fields(scene);
    for (size_t k = 0; k < scene->host->stresses.count; k++) {
        const abut_stress_field *field = &scene->host->stresses.at[k];
        const abut_force *functions = field->component->type->functions;
        functions->stress(field->component->self, field->cauchy);
        for (size_t cell = 0; cell < field->cells.count; cell++)
            field->von_mises[cell] = abut_von_mises(field->cauchy[cell]);
    }
}

abut_status abut_scene_stresses(abut_scene *scene, const abut_stress_field **fields, size_t *count)
{
    abut_status status = host_check(scene);
    if (status == ABUT_OK)
        status = abut_scene_call(scene, evaluate_fields, scene);
    *fields = status == ABUT_OK ? scene->host->stresses.at : NULL;
    *count = status == ABUT_OK ? scene->host->stresses.count : 0;
    return status;
}
