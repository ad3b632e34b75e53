#!/usr/bin/env python3
"""Checks and times rnnshim on this machine's GPU, within 8 minutes.

Needs an NVIDIA driver, and a Python that has NumPy and PyTorch for CUDA. Each step's output goes
to a file in the results directory. A step that runs out of time has failed.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from shapes import read_shapes

HERE = Path(__file__).resolve().parent
TESTS = HERE / "cuda.test"
DRIVER = HERE / "bin" / "rnnshim"
# One that is installed is likelier to suit the driver.
SANITIZER = shutil.which("compute-sanitizer") or HERE / "compute-sanitizer" / "compute-sanitizer"
TIMED: list[str | Path] = [sys.executable, HERE / "timings.py"]
# Small problems that between them reach every kernel, with the cells' variants and masks.
SANITIZED = (
    "TestWindows|TestWeightsBeyondTheRegisters|TestEveryProductThroughBLAS"
    "|TestOnlyASecondProduct|TestMultiplyEqualsTheCPUs"
    "|TestConformance/default/(RateOne|MaskSequence)"
    "|TestAttentionAroundTheTiles/(wide_values|scattered)|TestRaggedCopies"
    "|TestEveryBatchThroughBLAS"
)
# The driver verifies these at full size, and times them.
DRIVEN = {
    "attention": "--model 512 --heads 16 --steps 10 --batch 15 --iter 100",
    "matmul": "--a 77,150,150 --b 1000,77,150,1 --iter 10",
}
ENGINES = {"cudnn": "cuDNN", "cudnn-tf32": "cuDNN, TF32", "rnnshim": "rnnshim"}


class Steps:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.failed: list[str] = []
        self.env = {**os.environ, "RNNSHIM_TEST_GPU": "1"}

    def run(self, name: str, seconds: int, *command: str | Path, **settings: str) -> list[str]:
        """Gives the lines of a step's standard output, even if it failed."""
        out_path, start = self.results / f"{name}.txt", time.monotonic()
        with out_path.open("w") as out, (self.results / f"{name}.errors.txt").open("w") as errors:
            env = {**self.env, **settings}
            process = subprocess.Popen(
                command, stdout=out, stderr=errors, env=env, start_new_session=True
            )
            try:
                outcome = "passed" if process.wait(seconds) == 0 else "FAILED"
            except subprocess.TimeoutExpired:
                outcome = "RAN OUT OF TIME"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        lines = out_path.read_text(errors="replace").splitlines()
        # A sanitizer that does not suit the driver can succeed without running its program.
        if outcome == "passed" and TESTS in command and "PASS" not in lines:
            outcome = "RAN NO TESTS"
        if outcome != "passed":
            self.failed.append(name)
        print(f"{name:12} {outcome} after {time.monotonic() - start:.0f} s", flush=True)
        return lines


def timing_table(shapes: Path, seconds: dict[str, list[str]]) -> str:
    lines = [
        "| Shape | " + " | ".join(f"{title}, ms" for title in ENGINES.values()) + " | Speed-up |",
        "|---|" + "--:|" * (len(ENGINES) + 1),
    ]
    for i, shape in enumerate(read_shapes(shapes)):
        times = {name: float(found[i]) for name, found in seconds.items() if i < len(found)}
        cells = [f"{times[name] * 1e3:.4g}" if name in times else "–" for name in ENGINES]
        both = "cudnn" in times and "rnnshim" in times
        ratio = f"{times['cudnn'] / times['rnnshim']:.2f}" if both else "–"
        lines.append("| " + " | ".join([shape.name, *cells, ratio]) + " |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--shapes", type=Path, default=HERE / "shapes.csv")
    args = parser.parse_args()
    args.results.mkdir(parents=True, exist_ok=True)
    steps = Steps(args.results)

    # The limits add up to 479 seconds.
    if "RNNSHIM_CUBLAS" not in steps.env:
        for path in steps.run("find-cublas", 25, *TIMED, "find-cublas")[:1]:
            steps.env["RNNSHIM_CUBLAS"] = path
    steps.run("info", 25, DRIVER, "info", "--device", "cuda")
    steps.run("conformance", 140, TESTS, "-test.v")
    for name, flags in DRIVEN.items():
        steps.run(name, 12, DRIVER, name, "--device", "cuda", *flags.split())
    huge = "TestConformance/default/Beyond31Bits"
    steps.run("huge", 50, TESTS, "-test.v", "-test.run", huge, RNNSHIM_TEST_HUGE="1")
    for tool, limit in {"memcheck": 45, "racecheck": 60, "synccheck": 20}.items():
        # The library checks its own calls, and cuBLAS makes some that fail as it probes the driver.
        options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
        steps.run(tool, limit, SANITIZER, *options, TESTS, "-test.run", SANITIZED)
    seconds = {engine: steps.run(engine, 30, *TIMED, engine, args.shapes) for engine in ENGINES}

    table = timing_table(args.shapes, seconds)
    (args.results / "timings.md").write_text(table)
    print("\n" + table)
    if steps.failed:
        sys.exit(f"These steps failed: {', '.join(steps.failed)}. See {args.results}.")


if __name__ == "__main__":
    main()
