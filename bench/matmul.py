"""Times rnnshim's matmul beside torch.einsum and torch.matmul, and prints a Markdown table.

Every measurement has a process of its own, in interleaved rounds, in float32 on the same number
of threads. A time is the least of all calls. Memory is the process's peak beyond its tensors,
counted for PyTorch from after its import. The exit code is 1 if rnnshim is slower than einsum on
the first shape.
"""

import argparse
import math
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from rounds import print_row

SHAPES = [
    "77,150,150x1000,77,150,1",
    "77,150,150x300,77,150,3",
    "16,1,64,64x32,64,64",
    "32,128,512x512,512",
    "1024,1024x1024,1024",
    "96,128,64x96,64,128",
    "2000,32,32x2000,32,32",
    "500,256,256x500,256,1",
    "50000,8,8x50000,8,8",
    "200000,4,4x200000,4,4",
    "200000,3,3x200000,3,1",
]
ENGINES = ["torch.matmul", "torch.einsum", "rnnshim"]
MIB = 1 << 20


class Cost(NamedTuple):
    milliseconds: float
    extra_bytes: float


def time_pytorch(engine: str, shape: str, args: argparse.Namespace) -> Cost:
    import torch

    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def einsum(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return torch.einsum("...ik,...kj->...ij", a, b)

    torch.set_num_threads(args.threads)
    multiply = einsum if engine == "torch.einsum" else torch.matmul
    before = peak()
    a, b = (torch.rand([int(dim) for dim in dims.split(",")]) for dims in shape.split("x"))
    times: list[float] = []
    while len(times) < args.calls and sum(times) < args.seconds:
        start = time.perf_counter()
        c_bytes = multiply(a, b).nbytes
        times.append(time.perf_counter() - start)
    return Cost(min(times) * 1e3, peak() - before - a.nbytes - b.nbytes - c_bytes)


def time_driver(shape: str, args: argparse.Namespace) -> Cost:
    a, b = shape.split("x")
    flags = f"matmul --a {a} --b {b} -V 0 -w 2 -i {args.calls} --threads {args.threads}"
    with subprocess.Popen([args.driver, *flags.split()], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout
        report = run.stdout.read()
        _, failure, usage = os.wait4(run.pid, 0)
    if failure:
        sys.exit(f"rnnshim {flags} failed")
    tensors = sum(map(int, re.findall(r"^[abc] +(\d+)$", report, re.MULTILINE)))
    least = min(map(float, re.findall(r"host_time= ([\d.]+)", report)))
    return Cost(least, usage.ru_maxrss * 1024 - tensors)


def measure(engine: str, shape: str, args: argparse.Namespace) -> Cost:
    if engine == "rnnshim":
        return time_driver(shape, args)
    flags = [f"--{name}={getattr(args, name)}" for name in ("threads", "calls", "seconds")]
    command = [sys.executable, __file__, "--alone", engine, *flags, shape]
    return Cost(*map(float, subprocess.check_output(command).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", type=Path, default="build/bin/rnnshim")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--calls", type=int, default=30, help="in a round")
    parser.add_argument("--seconds", type=float, default=3, help="that end PyTorch's round sooner")
    parser.add_argument("--skip-matmul", action="store_true", help="it needs 7 GiB at first")
    parser.add_argument("--alone", choices=ENGINES[:-1], help=argparse.SUPPRESS)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="such as 8,4,4x4,2")
    args = parser.parse_args()
    if args.alone:
        print(*time_pytorch(args.alone, args.shapes[0], args))
        return

    engines = ENGINES[1:] if args.skip_matmul else ENGINES
    print(f"Milliseconds (and MiB beyond the tensors), threads: {args.threads}\n")
    print_row(["A", "B", *engines, "Speed-up on einsum"])
    print("|---|---|" + "--:|" * (len(engines) + 1))
    ratios = []
    for shape in args.shapes:
        best = dict.fromkeys(engines, Cost(math.inf, 0))
        for engine in engines * args.rounds:
            best[engine] = min(best[engine], measure(engine, shape, args))
        ratios.append(best["torch.einsum"].milliseconds / best["rnnshim"].milliseconds)
        cells = [f"{c.milliseconds:.4g} ({c.extra_bytes / MIB:.0f})" for c in best.values()]
        sides = [dims.replace(",", "×") for dims in shape.split("x")]
        print_row([*sides, *cells, f"{ratios[-1]:.2f}"])
    sys.exit(ratios[0] < 1)


if __name__ == "__main__":
    main()
