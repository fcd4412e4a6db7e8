"""The time in the narrow phase's module under each bounding volume. Fails if the final states differ.

Abut's own stats count the intersectors with the narrow phase, so the time comes from perf's samples.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import SCALE, heading, row, run, scratch, simulate
from peers.workloads import write

STEPS = 100
PERF = ["perf", "record", "--quiet", "--no-buildid", "--event", "cpu-clock:u", "--output", "perf.data", "--"]
# Each column's component, and the module that holds it.
PHASES = {volume: (f'<BVHNarrowPhase volume="{volume}"/>', "hierarchy.so") for volume in ("AABB", "OBB", "sphere")}
PHASES["DirectSAPNarrowPhase"] = ("<DirectSAPNarrowPhase/>", "spatial.so")


def can_sample() -> bool:
    with scratch() as folder:
        return bool(shutil.which("perf")) and subprocess.run([*PERF, "true"], cwd=folder, capture_output=True).returncode == 0


def milliseconds_in(module: str, folder: Path) -> float:
    report = run(["perf", "report", "--stdio", "--quiet", "--input", "perf.data", "--fields", "period,dso"], folder)
    return 1e-6 * sum(int(line.split()[0]) for line in report.splitlines() if line.split()[1:] == [module])


def compare(name: str) -> bool:
    times, endings = [], set()
    with scratch() as folder:
        write(name, folder, SCALE)
        scene = (folder / "scene.scn").read_text()
        for component, module in PHASES.values():
            (folder / "scene.scn").write_text(scene.replace("<BVHNarrowPhase/>", component))
            simulate(folder, STEPS, "--states", "states.csv", launcher=PERF)
            times.append(milliseconds_in(module, folder) / STEPS)
            endings.add((folder / "states.csv").read_bytes())
    row(f"`{name}`", *times, "the same bytes" if len(endings) == 1 else "DIFFER")
    return len(endings) == 1


def main() -> int:
    if not can_sample():
        print("SKIP: the bounding volumes, which need `perf record`; run `make bench-install`, "
              "and set kernel.perf_event_paranoid to 2 or less")
        return 0
    heading("ms a step", *(f"`{phase}`" for phase in PHASES), "Final states")
    return 0 if all([compare("rings"), compare("cloth")]) else 1


if __name__ == "__main__":
    sys.exit(main())
