"""Times rnnshim beside oneDNN, ONNX Runtime and PyTorch, and prints a Markdown table a file.

Every engine runs in a process of its own, in interleaved rounds, in float32 on the same number
of threads. A figure is the best of the rounds' medians. The speed-up is the fastest peer's time
over rnnshim's with prepared weights, as the peers have them for inference.
"""

import argparse
import math
import sys
from pathlib import Path

from chart import draw_chart
from rounds import best_times, new_parser, numbers_from, print_headings, print_row, print_summary
from shapes import describe, read_shapes

HERE = Path(__file__).parent
OURS = {"prepared": "rnnshim", "raw": "With raw weights"}
PEERS = {"onednn": "oneDNN", "onnxruntime": "ONNX Runtime", "pytorch": "PyTorch"}


def measure(engine: str, path: Path, args: argparse.Namespace) -> list[float]:
    """Gives one round of seconds for each shape, infinite where the engine cannot run it."""
    threads, seconds = str(args.threads), str(args.seconds)

    def times(*command: str | Path) -> list[float]:
        return numbers_from(args.threads, *command)

    if engine in ("onnxruntime", "pytorch"):
        return times(sys.executable, HERE / "engines.py", engine, path, threads, seconds)
    shapes = read_shapes(path)
    if engine == "prepared" and all(s.mode == "dropout" for s in shapes):
        return times(sys.executable, HERE / "engines.py", args.library, path, threads, seconds)
    program = [args.onednn] if engine == "onednn" else [args.rnnshim, engine]
    return [
        math.inf
        if s.mode == "dropout" or (engine == "raw" and s.trains)
        else times(*program, *map(str, s[1:]), seconds)[0]
        for s in shapes
    ]


def compare(path: Path, args: argparse.Namespace) -> dict[str, float]:
    """Prints a file's table, and gives each shape's speed-up."""
    shapes = read_shapes(path)
    best = best_times([*PEERS, *OURS], args.rounds, lambda e: measure(e, path, args))
    headings = ["Shape", "Size", *PEERS.values(), *OURS.values(), "GFLOP/s", "Speed-up"]
    print_headings(path.name, args.threads, headings)
    ratios = {}
    for s, times in zip(shapes, best):
        ours = times[len(PEERS)]
        ratios[s.name] = min(times[: len(PEERS)]) / ours
        cells = [f"{t * 1e3:.4g}" if t < math.inf else "–" for t in times]
        rate = f"{s.flops / ours / 1e9:.0f}" if s.flops else "–"
        print_row([s.name, describe(s), *cells, rate, f"{ratios[s.name]:.2f}"])
    print_summary(list(ratios.values()))
    return ratios


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--library", required=True, help="rnnshim's libcudnn.so.9, for dropout")
    parser.add_argument("--rnnshim", required=True, help="the program built from rnnshim_rnn.c")
    parser.add_argument("--onednn", required=True, help="the program built from onednn_rnn.cpp")
    parser.add_argument("--chart", type=Path, help="an SVG file for the RNNs' speed-ups")
    parser.add_argument("shapes", nargs="*", type=Path, help="CSV files; by default all of bench/")
    args = parser.parse_args()
    charted: dict[str, float] = {}
    for path in args.shapes or sorted(HERE.glob("*.csv"), reverse=True):
        ratios = compare(path, args)
        charted |= {s.name: ratios[s.name] for s in read_shapes(path) if s.mode != "dropout"}
    if args.chart:
        args.chart.write_text(draw_chart(charted, args.threads))


if __name__ == "__main__":
    main()
