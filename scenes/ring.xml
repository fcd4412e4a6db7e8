<!-- The surface of one link of chain.scn. -->
<Node name="Group">
    <MeshOBJLoader name="loader" filename="mesh/ring.obj" translation="0 0 0" rotation="0 0 0"/>
    <MeshTopology src="@loader"/>
    <MechanicalObject src="@loader"/>
    <TriangleCollisionModel/>
    <LineCollisionModel/>
    <PointCollisionModel/>
</Node>
