/* Bounding balls of rigid meshes. They dismiss a distant pair before its bodies are placed, which is most of its cost.
 */
#include "host/query/proximity.h"

/* Covers the rounding of a ball's position, as a fraction of its size and its distance from the origin. */
#define ROUNDING 1e-12
/* A ball is centred on its frame if the mesh is no further from there than this fraction of its size. */
#define OFF_CENTRE 0.25

/* Grows a ball to hold the pieces of a model. False if the model has anything but rigid meshes. */
static bool hold_model(abut_scene *scene, const abut_model *model, bounding_ball *ball)
{
    if (!model->shape->mesh)
        return false;
    const colliders *pieces = colliders_of_model(scene, model);
    for (size_t k = 0; k < pieces->count; k++) {
        collider piece = pieces->at[k];
        if (!piece.mesh || piece.point == ABUT_NONE)
            return false;
        collider_place(scene, &piece);
        const obb_tree *tree = &piece.mesh->tree;
        if (ball->radius < 0) {
            const abut_vec3 middle = tree->nodes.at[0].box.frame.origin;
            ball->centred = abut_length(middle) < OFF_CENTRE * tree->size;
            ball->centre = ball->centred ? abut_zero() : middle;
        }
        for (size_t p = 0; p < tree->points.count; p++)
            ball->radius = abut_max(ball->radius, abut_distance(tree->points.at[p], ball->centre));
    }
    return true;
}

void ball_find(abut_scene *scene, abut_body body)
{
    family *fam = family_of(scene, body);
    bounding_ball ball = {.radius = -1, .edition = scene->host->queries.edition + 1};
    if (!fam || fam->ball.edition == ball.edition)
        return;
    bool rigid = !fam->deforms;
    for (const abut_model *model = fam->first_model; model && rigid; model = record_of(model->component)->next_model)
        rigid = model->proxy_count == 0 || hold_model(scene, model, &ball);
    ball.radius =
        rigid && ball.radius >= 0 ? ball.radius + ROUNDING * (ball.radius + abut_length(ball.centre)) : HUGE_VAL;
    fam->ball = ball;
}

/* Sets the centre in the world of one side's ball, and returns its radius. */
static inline double place(const abut_scene *scene, const abut_query_side *side, size_t k, abut_vec3 *centre)
{
    const abut_body body = body_at(side, k);
    const family *fam = body.index == ABUT_NONE ? NULL : family_of(scene, body);
    if (!fam || fam->ball.edition != scene->host->queries.edition + 1 || fam->ball.radius == HUGE_VAL)
        return HUGE_VAL;
    const abut_state *root = fam->root;
    if (fam->ball.centred && !(side->poses && root->authored)) {
        *centre = side->poses ? side->poses[k].x : root->x[body.index];
    } else {
        const abut_pose pose = side->poses ? pose_of_centre(root, body.index, side->poses[k])
                                           : (abut_pose){root->x[body.index], root->q[body.index]};
        *centre = abut_add(pose.x, abut_rotate(pose.q, fam->ball.centre));
    }
    return fam->ball.radius + ROUNDING * abut_max_coordinate(abut_vec_abs(*centre));
}

bool balls_are_apart(const abut_scene *scene, const abut_query *query, size_t k, double within)
{
    abut_vec3 a = abut_zero(), b = abut_zero();
    const double reach = within + place(scene, &query->a, k, &a) + place(scene, &query->b, k, &b);
    return abut_square(abut_sub(a, b)) > reach * reach;
}
