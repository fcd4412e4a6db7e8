<?xml version="1.0"?>
<!-- An arm that turns on a column, with a shoulder, an elbow, a wrist and two fingers. At 0 it points along x, and its
     hand hangs down. -->
<robot name="arm">
  <link name="column">
    <collision><origin xyz="0 0 0.15"/><geometry><cylinder radius="0.06" length="0.3"/></geometry></collision>
  </link>
  <link name="turret">
    <inertial><mass value="1"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.07"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0.15 0 0"/><mass value="1.2"/><inertia ixx="0.0005" iyy="0.009" izz="0.009" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.34 0.05 0.05"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0.15 0 0"/><mass value="0.8"/><inertia ixx="0.0002" iyy="0.006" izz="0.006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.34 0.04 0.04"/></geometry></collision>
  </link>
  <link name="hand">
    <inertial><origin xyz="0 0 -0.08"/><mass value="0.4"/><inertia ixx="0.0015" iyy="0.001" izz="0.0007" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.09"/><geometry><cylinder radius="0.025" length="0.18"/></geometry></collision>
    <collision><origin xyz="0 0 -0.19"/><geometry><box size="0.06 0.13 0.02"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial><origin xyz="0 0 -0.06"/><mass value="0.05"/><inertia ixx="6e-5" iyy="7e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.06"/><geometry><box size="0.05 0.01 0.12"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial><origin xyz="0 0 -0.06"/><mass value="0.05"/><inertia ixx="6e-5" iyy="7e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.06"/><geometry><box size="0.05 0.01 0.12"/></geometry></collision>
  </link>

  <joint name="waist" type="continuous">
    <parent link="column"/><child link="turret"/><origin xyz="0 0 0.33"/><axis xyz="0 0 1"/>
    <limit effort="40" velocity="2"/><dynamics damping="300"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="0.5" effort="60" velocity="2"/><dynamics damping="100"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="30" velocity="2"/><dynamics damping="100"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="10" velocity="2"/><dynamics damping="20"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0.005 -0.2"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.055" effort="30" velocity="0.5"/><dynamics damping="50"/>
  </joint>
  <joint name="right_grip" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 -0.005 -0.2"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.055" effort="30" velocity="0.5"/><mimic joint="grip"/>
  </joint>
</robot>
