<!-- Elastic bodies, cloth and rigid bodies, as one implicit system. Contacts are springs inside its equations, so they
     are stable at any stiffness. A body needs a state, a mass and a collision model; a surface needs triangle, line and
     point models. The distances suit bodies of about a metre. An include can override any attribute spelt out here. -->
<Node name="Group">
    <DefaultAnimationLoop cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <BruteForceBroadPhase/>
    <BVHNarrowPhase/>
    <MinProximityIntersection alarmDistance="0.08" contactDistance="0.03"/>
    <CollisionResponse response="PenaltyWithFriction" responseParams="mu=0.3"/>
    <EulerImplicitSolver rayleighMass="0" rayleighStiffness="0.01" vdamping="0" rotateInertia="1"/>
    <CGLinearSolver iterations="200" tolerance="1e-5" threshold="0"/>
</Node>
