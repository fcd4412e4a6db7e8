<!-- What <CGImplicit/> stands for: damped implicit Euler, solved by conjugate gradients. -->
<Node name="Group">
    <EulerImplicitSolver rayleighMass="0.1" rayleighStiffness="0.1" vdamping="0"/>
    <CGLinearSolver iterations="25" tolerance="1e-5" threshold="1e-5"/>
</Node>
