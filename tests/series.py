"""Reads what --vtk writes with VTK's own reader. The argument is the abut command."""

import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from vtkmodules.vtkCommonDataModel import vtkDataSetAttributes, vtkPointSet, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkMassProperties
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOXML import (vtkXMLPolyDataReader, vtkXMLPPolyDataReader, vtkXMLPUnstructuredGridReader,
                                 vtkXMLUnstructuredGridReader)

ABUT = sys.argv.pop(1)
BALL = (Path(__file__).resolve().parent.parent / "scenes/ball.scn").read_text()
CEMENTED = """<Node dt="1e-4" gravity="0 0 0"><include href="pipelines/granular.xml" responseParams="kn=1e3"/>
<MechanicalObject template="Rigid3d" position="0 0 0 0 0 0 1  2 0 0 0 0 0 1  4 0 0 0 0 0 1"
                  velocity="0 0 0 0 0 0  0 0 0 0 0 0  1 0 0 0 0 0"/><SphereCollisionModel radius="1"/><ShapeMass/>
<GrainBonds young="1e7" tensileStrength="1e4" shearStrength="1e4"/></Node>"""
SPINNER = """<Node gravity="0 0 0" dt="0.01"><Node name="a&lt;&amp;&quot;é">
<EulerImplicitSolver rayleighMass="0"/><CGLinearSolver/>
<MechanicalObject template="Rigid3d" position="0 0 0 0 0 0 1" velocity="1 0 0 0 0 2"/><UniformMass totalMass='1'/>
<OBBCollisionModel name="box" extents="1 2 3"/></Node>
<Node name="Wire"><MechanicalObject position="9 0 0 9 1 0"/><MeshTopology edges="0 1"/><LineCollisionModel/></Node>
<Node name="Dot"><MechanicalObject position="-9 0 0"/></Node></Node>"""
GRAINS = """<Node gravity="0 0 -10" dt="0.001"><include href="pipelines/granular.xml" responseParams="kn=1e4"/>
<GrainDomain box="-2 -2 -2 3 2 2"/><PlaneCollisionModel normals="0 0 1"/><Node>
<MechanicalObject position="0 0 0.499 2 0 1" velocity="0 0 0 20 0 0"/><UniformMass totalMass="2"/>
<SphereCollisionModel radius="0.5"/></Node></Node>"""
BED = """<Node gravity="300 -900 0" dt="2e-4"><include href="pipelines/granular.xml" responseParams="kn=200"/>
<PlaneCollisionModel normals="0 1 0"/><Node><GrainFill name="f" box="0 0 9 3" diameter="0.4 0.5" count="60" room="0.8"/>
<MechanicalObject template="Rigid2d" src="@f"/><PolygonCollisionModel src="@f" selfCollision="1"/><ShapeMass density="1"/>
</Node></Node>"""
MPIRUN = ("env", "ASAN_OPTIONS=detect_leaks=0", "mpirun", "-q", "--allow-run-as-root", "--oversubscribe", "-np", "3")
DIVERGING = """<Node dt="1"><EulerExplicitSolver/><MechanicalObject position="0 0 0 2 0 0"/><UniformMass totalMass='1'/>
<SpringForceField spring="0 1 1e12 0 1"/></Node>"""
# Each body is strained by 0.1 along x, and the first is also sheared.
STRAINED = """<Node gravity="0 0 0" dt="0.01"><EulerImplicitSolver/><CGLinearSolver/>
<Node name="Wedge"><MechanicalObject rest_position="9 9 9 0 0 0 1 0 0 0 1 0 0 0 1"
position="9 9 9 0 0 0 1.1 0 0 0.02 1 0 0.06 0.04 1"/><MeshTopology tetrahedra="1 2 3 4"/><UniformMass totalMass="1"/>
<TetrahedronFEMForceField name="fem" method="small" youngModulus="100" poissonRatio="0"/></Node>
<Node name="Bar"><RegularGridTopology name="rest" n="3 2 2" max="2 1 1"/><RegularGridTopology name="now" n="3 2 2" max="2.2 1 1"/>
<MechanicalObject rest_position="@rest.position" position="@now.position"/><UniformMass totalMass="1"/>
<HexahedronFEMForceField name="fem" youngModulus="200 300" poissonRatio="0"/></Node>
<Node name="Sheet"><MechanicalObject rest_position="0 0 0 1 0 0 0 1 0" position="0 0 0 1.1 0 0 0 1 0"/>
<MeshTopology triangles="0 1 2"/><UniformMass totalMass="1"/>
<TriangleFEMForceField name="fem" youngModulus="110" poissonRatio="0"/></Node></Node>"""
READERS = {".vtp": vtkXMLPolyDataReader, ".pvtp": vtkXMLPPolyDataReader,
           ".vtu": vtkXMLUnstructuredGridReader, ".pvtu": vtkXMLPUnstructuredGridReader}


def column(data: vtkDataSetAttributes, name: str) -> list[tuple[float, ...]]:
    array = data.GetArray(name)
    return [array.GetTuple(k) for k in range(array.GetNumberOfTuples())]


class Series(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.out = self.folder / "deep/series"

    def run_scene(self, scene: str, *options: str, status: int = 0, launcher: tuple[str, ...] = ()) -> str:
        (self.folder / "s.scn").write_text(scene, encoding="utf-8")
        command = [*launcher, ABUT, "run", str(self.folder / "s.scn"), "--vtk", str(self.out), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def frames(self, name: str) -> list[tuple[float, vtkPointSet]]:
        found = []
        for entry in ElementTree.parse(self.out / name).iter("DataSet"):
            reader = READERS[Path(entry.attrib["file"]).suffix]()
            faults: list[str] = []
            reader.AddObserver("ErrorEvent", lambda _, event, seen=faults: seen.append(event))
            reader.SetFileName(str(self.out / entry.attrib["file"]))
            reader.Update()
            self.assertEqual(faults, [])
            found.append((round(float(entry.attrib["timestep"]), 9), reader.GetOutput()))
        return found

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}

    def test_grains_bear_loads_and_vanish_when_lost(self) -> None:
        self.run_scene(GRAINS, "--steps", "1000", "--every", "500")
        first, middle, _ = (frame for _, frame in self.frames("bodies.pvd"))
        self.assertEqual(set(column(first.GetCellData(), "element")), {(0,), (1,)})
        self.assertEqual(set(column(middle.GetCellData(), "element")), {(0,)})
        self.assertLess(middle.GetNumberOfPoints(), first.GetNumberOfPoints())
        self.assertAlmostEqual(max(column(middle.GetPointData(), "load"))[0], 10, places=3)

    def summary(self, name: str, *arrays: str) -> list[list[tuple[float, ...]]]:
        """For each frame, its points and their values, rounded and in order."""
        return [sorted(tuple(round(value, 2) + 0 for value in frame.GetPoint(k) + sum(
            (frame.GetPointData().GetArray(array).GetTuple(k) for array in arrays), ()))
            for k in range(frame.GetNumberOfPoints())) for _, frame in self.frames(name)]

    @unittest.skipUnless(os.path.exists(Path(ABUT).parent / "modules/team/mpi.la"), "it needs ./bootstrap --mpi")
    def test_the_pieces_of_three_ranks_make_the_same_frames(self) -> None:
        found = []
        for launcher in ((), MPIRUN):
            self.run_scene(BED, "--steps", "300", "--every", "150", launcher=launcher)
            found.append((self.summary("bodies.pvd", "load"), self.summary("contacts.pvd", "element_a", "element_b"),
                          sorted(column(self.frames("bodies.pvd")[-1][1].GetCellData(), "element"))))
        self.assertGreater(len(found[0][1][-1]), 20)
        self.assertEqual(found[0], found[1])

    def test_a_resting_ball_bears_its_weight(self) -> None:
        self.run_scene(BALL, "--steps", "600", "--every", "300", "--set", "/Ball/mass.totalMass=2")
        bodies, contacts = self.frames("bodies.pvd"), self.frames("contacts.pvd")
        self.assertEqual([time for time, _ in bodies], [0, 3, 6])
        self.assertEqual([time for time, _ in contacts], [0, 3, 5.99])
        self.assertEqual([frame.GetNumberOfVerts() for _, frame in contacts], [0, 1, 1])
        first, touch = bodies[0][1], contacts[-1][1].GetPointData()
        groups = column(first.GetPointData(), "group")
        self.assertEqual(set(groups), {(-1,), (0,)})
        radii = column(first.GetPointData(), "radius")
        balls = [(first.GetPoint(k), radii[k]) for k, group in enumerate(groups) if group == (0,)]
        self.assertEqual((balls, first.GetNumberOfVerts()), ([((0, 2, 0), (0.5,))], 1))
        self.assertEqual(column(touch, "normal"), [(0, 1, 0)])
        self.assertAlmostEqual(column(touch, "force")[0][1], 2 * 9.81, delta=0.1)
        self.assertAlmostEqual(column(touch, "gap")[0][0], 0.04, delta=0.005)
        self.assertAlmostEqual(max(column(bodies[-1][1].GetPointData(), "load"))[0], 2 * 9.81, delta=0.1)
        names = contacts[-1][1].GetFieldData().GetAbstractArray("model_names")
        self.assertEqual(names.GetValue(int(column(touch, "model_b")[0][0])), "/Ball/ball")

    def test_cement_is_drawn_as_lines_and_its_cracks_as_points(self) -> None:
        self.run_scene(CEMENTED, "--steps", "100", "--every", "100")
        (_, first), (_, last) = self.frames("bonds.pvd")
        self.assertEqual((first.GetNumberOfLines(), first.GetNumberOfVerts()), (2, 0))
        self.assertEqual([first.GetPoint(k) for k in range(4)], [(0, 0, 0), (2, 0, 0), (2, 0, 0), (4, 0, 0)])
        self.assertEqual((last.GetNumberOfLines(), last.GetNumberOfVerts()), (1, 1))
        self.assertEqual(column(last.GetCellData(), "fate"), [(1,), (0,)])
        self.assertAlmostEqual(last.GetPoint(0)[0], 3, delta=0.01)

    def test_shapes_velocities_and_names(self) -> None:
        self.run_scene(SPINNER, "--steps", "0")
        ((_, frame),) = self.frames("bodies.pvd")
        self.assertEqual(len(self.frames("contacts.pvd")), 1)
        names = frame.GetFieldData().GetAbstractArray("model_names")
        self.assertEqual(names.GetValue(0), '/a<&"é/box')
        self.assertEqual(column(frame.GetCellData(), "model"), [(-1,), (1,)] + 12 * [(0,)])
        self.assertEqual(set(column(frame.GetCellData(), "element")), {(0,)})
        self.assertEqual(frame.GetCell(1).GetBounds(), (9, 9, 0, 1, 0, 0))
        solid, mass = vtkPolyData(), vtkMassProperties()
        solid.SetPoints(frame.GetPoints())
        solid.SetPolys(frame.GetPolys())
        mass.SetInputData(solid)
        self.assertAlmostEqual(mass.GetVolume(), 48, 4)
        for k, velocity in enumerate(column(frame.GetPointData(), "velocity")):
            x, y, _ = frame.GetPoint(k)
            self.assertLess(math.dist(velocity, (1 - 2 * y, 2 * x, 0) if abs(x) < 9 else (0, 0, 0)), 1e-5)

    def test_elements_are_cells_that_carry_their_stress(self) -> None:
        self.run_scene(STRAINED, "--steps", "4", "--every", "2")
        frames = self.frames("elements.pvd")
        self.assertEqual([time for time, _ in frames], [0, 0.02, 0.04])
        grid, cells = frames[0][1], frames[0][1].GetCellData()
        self.assertEqual([grid.GetCellType(k) for k in range(grid.GetNumberOfCells())], [10, 12, 12, 5])
        self.assertEqual(grid.GetNumberOfPoints(), 4 + 12 + 3)
        self.assertEqual(column(cells, "field"), [(0,), (1,), (1,), (2,)])
        self.assertEqual(column(cells, "element"), [(0,), (0,), (1,), (0,)])
        self.assertEqual(grid.GetFieldData().GetAbstractArray("field_names").GetValue(1), "/Bar/fem")
        tensors = [(10, 0, 0, 1, 2, 3), (20, 0, 0, 0, 0, 0), (30, 0, 0, 0, 0, 0), (10, 0, 0, 0, 0, 0)]
        self.assertLess(max(map(math.dist, column(cells, "stress"), tensors)), 1e-5)
        self.assertLess(math.dist(sum(column(cells, "von_mises"), ()), (math.sqrt(142), 20, 30, 10)), 1e-5)
        self.assertLess(math.dist(column(grid.GetPointData(), "displacement")[1], (0.1, 0, 0)), 1e-6)
        sizes = vtkCellSizeFilter()
        sizes.SetInputData(grid)
        sizes.Update()
        self.assertLess(math.dist(sum(column(sizes.GetOutput().GetCellData(), "Volume"), ()), (1.1 / 6, 1.1, 1.1, 0)), 1e-6)
        self.assertLess(column(frames[1][1].GetPointData(), "velocity")[1][0], 0)
        self.assertLess(column(frames[1][1].GetCellData(), "von_mises")[2][0], 30)

    def test_a_run_without_elements_removes_those_of_the_last(self) -> None:
        self.run_scene(STRAINED, "--steps", "2")
        self.run_scene(BALL, "--steps", "2")
        self.assertEqual(sorted(path.suffix for path in self.files()), 2 * [".pvd"] + 5 * [".vtp"])

    def test_a_crowd_is_coarsened_and_whole(self) -> None:
        places = " ".join(f"{3 * k} 0 0 0 0 0 1" for k in range(3000))
        scene = f'<Node><MechanicalObject template="Rigid3d" position="{places}"/><EllipsoidCollisionModel radii="1 1 2"/></Node>'
        self.run_scene(scene, "--steps", "0")
        ((_, frame),) = self.frames("bodies.pvd")
        self.assertLessEqual(frame.GetNumberOfPolys(), 1_000_000)
        self.assertEqual(frame.GetCellData().GetArray("element").GetRange(), (0, 2999))
        self.assertAlmostEqual(frame.GetBounds()[1], 8998, delta=0.15)

    def test_a_shorter_run_leaves_no_stale_frame(self) -> None:
        self.run_scene(BALL, "--steps", "9")
        (self.out / "notes.txt").write_text("mine")
        self.run_scene(BALL, "--steps", "2")
        self.assertEqual(len(self.frames("bodies.pvd")), 3)
        self.assertEqual(sorted(path.suffix for path in self.files()), 2 * [".pvd"] + [".txt"] + 5 * [".vtp"])

    def test_a_failed_run_spares_the_earlier_series(self) -> None:
        self.run_scene(BALL, "--steps", "4")
        good = self.files()
        self.run_scene(DIVERGING, "--steps", "100", status=1)
        self.assertLessEqual(good.items(), self.files().items())
        self.assertGreater(len(self.frames("bodies.partial.pvd")), 0)
        self.run_scene(BALL, "--steps", "4")
        self.assertEqual(len(self.files()), len(good))

    def test_a_file_in_the_way_is_reported(self) -> None:
        self.out.parent.write_text("")
        self.assertIn("name a folder that can be written", self.run_scene(BALL, status=1))


unittest.main()
