"""Feeding a model its input as it arrives."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from ._convert import Floats, Shape, address
from .errors import BadParameterError
from .library import Owner, library

if TYPE_CHECKING:
    from .model import Model


class State(NamedTuple):
    """Only an LSTM has c."""

    h: Floats
    c: Floats | None


class Stream(Owner):
    """Keeps a model's states from one step to the next. It comes from `Model.stream`."""

    def __init__(
        self, model: "Model", batch: int | None, h_shape: Shape, c_shape: Shape | None
    ) -> None:
        lib, count = library(), 1 if batch is None else batch
        super().__init__(
            lambda stepper: lib.CreateModelStepper(stepper, model.handle, count), lib.DestroyStepper
        )
        self._model = model  # whose weights the stepper borrows
        self._step_shape = (model.input_size,) if batch is None else (batch, model.input_size)
        self._h_shape, self._c_shape = h_shape, c_shape

    def step(self, x: ArrayLike) -> Floats:
        """Takes a step on x, which is (batch, input) or (input,), and gives y.

        With one more axis in front, it takes that many steps.
        """
        model, one = self._model, self._step_shape
        given = convert.floats("x", x, model.dtype)
        shape = given.shape
        if shape != one and shape[1:] != one:
            raise BadParameterError(f"x has the shape {shape}, want {one}, or steps of that")
        y = np.empty((*shape[:-1], model.output_size), model.dtype)
        library().Step(self.handle, 1 if shape == one else shape[0], address(given), address(y))
        return y

    def state(self) -> State:
        """Gives a copy of the states."""
        dtype = self._model.dtype
        c = None if self._c_shape is None else np.empty(self._c_shape, dtype)
        saved = State(np.empty(self._h_shape, dtype), c)
        library().SaveStepper(self.handle, address(saved.h), address(saved.c))
        return saved

    def reset(self, h: ArrayLike | None = None, c: ArrayLike | None = None) -> None:
        """Replaces the states. One that is not given becomes what the stream started from."""
        new_h = convert.state("h", h, self._model.dtype, self._h_shape)
        new_c = convert.state("c", c, self._model.dtype, self._c_shape)
        library().ResetStepper(self.handle)
        if new_h is not None or new_c is not None:
            first = self.state()
            new_h, new_c = first.h if new_h is None else new_h, first.c if new_c is None else new_c
            library().RestoreStepper(self.handle, address(new_h), address(new_c))
