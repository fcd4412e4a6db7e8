#include "bullet.h"

#include <BulletCollision/BroadphaseCollision/btDbvtBroadphase.h>
#include <vector>

struct bullet_tree {
    btDbvtBroadphase phase;
    std::vector<btBroadphaseProxy *> proxies;
};

static btVector3 corner(const float *at)
{
    return {at[0], at[1], at[2]};
}

bullet_tree *bullet_make(const float *boxes, size_t count, bool deferred)
{
    bullet_tree *tree = new bullet_tree;
    tree->phase.m_deferedcollide = true; /* the quicker way to fill it */
    for (const float *box = boxes; box < boxes + 8 * count; box += 8)
        tree->proxies.push_back(tree->phase.createProxy(corner(box), corner(box + 4), BOX_SHAPE_PROXYTYPE, nullptr,
                                                        btBroadphaseProxy::DefaultFilter, btBroadphaseProxy::AllFilter,
                                                        nullptr));
    tree->phase.optimize();
    tree->phase.calculateOverlappingPairs(nullptr);
    tree->phase.m_deferedcollide = deferred;
    return tree;
}

/* The calls that btCollisionWorld makes in a step. */
void bullet_update(bullet_tree *tree, const float *boxes)
{
    for (size_t i = 0; i < tree->proxies.size(); i++)
        tree->phase.setAabb(tree->proxies[i], corner(boxes + 8 * i), corner(boxes + 8 * i + 4), nullptr);
    tree->phase.calculateOverlappingPairs(nullptr);
}

size_t bullet_pairs(bullet_tree *tree)
{
    const btBroadphasePairArray &pairs = tree->phase.getOverlappingPairCache()->getOverlappingPairArray();
    size_t count = 0;
    for (int k = 0; k < pairs.size(); k++) {
        const btBroadphaseProxy *a = pairs[k].m_pProxy0, *b = pairs[k].m_pProxy1;
        count += TestAabbAgainstAabb2(a->m_aabbMin, a->m_aabbMax, b->m_aabbMin, b->m_aabbMax);
    }
    return count;
}

/* destroyProxy would search every pair for each proxy. */
void bullet_free(bullet_tree *tree)
{
    for (btBroadphaseProxy *proxy : tree->proxies)
        btAlignedFree(proxy);
    delete tree;
}
