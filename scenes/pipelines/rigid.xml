<!-- Rigid bodies of any shape, in space or in the plane, at steps near 1/60 s. A body needs a state, a mass and a
     collision model. The alarm distance suits bodies from 0.1 to 10 m. An include can override any attribute spelt out
     here, and a model its own contactFriction and contactRestitution. -->
<Node name="Group">
    <DefaultAnimationLoop cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <AABBTreeBroadPhase/>
    <BVHNarrowPhase/>
    <ExactIntersection alarmDistance="0.01" contactDistance="0"/>
    <CollisionResponse response="RigidContact" responseParams="mu=0.5"/>
    <RigidBodySolver substeps="8" iterations="1" sleepSpeed="0" sleepTime="0.5"/>
</Node>
