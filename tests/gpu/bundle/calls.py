"""Calls any libcudnn.so.9 as a C program would, on memory from the CUDA driver."""

import ctypes
import random
import struct
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from enum import IntEnum
from typing import NamedTuple

from shapes import Shape

Algorithm = IntEnum(
    "Algorithm", "STANDARD PERSIST_STATIC PERSIST_DYNAMIC PERSIST_STATIC_SMALL_H", start=0
)
Math = IntEnum("Math", "DEFAULT TENSOR_OP ALLOW_CONVERSION FMA", start=0)
CELLS = {"tanh": 1, "lstm": 2, "gru": 3}
FLOAT, DOUBLE_BIAS, LINEAR_INPUT, PACKED, ADD_GRADIENTS = 0, 2, 0, 1, 0


class Element(NamedTuple):
    data_type: int  # a cudnnDataType_t
    format: str  # as struct has it


FLOAT32, FLOAT16 = Element(FLOAT, "f"), Element(2, "e")


class CallError(Exception):
    pass


class Library:
    def __init__(self, path: str, prefix: str) -> None:
        self.library, self.prefix = ctypes.CDLL(path), prefix

    def bind(self, name: str, *arguments: object) -> Callable[[], None]:
        function = getattr(self.library, self.prefix + name)

        def call() -> None:
            if status := function(*arguments):
                raise CallError(f"{self.prefix}{name} returned {status}")

        return call

    def call(self, name: str, *arguments: object) -> None:
        self.bind(name, *arguments)()


def ints(*values: int) -> "ctypes.Array[c_int]":
    return (c_int * len(values))(*values)


class GPU(Library):
    """The first GPU, whose primary context is made current."""

    def __init__(self) -> None:
        super().__init__("libcuda.so.1", "cu")
        self.call("Init", 0)
        self.call("DevicePrimaryCtxRetain", byref(context := c_void_p()), 0)
        self.call("CtxSetCurrent", context)
        self.wait = self.bind("CtxSynchronize")

    def allocate(self, kept: ExitStack, size: int) -> c_void_p:
        self.call("MemAlloc_v2", byref(block := c_void_p()), c_size_t(max(size, 1)))
        kept.callback(self.call, "MemFree_v2", block)
        return block

    def upload(self, kept: ExitStack, data: bytes) -> c_void_p:
        block = self.allocate(kept, len(data))
        self.call("Memcpy", block, data, c_size_t(len(data)))
        return block

    def noise(self, kept: ExitStack, element: Element, size: int, scale: float) -> c_void_p:
        source, period = random.Random(1), 4099  # a prime, so that no two rows are alike
        values = [source.uniform(-scale, scale) for _ in range(period)]
        tile = struct.pack(f"{period}{element.format}", *values)
        return self.upload(kept, (tile * (size // len(tile) + 1))[:size])


class CuDNN(Library):
    def __init__(self, path: str, gpu: GPU) -> None:
        super().__init__(path, "cudnn")
        self.gpu, self.handle = gpu, c_void_p()
        self.call("Create", byref(self.handle))

    def create(self, kept: ExitStack, kind: str) -> c_void_p:
        self.call(f"Create{kind}Descriptor", byref(made := c_void_p()))
        kept.callback(self.call, f"Destroy{kind}Descriptor", made)
        return made

    def describe(
        self, kept: ExitStack, s: Shape, element: Element, algorithm: Algorithm, math: Math
    ) -> c_void_p:
        dropout, rnn = self.create(kept, "Dropout"), self.create(kept, "RNN")
        no_states = (None, c_size_t(0), c_uint64(0))
        self.call("SetDropoutDescriptor", dropout, self.handle, c_float(0), *no_states)
        modes = (algorithm, CELLS[s.cell], DOUBLE_BIAS, s.directions - 1, LINEAR_INPUT)
        types, sizes = (element.data_type, FLOAT, math), (s.input, s.hidden, s.hidden, s.layers)
        self.call("SetRNNDescriptor_v8", rnn, *modes, *types, *sizes, dropout, 0)
        if algorithm == Algorithm.PERSIST_DYNAMIC:
            self.call("BuildRNNDynamic", self.handle, rnn, s.batch)
        return rnn

    def rnn(
        self, kept: ExitStack, s: Shape, element: Element, algorithm: Algorithm, math: Math
    ) -> list[Callable[[], None]]:
        """Gives the calls of one pass. What they need lasts until kept is closed."""
        gpu, start = self.gpu, (self.handle, self.describe(kept, s, element, algorithm, math))
        lengths = ints(*[s.steps] * s.batch)

        def sequences(width: int) -> tuple[c_void_p, c_void_p, c_void_p]:
            """Gives a descriptor, values and gradients."""
            desc, shape = self.create(kept, "RNNData"), (s.steps, s.batch, width)
            self.call(
                "SetRNNDataDescriptor", desc, element.data_type, PACKED, *shape, lengths, None
            )
            size = s.steps * s.batch * width * struct.calcsize(element.format)
            return desc, gpu.noise(kept, element, size, 1), gpu.noise(kept, element, size, 1)

        (x_desc, x, dx), (y_desc, y, dy) = sequences(s.input), sequences(s.width)
        state = self.create(kept, "Tensor")
        dims = ints(s.layers * s.directions, s.batch, s.hidden)
        strides = ints(s.batch * s.hidden, s.hidden, 1)
        self.call("SetTensorNdDescriptor", state, element.data_type, 3, dims, strides)

        size, work, reserve = c_size_t(), c_size_t(), c_size_t()
        self.call("GetRNNWeightSpaceSize", *start, byref(size))
        self.call("GetRNNTempSpaceSizes", *start, s.trains, x_desc, byref(work), byref(reserve))
        w, dw = (gpu.noise(kept, element, size.value, 0.04) for _ in range(2))
        reserved = gpu.allocate(kept, reserve.value) if s.trains else None
        spaces = (work, gpu.allocate(kept, work.value), reserve, reserved)
        on_gpu = gpu.upload(kept, bytes(lengths))

        def bind(name: str, *operands: object) -> Callable[[], None]:
            return self.bind(name, *start, *operands, *spaces)

        states, back = (state, None, None) * 2, (state, None, None, None) * 2
        calls = [
            bind("RNNForward", s.trains, on_gpu, x_desc, x, y_desc, y, *states, size, w),
            bind("RNNBackwardData_v8", on_gpu, y_desc, y, dy, x_desc, dx, *back, size, w),
            bind(
                "RNNBackwardWeights_v8",
                *(ADD_GRADIENTS, on_gpu, x_desc, x, state, None, y_desc, y, size, dw),
            ),
        ]
        return calls if s.trains else calls[:1]
