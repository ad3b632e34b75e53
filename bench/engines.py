"""Times one engine on a file of shapes, and prints the median seconds of each.

Usage: engines.py ENGINE SHAPES THREADS SECONDS, where ENGINE is pytorch or onnxruntime, either with
-int8 for its dynamic quantisation, or the path of a libcudnn.so.9 that takes host pointers, for
dropout. Each imports only its own runtime, so that no other's threads are about.
"""

import ctypes
import logging
import math
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from shapes import GATES, Shape, read_shapes

Run = Callable[[], object]
Attributes = dict[str, int | float | str | list[str] | list[float]]
DROPOUT_RATE = 0.3
# No two matrices may be equal, or ONNX Runtime takes a stack up to twice as fast as a real one.
RANDOM = np.random.default_rng(1)


def noise(*dims: int, scale: float = 0.04) -> NDArray[np.float32]:
    return RANDOM.uniform(-scale, scale, dims).astype(np.float32)


def pytorch(s: Shape, threads: int, int8: bool = False) -> Run:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(s.trains)
    x = torch.randn(s.steps, s.batch, s.input, requires_grad=s.trains)
    if s.mode == "dropout":
        return lambda: torch.nn.functional.dropout(x, DROPOUT_RATE)
    kind = {"tanh": torch.nn.RNN, "gru": torch.nn.GRU, "lstm": torch.nn.LSTM}[s.cell]
    net = kind(s.input, s.hidden, s.layers, bidirectional=s.directions == 2)
    if int8:
        warnings.simplefilter("ignore")  # it is deprecated, with no successor for RNNs
        net = torch.ao.quantization.quantize_dynamic(torch.nn.Sequential(net), {kind})[0]
    dy = torch.randn(s.steps, s.batch, s.width)

    def train() -> None:
        x.grad = None  # or it would be added to, where the others overwrite it
        net(x)[0].backward(dy)

    return train if s.trains else (lambda: net(x))


def onnxruntime(
    s: Shape,
    threads: int,
    variant: Attributes | None = None,
    peepholes: bool = False,
    int8: bool = False,
) -> Run | None:
    if s.mode != "infer":
        return None
    import onnxruntime as ort
    from onnx import TensorProto, helper, numpy_helper

    op, rows = {"tanh": "RNN", "gru": "GRU", "lstm": "LSTM"}[s.cell], GATES[s.cell] * s.hidden
    direction = ["forward", "bidirectional"][s.directions - 1]
    options: Attributes = {"hidden_size": s.hidden, "direction": direction}
    if s.cell == "gru":
        options["linear_before_reset"] = 1
    options |= variant or {}
    nodes, constants = [], [numpy_helper.from_array(np.array([0, 0, -1], np.int64), "flat")]
    for i in range(s.layers):
        weights = {
            f"w{i}": noise(s.directions, rows, s.width if i else s.input),
            f"r{i}": noise(s.directions, rows, s.hidden),
            f"b{i}": noise(s.directions, 2 * rows),
        }
        # The others start from a state too. Without one, a plain RNN's first step leaves out R.
        states = "hc" if s.cell == "lstm" else "h"
        extras = {f"{name}{i}": noise(s.directions, s.batch, s.hidden) for name in states}
        if peepholes:
            extras[f"p{i}"] = noise(s.directions, 3 * s.hidden)
        inputs = [f"x{i}", *weights, "", *extras]  # the gap is for lengths
        constants += [numpy_helper.from_array(v, name) for name, v in (weights | extras).items()]
        nodes.append(helper.make_node(op, inputs, [f"y{i}"], **options))
        if i + 1 < s.layers:
            nodes.append(helper.make_node("Transpose", [f"y{i}"], [f"t{i}"], perm=[0, 2, 1, 3]))
            nodes.append(helper.make_node("Reshape", [f"t{i}", "flat"], [f"x{i + 1}"]))
    x = helper.make_tensor_value_info("x0", TensorProto.FLOAT, [s.steps, s.batch, s.input])
    y = helper.make_tensor_value_info(f"y{s.layers - 1}", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, s.name, [x], [y], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    settings = ort.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = threads, 3
    saved = quantized(model.SerializeToString()) if int8 else model.SerializeToString()
    session = ort.InferenceSession(saved, settings, ["CPUExecutionProvider"])
    # As for rnnshim, the buffers are made and described once.
    given = ort.OrtValue.ortvalue_from_numpy(noise(s.steps, s.batch, s.input, scale=1))
    result = ort.OrtValue.ortvalue_from_numpy(noise(s.steps, s.directions, s.batch, s.hidden))
    buffers = session.io_binding()
    buffers.bind_ortvalue_input(x.name, given)
    buffers.bind_ortvalue_output(y.name, result)
    return lambda: (session.run_with_iobinding(buffers), given, result)  # which keeps them alive


def quantized(model: bytes) -> bytes:
    """Gives an ONNX model with its LSTMs dynamically quantised, by ONNX Runtime's defaults."""
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # advice about steps that a lone LSTM does not need
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        given.write_bytes(model)
        quantize_dynamic(given, result)
        if b"DynamicQuantizeLSTM" not in result.read_bytes():
            sys.exit("ONNX Runtime left the LSTM as it was")
        return result.read_bytes()


def ints(*values: int) -> ctypes.Array[ctypes.c_int]:
    return (ctypes.c_int * len(values))(*values)


def pointer(*dims: int, scale: float = 0.04) -> ctypes.c_void_p:
    """Points at new noise, which the pointer keeps alive."""
    return noise(*dims, scale=scale).ctypes.data_as(ctypes.c_void_p)


class CuDNN:
    """Drives the dropout calls of cuDNN 9."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.handle = self.create("")

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, "cudnn" + name)(*arguments):
            sys.exit(f"cudnn{name} returned {status}")

    def create(self, kind: str) -> ctypes.c_void_p:
        self.call("Create" + kind, ctypes.byref(out := ctypes.c_void_p()))
        return out

    def tensor(self, a: int, b: int, c: int) -> ctypes.c_void_p:
        tensor = self.create("TensorDescriptor")
        self.call("SetTensorNdDescriptor", tensor, 0, 3, ints(a, b, c), ints(b * c, c, 1))
        return tensor

    def dropout(self, s: Shape) -> Run:
        dims = (s.steps, s.batch, s.input)
        dropout, tensor = self.create("DropoutDescriptor"), self.tensor(*dims)
        states_size, mask_size = ctypes.c_size_t(), ctypes.c_size_t()
        self.call("DropoutGetStatesSize", self.handle, ctypes.byref(states_size))
        self.call("DropoutGetReserveSpaceSize", tensor, ctypes.byref(mask_size))
        self.states = pointer(states_size.value)
        settings = (ctypes.c_float(DROPOUT_RATE), self.states, states_size, ctypes.c_uint64(1))
        self.call("SetDropoutDescriptor", dropout, self.handle, *settings)
        data = (tensor, pointer(*dims), tensor, pointer(*dims), pointer(mask_size.value), mask_size)
        return lambda: self.call("DropoutForward", self.handle, dropout, *data)


def build(engine: str, s: Shape, threads: int) -> Run | None:
    if engine == "pytorch":
        return pytorch(s, threads)
    if engine == "onnxruntime":
        return onnxruntime(s, threads)
    if engine == "pytorch-int8":
        return pytorch(s, threads, int8=True) if s.mode == "infer" and s.cell != "tanh" else None
    if engine == "onnxruntime-int8":
        return onnxruntime(s, threads, int8=True) if s.cell == "lstm" else None
    return CuDNN(engine).dropout(s)


def median_seconds(run: Run, budget: float) -> float:
    for _ in range(2):  # outside the budget, which an engine that compiles would use up
        run()
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    engine, shapes, threads, seconds = sys.argv[1:]
    for s in read_shapes(Path(shapes)):
        run = build(engine, s, int(threads))
        print(median_seconds(run, float(seconds)) if run else math.inf)


if __name__ == "__main__":
    main()
