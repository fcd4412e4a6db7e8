<!-- Rigid bodies of any shape, in space or in the plane, at steps near 1/60 s. A body needs a state, a mass and a
     collision model. Margins and sub-steps follow from the bodies. An include can override any attribute spelt out
     here, and a model its own contactFriction and contactRestitution. -->
<Node name="Group">
    <DefaultAnimationLoop cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <AABBTreeBroadPhase/>
    <BVHNarrowPhase/>
    <ExactIntersection alarmDistance="0" contactDistance="0"/>
    <CollisionResponse response="RigidContact" responseParams="mu=0.5"/>
    <RigidBodySolver substeps="0" iterations="0" sleepSpeed="0" sleepTime="0.5"/>
</Node>
