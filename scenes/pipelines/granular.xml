<!-- Grains of any shape, in space or in the plane, by contact forces at small steps. A grain needs a state, a mass and a
     collision model. A scene that gives no dt gets a stable one. An include can override any attribute spelt out here,
     and a GrainMaterial the values of the law for some models. A node with an integrator of its own keeps it. -->
<Node name="Group">
    <GranularLoop skin="0" cfl="0"/>
    <CollisionPipeline continuous="0"/>
    <LinkedCellBroadPhase/>
    <BVHNarrowPhase/>
    <ZoneIntersection alarmDistance="0" contactDistance="0"/>
    <CollisionResponse response="LinearViscoelastic" responseParams=""/>
    <GranularSolver drag="0" implicit="0" tolerance="1e-3" iterations="40"/>
</Node>
