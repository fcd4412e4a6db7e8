/* VtkSeries: the recorder that chooses and writes the frames of a series. */
#include "folder.h"

#include <abut/medium.h>

typedef struct series {
    bool drop_last_contacts;
    folder files;
    double began, step_began; /* s */
    bodies shown;
    elements stressed;
    abut_components cements;
    dataset names, frame;
} series;

static abut_status open_series(void *data, const abut_scene *scene, const char *path, uint64_t frames)
{
    (void)frames;
    series *self = data;
    self->began = self->step_began = abut_scene_time(scene);
    self->files = (folder){scene, abut_format("%s", path)};
    elements_start(&self->stressed, scene);
    self->cements = abut_find_all(scene, ABUT_CEMENT_ID);
    self->files.lacks[ELEMENTS] = self->stressed.fields.count == 0;
    self->files.lacks[BONDS] = self->cements.count == 0;
    const double contacts_end = self->step_began - (self->drop_last_contacts ? 1.5 : 0.5) * abut_scene_dt(scene);
    if (folder_open(&self->files, contacts_end) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    bodies_start(&self->shown, scene);
    dataset_names(&self->names, scene);
    return ABUT_OK;
}

static abut_status write_index(const series *self, track which, const dataset *shared, const char *path)
{
    const abut_scene *scene = self->files.scene;
    char stem[PATH_MAX];
    abut_output *output = NULL;
    folder_frame_path(&self->files, which, "", stem);
    if (abut_output_open(abut_scene_context(scene), abut_rank0_path(scene, path), &output) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    dataset_write_index(abut_output_stream(output), shared, &self->frame, strrchr(stem, '/') + 1, abut_ranks(scene));
    return abut_output_close(output, true);
}

/* Returns the arrays that the frame shares with others. */
static const dataset *fill_frame(series *self, track which)
{
    if (which == BODIES) {
        bodies_frame(&self->shown, &self->frame);
        return &self->shown.shared;
    }
    if (which == ELEMENTS) {
        elements_frame(&self->stressed, &self->frame);
        return &self->stressed.shared;
    }
    if (which == BONDS)
        bonds_frame(&self->cements, &self->frame);
    else
        contacts_frame(self->files.scene, &self->frame);
    return &self->names;
}

static abut_status write_frame(series *self, track which, double time)
{
    const abut_scene *scene = self->files.scene;
    char path[PATH_MAX], piece[PATH_MAX];
    if (self->files.has_next[which] && time == self->began)
        return folder_add(&self->files, which, time);
    const dataset *shared = fill_frame(self, which);
    const bool pieces = abut_ranks(scene) > 1;
    folder_file_path(&self->files, which, pieces, path);
    folder_piece_path(&self->files, which, abut_rank(scene), piece);
    abut_output *output = NULL;
    if ((pieces && write_index(self, which, shared, path) != ABUT_OK) ||
        abut_output_open(abut_scene_context(scene), pieces ? piece : path, &output) != ABUT_OK)
        return ABUT_ERR_OUTPUT;
    dataset_write(abut_output_stream(output), shared, &self->frame);
    return abut_output_close(output, true) == ABUT_OK ? folder_add(&self->files, which, time) : ABUT_ERR_OUTPUT;
}

static abut_status record_state(void *data)
{
    series *self = data;
    const double time = abut_scene_time(self->files.scene);
    abut_status status = ABUT_OK;
    for (track which = 0; which < TRACKS && status == ABUT_OK; which++)
        if (which != CONTACTS && !self->files.lacks[which])
            status = write_frame(self, which, time);
    return status;
}

static abut_status record_step(void *data, bool due)
{
    series *self = data;
    const double began = self->step_began;
    self->step_began = abut_scene_time(self->files.scene);
    return due ? write_frame(self, CONTACTS, began) : ABUT_OK;
}

static abut_status close_series(void *data, bool complete)
{
    series *self = data;
    /* A list must name some file, even after no step. */
    const abut_status status =
        complete && self->files.counts[CONTACTS] == 0 ? write_frame(self, CONTACTS, self->step_began) : ABUT_OK;
    const abut_status closed = folder_close(&self->files, complete && status == ABUT_OK);
    return status == ABUT_OK ? closed : status;
}

static const abut_attribute attributes[] = {
    {"dropLastContacts", ABUT_FIELD(series, drop_last_contacts), "0", NULL,
     "For a resumed run: the contacts of the step before it were recorded only because that step was the last"},
    {0},
};

static const abut_component_type series_type = {
    .name = "VtkSeries",
    .help = "Writes a run's bodies, contacts, finite elements and cement as series for ParaView, for --vtk",
    .interface_id = ABUT_RECORDER_ID,
    .functions = &(const abut_recorder){sizeof(abut_recorder), open_series, record_state, record_step, close_series},
    .self_size = sizeof(series),
    .attributes = attributes,
    .flags = ABUT_TEAMWORK,
};

ABUT_PLUGIN("series", ABUT_COMPONENTS(&series_type));
