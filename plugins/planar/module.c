/* The module of circles and polygons, and their entries in the IntersectionMap. */
#include "planar.h"

#define BY_ZONES "ZoneIntersection"

/* The first match is used, so entries for a particular intersection method come first. */
static const abut_intersector intersectors[] = {
    {"Line", "Polygon", zone_line_polygon, "spokes and zones", BY_ZONES},
    {"Plane", "Polygon", zone_plane_polygon, "every corner", BY_ZONES},
    {"Polygon", "Polygon", zone_polygon_polygon, "sensitivity zones", BY_ZONES},
    {"Circle", "Circle", circle_circle, .help = "centres", .plain_balls = true},
    {"Circle", "Point", circle_circle, .help = "centres"},
    {"Line", "Circle", line_circle, .help = "nearest point"},
    {"Line", "Polygon", line_polygon, .help = "corners and sides"},
    {"Plane", "Circle", plane_circle, .help = "height"},
    {"Plane", "Polygon", plane_polygon, .help = "corners"},
    {"Polygon", "Circle", polygon_circle, .help = "nearest points"},
    {"Polygon", "Point", polygon_circle, .help = "nearest points"},
    {"Polygon", "Polygon", polygon_polygon, .help = "corners and sides"},
    {0},
};

ABUT_PLUGIN("planar", ABUT_COMPONENTS(&circle_type, &polygon_type), .intersectors = intersectors);
