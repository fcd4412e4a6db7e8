/* The damping that gives a restitution. In units of its own speed and depth an impact obeys
 *     x'' = -x^p - 2 zeta sqrt(p x^(p - 1)) x',
 * with p = 1 or 3/2, so its restitution depends on zeta alone (Tsuji, Tanaka and Ishida 1992). */
#include "laws.h"

enum { HALVINGS = 30 };

/* No finite damping stops a rebound altogether unless contacts may pull. */
#define MIN_RESTITUTION 0.01
#define MAX_DAMPING 8.0
#define STEP 2e-3

typedef struct impact {
    double zeta;
    bool curved;
} impact;

/* The equation is smooth in the depth x and in u, the speed due to the spring alone. This gives x'. */
static double speed_of(const impact *model, double x, double u)
{
    x = abut_max(x, 0);
    return u - 2 * model->zeta * (model->curved ? sqrt(1.5 * sqrt(x)) * x / 1.25 : x);
}

static double spring_of(const impact *model, double x)
{
    return model->curved ? x * sqrt(fabs(x)) : x;
}

/* Integrates an impact and returns its restitution. Without tension the bodies part where they are fastest. */
static double rebound(const impact *model, bool tension)
{
    const double h = STEP / sqrt(1 + model->zeta);
    double x = 0, u = 1, fastest = 0;
    do {
        const double middle_x = x + h / 2 * speed_of(model, x, u), middle_u = u - h / 2 * spring_of(model, x);
        x += h * speed_of(model, middle_x, middle_u);
        u -= h * spring_of(model, middle_x);
        const double speed = -speed_of(model, x, u);
        if (speed > 0 && speed < fastest && (!tension || speed < MIN_RESTITUTION / 2))
            return tension ? 0 : fastest;
        fastest = abut_max(fastest, speed);
    } while (x > 0);
    return -u;
}

double damping_ratio(double restitution, bool curved, bool tension)
{
    if (restitution >= 1)
        return 0;
    double low = 0, high = MAX_DAMPING;
    for (uint32_t k = 0; k < HALVINGS; k++) {
        const impact trial = {(low + high) / 2, curved};
        *(rebound(&trial, tension) > abut_max(restitution, MIN_RESTITUTION) ? &low : &high) = trial.zeta;
    }
    return (low + high) / 2;
}
