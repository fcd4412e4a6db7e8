<!-- Another name for <CGImplicit/>. -->
<Node name="Group">
    <include href="CGImplicit.xml"/>
</Node>
