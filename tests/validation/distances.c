/* Many random pairs of smooth shapes, against the independent reference. */
#include "../plugins/ovals.h"
#include "validation.h"

LOOP_TEST(smooth_pairs_have_no_wrong_root, 2)
{
    const char *name = _i ? "100,000 superquadrics" : "1,000,000 ellipsoids";
    verdict sum = {0};
    seed(7);
    try_ovals(_i ? 100000 : 1000000, _i ? 10 : 100, _i ? 1.2 : 0, _i ? 20 : 0, &sum);
    ck_assert_str_eq(messages(), "");
    report(text("%s: overlapping, %%", name), 100 * (double)sum.overlapping / (double)sum.pairs, 20, 80);
    const bool holds[] = {report(text("%s: of those, confirmed, %%", name),
                                 100 * (double)sum.confirmed / (double)sum.overlapping, 90, 100),
                          report(text("%s: worst gap along the normal", name), sum.gap, 0, 1e-9),
                          report(text("%s: most that the search gains", name), sum.better, 0, 2e-9),
                          report(text("%s: worst point off its surface", name), sum.off, 0, _i ? 1e-7 : 1e-9)};
    expect(holds[0] && holds[1] && holds[2] && holds[3]);
}
END_TEST
