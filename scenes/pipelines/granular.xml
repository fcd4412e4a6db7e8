<!-- Grains of any shape, in space or in the plane, by contact forces at small steps. A grain needs a state, a mass and a
     collision model. The stiffness and the step follow from the bodies, unless the scene gives them. An include can
     override any attribute spelt out here, and a GrainMaterial the law's values. A node may keep its own integrator. -->
<Node name="Group">
    <GranularLoop skin="0" cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <LinkedCellBroadPhase/>
    <BVHNarrowPhase/>
    <ZoneIntersection alarmDistance="0" contactDistance="0"/>
    <CollisionResponse response="LinearViscoelastic" responseParams=""/>
    <GranularSolver drag="0" implicit="0" tolerance="1e-3" iterations="40"/>
</Node>
