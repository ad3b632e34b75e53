"""A loaded RNN."""

import os
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from . import declarations as c
from ._convert import Floats, Shape, address
from .errors import BadParameterError, ModelWarning, NotSupportedError
from .library import Owner, library
from .stream import Stream


class Result(NamedTuple):
    """The output at every step, and the states after each sequence's last. Only an LSTM has c."""

    y: Floats
    h: Floats
    c: Floats | None


class Model(Owner):
    """An RNN with its weights, from `rnnshim.load`. Any number of threads may run it at once.

    Only the RNN is run. `unapplied` names the file's other tensors, and `skipped` its other
    operators.
    """

    def __init__(self, file: c.Address, options: c.ModelOptions) -> None:
        lib = library()
        super().__init__(
            lambda model: lib.LoadModelFromFile(model, file, options), lib.DestroyModel
        )
        lib.GetModelInfo(self.handle, info := c.ModelInfo())
        self.name = os.fsdecode(info.name or b"")
        self.cell = c.Cell(info.cell).name.lower()
        self.dtype: np.dtype[np.floating] = np.dtype(c.DataType(info.dataType).name.lower())
        self.saved_type = c.DataType(info.savedType).name.lower()
        self.precision = (
            c.Precision(info.precision).name.lower() if info.precision else self.dtype.name
        )
        self.device = os.fsdecode(options.device or os.environ.get("RNNSHIM_DEVICE") or "cpu")
        self.input_size, self.output_size = info.inputSize, info.outputSize
        self.layers, self.directions = info.layers, info.directions
        self.unapplied = convert.strings(info.unapplied, info.unappliedCount)
        self.skipped = convert.strings(info.skipped, info.skippedCount)
        self.warnings = convert.strings(info.warnings, info.warningCount)
        self._info = info  # for its numbers: the strings end with the model

    def __repr__(self) -> str:
        sizes = f"{self.input_size}->{self.output_size}, {self.layers}x{self.directions}"
        return f"<rnnshim.Model {self.name!r}: {self.cell} {sizes}, {self.dtype}>"

    def run(
        self,
        x: ArrayLike,
        h0: ArrayLike | None = None,
        c0: ArrayLike | None = None,
        *,
        lengths: ArrayLike | None = None,
        batch_first: bool | None = None,
    ) -> Result:
        """Runs whole sequences. The shapes are PyTorch's.

        Args:
            x: (steps, batch, input), (steps, input), (input,), or (steps,) for one input.
            h0: The initial h. The default is the file's own, or else zeros. So is that of c0.
            lengths: Each sequence's steps, in any order. Beyond its end y is 0.
            batch_first: x and y are (batch, steps, width). If the file says so and this is not
                given, there is a warning.
        """
        given = convert.floats("x", x, self.dtype)
        if self.input_size == 1 and given.ndim == 1 and len(given) != 1:
            given = given[:, np.newaxis]
        steps, batch = self._steps_and_batch(given.shape, batch_first)
        h_shape, c_shape = self._state_shapes(batch if given.ndim == 3 else None)
        hx = convert.state("h0", h0, self.dtype, h_shape)
        cx = convert.state("c0", c0, self.dtype, c_shape)
        counts = convert.lengths(lengths, batch)
        result = Result(
            np.empty((*given.shape[:-1], self.output_size), self.dtype),
            np.empty(h_shape, self.dtype),
            None if c_shape is None else np.empty(c_shape, self.dtype),
        )
        if batch:  # PyTorch takes an empty batch, and gives empty results
            args = c.ModelRunArgs(steps=steps, batch=batch, batchFirst=bool(batch_first))
            args.x, args.hx, args.cx, args.lengths = map(address, (given, hx, cx, counts))
            args.y, args.hy, args.cy = map(address, result)
            library().RunModel(self.handle, args)
        return result

    def stream(self, batch: int | None = None) -> Stream:
        """Starts a stream of so many sequences side by side, or of one with no batch axis."""
        if self.device != "cpu":
            raise NotSupportedError(
                f"the model is on {self.device}, want the CPU for a stream; "
                "give run the states of its last result instead"
            )
        count = None if batch is None else convert.c_count("batch", batch)
        return Stream(self, count, *self._state_shapes(count))

    def _steps_and_batch(self, shape: Shape, batch_first: bool | None) -> tuple[int, int]:
        if not 1 <= len(shape) <= 3 or shape[-1] != self.input_size:
            width = self.input_size
            raise BadParameterError(
                f"x has the shape {shape}, want (steps, batch, {width}) or (steps, {width})"
            )
        steps, batch, *_ = *shape[:-1], 1, 1
        if len(shape) == 3 and batch_first:
            steps, batch = batch, steps
        elif len(shape) == 3 and batch_first is None and self._info.batchFirst:
            warnings.warn(
                "the RNN was made with the batch first, but x is read as (steps, batch, input); "
                "pass batch_first",
                ModelWarning,
                stacklevel=3,
            )
        if not steps:
            raise BadParameterError(f"x has the shape {shape}, want at least one step")
        return steps, batch

    def _state_shapes(self, batch: int | None) -> tuple[Shape, Shape | None]:
        axes: Shape = () if self._info.savedAsCell else (self.layers * self.directions,)
        if batch is not None:
            axes += (batch,)
        return (*axes, self._info.hSize), (*axes, self._info.cSize) if self._info.cSize else None
