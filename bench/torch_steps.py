"""Times whole steps of a PyTorch model with and without rnnshim, and prints a Markdown table.

A training step is zero_grad, any packing, forward, the mean squared error of the output, backward
with the input's gradient, and Adam. Inference is forward and that error, under no_grad. So PyTorch's
threads have work of their own between the calls. The method is compare.py's, and both engines must compute the same first loss.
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
BATCHES = 32
TOLERANCE = 1e-4


class Case(NamedTuple):
    shape: Shape
    packed: bool = False  # with lengths from a fifth of the steps to all, and others at each call
    decodes: bool = False  # with a call for each time step


def square(cell: str, width: int, batch: int, steps: int, stack: int = 1) -> Shape:
    name = f"{cell}{width}-{batch}x{steps}"
    return Shape(name, "train", cell, width, width, batch, steps, stack, stack)


SHAPES = read_shapes(Path(__file__).with_name("shapes.csv"))
TABLES = {
    "packed": [
        Case(square(cell, width, 32, steps, stack=2), packed=True)
        for cell in ("lstm", "gru")
        for width, steps in ((64, 50), (128, 50), (128, 100), (256, 100))
    ],
    "gru": [
        Case(square("gru", width, batch, 100)) for batch in (8, 32) for width in (64, 128, 256)
    ],
    "decoder": [
        Case(square(cell, width, batch, 20), decodes=True)
        for cell in ("gru", "tanh")
        for width, batch in ((32, 1), (128, 32), (512, 1))
    ],
    "training": [Case(s._replace(mode="train")) for s in SHAPES],
    "inference": [Case(s) for s in SHAPES if not s.trains],
}


def build(case: Case, engine: str, classes: int) -> tuple[Run, float]:
    """Gives a step, and the first loss."""
    import torch
    from torch import nn
    from torch.nn.utils.rnn import pack_padded_sequence

    torch.manual_seed(1)
    s = case.shape
    kind = {"tanh": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[s.cell]
    rnn = kind(s.input, s.hidden, s.layers, bidirectional=s.directions == 2)
    head = nn.Linear(s.width, classes) if classes else nn.Identity()
    optimiser = torch.optim.Adam([*rnn.parameters(), *head.parameters()])
    if engine == "rnnshim":
        import rnnshim.torch

        rnnshim.torch.accelerate(rnn)
    x = torch.randn(s.steps, s.batch, s.input, requires_grad=s.trains)
    target = torch.rand(s.steps * s.batch, s.width) - 0.5
    lengths = list(torch.randint(max(s.steps // 5, 1), s.steps + 1, (BATCHES, s.batch)))
    labels = torch.randint(classes or 1, (len(target),))

    def loss() -> torch.Tensor:
        if case.packed:
            lengths.append(lengths.pop(0))
            y = rnn(pack_padded_sequence(x, lengths[0], enforce_sorted=False))[0].data
        elif case.decodes:
            outputs, state = [], None
            for step in x.split(1):
                output, state = rnn(step, state)
                outputs.append(output[0])
            y = torch.cat(outputs)
        else:
            y = rnn(x)[0].flatten(0, 1)
        if classes:
            return nn.functional.cross_entropy(head(y), labels[: len(y)])
        return nn.functional.mse_loss(y, target[: len(y)])

    def train() -> None:
        optimiser.zero_grad()
        x.grad = None
        torch.autograd.backward(loss())
        optimiser.step()

    def infer() -> None:
        with torch.no_grad():
            loss()

    return train if s.trains else infer, loss().item()


def cases_of(table: str, args: argparse.Namespace) -> list[Case]:
    return [case for case in TABLES[table] if not args.names or case.shape.name in args.names]


def time_engine(args: argparse.Namespace) -> None:
    for case in cases_of(args.table, args):
        run, first_loss = build(case, args.engine, args.classes)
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
    for (s, *_), (theirs, ours) in zip(cases, best):
        times = (f"{t * 1e3:.4g}" for t in (theirs, ours))
        print_row([s.name, describe(s), *times, f"{theirs / ours:.2f}"])
    print_summary([theirs / ours for theirs, ours in best])


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--only", choices=TABLES, action="append", help="a table; by default all")
    parser.add_argument("names", nargs="*", help="shapes; by default all")
    parser.add_argument(
        "--classes", type=int, default=0, help="ends in a linear layer and cross-entropy instead"
    )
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
