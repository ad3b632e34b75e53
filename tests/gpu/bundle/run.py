#!/usr/bin/env python3
"""Checks and times rnnshim on this machine's GPU, within 10 minutes.

Needs an NVIDIA driver, cuBLAS and cuDNN 9. If RNNSHIM_CUBLAS and --cudnn do not name the last two,
those of PyTorch are taken. Each step's output goes to a file in the results directory. A step that
runs out of time has failed.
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
# Small problems that between them reach the kernels that use shared memory or barriers. Racecheck
# is too slow on those for more.
SHARING = (
    "TestAttentionAroundTheTiles/scattered|TestWeightsBeyondTheRegisters"
    "|TestTeamsOfEveryBuild|TestSoloTeamsOnEveryPath|TestOnlyASecondProduct"
    "|TestConformance/default/RateOne"
)
# With these they reach every kernel.
EVERY_KERNEL = (
    f"{SHARING}|TestWindows|TestEveryProductThroughBLAS|TestEveryBatchThroughBLAS"
    "|TestMultiplyEqualsTheCPUs|TestRaggedCopies|TestAFewRows"
    "|TestConformance/default/MaskSequence|TestAttentionAroundTheTiles/wide_values"
    "|TestHalvesOnEveryPath|TestSoloTeamsOfEveryBuild"
)
SANITIZED = {
    "memcheck": (40, EVERY_KERNEL),
    "synccheck": (20, SHARING),
    "racecheck": (110, SHARING),
}
# These add nothing to the suite's first pass.
REPEATED = (
    "TestConformance/(whole|block|cluster|persistent|tensor|general)"
    "/(Threads|Dropout$|VariantMaskSequence|WeightConversion|Attention|MatMul)"
)
# The driver verifies these at full size, and times them.
DRIVEN = {
    "attention": "--model 512 --heads 16 --steps 10 --batch 15 --iter 100",
    "matmul": "--a 77,150,150 --b 1000,77,150,1 --iter 10",
}
OURS = HERE / "lib" / "rnnshim" / "compat" / "libcudnn.so.9"
PRECISIONS = ["float32", "tf32", "float16"]


class Steps:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.failed: list[str] = []
        self.env = {**os.environ, "RNNSHIM_TEST_GPU": "1"}
        # The limits are guesses, so a step also has the seconds that earlier ones did not need.
        self.spare = 0.0

    def run(self, name: str, seconds: int, *command: str | Path, **settings: str) -> list[str]:
        """Gives the lines of a step's standard output, even if it failed."""
        out_path, start = self.results / f"{name}.txt", time.monotonic()
        with out_path.open("w") as out, (self.results / f"{name}.errors.txt").open("w") as errors:
            env = {**self.env, **settings}
            process = subprocess.Popen(
                command, stdout=out, stderr=errors, env=env, start_new_session=True
            )
            try:
                outcome = "passed" if process.wait(seconds + self.spare) == 0 else "FAILED"
            except subprocess.TimeoutExpired:
                outcome = "RAN OUT OF TIME"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        taken = time.monotonic() - start
        self.spare = max(self.spare + seconds - taken, 0)
        lines = out_path.read_text(errors="replace").splitlines()
        # A sanitizer that does not suit the driver can succeed without running its program.
        if outcome == "passed" and TESTS in command and "PASS" not in lines:
            outcome = "RAN NO TESTS"
        if outcome != "passed":
            self.failed.append(name)
        print(f"{name:16} {outcome} after {taken:.0f} s", flush=True)
        return lines


def timing_rows(shapes: Path, precision: str, theirs: list[str], ours: list[str]) -> list[str]:
    """Takes the lines of timings.py, which stop short if it failed."""
    rows = []
    for i, shape in enumerate(read_shapes(shapes)):
        lines = [found[i] if i < len(found) else "" for found in (theirs, ours)]
        seconds = [float(line.split()[0]) for line in lines if line]
        times = [f"{float(line.split()[0]) * 1e3:.4g}" if line else "–" for line in lines]
        ratio = f"{seconds[0] / seconds[1]:.2f}" if all(lines) else "–"
        choice = lines[0].partition(" ")[2] or "–"
        rows.append(f"| {shape.name} | {precision} | {choice} | {' | '.join(times)} | {ratio} |")
    return rows


def compare(steps: Steps, shapes: Path, cudnn: str | None, search_path: str) -> str:
    rows = [
        "| Shape | Precision | cuDNN's fastest | cuDNN, ms | rnnshim, ms | Speed-up |",
        "|---|---|---|--:|--:|--:|",
    ]
    if not cudnn:
        steps.failed.append("cudnn")
        print("There is no cuDNN 9 to compare with: name it with --cudnn.")
    for precision in PRECISIONS:
        problem, theirs = (precision, shapes), []
        if cudnn:
            name = f"cudnn-{precision}"
            theirs = steps.run(name, 40, *TIMED, cudnn, *problem, LD_LIBRARY_PATH=search_path)
        # All algorithms are one to rnnshim.
        name, arguments = f"rnnshim-{precision}", (OURS, *problem, "STANDARD")
        ours = steps.run(name, 8, *TIMED, *arguments, RNNSHIM_DEVICE="cuda")
        rows += timing_rows(shapes, precision, theirs, ours)
    return "\n".join(rows) + "\n"


def find_libraries(steps: Steps, cudnn: str | None) -> tuple[str | None, str]:
    """Sets RNNSHIM_CUBLAS, and gives cuDNN with the folders of what it loads."""
    cublas = steps.env.get("RNNSHIM_CUBLAS")
    found = [] if cudnn and cublas else steps.run("libraries", 20, *TIMED)
    cublas = cublas or next((path for path in found if "/libcublas.so" in path), "")
    cudnn = cudnn or next((path for path in found if "/libcudnn.so.9" in path), None)
    steps.env["RNNSHIM_CUBLAS"] = cublas
    folders = [os.path.dirname(path) for path in [cudnn or "", cublas, *found]]
    return cudnn, ":".join(filter(None, [*folders, steps.env.get("LD_LIBRARY_PATH")]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--shapes", type=Path, default=HERE / "shapes.csv")
    parser.add_argument("--cudnn", help="the path of NVIDIA's libcudnn.so.9")
    args = parser.parse_args()
    args.results.mkdir(parents=True, exist_ok=True)
    steps = Steps(args.results)

    # The limits add up to 583 seconds.
    cudnn, search_path = find_libraries(steps, args.cudnn)
    steps.run("info", 40, DRIVER, "info", "--device", "cuda")
    steps.run("conformance", 160, TESTS, "-test.v", "-test.skip", REPEATED)
    for name, flags in DRIVEN.items():
        steps.run(name, 12, DRIVER, name, "--device", "cuda", *flags.split())
    table = compare(steps, args.shapes, cudnn, search_path)
    (args.results / "timings.md").write_text(table)
    huge = "TestConformance/default/Beyond31Bits"
    steps.run("huge", 25, TESTS, "-test.v", "-test.run", huge, RNNSHIM_TEST_HUGE="1")
    for tool, (limit, tests) in SANITIZED.items():
        # The library checks its own calls, and cuBLAS makes some that fail as it probes the driver.
        options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
        steps.run(tool, limit, SANITIZER, *options, TESTS, "-test.v", "-test.run", tests)

    print("\n" + table)
    if steps.failed:
        sys.exit(f"These steps failed: {', '.join(steps.failed)}. See {args.results}.")


if __name__ == "__main__":
    main()
