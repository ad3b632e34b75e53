"""Tensors for the library to fill."""

import collections
import contextlib
import weakref

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

LARGE_BYTES, LINE_BYTES = 16 << 20, 64
MOST_SPARE_BYTES = 256 << 20

# Oldest first. A tensor may end on any thread, and in the middle of any code, so there is no lock:
# each room is taken off by one atomic call before it is looked at.
_spares: collections.deque[NDArray[np.uint8]] = collections.deque()


def empty(elements: int, dtype: torch.dtype) -> Tensor:
    """Gives a large buffer by way of NumPy, which asks for huge pages, and keeps it for the next step.

    The C library would map it anew each time, and clearing its pages takes a tenth of a step.
    """
    size = elements * dtype.itemsize
    if size < LARGE_BYTES:
        return torch.empty(elements, dtype=dtype, device="cpu")
    room = _take_room(size + LINE_BYTES)
    used = room[-room.ctypes.data % LINE_BYTES :][:size]
    weakref.finalize(used, _keep, room).atexit = False  # type: ignore[misc, unused-ignore]
    return torch.from_numpy(used).view(dtype)


def _take_room(size: int) -> NDArray[np.uint8]:
    with contextlib.suppress(IndexError):
        for _ in range(len(_spares)):
            room = _spares.popleft()
            if size <= len(room) <= 2 * size:
                return room
            _spares.append(room)
    # With some to spare, batches of other lengths will fit too, but only a room that is kept has a
    # use for that. Pages that are never touched cost only addresses.
    return np.empty(max(size, min(size + size // 4, MOST_SPARE_BYTES)), np.uint8)


def _keep(room: NDArray[np.uint8]) -> None:
    if len(room) <= MOST_SPARE_BYTES:
        _spares.append(room)
    with contextlib.suppress(IndexError):
        while sum(map(len, _spares.copy())) > MOST_SPARE_BYTES:
            _spares.popleft()
