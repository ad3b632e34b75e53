"""Runs saved RNNs on NumPy arrays. `rnnshim.torch` has modules for PyTorch.

with rnnshim.load("net.safetensors") as model:
    y, h, c = model.run(x)
"""

import importlib
from typing import TYPE_CHECKING

from .errors import (
    BadParameterError,
    ClosedError,
    Error,
    ModelWarning,
    NotSupportedError,
    OutOfMemoryError,
)

if TYPE_CHECKING:
    from .file import ModelFile, load
    from .model import Model, Result
    from .stream import State, Stream

__all__ = [
    "BadParameterError",
    "ClosedError",
    "Error",
    "Model",
    "ModelFile",
    "ModelWarning",
    "NotSupportedError",
    "OutOfMemoryError",
    "Result",
    "State",
    "Stream",
    "load",
]

# These come at first use, so that the driver and the bare C API start without NumPy.
_HOMES = {
    "load": "file",
    "ModelFile": "file",
    "Model": "model",
    "Result": "model",
    "State": "stream",
    "Stream": "stream",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
