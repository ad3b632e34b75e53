"""Opening a model's file."""

import ctypes
import os
import warnings
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _convert as convert
from . import declarations as c
from .errors import BadParameterError, ModelWarning, NotSupportedError
from .library import Owner, library
from .model import Model

Source = str | os.PathLike[str] | bytes
Precision = Literal["float32", "float16", "bfloat16", "int8"]

_PRECISIONS = {"float32": c.Precision.FULL} | {p.name.lower(): p for p in c.Precision if p}
_DATA_TYPES = {"float32": c.DataType.FLOAT32, "float64": c.DataType.FLOAT64}


class ModelFile(Owner):
    """An open file, given by its path or its content.

    `rnns` and `tensors` are the names of what it holds.
    """

    def __init__(self, source: Source) -> None:
        lib = library()

        def create(file: ctypes.c_void_p) -> None:
            if isinstance(source, bytes):
                content = ctypes.cast(ctypes.c_char_p(source), ctypes.c_void_p)
                lib.OpenModelFileFromMemory(file, content, len(source))
            else:
                lib.OpenModelFile(file, convert.c_string("the path", source))

        super().__init__(create, lib.DestroyModelFile)
        lib.GetModelFileInfo(self.handle, info := c.ModelFileInfo())
        self.rnns = convert.strings(info.rnns, info.rnnCount)
        self.tensors = convert.strings(info.tensors, info.tensorCount)

    def read(self, name: str) -> NDArray[np.float32 | np.float64 | np.int64]:
        """Reads a tensor: float64 as it is, other floats as float32, integers and bool as int64."""
        lib, encoded, info = library(), convert.c_string("the name", name), c.FileTensorInfo()
        lib.GetFileTensorInfo(self.handle, encoded, info)
        if info.rank > len(info.dims):
            raise NotSupportedError(f"{name} has {info.rank} axes, want at most {len(info.dims)}")
        element = c.Element.FLOAT32 if b"float" in info.type else c.Element.INT64
        if info.type == b"float64":
            element = c.Element.FLOAT64
        values = np.empty(info.dims[: info.rank], element.name.lower())
        lib.ReadFileTensor(self.handle, encoded, element, values.ctypes.data, values.nbytes)
        return values

    def load(
        self,
        *,
        rnn: str | None = None,
        relu: bool = False,
        precision: Precision | None = None,
        dtype: DTypeLike | None = None,
        threads: int = 0,
        device: str | None = None,
    ) -> Model:
        """Is `rnnshim.load`. The model outlives the file."""
        return _warned(self._load(rnn, relu, precision, dtype, threads, device))

    def _load(
        self,
        rnn: str | None,
        relu: bool,
        precision: Precision | None,
        dtype: DTypeLike | None,
        threads: int,
        device: str | None,
    ) -> Model:
        if precision is not None and precision not in _PRECISIONS:
            raise BadParameterError(f"precision is {precision!r}, want {', '.join(_PRECISIONS)}")
        type_name = "float32" if dtype is None else np.dtype(dtype).name
        if type_name not in _DATA_TYPES:
            raise BadParameterError(f"dtype is {type_name}, want float32 or float64")
        if precision is not None and type_name == "float64":
            raise BadParameterError(f"dtype is float64, want float32 for {precision} weights")
        options = c.ModelOptions(
            name=convert.c_string("rnn", rnn),
            device=convert.c_string("device", device),
            dataType=_DATA_TYPES[type_name],
            threads=convert.c_count("threads", threads),
            relu=bool(relu),
            precision=_PRECISIONS[precision or "float32"],
        )
        model = Model(self.handle, options)
        if dtype is None and precision is None and model.saved_type == "float64":
            model.close()  # only a loaded model tells its file's type
            options.dataType = c.DataType.FLOAT64
            model = Model(self.handle, options)
        return model


def load(
    source: Source,
    *,
    rnn: str | None = None,
    relu: bool = False,
    precision: Precision | None = None,
    dtype: DTypeLike | None = None,
    threads: int = 0,
    device: str | None = None,
) -> Model:
    """Loads the RNN in an ONNX or PyTorch file, given by its path or its content.

    Args:
        rnn: Chooses among several, by a module's path or a node's name.
        relu: The nn.RNN was made with nonlinearity="relu", which a state dict does not say.
        precision: How many bits are kept of each element of a matrix. The default is all.
        dtype: float32 or float64. The default is float32, unless the file has float64 and no
            precision is given.
        threads: The most to use. The default is RNNSHIM_THREADS, or else every CPU.
        device: "cpu", "cuda" or "cuda:N". The default is RNNSHIM_DEVICE, or else the CPU.
    """
    with ModelFile(source) as file:
        return _warned(file._load(rnn, relu, precision, dtype, threads, device))


def _warned(model: Model) -> Model:
    for warning in model.warnings:
        warnings.warn(warning, ModelWarning, stacklevel=3)
    return model
