/* Decides when to write a checkpoint: at an interval, and on signals. */
#include "cli.h"

#include <signal.h>

#define DEFAULT_INTERVAL 600.0

static volatile sig_atomic_t stop_asked, save_asked;
static double interval, last_saved;

typedef struct poll {
    const abut_scene *scene;
    save_action answer;
} poll;

static void note_signal(int number)
{
    *(number == SIGUSR1 ? &save_asked : &stop_asked) = 1;
}

/* A second SIGINT ends the process at once. Launchers send SIGTERM more than once. */
void saving_begin(const options *given)
{
    interval = given->checkpoint_every > 0 ? given->checkpoint_every : DEFAULT_INTERVAL;
    last_saved = abut_clock();
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

static void agree(void *data)
{
    poll *vote = data;
    const double max = abut_reduce_value(vote->scene, ABUT_MAX, vote->answer);
    vote->answer = (save_action)max;
}

abut_status saving_poll(abut_scene *scene, save_action *answer)
{
    poll vote = {scene, stop_asked                                            ? SAVE_AND_STOP
                        : save_asked || abut_clock() - last_saved >= interval ? SAVE_AND_CONTINUE
                                                                              : NO_SAVE};
    const abut_status status = abut_ranks(scene) > 1 ? abut_scene_call(scene, agree, &vote) : ABUT_OK;
    *answer = vote.answer;
    return status;
}

void saving_done(void)
{
    save_asked = 0;
    last_saved = abut_clock();
}
