#include "planar.h"

static const abut_intersector intersectors[] = {
    {"Circle", "Circle", circle_circle, .help = "centres"},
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
