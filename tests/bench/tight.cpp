// With the settings that its authors recommend: a tolerance of 1e-6, and at most a million iterations.
#include "tight.h"

#include <tight_inclusion/ccd.hpp>

int tight_query(const double *points, int edges)
{
    const auto p = [points](int k) { return ticcd::Vector3(points[3 * k], points[3 * k + 1], points[3 * k + 2]); };
    const ticcd::Array3 error(-1, -1, -1);
    double time = 0, reached = 0;
    return edges ? ticcd::edgeEdgeCCD(p(0), p(1), p(2), p(3), p(4), p(5), p(6), p(7), error, 0, time, 1e-6, 1, 1000000,
                                      reached)
                 : ticcd::vertexFaceCCD(p(0), p(1), p(2), p(3), p(4), p(5), p(6), p(7), error, 0, time, 1e-6, 1,
                                        1000000, reached);
}
