<!-- Elastic bodies, cloth, threads and rigid bodies, by implicit steps in which nothing crosses. A body needs a state, a
     mass and a collision model. Gaps and stiffnesses follow from the bodies. An include can override any attribute
     spelt out here, and a model its own contactFriction. -->
<Node name="Group">
    <DefaultAnimationLoop cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <AABBTreeBroadPhase/>
    <BVHNarrowPhase/>
    <ExactIntersection alarmDistance="0" contactDistance="0"/>
    <CollisionResponse response="RigidContact" responseParams="mu=0.3"/>
    <SoftBodySolver tolerance="0.02" rayleighMass="0" rayleighStiffness="0" vdamping="0"/>
</Node>
