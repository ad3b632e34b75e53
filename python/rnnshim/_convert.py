"""Checks of values on their way to C, where ctypes would cut them short or wrap them unseen."""

import ctypes
import operator
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import BadParameterError

Floats = NDArray[np.floating]
Shape = tuple[int, ...]


def c_string(name: str, text: str | os.PathLike[str] | None) -> bytes | None:
    if text is None:
        return None
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise BadParameterError(f"{name} is {text!r}, want no null character")
    return encoded


def c_count(name: str, value: int) -> int:
    count = operator.index(value)
    if not 0 <= count < 2**31:
        raise BadParameterError(f"{name} is {count}, want 0 to {2**31 - 1}")
    return count


def strings(array: "ctypes._Pointer[ctypes.c_char_p]", count: int) -> tuple[str, ...]:
    return tuple(os.fsdecode(array[index]) for index in range(count))


def floats(name: str, values: ArrayLike, dtype: np.dtype[np.floating]) -> Floats:
    """Gives a dense array of a type, which is the caller's own if that will do."""
    array = np.asarray(values)
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise BadParameterError(f"{name} has the type {array.dtype}, want real numbers")
    return array.astype(dtype, order="C")


def state(
    name: str, values: ArrayLike | None, dtype: np.dtype[np.floating], shape: Shape | None
) -> Floats | None:
    """Takes the shape with or without its axes of length 1, which leave the elements' order alone."""
    if values is None:
        return None
    if shape is None:
        raise BadParameterError(f"{name} is given, but only an LSTM has a c")
    array = floats(name, values, dtype)
    if _squeezed(array.shape) != _squeezed(shape):
        raise BadParameterError(f"{name} has the shape {array.shape}, want {shape}")
    return array


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [length for length in shape if length != 1]


def lengths(values: ArrayLike | None, batch: int) -> NDArray[np.int64] | None:
    if values is None:
        return None
    array = np.atleast_1d(values)
    if array.shape != (batch,):
        raise BadParameterError(f"lengths has the shape {array.shape}, want ({batch},)")
    if batch and array.dtype.kind not in "iu":
        raise BadParameterError(f"lengths has the type {array.dtype}, want integers")
    return array.astype(np.int64, order="C")


def address(array: NDArray[np.generic] | None) -> int | None:
    return None if array is None else array.ctypes.data
