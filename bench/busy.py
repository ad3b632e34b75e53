"""Times rnnshim beside processes that keep every CPU busy, at its default threads and at one.

A figure is the mean time of a pass. Whether a thread loses its processor comes and goes with
where the threads land, so the table has the mean of the rounds and the slowest of them. Their
median would jump: a round has either about half of a CPU or three quarters, at any thread count.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from rounds import print_row
from shapes import Shape, read_shapes


@contextlib.contextmanager
def busy_processes(count: int) -> Iterator[None]:
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent:\n    sum(range(99999))"
    processes = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def mean_seconds(program: str, shape: Shape, threads: int, seconds: float) -> float:
    """Takes 0 threads for the library's default."""
    env = os.environ | {"RNNSHIM_BENCH_MEAN": "1", "RNNSHIM_THREADS": str(threads)}
    command = [program, "prepared", *map(str, shape[1:]), str(seconds)]
    return float(subprocess.check_output(command, env=env))


def compare(shape: Shape, args: argparse.Namespace) -> list[str]:
    rounds = [
        [mean_seconds(args.rnnshim, shape, threads, args.seconds) for threads in (1, 0)]
        for _ in range(args.rounds)
    ]
    cells = []
    for summarise in (statistics.mean, max):
        one, default = (summarise(times) for times in zip(*rounds))
        cells += [f"{one * 1e3:.3g}", f"{default * 1e3:.3g}", f"{default / one:.2f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rnnshim", required=True, help="the program built from rnnshim_rnn.c")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.3, help="for a shape and round")
    parser.add_argument("--shapes", type=Path, default=Path(__file__).parent / "shapes.csv")
    parser.add_argument("names", nargs="*", default=["stream-step", "vad", "train-small"])
    args = parser.parse_args()
    shapes = {s.name: s for s in read_shapes(args.shapes)}
    print("\nBeside busy processes, milliseconds\n")
    means, slowest = ["1 thread", "Default", "Ratio"], ["Slowest, 1 thread", "Default", "Ratio"]
    print_row(["Shape", "Busy, for each CPU", *means, *slowest])
    print("|---|" + "--:|" * 7)
    for each in (1, 2):
        with busy_processes(each * len(os.sched_getaffinity(0))):
            for name in args.names:
                print_row([name, str(each), *compare(shapes[name], args)])


if __name__ == "__main__":
    main()
