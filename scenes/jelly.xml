<!-- A cube of springs with a sphere on each corner. An include can override any attribute that is spelt out here. -->
<Node name="Jelly">
    <EulerImplicitSolver rayleighMass="0" rayleighStiffness="0.01"/>
    <CGLinearSolver iterations="50" tolerance="1e-9" threshold="1e-12"/>
    <MechanicalObject position="0 0 0  1 0 0  1 1 0  0 1 0  0 0 1  1 0 1  1 1 1  0 1 1" translation="0 0 0" rotation="0 0 0"/>
    <MeshTopology hexahedra="0 1 2 3 4 5 6 7"/>
    <UniformMass totalMass="1"/>
    <MeshSpringForceField stiffness="60"/>
    <SphereCollisionModel radius="0.45" contactStiffness="100"/>
</Node>
