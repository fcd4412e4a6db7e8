/* Loads a scene, pushes its ball, and tells when that lands. */
#include <abut/abut.h>

int main(int count, char **words)
{
    abut_context *context = NULL;
    abut_scene *scene = NULL;
    bool fine = count == 2 && !abut_context_create(&(abut_settings){.log = abut_print_message}, &context) &&
                !abut_scene_load(context, words[1], NULL, &scene) && !abut_scene_watch(scene, 0) &&
                !abut_body_push(scene, abut_scene_body(scene, "/Ball", 0), abut_vec(100, 0, 0), abut_zero());
    for (size_t events = 0; fine && events == 0 && abut_scene_time(scene) < 10;) {
        fine = !abut_scene_step(scene);
        const abut_event *first = abut_scene_events(scene, &events);
        if (events > 0)
            printf("It lands after %.2f s, at x = %.2f m.\n", abut_scene_time(scene), first->point.x);
    }
    abut_scene_free(scene);
    abut_context_free(context);
    return !fine;
}
