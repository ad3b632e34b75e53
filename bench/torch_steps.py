"""Times whole steps of a PyTorch model with and without rnnshim, and prints a Markdown table.

The model is an RNN under a linear layer of 10 classes. A training step is zero_grad, forward, the
cross-entropy at every step, backward with the input's gradient, and Adam. Inference is forward under
no_grad. The method is compare.py's, and both engines must compute the same first loss.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import NamedTuple

from engines import Run, median_seconds
from rounds import best_times, new_parser, numbers_from, print_headings, print_row, print_summary
from shapes import Shape, describe, read_shapes

ENGINES = ["PyTorch", "rnnshim"]
CLASSES, BATCHES = 10, 32
TOLERANCE = 1e-4


class Case(NamedTuple):
    shape: Shape
    packed: bool = False  # with lengths from a fifth of the steps to all, and others at each call


def training(name: str, cell: str, width: int, layers: int = 1, directions: int = 1) -> Shape:
    return Shape(name, "train", cell, width, width, 32, 50, layers, directions)


SHAPES = read_shapes(Path(__file__).with_name("shapes.csv"))
TABLES = {
    "packed": [
        Case(training(f"packed-{cell}{width}", cell, width, *stack), packed=True)
        for cell in ("lstm", "gru")
        for width, *stack in ((64, 1, 1), (128, 2, 2), (256, 1, 1))
    ],
    "gru": [Case(training(f"gru{width}", "gru", width)) for width in (32, 64, 128, 256)],
    "training": [Case(s._replace(mode="train")) for s in SHAPES],
    "inference": [Case(s) for s in SHAPES if not s.trains],
}


def build(case: Case, engine: str) -> tuple[Run, float]:
    """Gives a step, and the first loss."""
    import torch
    from torch import nn
    from torch.nn.utils.rnn import pack_padded_sequence

    torch.manual_seed(1)
    s = case.shape
    kind = {"tanh": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[s.cell]
    rnn = kind(s.input, s.hidden, s.layers, bidirectional=s.directions == 2)
    head = nn.Linear(s.width, CLASSES)
    optimiser = torch.optim.Adam([*rnn.parameters(), *head.parameters()])
    if engine == "rnnshim":
        import rnnshim.torch

        rnnshim.torch.accelerate(rnn)
    x = torch.randn(s.steps, s.batch, s.input, requires_grad=s.trains)
    labels = torch.randint(CLASSES, (s.steps * s.batch,))
    lengths = list(torch.randint(max(s.steps // 5, 1), s.steps + 1, (BATCHES, s.batch)))

    def loss() -> torch.Tensor:
        if case.packed:
            lengths.append(lengths.pop(0))
            y = rnn(pack_padded_sequence(x, lengths[0], enforce_sorted=False))[0].data
        else:
            y = rnn(x)[0].flatten(0, 1)
        return nn.functional.cross_entropy(head(y), labels[: len(y)])

    def train() -> None:
        optimiser.zero_grad()
        x.grad = None
        torch.autograd.backward(loss())
        optimiser.step()

    def infer() -> None:
        with torch.no_grad():
            head(rnn(x)[0])

    return train if s.trains else infer, loss().item()


def cases_of(table: str, args: argparse.Namespace) -> list[Case]:
    return [case for case in TABLES[table] if not args.names or case.shape.name in args.names]


def time_engine(args: argparse.Namespace) -> None:
    for case in cases_of(args.table, args):
        run, first_loss = build(case, args.engine)
        print(median_seconds(run, args.seconds), first_loss)


def compare(table: str, args: argparse.Namespace) -> None:
    cases = cases_of(table, args)
    expected: dict[Case, float] = {}

    def measure(engine: str) -> list[float]:
        command = (sys.executable, __file__, *sys.argv[1:], "--engine", engine, "--table", table)
        numbers = numbers_from(args.threads, *command)
        for case, loss in zip(cases, numbers[1::2], strict=True):
            want = expected.setdefault(case, loss)
            if not math.isfinite(loss) or abs(loss - want) > TOLERANCE:
                sys.exit(f"{engine} gives the loss {loss} for {case.shape.name}, want {want}")
        return numbers[::2]

    best = best_times(ENGINES, args.rounds, measure)
    print_headings(table, args.threads, ["Shape", "Size", *ENGINES, "Speed-up"])
    for (s, _), (theirs, ours) in zip(cases, best):
        times = (f"{t * 1e3:.4g}" for t in (theirs, ours))
        print_row([s.name, describe(s), *times, f"{theirs / ours:.2f}"])
    print_summary([theirs / ours for theirs, ours in best])


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--only", choices=TABLES, action="append", help="a table; by default all")
    parser.add_argument("names", nargs="*", help="shapes; by default all")
    parser.add_argument("--engine", choices=ENGINES, help=argparse.SUPPRESS)
    parser.add_argument("--table", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.engine:
        time_engine(args)
        return
    for table in args.only or TABLES:
        if cases_of(table, args):
            compare(table, args)


if __name__ == "__main__":
    main()
