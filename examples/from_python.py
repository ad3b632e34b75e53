"""Trains an LSTM from Python, through the package's declarations of the C API, with no NumPy.

    python3 examples/from_python.py build/lib/librnnshim.so [MODELFILE]

Two layers with dropout between them, and a readout, learn to repeat their input two steps late.
MODELFILE receives them as safetensors: lstm = nn.LSTM(1, 12, 2) and fc = nn.Linear(12, 1, bias=False).
"""

import ctypes
import os
import random
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import addressof, c_float, c_int64, c_size_t, c_void_p
from pathlib import Path

# In a checkout the package need not be installed.
sys.path.insert(0, str(Path(__file__).parents[1] / "python"))

from rnnshim import declarations as c
from rnnshim.library import Library, Owner, library

STEPS, BATCH, HIDDEN, DELAY = 8, 16, 12, 2
ROWS = STEPS * BATCH
UPDATES, LEARNING_RATE = 400, 1.0

Floats = ctypes.Array[c_float]
Matrix = tuple[c.Address, Floats]  # a tensor descriptor and its data


class Session:
    """The library with a handle. What is created through it is destroyed when `cleanup` ends."""

    def __init__(self, lib: Library, cleanup: ExitStack) -> None:
        self.lib, self.cleanup = lib, cleanup
        self.handle = self.create(lib.Create, lib.Destroy)

    def create(
        self, create: Callable[[c_void_p], None], destroy: Callable[[c.Address], None]
    ) -> c.Address:
        return self.cleanup.enter_context(Owner(create, destroy)).handle

    def sequences(self, width: int) -> c.Address:
        desc = self.create(self.lib.CreateSequenceDescriptor, self.lib.DestroySequenceDescriptor)
        config = c.SequenceConfig(steps=STEPS, batch=BATCH, width=width)
        self.lib.SetSequenceDescriptor(desc, config, None)
        return desc

    def matrix(self, rows: int, cols: int) -> c.Address:
        desc = self.create(self.lib.CreateTensorDescriptor, self.lib.DestroyTensorDescriptor)
        self.lib.SetTensorDescriptor(desc, c.DataType.FLOAT32, 2, (c_int64 * 2)(rows, cols), None)
        return desc

    def multiply(
        self, a: Matrix, b: Matrix, out: Matrix, alpha: float = 1, beta: float = 0, **flags: int
    ) -> None:
        """Computes out = alpha·a·b + beta·out."""
        args = c.MatMulArgs(aDesc=a[0], bDesc=b[0], cDesc=out[0], **flags)
        args.a, args.b, args.c = addressof(a[1]), addressof(b[1]), addressof(out[1])
        self.lib.MatMul(self.handle, alpha, beta, args)


def zeros(count: int) -> Floats:
    return (c_float * count)()


def floats(values: Sequence[float]) -> Floats:
    return (c_float * len(values))(*values)


class Network:
    def __init__(self, session: Session) -> None:
        self.session, lib = session, session.lib
        dropout = session.create(lib.CreateDropoutDescriptor, lib.DestroyDropoutDescriptor)
        lib.SetDropoutDescriptor(dropout, session.handle, c.DropoutConfig(rate=0.1, seed=1))
        self.rnn = session.create(lib.CreateRNNDescriptor, lib.DestroyRNNDescriptor)
        config = c.RNNConfig(cell=c.Cell.LSTM, inputSize=1, hiddenSize=HIDDEN, layers=2)
        lib.SetRNNDescriptor(self.rnn, config, dropout)  # borrowed, so still ours to destroy

        self.x_desc, self.y_desc = session.sequences(1), session.sequences(HIDDEN)
        self.y_desc_2d = session.matrix(ROWS, HIDDEN)
        self.readout_desc = session.matrix(HIDDEN, 1)
        self.out_desc = session.matrix(ROWS, 1)

        weight_bytes, reserve_bytes = c_size_t(), c_size_t()
        lib.GetRNNWeightSize(self.rnn, weight_bytes)
        lib.GetRNNTempSizes(self.rnn, c.Mode.TRAINING, self.x_desc, None, reserve_bytes)
        self.weights = floats([random.uniform(-0.7, 0.7) for _ in range(weight_bytes.value // 4)])
        self.readout = floats([random.uniform(-0.7, 0.7) for _ in range(HIDDEN)])
        self.reserve = zeros(reserve_bytes.value // 4)
        self.y = zeros(ROWS * HIDDEN)
        # For all three calls of a training step. With no workspace, the handle keeps one.
        self.shared = {
            "xDesc": self.x_desc,
            "weightBytes": weight_bytes,
            "reserve": addressof(self.reserve),
            "reserveBytes": reserve_bytes,
        }

    def forward(self, mode: c.Mode, x: Floats) -> Floats:
        session, out = self.session, zeros(ROWS)
        args = c.RNNForwardArgs(yDesc=self.y_desc, weights=addressof(self.weights), **self.shared)
        args.x, args.y = addressof(x), addressof(self.y)
        session.lib.RNNForward(session.handle, self.rnn, mode, args)
        session.multiply(
            (self.y_desc_2d, self.y), (self.readout_desc, self.readout), (self.out_desc, out)
        )
        return out

    def descend(self, x: Floats, dout: Floats) -> None:
        """Takes a step against the gradient of the latest training forward."""
        session, dy, dweights = self.session, zeros(len(self.y)), zeros(len(self.weights))
        y, out = (self.y_desc_2d, self.y), (self.out_desc, dout)
        readout = self.readout_desc, self.readout
        session.multiply(out, readout, (self.y_desc_2d, dy), transposeB=1)
        session.multiply(y, out, readout, alpha=-LEARNING_RATE, beta=1, transposeA=1)
        data = c.RNNBackwardDataArgs(yDesc=self.y_desc, **self.shared)
        data.dy, data.weights = addressof(dy), addressof(self.weights)
        session.lib.RNNBackwardData(session.handle, self.rnn, data)
        sums = c.RNNBackwardWeightsArgs(x=addressof(x), dweights=addressof(dweights), **self.shared)
        session.lib.RNNBackwardWeights(session.handle, self.rnn, sums)
        self.weights = floats(
            [w - LEARNING_RATE * dw for w, dw in zip(self.weights, dweights, strict=True)]
        )

    def save(self, path: str) -> None:
        lib, options = self.session.lib, c.ModelOptions(name=b"lstm")
        weights, size = addressof(self.weights), ctypes.sizeof(self.weights)
        model = self.session.create(
            lambda model: lib.CreateModel(model, self.rnn, weights, size, options), lib.DestroyModel
        )
        readout = c.SaveItem(name=b"fc.weight", rank=2, dims=(1, HIDDEN))
        readout.values = addressof(self.readout)
        lib.SaveModel(model, os.fsencode(path), readout, 1)


def errors(network: Network, mode: c.Mode) -> tuple[Floats, list[float]]:
    """Runs a new batch, and gives it with the error of each output."""
    x = [random.choice((-1.0, 1.0)) for _ in range(ROWS)]  # [steps][batch]
    wanted = [0.0] * (DELAY * BATCH) + x[: -DELAY * BATCH]
    batch = floats(x)
    return batch, [
        got - want for got, want in zip(network.forward(mode, batch), wanted, strict=True)
    ]


def loss(network: Network) -> float:
    return sum(error * error for error in errors(network, c.Mode.INFERENCE)[1]) / ROWS


def main() -> None:
    random.seed(1)
    with ExitStack() as cleanup:
        network = Network(Session(Library(sys.argv[1]) if sys.argv[1:] else library(), cleanup))
        print(f"before training: loss {loss(network):.4f}")
        for _ in range(UPDATES):
            x, wrong = errors(network, c.Mode.TRAINING)
            network.descend(x, floats([error / ROWS for error in wrong]))
        print(f"after training: loss {loss(network):.4f}")
        if len(sys.argv) > 2:
            network.save(sys.argv[2])


if __name__ == "__main__":
    main()
