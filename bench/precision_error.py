"""Measures what reduced weights cost an LSTM in accuracy, here and in ONNX Runtime, as a table.

The model is a safetensors file with one LSTM, of one layer and one direction, under PyTorch's
names. The input is (steps, batch, input). Errors are those of y from a zero state, against
PyTorch in float64. ONNX Runtime's bytes are those of its graph's constants.
"""

import argparse
import logging
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from rounds import print_row
from safetensors.numpy import load_file

Floats = NDArray[np.float32]
PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
QUANTISERS = {
    "int8, its defaults": {},
    "int8, `per_channel`": {"per_channel": True},
    "int8, `per_channel` and `reduce_range`": {"per_channel": True, "reduce_range": True},
}


class Result(NamedTuple):
    engine: str
    weights: str
    size: int
    y: Floats


def read_lstm(path: Path) -> dict[str, Floats]:
    tensors, lstm = load_file(path), {}
    for part in PARTS:
        names = [name for name in tensors if part in name]
        if len(names) != 1:
            raise SystemExit(f"{path} has {len(names)} tensors named like {part}, want 1")
        lstm[part] = tensors[names[0]].astype(np.float32)
    return lstm


def exact(lstm: dict[str, Floats], x: Floats) -> NDArray[np.float64]:
    net = torch.nn.LSTM(x.shape[-1], lstm["weight_hh"].shape[1], dtype=torch.float64)
    net.load_state_dict({f"{part}_l0": torch.from_numpy(w) for part, w in lstm.items()})
    return np.asarray(net(torch.from_numpy(x).double())[0].detach(), np.float64)


def ours(args: argparse.Namespace, folder: Path) -> Iterator[Result]:
    for precision in ("float32", "float16", "bfloat16", "int8"):
        options = ["--precision", precision, "--verify", "-o", folder / "y.npy"]
        command = [args.driver, "run", args.model, args.input, *options]
        notes = subprocess.run(command, check=True, stderr=subprocess.PIPE, text=True).stderr
        size = int(re.findall(r"the weights take (\d+) bytes", notes)[0])
        yield Result("rnnshim", precision, size, np.load(folder / "y.npy"))


def as_onnx(lstm: dict[str, Floats], x: Floats) -> onnx.ModelProto:
    def in_onnx_order(part: str) -> Floats:
        i, f, g, o = np.split(lstm[part], 4)
        return np.concatenate([i, o, f, g])[None]

    w, r, input_bias, recurrent_bias = map(in_onnx_order, PARTS)
    weights = {"w": w, "r": r, "b": np.concatenate([input_bias, recurrent_bias], axis=1)}
    graph = helper.make_graph(
        [helper.make_node("LSTM", ["x", *weights], ["y"], hidden_size=r.shape[-1])],
        "lstm",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x.shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)


def theirs(lstm: dict[str, Floats], x: Floats, folder: Path) -> Iterator[Result]:
    def run(weights: str, path: Path, operator: str) -> Result:
        graph = onnx.load(path).graph
        if [node.op_type for node in graph.node] != [operator]:
            raise SystemExit(f"ONNX Runtime's graph for {weights} is not a lone {operator}")
        size = sum(numpy_helper.to_array(constant).nbytes for constant in graph.initializer)
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        y = session.run(None, {"x": x})[0][:, 0]
        return Result(f"ONNX Runtime {onnxruntime.__version__}", weights, size, y)

    logging.disable(logging.WARNING)  # advice about steps that a lone LSTM does not need
    given, reduced = folder / "float.onnx", folder / "int8.onnx"
    onnx.save(as_onnx(lstm, x), given)
    yield run("float32", given, "LSTM")
    for name, options in QUANTISERS.items():
        quantize_dynamic(given, reduced, **options)
        yield run(name, reduced, "DynamicQuantizeLSTM")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", required=True, help="the rnnshim program")
    parser.add_argument("model", type=Path)
    parser.add_argument("input", type=Path, help="a .npy file")
    args = parser.parse_args()
    lstm, x = read_lstm(args.model), np.load(args.input).astype(np.float32)
    want = exact(lstm, x)
    headings = ["Engine", "Weights", "Bytes", "Largest error", "RMS error"]
    print_row(headings)
    print_row(["---"] * len(headings))
    with tempfile.TemporaryDirectory() as folder:
        for result in [*ours(args, Path(folder)), *theirs(lstm, x, Path(folder))]:
            error = np.abs(result.y - want)
            errors = [f"{error.max():.2e}", f"{np.sqrt(np.mean(error**2)):.2e}"]
            print_row([result.engine, result.weights, f"{result.size:,}", *errors])


if __name__ == "__main__":
    main()
