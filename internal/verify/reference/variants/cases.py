"""The networks that the fixtures hold."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from torch import Tensor

INPUT = 2
HIDDEN = 3
# Unsorted and with a tie, so that a sequence's position differs from its index.
LENGTHS = (1, 3, 2, 1)


class Function(NamedTuple):
    """An activation, by ONNX's name."""

    name: str
    alpha: float | None = None
    beta: float | None = None


SIGMOID, TANH, RELU = Function("Sigmoid"), Function("Tanh"), Function("Relu")
HARD_SIGMOID, SOFTSIGN = Function("HardSigmoid", 0.45, 0.4), Function("Softsign")
SCALED_TANH, ELU = Function("ScaledTanh", 0.9, 1.3), Function("Elu", 0.8)
FUNCTIONS = (
    *(SIGMOID, TANH, RELU, HARD_SIGMOID, Function("Affine", 0.6, 0.2), SCALED_TANH),
    *(Function("LeakyRelu", 0.1), SOFTSIGN, Function("ThresholdedRelu", 0.1), ELU),
    Function("Softplus"),
)
CORNERS = (  # at 0
    *(RELU, Function("LeakyRelu", 0.1), ELU),
    *(Function("ThresholdedRelu", 0), Function("HardSigmoid", 0.45, 0)),
)
GATES = {"tanh": 1, "gru": 3, "lstm": 4}
# The places of a cell's functions, in ONNX's order, and what they usually hold.
USUAL = {
    "tanh": {"Candidate": TANH},
    "gru": {"Gate": SIGMOID, "Candidate": TANH},
    "lstm": {"Gate": SIGMOID, "Candidate": TANH, "Output": TANH},
}


@dataclass(frozen=True)
class Case:
    """One network. Its functions are in the order of USUAL, or empty for the usual ones."""

    name: str
    cell: str
    layers: int = 1
    directions: int = 1
    projection: int = 0
    reverse: bool = False
    reset_before: bool = False
    peepholes: bool = False
    coupled: bool = False
    gate_clip: float = 0
    cell_clip: float = 0
    functions: tuple[Function, ...] = ()
    reverse_functions: tuple[Function, ...] = ()
    c_steps: bool = False
    rate: float = 0
    recurrent_rate: float = 0
    zoneout: bool = False
    hold_masks: bool = False
    shared: bool = False
    no_dropout: bool = False
    at_zero: bool = False  # the first sequence's sums are exactly 0

    @property
    def width(self) -> int:
        """The width of h."""
        return self.projection or HIDDEN

    @property
    def state_widths(self) -> list[int]:
        """The widths of h and of an LSTM's c."""
        return [self.width, HIDDEN] if self.cell == "lstm" else [self.width]

    def functions_of(self, direction: int) -> tuple[Function, ...]:
        """Give the function in each place."""
        own = self.reverse_functions if direction else ()
        return own or self.functions or tuple(USUAL[self.cell].values())


@dataclass
class Unit:
    """The weights of one direction of one layer, by gate in PyTorch's order."""

    w: Tensor
    r: Tensor
    input_bias: Tensor
    recurrent_bias: Tensor
    peephole: Tensor | None  # of i, f and o
    projection: Tensor | None


@dataclass
class Signals:
    """One sequence's input or output. The states are h and an LSTM's c, each by unit."""

    steps: Tensor
    states: list[Tensor]
    c_steps: Tensor | None = None

    def tensors(self) -> list[Tensor]:
        """List all that it holds."""
        return [self.steps, *self.states, *([] if self.c_steps is None else [self.c_steps])]


def every_function() -> list[Case]:
    """Put each function in each place of each cell."""
    cases = []
    for cell, places in USUAL.items():
        for first in range(len(FUNCTIONS)):
            functions = (FUNCTIONS * 2)[first : first + len(places)]
            name = "-".join(f.name.lower() for f in functions)
            before = cell == "gru" and first % 2 == 1
            cases.append(Case(name, cell, functions=functions, reset_before=before))
    return cases


def in_each_cell(case: Case) -> list[Case]:
    """Repeat a case that any cell takes."""
    return [replace(case, cell=cell) for cell in GATES]


CASES = [
    *every_function(),
    *in_each_cell(Case("reverse", "", reverse=True)),
    *in_each_cell(Case("clip", "", gate_clip=0.7)),
    Case("reset-before", "gru", reset_before=True),
    Case("peepholes", "lstm", peepholes=True),
    Case("coupled", "lstm", coupled=True),
    Case("by-direction", "tanh", 1, 2, functions=(ELU,), reverse_functions=(SCALED_TANH,)),
    Case(
        "by-direction-reset-before-clip",
        "gru",
        directions=2,
        reset_before=True,
        gate_clip=0.9,
        functions=(HARD_SIGMOID, SOFTSIGN),
        reverse_functions=(SIGMOID, SCALED_TANH),
    ),
    Case(
        "by-direction-peepholes-clip",
        "lstm",
        directions=2,
        peepholes=True,
        gate_clip=0.6,
        functions=(HARD_SIGMOID, ELU, SOFTSIGN),
        reverse_functions=(SIGMOID, SCALED_TANH, RELU),
    ),
    Case("coupled-peepholes-reverse", "lstm", coupled=True, peepholes=True, reverse=True),
    # ONNX has none of the rest.
    *in_each_cell(Case("held", "", recurrent_rate=0.4)),
    *in_each_cell(Case("zoneout", "", recurrent_rate=0.4, zoneout=True)),
    Case("zoneout-mean", "lstm", recurrent_rate=0.3, zoneout=True, no_dropout=True, c_steps=True),
    Case("c-steps", "lstm", 2, c_steps=True),
    Case("held-between", "tanh", 3, rate=0.4, hold_masks=True),
    Case("held-shared", "tanh", 2, 2, rate=0.3, shared=True, hold_masks=True),
    Case("zoneout-shared", "tanh", 2, 2, rate=0.3, shared=True, zoneout=True),
    Case("held-reset-before", "gru", 2, reset_before=True, rate=0.25, recurrent_rate=0.4),
    Case("held-projected", "lstm", projection=2, recurrent_rate=0.4, reverse=True),
    Case(
        "zoneout-peepholes-projected-cell-clip-c-steps",
        "lstm",
        directions=2,
        projection=2,
        peepholes=True,
        cell_clip=0.4,
        c_steps=True,
        recurrent_rate=0.4,
        zoneout=True,
    ),
]
CASES += [Case(f"{f.name.lower()}-at-zero", "tanh", functions=(f,), at_zero=True) for f in CORNERS]
