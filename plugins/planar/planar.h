/* The planar models, and what their intersectors share. */
#pragma once

#include "zones.h"

/* PolygonCollisionModel. Several frames may share an outline. */
typedef struct polygons {
    abut_model model;
    abut_reals points;
    abut_indices corners, outlines; /* corner count of each outline, and outline of each frame; complete once loaded */
    outline *shapes;
    zones *zones; /* one for each shape */
} polygons;

static inline const outline *outline_of(const abut_model *model, size_t element)
{
    const polygons *self = (const polygons *)model;
    return &self->shapes[self->outlines.at[element]];
}

static inline const zones *zones_of(const abut_model *model, size_t element)
{
    const polygons *self = (const polygons *)model;
    return &self->zones[self->outlines.at[element]];
}

/* shapes.c */
extern const abut_component_type circle_type, polygon_type;

/* surfaces.c */
void circle_surface(const abut_model *model, uint32_t element, abut_surface *surface);
void polygon_surface(const abut_model *model, uint32_t element, abut_surface *surface);

/* circles.c. A point is a circle with no radius. */
abut_collide circle_circle, line_circle, polygon_circle;
/* polygons.c */
abut_collide polygon_polygon, line_polygon;
/* walls.c */
abut_collide plane_circle, plane_polygon, zone_plane_polygon;
/* zone_pairs.c and zone_lines.c */
abut_collide zone_polygon_polygon, zone_line_polygon;

static inline void add_hit(abut_hits *hits, const abut_pair *pair, vec2 on_a, vec2 normal, double gap, uint32_t id)
{
    ABUT_RESERVE(hits->found, hits->found.count + 1);
    abut_found *to = &hits->found.at[hits->found.count++]; /* filled in place, since a copy would stall */
    to->entry = pair->entry;
    to->i = pair->i;
    to->j = pair->j;
    to->hit.feature = id;
    to->hit.site = 0;
    to->hit.on_a = vec3_of(on_a);
    to->hit.on_b = vec3_of(on_a + gap * normal);
    to->hit.normal = vec3_of(normal);
}

/* The lines that meet at one end of an element of a line model. With no topology each end is free, and has none. */
static inline abut_indices lines_at(const abut_model *model, uint32_t vertex)
{
    if (!model->topology)
        return (abut_indices){0};
    const abut_buckets *around = &model->topology->around[ABUT_EDGE];
    return (abut_indices){around->members + around->start[vertex], around->start[vertex + 1] - around->start[vertex]};
}

/* The vector from a vertex to the other end of one of its lines. */
static inline vec2 line_from(const abut_model *model, uint32_t line, uint32_t vertex)
{
    const uint32_t other = abut_model_vertex(model, line, abut_model_vertex(model, line, 0) == vertex);
    return vec2_of(model->state->x[other]) - vec2_of(model->state->x[vertex]);
}
