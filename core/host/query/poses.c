/* Puts a body at a supposed pose for the time of a query, and back again to the last bit. */
#include "host/query/proximity.h"

abut_pose pose_save(const abut_scene *scene, abut_body body)
{
    const abut_state *root = family_of(scene, body)->root;
    return (abut_pose){root->x[body.index], root->rigid ? root->q[body.index] : abut_quat_identity()};
}

static void store(abut_scene *scene, family *fam, abut_body body, abut_pose centre)
{
    fam->root->x[body.index] = centre.x;
    if (fam->root->rigid)
        fam->root->q[body.index] = centre.q;
    fam->moves++;
    followers_outdate(&scene->host->queries, body);
}

void pose_restore(abut_scene *scene, abut_body body, abut_pose saved)
{
    store(scene, family_of(scene, body), body, saved);
}

void pose_suppose(abut_scene *scene, abut_body body, abut_pose pose)
{
    family *fam = family_of(scene, body);
    store(scene, fam, body, pose_of_centre(fam->root, body.index, pose));
}
