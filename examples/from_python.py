"""Trains an LSTM from Python, with nothing but ctypes.

    python3 examples/from_python.py build/lib/librnnshim.so [MODELFILE]

Two layers with dropout between them, and a readout, learn to repeat their input two steps late.
MODELFILE receives them as safetensors: lstm = nn.LSTM(1, 12, 2) and fc = nn.Linear(12, 1, bias=False).
"""

import ctypes
import os
import random
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p

STEPS, BATCH, HIDDEN, DELAY = 8, 16, 12, 2
ROWS = STEPS * BATCH
UPDATES, LEARNING_RATE = 400, 1.0

# From rnnshim.h. Each _INIT macro there sets the size and leaves the rest 0.
FLOAT32, CELL_LSTM = 0, 2
INFERENCE, TRAINING = 0, 1

Floats = ctypes.Array[c_float]
Matrix = tuple[c_void_p, Floats]  # a tensor descriptor and its data


def fields(*groups: tuple[type, str]) -> list[tuple[str, type]]:
    """Lists a struct's fields in the header's order, after the size that each begins with."""
    return [("structSize", c_size_t)] + [
        (name, ctype) for ctype, names in groups for name in names.split()
    ]


class Struct(ctypes.Structure):
    """Sets its own size, as its _INIT macro does, and takes an array for a pointer."""

    def __init__(self, **values: object) -> None:
        super().__init__(structSize=ctypes.sizeof(self))
        for name, value in values.items():
            getattr(self, name)  # ctypes itself would accept a misspelt name
            setattr(
                self, name, ctypes.addressof(value) if isinstance(value, ctypes.Array) else value
            )


SPACES = (
    (c_void_p, "workspace"),
    (c_size_t, "workspaceBytes"),
    (c_void_p, "reserve"),
    (c_size_t, "reserveBytes"),
)


class SequenceConfig(Struct):
    _fields_ = fields(
        (c_int, "dataType layout"),
        (c_int64, "steps batch width"),
        (c_int, "keepPadding"),
        (c_double, "paddingFill"),
        (c_int64, "beams"),
    )


class DropoutConfig(Struct):
    _fields_ = fields(
        (c_double, "rate"),
        (c_uint64, "seed"),
        (c_int, "generator ownStates"),
        (c_void_p, "states"),
        (c_size_t, "statesBytes"),
    )


class RNNConfig(Struct):
    _fields_ = fields(
        (c_int, "cell dataType"),
        (c_int64, "inputSize hiddenSize layers projectionSize"),
        (c_int, "bidirectional skipInput bias weightLayout clip clipNaN"),
        (c_double, "clipMin clipMax"),
    )


class ForwardArgs(Struct):
    _fields_ = fields(
        (c_void_p, "xDesc x yDesc y hDesc hx hy cDesc cx cy weights"),
        (c_size_t, "weightBytes"),
        *SPACES,
        (c_int64, "isPrepared"),
    )


class BackwardDataArgs(Struct):
    _fields_ = fields(
        (c_void_p, "xDesc dx yDesc dy hDesc dhx dhy cDesc dcx dcy weights"),
        (c_size_t, "weightBytes"),
        *SPACES,
    )


class BackwardWeightsArgs(Struct):
    _fields_ = fields(
        (c_void_p, "xDesc x dweights"), (c_size_t, "weightBytes"), (c_int, "accumulate"), *SPACES
    )


class MatMulArgs(Struct):
    _fields_ = fields((c_void_p, "aDesc a bDesc b cDesc c"), (c_int, "transposeA transposeB"))


class ModelOptions(Struct):
    _fields_ = fields((c_char_p, "name device"), (c_int, "dataType threads"), (c_int64, "relu"))


class SaveItem(Struct):
    _fields_ = fields(
        (c_char_p, "name"),
        (c_void_p, "values"),
        (c_int, "element rank"),
        (c_int64 * 8, "dims"),
        (c_void_p, "model file"),
    )


class Library:
    """The library with a handle. What is created through it is destroyed when `cleanup` ends."""

    def __init__(self, path: str, cleanup: ExitStack) -> None:
        self.dll = ctypes.CDLL(path)
        self.dll.rnnshimGetLastErrorMessage.restype = ctypes.c_char_p
        self.cleanup = cleanup
        self.handle = self.create("")

    def call(self, name: str, *args: object) -> None:
        if getattr(self.dll, "rnnshim" + name)(*args) != 0:
            raise RuntimeError(self.dll.rnnshimGetLastErrorMessage().decode())

    def create(self, kind: str, *args: object) -> c_void_p:
        # A handle has 64 bits. As a bare Python int, ctypes would pass only 32 of them.
        created = c_void_p()
        self.call("Create" + kind, byref(created), *args)
        self.cleanup.callback(self.call, "Destroy" + kind, created)
        return created

    def sequences(self, width: int) -> c_void_p:
        desc = self.create("SequenceDescriptor")
        self.call(
            "SetSequenceDescriptor",
            desc,
            byref(SequenceConfig(steps=STEPS, batch=BATCH, width=width)),
            None,
        )
        return desc

    def matrix(self, rows: int, cols: int) -> c_void_p:
        desc = self.create("TensorDescriptor")
        self.call("SetTensorDescriptor", desc, FLOAT32, 2, (c_int64 * 2)(rows, cols), None)
        return desc

    def multiply(
        self, a: Matrix, b: Matrix, c: Matrix, alpha: float = 1, beta: float = 0, **transposes: int
    ) -> None:
        """Computes c = alpha·a·b + beta·c."""
        args = MatMulArgs(aDesc=a[0], a=a[1], bDesc=b[0], b=b[1], cDesc=c[0], c=c[1], **transposes)
        self.call("MatMul", self.handle, c_double(alpha), c_double(beta), byref(args))


def zeros(count: int) -> Floats:
    return (c_float * count)()


def floats(values: Sequence[float]) -> Floats:
    return (c_float * len(values))(*values)


class Network:
    def __init__(self, lib: Library) -> None:
        self.lib = lib
        dropout = lib.create("DropoutDescriptor")
        lib.call(
            "SetDropoutDescriptor", dropout, lib.handle, byref(DropoutConfig(rate=0.1, seed=1))
        )
        self.rnn = lib.create("RNNDescriptor")
        config = RNNConfig(cell=CELL_LSTM, inputSize=1, hiddenSize=HIDDEN, layers=2)
        lib.call(
            "SetRNNDescriptor", self.rnn, byref(config), dropout
        )  # borrowed, so still ours to destroy

        self.x_desc, self.y_desc = lib.sequences(1), lib.sequences(HIDDEN)
        self.y_desc_2d = lib.matrix(ROWS, HIDDEN)
        self.readout_desc = lib.matrix(HIDDEN, 1)
        self.out_desc = lib.matrix(ROWS, 1)

        weight_bytes, reserve_bytes = c_size_t(), c_size_t()
        lib.call("GetRNNWeightSize", self.rnn, byref(weight_bytes))
        lib.call("GetRNNTempSizes", self.rnn, TRAINING, self.x_desc, None, byref(reserve_bytes))
        self.weights = floats([random.uniform(-0.7, 0.7) for _ in range(weight_bytes.value // 4)])
        self.readout = floats([random.uniform(-0.7, 0.7) for _ in range(HIDDEN)])
        self.reserve = zeros(reserve_bytes.value // 4)
        self.y = zeros(ROWS * HIDDEN)
        # For all three calls of a training step. With no workspace, the handle keeps one.
        self.shared = {
            "xDesc": self.x_desc,
            "weightBytes": weight_bytes,
            "reserve": self.reserve,
            "reserveBytes": reserve_bytes,
        }

    def forward(self, mode: int, x: Floats) -> Floats:
        lib, out = self.lib, zeros(ROWS)
        args = ForwardArgs(x=x, yDesc=self.y_desc, y=self.y, weights=self.weights, **self.shared)
        lib.call("RNNForward", lib.handle, self.rnn, mode, byref(args))
        lib.multiply(
            (self.y_desc_2d, self.y), (self.readout_desc, self.readout), (self.out_desc, out)
        )
        return out

    def descend(self, x: Floats, dout: Floats) -> None:
        """Takes a step against the gradient of the latest training forward."""
        lib, dy, dweights = self.lib, zeros(len(self.y)), zeros(len(self.weights))
        y, out = (self.y_desc_2d, self.y), (self.out_desc, dout)
        readout = self.readout_desc, self.readout
        lib.multiply(out, readout, (self.y_desc_2d, dy), transposeB=1)
        lib.multiply(y, out, readout, alpha=-LEARNING_RATE, beta=1, transposeA=1)
        data = BackwardDataArgs(yDesc=self.y_desc, dy=dy, weights=self.weights, **self.shared)
        lib.call("RNNBackwardData", lib.handle, self.rnn, byref(data))
        weights = BackwardWeightsArgs(x=x, dweights=dweights, **self.shared)
        lib.call("RNNBackwardWeights", lib.handle, self.rnn, byref(weights))
        self.weights = floats(
            [w - LEARNING_RATE * dw for w, dw in zip(self.weights, dweights, strict=True)]
        )

    def save(self, path: str) -> None:
        options, size = ModelOptions(name=b"lstm"), c_size_t(ctypes.sizeof(self.weights))
        model = self.lib.create("Model", self.rnn, self.weights, size, byref(options))
        readout = SaveItem(name=b"fc.weight", values=self.readout, rank=2, dims=(1, HIDDEN))
        self.lib.call("SaveModel", model, os.fsencode(path), byref(readout), c_int64(1))


def errors(network: Network, mode: int) -> tuple[Floats, list[float]]:
    """Runs a new batch, and gives it with the error of each output."""
    x = [random.choice((-1.0, 1.0)) for _ in range(ROWS)]  # [steps][batch]
    wanted = [0.0] * (DELAY * BATCH) + x[: -DELAY * BATCH]
    batch = floats(x)
    return batch, [
        got - want for got, want in zip(network.forward(mode, batch), wanted, strict=True)
    ]


def loss(network: Network) -> float:
    return sum(error * error for error in errors(network, INFERENCE)[1]) / ROWS


def main() -> None:
    random.seed(1)
    with ExitStack() as cleanup:
        network = Network(Library(sys.argv[1] if len(sys.argv) > 1 else "librnnshim.so.0", cleanup))
        print(f"before training: loss {loss(network):.4f}")
        for _ in range(UPDATES):
            x, wrong = errors(network, TRAINING)
            network.descend(x, floats([error / ROWS for error in wrong]))
        print(f"after training: loss {loss(network):.4f}")
        if len(sys.argv) > 2:
            network.save(sys.argv[2])


if __name__ == "__main__":
    main()
