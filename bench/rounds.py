"""What the comparisons share: a process for each engine, interleaved rounds, and the table."""

import argparse
import os
import statistics
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.2, help="for a shape, engine and round")
    return parser


def numbers_from(threads: int, *command: str | Path) -> list[float]:
    """Runs an engine's process, and gives what it prints."""
    env = os.environ | {"OMP_NUM_THREADS": str(threads), "RNNSHIM_THREADS": str(threads)}
    return [float(word) for word in subprocess.check_output(command, env=env).split()]


def best_times(
    engines: Sequence[str], rounds: int, measure: Callable[[str], list[float]]
) -> list[tuple[float, ...]]:
    """Gives each engine's best time on each shape. measure gives one round of an engine's."""
    measured = [[measure(engine) for engine in engines] for _ in range(rounds)]
    return list(zip(*([min(times) for times in zip(*engine)] for engine in zip(*measured))))


def print_headings(
    title: str, threads: int, headings: Sequence[str], unit: str = "milliseconds"
) -> None:
    """Starts a table whose first two columns are text."""
    print(f"\n{title}, {unit}, threads: {threads}\n")
    print_row(headings)
    print("|---|---|" + "--:|" * (len(headings) - 2))


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_summary(ratios: Sequence[float]) -> None:
    mean, worst = statistics.geometric_mean(ratios), min(ratios)
    print(f"\nGeometric mean {mean:.2f}, worst {worst:.2f}.", flush=True)
