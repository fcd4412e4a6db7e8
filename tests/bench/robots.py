"""Loads the URDF files of example-robot-data, and lets each robot fall for half a second beside MuJoCo.

ROBOT_DATA names the folder with those files. ROBOT_PYTHON, which the Makefile reads, names a Python that has MuJoCo.
"""

import csv
import importlib
import importlib.util
import math
import os
import random
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any

from harness import ABUT, heading, row, scratch

SECONDS = 0.5
STEPS = (30, 500)  # of Abut in that time
SAMPLES = 10
PEER_STEPS = 5000
WANTED_LOADS, WANTED_MATCHES, DEGREES = 60, 10, 1.0
MIN_SWING = 0.1  # rad; a robot that moves less would prove nothing
Quaternion = tuple[float, float, float, float]  # w first


def run_abut(folder: Path, urdf: Path, steps: int, dt: float, attributes: str = "") -> str:
    """Returns the first error, or nothing."""
    (folder / "scene.scn").write_text(f'<Node name="root" dt="{dt!r}" gravity="0 0 -9.81"><include href="pipelines/rigid.xml"/>'
                                      f'<Node name="Robot"><URDFModel filename="{urdf}" {attributes}/></Node></Node>')
    done = subprocess.run([str(ABUT), "run", "scene.scn", "--steps", str(steps), "--every", "1", "--threads", "1", "--states", "states.csv"],
                          cwd=folder, capture_output=True, text=True, errors="replace")
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    return "" if done.returncode == 0 else (errors or [f"status {done.returncode}"])[0]


def strip(urdf: Path, target: Path) -> dict[str, float]:
    """Writes the robot without shapes, damping, friction, limits or mimics. Returns a start within each joint's limits."""
    robot, rng, starts = ET.parse(urdf).getroot(), random.Random(1), {}
    for joint in robot.findall("joint"):
        limit = joint.find("limit")
        low, high = (float(limit.get(end, 0)) if limit is not None else 0 for end in ("lower", "upper"))
        if joint.get("type") in ("revolute", "continuous", "prismatic"):
            starts[joint.attrib["name"]] = max(low, min(high, rng.uniform(-0.7, 0.7)))
    for part in list(robot):
        if part.tag not in ("link", "joint"):
            robot.remove(part)
        for inner in list(part):
            if inner.tag not in ("inertial", "origin", "parent", "child", "axis"):
                part.remove(inner)
    ET.ElementTree(robot).write(target)
    return starts


def peer_angles(mujoco: Any, model: Any, starts: dict[str, float]) -> list[dict[str, float]]:
    """The coordinate of each joint at each sample, by Runge-Kutta in joint space."""
    model.opt.timestep, model.opt.integrator = SECONDS / PEER_STEPS, mujoco.mjtIntegrator.mjINT_RK4
    data, samples = mujoco.MjData(model), []
    for name, start in starts.items():
        data.joint(name).qpos[0] = start
    for _ in range(SAMPLES):
        mujoco.mj_step(model, data, PEER_STEPS // SAMPLES)
        samples.append({name: float(data.joint(name).qpos[0]) for name in starts})
    return samples


def between(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation b as seen from a."""
    w, x, y, z = a[0], -a[1], -a[2], -a[3]
    return (w * b[0] - x * b[1] - y * b[2] - z * b[3], w * b[1] + x * b[0] + y * b[3] - z * b[2],
            w * b[2] - x * b[3] + y * b[0] + z * b[1], w * b[3] + x * b[2] - y * b[1] + z * b[0])


def worst_error(folder: Path, steps: int, starts: dict[str, float], wanted: list[dict[str, float]]) -> float:
    """In degrees, over the hinges and the samples."""
    with open(folder / "states.csv") as lines:
        turns = {(int(r["step"]), r["node"].rsplit("/")[-1]): (float(r["qw"]), float(r["qx"]), float(r["qy"]), float(r["qz"]))
                 for r in csv.DictReader(lines)}
    joints = [(joint, {part.tag: part.attrib for part in joint}) for joint in ET.parse(folder / "bare.urdf").getroot().findall("joint")]
    welds = {given["child"]["link"]: given["parent"]["link"] for joint, given in joints if joint.get("type") == "fixed"}
    worst = 0.0
    for joint, given in joints:
        if joint.get("type") not in ("revolute", "continuous"):
            continue
        name, parent = joint.attrib["name"], given["parent"]["link"]
        while parent in welds:
            parent = welds[parent]
        axis = [float(word) for word in given.get("axis", {}).get("xyz", "1 0 0").split()]
        relative = [between(turns[step, parent], turns[step, given["child"]["link"]])
                    for step in range(0, steps + 1, steps // SAMPLES)]
        for later, sample in zip(relative[1:], wanted):
            w, *v = between(relative[0], later)
            angle = 2 * math.atan2(sum(a * b for a, b in zip(v, axis)) / math.hypot(*axis), w)
            worst = max(worst, abs(math.remainder(starts[name] + angle - sample[name], math.tau)))
    return math.degrees(worst)


def load_all(folder: Path, files: list[Path]) -> list[Path]:
    heading("Refused", "Cause")
    loaded = []
    for urdf in files:
        if error := run_abut(folder, urdf, 3, 1 / 60):
            row(urdf.name, error)
        else:
            loaded.append(urdf)
    print(f"\n{len(loaded)} of {len(files)} load.")
    return loaded


def compare_all(folder: Path, files: list[Path]) -> int:
    """Returns how many robots keep within DEGREES at the finest step."""
    mujoco, matches = importlib.import_module("mujoco"), 0
    mujoco.set_mju_user_warning(lambda _: None)
    heading("Robot", "Joints", *(f"Worst error in degrees, at 1/{steps / SECONDS:g} s" for steps in STEPS))
    for urdf in files:
        starts = strip(urdf, folder / "bare.urdf")
        try:
            model = mujoco.MjModel.from_xml_path(str(folder / "bare.urdf"))
        except ValueError:  # as for a link with no mass
            continue
        if not starts or model.nq != len(starts):
            continue
        wanted, positions = peer_angles(mujoco, model, starts), f'positions="{" ".join(map(repr, starts.values()))}"'
        hinges = [name for name in starts if model.joint(name).type[0] == int(mujoco.mjtJoint.mjJNT_HINGE)]
        if not any(abs(sample[name] - starts[name]) > MIN_SWING for name in hinges for sample in wanted):
            continue
        errors = [math.inf if run_abut(folder, folder / "bare.urdf", steps, SECONDS / steps, positions)
                  else worst_error(folder, steps, starts, wanted) for steps in STEPS]
        row(urdf.name, len(starts), *errors)
        matches += errors[-1] < DEGREES
    print(f"\n{matches} keep within {DEGREES:g} degree.")
    return matches


def main() -> None:
    files = sorted(Path(os.environ.get("ROBOT_DATA", Path(sys.prefix) / "share/example-robot-data")).resolve().rglob("*.urdf"))
    if not files:
        print("SKIP: robots, which need example-robot-data in ROBOT_DATA")
        return
    with scratch() as folder:
        loaded = load_all(folder, files)
        if len(loaded) < min(WANTED_LOADS, len(files)):
            sys.exit("too few robots load")
        if not importlib.util.find_spec("mujoco"):
            print("SKIP: the comparison, which needs MuJoCo in ROBOT_PYTHON")
        elif compare_all(folder, loaded) < min(WANTED_MATCHES, len(files)):
            sys.exit("too few robots follow MuJoCo")


if __name__ == "__main__":
    main()
