"""Writes onnx.zip: small ONNX models, and what ONNX Runtime or PyTorch computes for them.

The committed file came from PyTorch 2.10.0, onnx 1.21.0, ONNX Runtime 1.24.2 and onnxscript 0.7.2.
(onnxscript 0.5.6 unrolls an RNN.)

    whole/NAME.onnx    one RNN, which takes the x of NAME.json to its y
    apart/NAME.onnx    two nodes that are not the layers of one RNN
    refused/NAME.onnx  a node that cannot be run
    external/          whole/script_lstm.onnx, with its weights in a file beside it
"""

import json
import math
import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray

STEPS, BATCH, INPUT, HIDDEN = 3, 2, 2, 3
X = np.random.default_rng(0).normal(size=(STEPS, BATCH, INPUT)).astype(np.float32)
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}

files: dict[str, bytes] = {}


def weights(name: str, *shape: int) -> str:
    """Gives a Constant node, whose numbers follow from its name and are exact in float16."""
    numbers = (
        np.random.default_rng(zlib.crc32(name.encode())).integers(-64, 64, math.prod(shape)) / 64
    )
    return f"{name} = Constant <value = float{list(shape)} {{{', '.join(map(str, numbers))}}}> ()\n"


def layer(
    y: str,
    x: str,
    width: int = INPUT,
    cell: str = "LSTM",
    settings: str = "",
    rest: str | None = None,
) -> str:
    """Gives a node with its W, R and B. rest replaces the inputs after R."""
    directions, rows = 2 if "bidirectional" in settings else 1, GATES[cell] * HIDDEN
    name = y.split(",")[0]
    return (
        weights(f"{name}W", directions, rows, width)
        + weights(f"{name}R", directions, rows, HIDDEN)
        + weights(f"{name}B", directions, 2 * rows)
        + f"{y} = {cell} <hidden_size = {HIDDEN}{settings and ', '}{settings}> "
        + f"({x}, {name}W, {name}R{f', {name}B' if rest is None else rest})\n"
    )


def parse(
    body: str, opset: int = 18, inputs: str = "float[T, N, 2] x", functions: str = ""
) -> onnx.ModelProto:
    """Makes a model whose output is y. In the body, #1,2# stands for a constant list of integers."""
    lists = {text: f"ints{i}" for i, text in enumerate(sorted(set(re.findall("#(.*?)#", body))))}
    constants = "".join(
        f"{name} = Constant <value = int64[{text.count(',') + 1}] {{{text}}}> ()\n"
        for text, name in lists.items()
    )
    body = re.sub("#(.*?)#", lambda match: lists[match[1]], body)
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}, "local" : 1, "com.microsoft" : 1]>'
        f"main ({inputs}) => (float y) {{ {constants} {body} }} {functions}"
    )
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


def keep(name: str, model: onnx.ModelProto, y: NDArray[Any]) -> None:
    files[f"whole/{name}.onnx"] = model.SerializeToString()
    files[f"whole/{name}.json"] = json.dumps(
        {"X": X.ravel().tolist(), "Y": y.ravel().tolist()}
    ).encode()


def evaluate(model: onnx.ModelProto) -> NDArray[Any]:
    """Gives y as (steps, batch, directions, hidden)."""
    y: NDArray[Any] = onnxruntime.InferenceSession(model.SerializeToString()).run(["y"], {"x": X})[
        0
    ]
    return y.transpose(0, 2, 1, 3)


def whole(name: str, model: onnx.ModelProto) -> None:
    keep(name, model, evaluate(model))


BOTH = 'direction = "bidirectional"'
SQUEEZED = "x2 = Squeeze (a, #1#)\n"
BATCH_SIZE = "shape = Shape (x) n = Gather (shape, #1#)\n"


def attributes() -> None:
    for cell in GATES:
        whole(f"{cell}_usual", parse(layer("y", "x", cell=cell), opset=7))
        whole(
            f"{cell}_reverse",
            parse(layer("y", "x", cell=cell, settings='direction = "reverse"', rest="")),
        )
        whole(f"{cell}_clip", parse(layer("y", "x", cell=cell, settings=f"{BOTH}, clip = 0.5")))
    for name, cell, settings in [
        ("linear_before_reset", "GRU", "linear_before_reset = 1"),
        ("input_forget", "LSTM", "input_forget = 1"),
        ("default_constants", "LSTM", 'activations = ["HardSigmoid", "LeakyRelu", "Elu"]'),
        (
            "constants_in_turn",
            "LSTM",
            (
                'activations = ["Sigmoid", "ScaledTanh", "Affine"], '
                "activation_alpha = [0.5, 0.7], activation_beta = [1.5, 0.1]"
            ),
        ),
        (
            "unusual_forward",
            "GRU",
            f'{BOTH}, activations = ["Softsign", "Softplus", "Sigmoid", "Tanh"]',
        ),
        (
            "unusual_reverse",
            "GRU",
            f'{BOTH}, activations = ["Sigmoid", "Tanh", "Sigmoid", "ThresholdedRelu"], activation_alpha = [0.3]',
        ),
        ("relu_forward", "RNN", f'{BOTH}, activations = ["Relu", "Tanh"]'),
        (
            "constants_by_place",
            "RNN",
            (
                f'{BOTH}, activations = ["Tanh", "LeakyRelu"], '
                "activation_alpha = [0.0, 0.3], activation_beta = [0.0, 0.0]"
            ),
        ),
    ]:
        whole(name, parse(layer("y", "x", cell=cell, settings=settings)))
    whole(
        "peepholes",
        parse(weights("p", 2, 9) + layer("y", "x", settings=BOTH, rest=', yB, "", "", "", p')),
    )

    # ONNX Runtime has no layout 1, so the same RNN in layout 0 gives y.
    state = weights("h", 2, BATCH, HIDDEN) + "turned = Transpose <perm = [1, 0, 2]> (h)\n"
    keep(
        "layout",
        parse(
            state
            + layer("a", "x", cell="GRU", settings=f"{BOTH}, layout = 1", rest=', aB, "", turned')
            + "x2 = Reshape (a, #0,0,6#)"
            + layer("y", "x2", 6, "GRU", f"{BOTH}, layout = 1")
        ),
        evaluate(
            parse(
                state
                + layer("a", "x", cell="GRU", settings=BOTH, rest=', aB, "", h')
                + "t = Transpose <perm = [0, 2, 1, 3]> (a) x2 = Reshape (t, #0,0,6#)"
                + layer("y", "x2", 6, "GRU", BOTH)
            )
        ),
    )


def with_w(nodes: str) -> str:
    return weights("r", 1, 12, 3) + nodes + "\ny = LSTM <hidden_size = 3> (x, w, r)"


def constants() -> None:
    for name, opset, nodes in [
        (
            "weight_norm",
            17,
            weights("k", 1, 12, 2) + "n = ReduceL2 <axes = [0, 1]> (k) w = Div (k, n)",
        ),
        ("transposed", 18, weights("k", 2, 12) + "t = Transpose (k) w = Unsqueeze (t, #0#)"),
        (
            "sliced_backwards",
            18,
            weights("k", 1, 30, 4) + "w = Slice (k, #-2,1#, #5,99#, #1,-1#, #-2,2#)",
        ),
        (
            "sliced_by_attributes",
            9,
            weights("k", 14, 2)
            + "s = Slice <starts = [1], ends = [-1]> (k) w = Unsqueeze <axes = [0]> (s)",
        ),
        (
            "split",
            18,
            weights("k", 1, 6, 4)
            + "a, b = Split <axis = 2, num_outputs = 2> (k) w = Concat <axis = -2> (b, a)",
        ),
        ("gathered", 18, weights("k", 1, 12, 5) + "w = Gather <axis = 2> (k, #-1,1#)"),
        ("tiled", 18, weights("k", 1, 4, 1) + "w = Tile (k, #1,3,2#)"),
        (
            "scaled",
            18,
            weights("k", 1, 12, 2) + weights("g", 12, 1) + "m = Mul (k, g) w = Sub (m, g)",
        ),
        (
            "rounded",
            18,
            weights("k", 1, 12, 2) + "t = Tanh (k) b = Cast <to = 16> (t) w = Cast <to = 1> (b)",
        ),
        (
            "listed",
            18,
            f"k = Constant <value_floats = {[i / 32 for i in range(24)]}> () w = Reshape (k, #1,-1,2#)",
        ),
    ]:
        whole(name, parse(with_w(nodes), opset))

    half = parse(with_w(weights("k", 1, 12, 2) + "w = Cast <to = 1> (k)"))
    tensor = half.graph.node[1].attribute[0].t
    tensor.CopyFrom(
        onnx.helper.make_tensor("k", onnx.TensorProto.FLOAT16, tensor.dims, list(tensor.float_data))
    )
    whole("float16_as_varints", half)

    for name, nodes in [
        (
            "state_sorted_with_the_batch",
            weights("k", 1, 1, 3)
            + BATCH_SIZE
            + "s = Concat <axis = 0> (#1#, n, #3#) e = Expand (k, s) "
            + "m = ReduceMax <keepdims = 0> (x, #0,2#) top, order = TopK (m, n) h = Gather <axis = 1> (e, order)",
        ),
        (
            "state_sorted_with_a_fixed_batch",
            weights("k", 1, 1, 3)
            + "e = Tile (k, #1,2,1#) m = ReduceMax <keepdims = 0> (x, #0,2#) "
            + "top, order = TopK (m, #2#) h = Gather <axis = 1> (e, order)",
        ),
        ("state_for_each_sequence", weights("h", 1, BATCH, 3)),
        (
            "state_tiled",
            weights("k", 1, 1, 3)
            + BATCH_SIZE
            + "times = Concat <axis = 0> (#1#, n, #1#) h = Tile (k, times)",
        ),
        (
            "state_added_to_zeros",
            weights("k", 3)
            + BATCH_SIZE
            + "s = Concat <axis = 0> (#1#, n, #3#) z = ConstantOfShape (s) h = Add (z, k)",
        ),
        (
            "state_filled",
            BATCH_SIZE
            + "s = Concat <axis = 0> (#1#, n, #3#) h = ConstantOfShape <value = float[1] {0.5}> (s)",
        ),
    ]:
        whole(name, parse(nodes + "\n" + layer("y", "x", rest=', yB, "", h, h')))


def structure() -> None:
    second = layer("y", "x2", HIDDEN)
    whole("stack_without_first_bias", parse(layer("a", "x", rest="") + SQUEEZED + second))
    whole(
        "stack_through_dropout_and_float64",
        parse(
            layer("a", "x")
            + "s = Squeeze (a, #1#) d = Dropout (s) e = Cast <to = 11> (d) x2 = Cast <to = 1> (e)"
            + second
        ),
    )
    whole(
        "stack_through_rows",
        parse(
            layer("a", "x")
            + BATCH_SIZE
            + "rows = Reshape (a, #-1,3#) s = Concat <axis = 0> (#-1#, n, #3#) x2 = Reshape (rows, s)"
            + second
        ),
    )
    whole(
        "stack_of_split_directions",
        parse(
            layer("a", "x", settings=BOTH)
            + "f, b = Split <axis = 1, num_outputs = 2> (a) j = Concat <axis = 3> (f, b) x2 = Squeeze (j, #1#)"
            + layer("y", "x2", 6, settings=BOTH)
        ),
    )
    fixed_reshape = layer("a", "x", rest=', aB, "", h') + "x2 = Reshape (a, #3,2,3#)" + second
    state = weights("h", 1, BATCH, HIDDEN)
    whole("stack_with_sizes_from_state", parse(state + fixed_reshape))
    flat = "f = Flatten <axis = 2> (a) s = Shape (a) w = Gather (s, #3#) n = Size (a) q = Div (n, w) rows = Concat <axis = 0> (q, w)"
    back = " r = Reshape (f, rows) t = Shape <end = 2> (x) u = Concat <axis = 0> (t, w) x2 = Reshape (r, u)"
    whole("stack_through_computed_shapes", parse(layer("a", "x") + flat + back + second))
    unsorted = parse(layer("a", "x") + SQUEEZED + second)
    unsorted.graph.node.reverse()
    whole("unsorted", unsorted)

    branches = [
        f"{side}_branch = {side} () => (float[T, 1, N, 3] {side}Y) {{ {side}Y = LSTM <hidden_size = 3> (x, w, r) }}"
        for side in ("then", "else")
    ]
    shared = weights("w", 1, 12, 2) + weights("r", 1, 12, 3)
    whole(
        "branches",
        parse(shared + BATCH_SIZE + f"c = Equal (n, #2#) y = If <{', '.join(branches)}> (c)"),
    )
    whole(
        "loop",
        parse(
            shared
            + """once = Constant <value = int64 {1}> () go = Constant <value = bool {1}> ()
        all = Loop <body = body (int64 i, bool c) => (bool d, float[T, 1, N, 3] o) {
            d = Identity (c) o = LSTM <hidden_size = 3> (x, w, r) }> (once, go)
        y = Squeeze (all, #0#)"""
        ),
    )
    whole(
        "functions",
        parse(
            shared
            + weights("w2", 1, 12, 3)
            + "a = local.step <bound = 0.5> (x, w, r)"
            + SQUEEZED
            + "y = local.step <bound = 0.5> (x2, w2, r)",
            functions="""<domain: "local", opset_import: ["" : 18]>
            step <bound> (p, q, s) => (o) { o = LSTM <hidden_size = 3, clip: float = @bound> (p, q, s) }""",
        ),
    )


def apart() -> None:
    first, both = layer("a, last", "x"), layer("a", "x", settings=BOTH)
    second, wide = layer("y", "x2", HIDDEN), layer("y", "x2", 6, settings=BOTH)
    for name, body in {
        "relu_between": first + "s = Squeeze (a, #1#) x2 = Relu (s)" + second,
        "rounded_between": first
        + "s = Squeeze (a, #1#) h = Cast <to = 10> (s) x2 = Cast <to = 1> (h)"
        + second,
        "steps_and_batch_swapped": first
        + "s = Squeeze (a, #1#) x2 = Transpose <perm = [1, 0, 2]> (s)"
        + second,
        "batch_run_as_steps": first + "x2 = Reshape (a, #-1,1,3#)" + second,
        "steps_reversed": first
        + "s = Squeeze (a, #1#) x2 = Slice (s, #-1#, #-99#, #0#, #-1#)"
        + second,
        "last_state_only": first + "x2 = Identity (last)" + second,
        "directions_scrambled": both + "x2 = Reshape (a, #3,2,6#)" + wide,
        "directions_interleaved": both
        + "t = Transpose <perm = [0, 2, 3, 1]> (a) x2 = Reshape (t, #0,0,6#)"
        + wide,
        "directions_swapped": both
        + "f, b = Split <axis = 1, num_outputs = 2> (a) j = Concat <axis = 3> (b, f) x2 = Squeeze (j, #1#)"
        + wide,
        "another_cell": first + SQUEEZED + layer("y", "x2", HIDDEN, "GRU"),
        "another_direction": first
        + SQUEEZED
        + layer("y", "x2", HIDDEN, settings='direction = "reverse"'),
        "other_lengths": first
        + SQUEEZED
        + "l = Cast <to = 6> (#1,2#)"
        + layer("y", "x2", HIDDEN, rest=", yB, l"),
        "state_from_below": first + SQUEEZED + layer("y", "x2", HIDDEN, rest=', yB, "", last'),
        "residual": first + SQUEEZED + layer("b", "x2", HIDDEN) + "y = Add (a, b)",
    }.items():
        for suffix, inputs in [("", "float[T, N, 2] x"), ("_fixed", "float[3, 2, 2] x")]:
            model = parse(body, inputs=inputs)
            evaluate(model)
            files[f"apart/{name}{suffix}.onnx"] = model.SerializeToString()


def refused() -> None:
    quantized = "q = Constant <value = int8[1] {3}> () s = Constant <value_float = 0.5> () w = DequantizeLinear (q, s)"
    for name, model in {
        "weights_as_input": parse(with_w(""), inputs="float[T, N, 2] x, float[1, 12, 2] w"),
        "dequantized": parse(with_w(quantized)),
        "quantized": parse(
            "a = com.microsoft.DynamicQuantizeLSTM (x) y = com.microsoft.DynamicQuantizeLSTM (a)"
        ),
        "wrong_rows": parse(with_w(weights("w", 1, 9, 2))),
        "wrong_bias": parse(weights("b", 1, 12) + layer("y", "x", rest=", b")),
        "wrong_state": parse(weights("h", 2, 1, 3) + layer("y", "x", rest=', yB, "", h')),
        "unknown_state": parse(
            weights("k", 1, 1, 3) + "h = Erf (k)" + layer("y", "x", rest=', yB, "", h')
        ),
        "unknown_attribute": parse(layer("y", "x", settings="proj_size = 2")),
        "unknown_activation": parse(layer("y", "x", cell="RNN", settings='activations = ["Gelu"]')),
        "no_alpha": parse(layer("y", "x", cell="RNN", settings='activations = ["ScaledTanh"]')),
        "unknown_direction": parse(layer("y", "x", settings='direction = "backward"')),
        "integer_clip": parse(layer("y", "x", settings="clip = 1")),
        "no_rnn": parse("y = Relu (x)"),
    }.items():
        files[f"refused/{name}.onnx"] = model.SerializeToString()


class Net(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """An RNN with a learned initial state, and a head."""

    def __init__(self, rnn: torch.nn.RNNBase, learns_state: bool) -> None:
        super().__init__()
        directions = 2 if rnn.bidirectional else 1
        self.rnn, self.fc = rnn, torch.nn.Linear(directions * HIDDEN, 2)
        self.h0 = (
            torch.nn.Parameter(torch.randn(rnn.num_layers * directions, 1, HIDDEN))
            if learns_state
            else None
        )

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        h0 = None if self.h0 is None else self.h0.expand(-1, x.shape[1], -1).contiguous()
        y, _ = self.rnn(x.transpose(0, 1) if self.rnn.batch_first else x, h0)
        return y.transpose(0, 1) if self.rnn.batch_first else y, self.fc(y)


def exported() -> None:
    torch.manual_seed(0)
    nn, axes = torch.nn, {"input_names": ["x"], "dynamic_axes": {"x": {0: "T", 1: "N"}}}
    cases: list[tuple[str, Net, dict[str, Any]]] = [
        (
            "script_lstm",
            Net(nn.LSTM(INPUT, HIDDEN, 3, bidirectional=True, batch_first=True), False),
            {"opset_version": 17, **axes},
        ),
        (
            "script_gru",
            Net(nn.GRU(INPUT, HIDDEN, 2), True),
            {"opset_version": 14, "do_constant_folding": False, **axes},
        ),
        (
            "script_relu",
            Net(nn.RNN(INPUT, HIDDEN, 2, nonlinearity="relu", bias=False), False),
            {"opset_version": 7, **axes},
        ),
        (
            "dynamo_lstm",
            Net(nn.LSTM(INPUT, HIDDEN, 2, bidirectional=True), False),
            {"dynamo": True},
        ),
        (
            "dynamo_gru",
            Net(nn.GRU(INPUT, HIDDEN, 2), True),
            {"dynamo": True, "optimize": False, "dynamic_shapes": ({1: "N"},)},
        ),
    ]
    for name, net, options in cases:
        with tempfile.TemporaryDirectory() as folder:
            torch.onnx.export(
                net.eval(),
                (torch.from_numpy(X),),
                f"{folder}/net.onnx",
                **{"dynamo": False, **options},
            )
            model = onnx.load(f"{folder}/net.onnx")
        for node in model.graph.node:
            node.ClearField("metadata_props")  # stack traces, with local paths
        keep(name, model, net(torch.from_numpy(X))[0].detach().numpy())


def external() -> None:
    model = onnx.load_from_string(files["whole/script_lstm.onnx"])
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(
            model,
            f"{folder}/net.onnx",
            save_as_external_data=True,
            location="net.data",
            size_threshold=0,
        )
        for path in sorted(Path(folder).iterdir()):
            files[f"external/{path.name}"] = path.read_bytes()


def main() -> None:
    for add in (attributes, constants, structure, apart, refused, exported, external):
        add()
    with zipfile.ZipFile(Path(__file__).with_name("onnx.zip"), "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
