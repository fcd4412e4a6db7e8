/* BoxROI: the points and elements that lie in some boxes, as lists for other components to link to. */
#include "constraints.h"

/* The points and elements on one side of the region's boundary. */
typedef struct subset {
    abut_indices indices;
    abut_points points;
    abut_indices numbers[ABUT_ELEMENT_KINDS], elements[ABUT_ELEMENT_KINDS];
} subset;

typedef struct box_roi {
    region region;
    abut_reals positions;
    abut_indices elements[ABUT_ELEMENT_KINDS];
    bool strict, wanted[ABUT_ELEMENT_KINDS];
    subset sides[2]; /* outside, inside */
    int32_t count;
} box_roi;

/* The layout of `position`: by the component's template, or without one by the nearest state's. */
static abut_layout find_layout(const abut_component *component)
{
    const abut_component *state = abut_find(component->node, ABUT_STATE_ID, ABUT_UP);
    abut_layout layout;
    abut_layout_written(state && !abut_written(component, "template") ? state : component, &layout);
    return layout;
}

/* The given positions; or the rest positions of the node's state; or those of its loader; or of a state above. */
static bool find_points(const abut_component *component, abut_points *points)
{
    const box_roi *self = component->self;
    if (self->positions.count > 0) {
        const abut_layout layout = find_layout(component);
        const size_t width = abut_pose_width(layout);
        for (const double *at = self->positions.at; at + width <= self->positions.at + self->positions.count;
             at += width)
            ABUT_PUSH(*points, abut_layout_linear(layout, at));
        return self->positions.count % width == 0 ||
               abut_error(component, "position",
                          "position has %zu numbers, but each point takes %zu; check the template",
                          self->positions.count, width);
    }
    abut_component *loader = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE)
                                 ? NULL
                                 : abut_find(component->node, ABUT_MESH_FORMAT_ID, ABUT_HERE);
    if (loader && !abut_ready(loader))
        return false;
    const abut_points *loaded = loader ? abut_field(loader, "position", ABUT_POINTS) : NULL;
    const abut_state *state = loaded ? NULL : abut_state_need(component, NULL);
    if (loaded || state)
        *points = loaded ? *loaded : (abut_points){state->rest_x, state->count, state->count};
    return loaded || state;
}

static bool element_is_in(const box_roi *self, const abut_points *points, const uint32_t *corners, uint32_t count)
{
    abut_vec3 centre = abut_zero();
    bool all = true;
    for (uint32_t k = 0; k < count; k++) {
        if (corners[k] >= points->count)
            return false; /* the topology is that of other points */
        all &= region_holds(&self->region, points->at[corners[k]]);
        centre = abut_madd(centre, 1.0 / count, points->at[corners[k]]);
    }
    return self->strict ? all : region_holds(&self->region, centre);
}

/* The topology whose elements of a kind are tested: the first in the node that has some. One that links to this region
 * cannot also be its source, and then the search goes on upwards. NULL if there is none, or it has failed. */
static const abut_topology *find_topology(const abut_component *component, abut_element kind)
{
    bool passed_over = false;
    for (const abut_node *node = component->node; node; node = passed_over ? node->parent : NULL)
        for (size_t k = 0; k < node->components.count; k++) {
            abut_component *topology = node->components.at[k];
            if (!abut_implements(topology, ABUT_TOPOLOGY_ID))
                continue;
            if (abut_reads_from(topology, component))
                passed_over = true;
            else if (abut_ready(topology) && abut_topology_count(topology->self, kind) > 0)
                return topology->self;
        }
    return NULL;
}

static bool init(abut_component *component)
{
    box_roi *self = component->self;
    abut_points points = {0};
    region_start(&self->region, component);
    if (!find_points(component, &points))
        return false;
    for (uint32_t i = 0; i < points.count; i++) {
        subset *side = &self->sides[region_holds(&self->region, points.at[i])];
        ABUT_PUSH(side->indices, i);
        ABUT_PUSH(side->points, points.at[i]);
    }
    self->count = (int32_t)self->sides[1].indices.count;
    if (self->count == 0)
        abut_warn(component, "box", "no point is in its boxes; check their corners");

    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++) {
        const abut_topology *topology =
            self->wanted[kind] && self->elements[kind].count == 0 ? find_topology(component, kind) : NULL;
        const abut_indices *list = topology ? &topology->elements[kind] : &self->elements[kind];
        const uint32_t size = abut_corners(kind);
        for (uint32_t e = 0; e < list->count / size && self->wanted[kind]; e++) {
            const uint32_t *corners = list->at + (size_t)e * size;
            subset *side = &self->sides[element_is_in(self, &points, corners, size)];
            ABUT_PUSH(side->numbers[kind], e);
            for (uint32_t k = 0; k < size; k++)
                ABUT_PUSH(side->elements[kind], corners[k]);
        }
    }
    return true;
}

#define RESULT(name, member, ...) \
    { \
        name, ABUT_FIELD(box_roi, member), NULL, NULL, __VA_ARGS__, .flags = ABUT_RESULT \
    }
#define OF_KIND(kind, one, many, capital, other, other_capital, other_inside) \
    {many, \
     ABUT_FIELD(box_roi, elements[kind]), \
     NULL, \
     NULL, \
     "To be tested; by default those of the node's topology", \
     .aliases = (other)}, \
        {"compute" capital,         ABUT_FIELD(box_roi, wanted[kind]), "1", NULL, "0 leaves their lists empty", \
         .aliases = (other_capital)}, \
        RESULT(one "Indices", sides[1].numbers[kind], "The numbers of those inside"), \
        RESULT(many "InROI", sides[1].elements[kind], "Their corners", .aliases = (other_inside)), \
        RESULT(one "OutIndices", sides[0].numbers[kind], "The numbers of the rest"), \
        RESULT(many "OutROI", sides[0].elements[kind], "Their corners")

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(region_attributes, box_roi, region),
    {"position", ABUT_FIELD(box_roi, positions), NULL, "m", "The points to test; by default the state's rest positions",
     .aliases = "rest_position"},
    {"strict", ABUT_FIELD(box_roi, strict), "1", NULL,
     "An element is inside if all its corners are; with 0, if its centre is"},
    {"indices", ABUT_FIELD(box_roi, sides[1].indices), NULL, NULL, "The points that are inside",
     .flags = ABUT_RESULT | ABUT_SHARED},
    RESULT("pointsInROI", sides[1].points, "Their positions"),
    RESULT("nbIndices", count, "Their number"),
    RESULT("indicesOut", sides[0].indices, "The rest"),
    RESULT("pointsOutROI", sides[0].points, "Their positions"),
    OF_KIND(ABUT_EDGE, "edge", "edges", "Edges", NULL, NULL, NULL),
    OF_KIND(ABUT_TRIANGLE, "triangle", "triangles", "Triangles", NULL, NULL, NULL),
    OF_KIND(ABUT_QUAD, "quad", "quads", "Quads", "quad", "computeQuad", "quadInROI"),
    OF_KIND(ABUT_TETRAHEDRON, "tetrahedron", "tetrahedra", "Tetrahedra", NULL, NULL, NULL),
    OF_KIND(ABUT_HEXAHEDRON, "hexahedron", "hexahedra", "Hexahedra", NULL, NULL, NULL),
    {0},
};

const abut_component_type box_roi_type = {
    .name = "BoxROI",
    .help = "Lists the points and elements in some boxes, once, for other components to link to",
    .self_size = sizeof(box_roi),
    .attributes = attributes,
    .quiet = "doUpdate",
    .init = init,
};
