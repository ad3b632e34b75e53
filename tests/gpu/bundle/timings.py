"""Times a libcudnn.so.9 on the GPU, be it NVIDIA's or rnnshim's, with the same calls.

Usage: timings.py LIBRARY PRECISION SHAPES [ALGORITHM...]. For each shape it prints the median
seconds of a pass and a wait, under the fastest algorithm and math type, and their names.

With no arguments it prints the paths of NVIDIA's libraries that PyTorch has loaded.
"""

import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from calls import FLOAT16, FLOAT32, GPU, Algorithm, CallError, CuDNN, Math
from shapes import Shape, read_shapes

SECONDS = 0.1
# NVIDIA's default allows TF32, and only FMA forbids it.
PRECISIONS = {
    "float32": (FLOAT32, [Math.FMA]),
    "tf32": (FLOAT32, [Math.DEFAULT, Math.ALLOW_CONVERSION]),
    "float16": (FLOAT16, [Math.TENSOR_OP]),
}


def libraries_of_pytorch() -> list[str]:
    import torch

    square = torch.ones(8, 8, device="cuda")
    torch.nn.GRU(8, 8).cuda()(square @ square)
    maps = Path("/proc/self/maps").read_text()
    return sorted(set(re.findall(r"/\S*/lib(?:cublas|cudnn|nvrtc)\.so\S*", maps)))


def time_pass(calls: list[Callable[[], None]]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        for call in calls:
            call()
        return time.perf_counter() - start

    timed()  # these two warm up
    return statistics.median(timed() for _ in range(max(int(SECONDS / timed()), 3)))


def fastest(
    library: CuDNN, shape: Shape, precision: str, algorithms: list[Algorithm]
) -> tuple[float, str]:
    element, maths = PRECISIONS[precision]
    results = []
    for algorithm, math in itertools.product(algorithms, maths):
        name = f"{algorithm.name}, {math.name}"
        try:
            with ExitStack() as kept:
                calls = library.rnn(kept, shape, element, algorithm, math)
                results.append((time_pass([*calls, library.gpu.wait]), name))
                print(f"{shape.name}, {name}: {results[-1][0]}", file=sys.stderr)
        except CallError as refusal:
            # The persistent algorithms take only some shapes, and say so at any of the calls.
            if algorithm == Algorithm.STANDARD:
                raise
            print(f"{shape.name}, {name}: {refusal}", file=sys.stderr)
    return min(results)


def main() -> None:
    if len(sys.argv) == 1:
        print(*libraries_of_pytorch(), sep="\n")
        return
    path, precision, shapes, *names = sys.argv[1:]
    library, algorithms = CuDNN(path, GPU()), [Algorithm[name] for name in names] or list(Algorithm)
    for shape in read_shapes(Path(shapes)):
        print(*fastest(library, shape, precision, algorithms), flush=True)


if __name__ == "__main__":
    main()
