"""Times the variants, and prints two Markdown tables.

The first has what recurrent dropout and c at every step add to the plain cell's time. The second
has ONNX Runtime's time over ours for each variant cell, in inference, with prepared weights. Every
measurement has a process of its own, in interleaved rounds, in float32 on the same number of
threads. A training step is the sum of its three calls. The differences are smaller than a busy
host's drift, so each ratio is taken within a round, and a figure is the median of those.
"""

import argparse
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from engines import Attributes, median_seconds, onnxruntime
from rounds import new_parser, numbers_from, print_headings, print_row, print_summary
from shapes import Shape, describe, read_shapes

HERE = Path(__file__).parent
EXTRA_SHAPES = ["train-small", "train-lstm256", "train-gru512", "train-ptb", "train-bigru"]
EXTRA_SHAPES += ["vad", "lstm512-b4", "tagger", "lstm512-b64"]
CELL_SHAPES = ["tiny-rnn", "vad", "lstm256-b1", "lstm512-b4", "tagger", "lstm512-b64"]


class Extra(NamedTuple):
    """The driver's flags for something that a plain cell can do besides."""

    training: str
    inference: str | None  # None where it would change nothing
    cells: tuple[str, ...] = ("tanh", "gru", "lstm")

    def flags(self, s: Shape) -> str | None:
        if s.cell not in self.cells:
            return None
        return self.training if s.trains else self.inference


ZONEOUT = "--recurrent-dropout 0.3 --zoneout"
EXTRAS = {
    "Plain": Extra("", ""),
    "Held mask": Extra("--recurrent-dropout 0.3", None),
    "Zoneout": Extra(ZONEOUT, ZONEOUT),
    "c at every step": Extra("--c-steps --dc-steps", "--c-steps", ("lstm",)),
}


class Variant(NamedTuple):
    """A cell, as the driver's flags and as ONNX's attributes for one direction."""

    cell: str
    flags: str
    attributes: Attributes
    peepholes: bool = False


HARD_GATES = "--gate-activation hardsigmoid,0.2,0.5"
HARD_CONSTANTS: Attributes = {"activation_alpha": [0.2], "activation_beta": [0.5]}
VARIANTS = {
    "reset before": Variant("gru", "--reset-before", {"linear_before_reset": 0}),
    "hard sigmoid GRU": Variant(
        "gru", HARD_GATES, {"activations": ["HardSigmoid", "Tanh"], **HARD_CONSTANTS}
    ),
    "peepholes": Variant("lstm", "--peepholes", {}, peepholes=True),
    "coupled gates": Variant("lstm", "--coupled-gates", {"input_forget": 1}),
    "gate clip": Variant("lstm", "--gate-clip 3", {"clip": 3.0}),
    "reverse": Variant("lstm", "--reverse", {"direction": "reverse"}),
    "hard sigmoid LSTM": Variant(
        "lstm", HARD_GATES, {"activations": ["HardSigmoid", "Tanh", "Tanh"], **HARD_CONSTANTS}
    ),
    "softsign LSTM": Variant(
        "lstm",
        "--candidate-activation softsign --output-activation softsign",
        {"activations": ["Sigmoid", "Softsign", "Softsign"]},
    ),
    "ELU RNN": Variant(
        "tanh", "--candidate-activation elu,1", {"activations": ["Elu"], "activation_alpha": [1.0]}
    ),
}


def time_driver(s: Shape, flags: str, args: argparse.Namespace) -> float:
    """Gives the seconds of inference or of a training step."""
    guessed_flops_a_second = 50e9  # the driver counts calls, not time
    calls = min(max(round(args.seconds * guessed_flops_a_second / s.flops), 5), 1000)
    line = (
        f"rnn -m {s.cell} -W {s.input} -H {s.hidden} -n {s.batch} -k {s.steps} -l {s.layers} "
        f"-r {s.directions - 1} -b 1 -I 2 -V 0 -w 2 -i {calls} --threads {args.threads} "
        f"--null hx,cx,hy,cy,dhx,dcx,dhy,dcy {'--add' if s.trains else '-c 1 --prepared'} {flags}"
    )
    report = subprocess.check_output([args.driver, *line.split()], text=True)
    stages = [re.findall(r"host_time= ([\d.]+)", text) for text in report.split("time results:")[1:]]
    return sum(statistics.median(map(float, times[2:])) for times in stages) / 1e3


def time_onnxruntime(name: str, s: Shape, args: argparse.Namespace) -> float:
    variant = VARIANTS[name]
    attributes = {
        key: value * s.directions if isinstance(value, list) else value
        for key, value in variant.attributes.items()
    }
    run = onnxruntime(s._replace(cell=variant.cell), args.threads, attributes, variant.peepholes)
    assert run
    return median_seconds(run, args.seconds)


def paired_ratios(
    engines: Sequence[str], rounds: int, measure: Callable[[str], float]
) -> list[float]:
    """Gives the time of each engine but the first, over the first's."""
    first, *others = zip(*([measure(engine) for engine in engines] for _ in range(rounds)))
    return [statistics.median(t / base for t, base in zip(times, first)) for times in others]


def compare_extras(shapes: list[Shape], args: argparse.Namespace) -> None:
    def measure(s: Shape, name: str) -> float:
        return time_driver(s, EXTRAS[name].flags(s) or "", args)

    _, *columns = EXTRAS
    print_headings("Beside the plain cell", args.threads, ["Shape", "Size", *columns], "added time")
    costs: list[float] = []
    for s in shapes:
        names = [name for name, extra in EXTRAS.items() if extra.flags(s) is not None]
        cells = dict.fromkeys(columns, "–")
        for name, ratio in zip(names[1:], paired_ratios(names, args.rounds, partial(measure, s))):
            costs.append(ratio - 1)
            cells[name] = f"{round(100 * costs[-1]):+}%"
        print_row([s.name, describe(s), *cells.values()])
    print(f"\nMedian {statistics.median(costs):+.0%}, worst {max(costs):+.0%}.", flush=True)


def compare_cells(shapes: list[Shape], args: argparse.Namespace) -> None:
    def measure(name: str, s: Shape, engine: str) -> float:
        if engine == "rnnshim":
            return time_driver(s, VARIANTS[name].flags, args)
        flags = [f"--threads={args.threads}", f"--seconds={args.seconds}", f"--alone={name}"]
        return numbers_from(args.threads, sys.executable, "-B", __file__, *flags, s.name)[0]

    engines, headings = ["rnnshim", "ONNX Runtime"], ["Variant", "Cell", *(s.name for s in shapes)]
    print_headings("Variant cells", args.threads, headings, "speed-up")
    ratios: list[float] = []
    for name, variant in VARIANTS.items():
        cells = []
        for s in (s._replace(cell=variant.cell) for s in shapes):
            if "direction" in variant.attributes and s.directions == 2:
                cells.append("–")
                continue
            ratios += paired_ratios(engines, args.rounds, partial(measure, name, s))
            cells.append(f"{ratios[-1]:.2f}")
        print_row([name, variant.cell, *cells])
    print_summary(ratios)


def main() -> None:
    known = {s.name: s for s in read_shapes(HERE / "shapes.csv")}
    parser = new_parser(__doc__)
    parser.add_argument("--driver", type=Path, default="build/bin/rnnshim")
    parser.add_argument("--only", choices=["extras", "cells"], help="one of the two tables")
    parser.add_argument("--alone", choices=VARIANTS, help=argparse.SUPPRESS)
    parser.add_argument("shapes", nargs="*", choices=known, help="names from shapes.csv")
    args = parser.parse_args()
    if args.alone:
        print(time_onnxruntime(args.alone, known[args.shapes[0]], args))
        return
    if args.only != "cells":
        compare_extras([known[name] for name in args.shapes or EXTRA_SHAPES], args)
    inferred = [known[name] for name in args.shapes or CELL_SHAPES if not known[name].trains]
    if args.only != "extras" and inferred:
        compare_cells(inferred, args)


if __name__ == "__main__":
    main()
