/* The occasions for a checkpoint: an interval, and signals. */
#include "cli.h"

#include <signal.h>

#define USUAL_INTERVAL 600.0

static volatile sig_atomic_t stop_asked, save_asked;
static double interval, last_saved;

typedef struct poll {
    const abut_scene *scene;
    occasion answer;
} poll;

static void note_signal(int number)
{
    *(number == SIGUSR1 ? &save_asked : &stop_asked) = 1;
}

/* A second SIGINT ends the process at once. Launchers send SIGTERM more than once. */
void saving_begin(const options *given)
{
    interval = given->checkpoint_every > 0 ? given->checkpoint_every : USUAL_INTERVAL;
    last_saved = abut_clock();
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

static void agree(void *data)
{
    poll *asked = data;
    const double most = abut_reduce_value(asked->scene, ABUT_MAX, asked->answer);
    asked->answer = (occasion)most;
}

abut_status saving_ask(abut_scene *scene, occasion *answer)
{
    poll asked = {scene, stop_asked                                            ? AND_STOP
                         : save_asked || abut_clock() - last_saved >= interval ? AND_GO_ON
                                                                               : NOT_NOW};
    const abut_status status = abut_ranks(scene) > 1 ? abut_scene_call(scene, agree, &asked) : ABUT_OK;
    *answer = asked.answer;
    return status;
}

void saving_done(void)
{
    save_asked = 0;
    last_saved = abut_clock();
}
