"""The problems to time."""

import csv
from pathlib import Path
from typing import NamedTuple

GATES = {"tanh": 1, "gru": 3, "lstm": 4}


class Shape(NamedTuple):
    """An RNN whose mode is "infer" or "train", or with "dropout" a tensor shaped as its x."""

    name: str
    mode: str
    cell: str
    input: int
    hidden: int
    batch: int
    steps: int
    layers: int
    directions: int

    @property
    def trains(self) -> bool:
        return self.mode == "train"

    @property
    def width(self) -> int:
        return self.directions * self.hidden

    @property
    def flops(self) -> int:
        """Counts the matrix products alone."""
        columns = self.input + (self.layers - 1) * self.width + self.layers * self.hidden
        forward = 2 * self.steps * self.batch * GATES[self.cell] * self.width * columns
        return forward * (3 if self.trains else 1)


def describe(s: Shape) -> str:
    if s.mode == "dropout":
        return f"{s.steps * s.batch * s.input} elements"
    return f"{s.cell} {s.input}→{s.hidden}, {s.batch}×{s.steps}, {s.layers}×{s.directions}"


def read_shapes(path: Path) -> list[Shape]:
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    return [Shape(row[0], row[1], row[2], *map(int, row[3:])) for row in rows]
