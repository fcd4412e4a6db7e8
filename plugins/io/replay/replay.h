/* The replay is written as the run goes: the page, a packet for the scene, one for each frame, and one for the plots.
 * Each put_ function has its reader in page/recording.js. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "packet.h"

#include <abut/drawable.h>
#include <abut/probe.h>
#include <abut/scene.h>

/* A state whose points or frames, its poses, are stored in every frame. */
typedef struct track {
    abut_state *state;
    size_t first_pose;
    double step;      /* m: positions are multiples of it */
    double turn_step; /* likewise for the modified Rodrigues parameters of a frame */
} track;

/* A frame holds one whole number in each of these for each pose. */
enum { POSITION = 0, TURN = 3, SPEED = 6, LOAD, GROUP, ABSENT, CHANNELS };

enum { SAMPLE_WIDTH = 9 };
typedef struct sample {
    double at[SAMPLE_WIDTH];
} sample;

/* What is kept of one probe. */
typedef struct diary {
    const abut_probe *probe;
    uint32_t axes[2]; /* across and up */
    size_t cells[2];
    size_t quantities;
    abut_reals rows;
    size_t width, most;    /* of a row, and how many rows there may be */
    uint64_t every;        /* one reading in so many is kept */
    uint64_t seen, latest; /* the numbers, from 1, of the last reading and of the last that was kept */
    uint64_t seen_at;      /* the step of the first of those */
} diary;

typedef struct replay {
    bool flat;

    const abut_scene *scene;
    abut_output *output;
    packet packet;
    abut_drawables figures;

    ABUT_ARRAY(track) tracks;
    abut_hash_map track_of; /* by state; one that a frame carries has its root's */
    uint32_t *pose_of;      /* for each of the figures' points */
    size_t pose_count;
    double per_octave; /* of the scale on which speeds and loads are stored */

    /* By channel, then by pose. */
    int64_t *values, *first, *last, *before_last;
    uint64_t frames_written;
    bool pending; /* a state has been taken, and waits for the contacts of the step that starts from it */
    uint64_t pending_step;
    double pending_time;

    size_t contact_budget, box_budget; /* for each frame */
    abut_tree *trees;                  /* for each model */

    ABUT_ARRAY(sample) samples;
    uint64_t sample_every, next_sample;
    bool lags; /* the loop has left states lagging, so only recorded ones are sampled */
    ABUT_ARRAY(diary) diaries;
} replay;

/* Made by embed.sh. */
extern const unsigned char replay_page[];
extern const char replay_three_folder[];

/* False after reporting that three.js is missing. */
bool page_write(const abut_context *context, FILE *stream);

/* Chooses the tracks, their precision and the budgets for a run of this many frames. */
void tracks_plan(replay *self, uint64_t frames);
const track *track_of(const replay *self, const abut_state *state);
/* Whether each of the state's points is fixed in one frame of its root. */
bool is_carried(const abut_state *state);
/* In scratch memory. */
const abut_vec3 *velocities_of(abut_state *state);

void put_scene(replay *self);

void poses_take_state(replay *self);
void poses_take_step(replay *self);
void put_poses(replay *self);

void put_contacts(replay *self, const abut_contact *contacts, size_t count);
void put_hierarchies(replay *self, bool moving, size_t budget);

/* Samples the present state if it is due, or is the `last`. */
void series_take(replay *self, bool last);
void put_series(replay *self);

void readings_start(replay *self);
/* After every step. */
void readings_take(replay *self);
void put_readings(replay *self);

#endif
