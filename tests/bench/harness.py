"""What the benchmarks in Python share: running a program on pinned cores, reading its results, and printing tables."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ABUT = Path(os.environ.get("ABUT", "build/abut")).resolve()
SCALE = float(os.environ.get("BENCH_SCALE", 1))
RUNS = int(os.environ.get("BENCH_RUNS", 1))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def run(command: Sequence[object], folder: Path, cores: int = 1) -> str:
    """Returns what the command printed, or ends the benchmark with its last words."""
    cpus = sorted(os.sched_getaffinity(0))[:cores]
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace",
                          preexec_fn=lambda: os.sched_setaffinity(0, cpus))
    if done.returncode:
        sys.exit(f"{Path(words[0]).name} failed: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout + done.stderr


def read_stats(folder: Path) -> dict[str, float]:
    stats: dict[str, float] = json.loads((folder / "stats.json").read_text())
    return stats


def read_rows(path: Path, step: int) -> list[dict[str, str]]:
    """The states or contacts of one step."""
    with open(path) as lines:
        return [record for record in csv.DictReader(lines) if int(record["step"]) == step]


def simulate(folder: Path, steps: int, *options: object, threads: int = 1, scene: Path = Path("scene.scn"),
             launcher: Sequence[object] = (), ranks: int = 1) -> dict[str, float]:
    """Runs a scene in Abut, and returns its stats."""
    run([*launcher, ABUT, "run", scene, "--steps", steps, "--threads", threads, "--stats", "stats.json", *options],
        folder, threads * ranks)
    return read_stats(folder)


def row(*cells: object) -> None:
    """Prints a row of a table in Markdown, with three digits of each float."""
    texts = [(f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}") if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|" + "---|" * len(columns), flush=True)
