"""Times inference on reduced weights beside the dynamically quantised peers, as a Markdown table.

The peers are ONNX Runtime's LSTM, and PyTorch's LSTM and GRU. Every engine runs in a process of its
own, in interleaved rounds, on the same number of threads. A figure is the best of the rounds'
medians. The speed-up is the faster peer's time over that of rnnshim's int8.
"""

import argparse
import math
import sys
from pathlib import Path

from rounds import best_times, new_parser, numbers_from, print_headings, print_row, print_summary
from shapes import describe, read_shapes

HERE = Path(__file__).parent
PEERS = {"onnxruntime-int8": "ONNX Runtime int8", "pytorch-int8": "PyTorch int8"}
OURS = {"prepared": "float32", "float16": "float16", "bfloat16": "bfloat16", "int8": "int8"}
WIDE = 192


def measure(engine: str, path: Path, args: argparse.Namespace) -> list[float]:
    threads, seconds = args.threads, str(args.seconds)
    if engine in PEERS:
        script = HERE / "engines.py"
        return numbers_from(threads, sys.executable, script, engine, path, str(threads), seconds)
    return [
        numbers_from(threads, args.rnnshim, engine, *map(str, s[1:]), seconds)[0]
        if s.mode == "infer"
        else math.inf
        for s in read_shapes(path)
    ]


def compare(path: Path, args: argparse.Namespace) -> None:
    best = best_times([*PEERS, *OURS], args.rounds, lambda engine: measure(engine, path, args))
    headings = ["Shape", "Size", *PEERS.values(), *OURS.values(), "Speed-up"]
    print_headings(path.name, args.threads, headings)
    ratios = {}
    for s, times in zip(read_shapes(path), best):
        if s.mode != "infer":
            continue
        if (peer := min(times[: len(PEERS)])) < math.inf:
            ratios[s] = peer / times[-1]
        cells = [f"{t * 1e3:.4g}" if t < math.inf else "–" for t in times]
        print_row([s.name, describe(s), *cells, f"{ratios[s]:.2f}" if s in ratios else "–"])
    print_summary(list(ratios.values()))
    if wide := [ratio for s, ratio in ratios.items() if s.hidden >= WIDE]:
        print(f"\nFrom {WIDE} units on:")
        print_summary(wide)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rnnshim", required=True, help="the program built from rnnshim_rnn.c")
    parser.add_argument("shapes", nargs="*", type=Path, help="CSV files; by default shapes.csv")
    args = parser.parse_args()
    for path in args.shapes or [HERE / "shapes.csv"]:
        compare(path, args)


if __name__ == "__main__":
    main()
