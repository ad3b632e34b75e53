"""What one call computes, apart from its tensors."""

import functools
from typing import NamedTuple

import torch

from ..declarations import Bias, Cell, DataType, RNNConfig, WeightPart

CELLS = {"RNN_RELU": Cell.RELU, "RNN_TANH": Cell.TANH, "LSTM": Cell.LSTM, "GRU": Cell.GRU}
GATES = {Cell.RELU: 1, Cell.TANH: 1, Cell.LSTM: 4, Cell.GRU: 3}
DATA_TYPES = {
    torch.float32: DataType.FLOAT32,
    torch.float64: DataType.FLOAT64,
    torch.float16: DataType.FLOAT16,
    torch.bfloat16: DataType.BFLOAT16,
}


class Parameter(NamedTuple):
    layer: int
    direction: int
    part: WeightPart
    shape: tuple[int, ...]


class Network(NamedTuple):
    cell: Cell
    dtype: torch.dtype
    input_size: int
    hidden_size: int
    proj_size: int
    layers: int
    directions: int
    has_bias: bool

    @property
    def h_size(self) -> int:
        return self.proj_size or self.hidden_size

    @property
    def output_size(self) -> int:
        return self.directions * self.h_size

    def state_shapes(self, batch: int) -> list[tuple[int, int, int]]:
        """Gives the shape of h, and then that of any c."""
        passes = self.layers * self.directions
        h, c = (passes, batch, self.h_size), (passes, batch, self.hidden_size)
        return [h, c] if self.cell is Cell.LSTM else [h]

    def config(self) -> RNNConfig:
        return RNNConfig(
            cell=self.cell,
            dataType=DATA_TYPES[self.dtype],
            inputSize=self.input_size,
            hiddenSize=self.hidden_size,
            layers=self.layers,
            projectionSize=self.proj_size,
            bidirectional=self.directions == 2,
            bias=Bias.DOUBLE if self.has_bias else Bias.NONE,
        )


@functools.lru_cache(maxsize=256)
def parameters_of(network: Network) -> tuple[Parameter, ...]:
    """Lists the parameters in the order of a module's `_flat_weights`."""
    units, parameters = GATES[network.cell] * network.hidden_size, []
    for layer in range(network.layers):
        shapes: dict[WeightPart, tuple[int, ...]] = {
            WeightPart.INPUT_MATRIX: (units, network.output_size if layer else network.input_size),
            WeightPart.RECURRENT_MATRIX: (units, network.h_size),
        }
        if network.has_bias:
            shapes[WeightPart.INPUT_BIAS] = shapes[WeightPart.RECURRENT_BIAS] = (units,)
        if network.proj_size:
            shapes[WeightPart.PROJECTION_MATRIX] = (network.proj_size, network.hidden_size)
        for direction in range(network.directions):
            parameters += [Parameter(layer, direction, *item) for item in shapes.items()]
    return tuple(parameters)


class Batch(NamedTuple):
    """Time-major sequences: packed if `sizes` has the number that run at each step."""

    steps: int
    size: int
    sizes: tuple[int, ...] | None = None

    @property
    def rows(self) -> int:
        return sum(self.sizes) if self.sizes else self.steps * self.size


class Dropout(NamedTuple):
    rate: float
    seed: int

    @classmethod
    def draw(cls, rate: float) -> "Dropout | None":
        """Takes a seed from PyTorch's generator, so that whatever seeds or restores it holds."""
        if not rate:
            return None
        return cls(rate, int(torch.empty((), dtype=torch.int64, device="cpu").random_()))


class Problem(NamedTuple):
    network: Network
    batch: Batch
    dropout: Dropout | None
    recurrent_dropout: Dropout | None
