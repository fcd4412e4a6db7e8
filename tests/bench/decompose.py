"""Times `abut decompose` on a cup, with a tolerance of 2% of its size."""

import math
import re
import sys
import time
from itertools import pairwise
from pathlib import Path

from harness import ABUT, SCALE, heading, row, run, scratch

# The radius and height of each corner: out along the base, up the wall, over the rim, and down and back inside.
CORNERS = [(0, 0), (0.4, 0), (0.5, 1), (0.45, 1), (0.355, 0.05), (0, 0.05)]
BANDS = [4, 16, 2, 16, 4]  # between one corner and the next
SIZE = math.sqrt(3)  # the diagonal of its box
SECTORS = max(12, round(120 * SCALE))


def write_cup(path: Path) -> int:
    """Turns the outline about y, and returns the number of triangles."""
    outline = [(r + (next_r - r) * k / bands, y + (next_y - y) * k / bands)
               for ((r, y), (next_r, next_y)), bands in zip(pairwise(CORNERS), BANDS) for k in range(bands)] + CORNERS[-1:]
    numbers: dict[tuple[float, float, float], int] = {}

    def vertex(point: tuple[float, float], sector: int) -> int:
        (radius, y), angle = point, math.tau * (sector % SECTORS) / SECTORS
        return numbers.setdefault((radius * math.cos(angle), y, radius * math.sin(angle)), len(numbers) + 1)

    faces = []
    for low, high in pairwise(outline):
        for sector in range(SECTORS):
            a, b, c, d = vertex(low, sector), vertex(high, sector), vertex(high, sector + 1), vertex(low, sector + 1)
            # On the axis two corners are one vertex.
            faces += [face for face in ((a, b, c), (a, c, d)) if len(set(face)) == 3]
    path.write_text("".join([f"v {x} {y} {z}\n" for x, y, z in numbers] + [f"f {a} {b} {c}\n" for a, b, c in faces]))
    return len(faces)


def main() -> None:
    with scratch() as folder:
        triangles = write_cup(folder / "cup.obj")
        start = time.perf_counter()
        summary = run([ABUT, "decompose", "cup.obj", "--tolerance", 0.02 * SIZE, "--output", "parts.obj"], folder)
        seconds = time.perf_counter() - start
    found = re.search(r"(\d+) convex parts?, within (\S+)", summary)
    if not found:
        sys.exit(f"abut decompose gave no summary: {summary}")
    heading("Triangles of the cup", "Parts", "Seconds", "Two-way distance, of its box's diagonal")
    row(triangles, found[1], seconds, f"{float(found[2]) / SIZE:.1%}")


if __name__ == "__main__":
    main()
