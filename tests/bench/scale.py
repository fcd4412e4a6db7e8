"""How the time and memory of a body grow with their number, in the workloads of the races."""

from harness import SCALE, heading, row, scratch, simulate
from peers.workloads import write

# A process's peak memory starts at its parent's size. So a shell, which is small, forks Abut in Python's place.
FROM_A_SHELL = ["sh", "-c", '"$@"; exit', "sh"]


def measure(name: str, size: float, steps: int | None) -> tuple[int, float, float]:
    """The bodies, the ns for each in a step, and the bytes for each."""
    with scratch() as folder:
        work = write(name, folder, size * SCALE)
        stats = simulate(folder, steps or work.steps, launcher=FROM_A_SHELL)
    return work.bodies, 1e9 * stats["step_seconds"] / stats["steps"] / work.bodies, stats["peak_memory_bytes"] / work.bodies


def compare(name: str, size: float, steps: int | None = None) -> None:
    (few, time, memory), (many, large_time, large_memory) = measure(name, 1, steps), measure(name, size, steps)
    row(f"`{name}`{f', first {steps} steps' if steps else ''}, {many:,} bodies against {few:,}",
        large_time / time, large_memory / memory, large_time, time)


def main() -> None:
    heading("Workload, on one thread", "Time for each body, times", "Memory for each body, times", "ns for each of many",
            "Of few")
    compare("pile", 10)
    compare("pyramid", 10)
    compare("grains", 1_000_000 / 32_000, steps=400)


if __name__ == "__main__":
    main()
