"""The variants as ONNX's RNN, GRU and LSTM operators, run by ONNX Runtime."""

import onnxruntime
import torch
from cases import HIDDEN, LENGTHS, Case, Signals, Unit
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

# ONNX orders an LSTM's gates i, o, f, g, its peepholes i, o, f, and a GRU's gates z, r, n.
OPERATORS = {"tanh": ("RNN", [0]), "gru": ("GRU", [1, 0, 2]), "lstm": ("LSTM", [0, 3, 1, 2])}
PEEPHOLE_ORDER = [0, 2, 1]


def is_operator(case: Case) -> bool:
    """Tell whether one operator of ONNX is the whole case."""
    extras = (case.projection, case.cell_clip, case.c_steps, case.recurrent_rate, case.shared)
    return case.layers == 1 and not any(extras)


def attributes(case: Case) -> dict[str, object]:
    """Give the operator's attributes, of which those that are None are left out."""
    functions = [f for direction in range(case.directions) for f in case.functions_of(direction)]
    one_way = "reverse" if case.reverse else "forward"
    alphas = [f.alpha for f in functions if f.alpha is not None]
    betas = [f.beta for f in functions if f.beta is not None]
    if case.cell == "tanh":  # ONNX Runtime's RNN reads the constants by direction, used or not
        alphas, betas = [f.alpha or 0.0 for f in functions], [f.beta or 0.0 for f in functions]
    return {
        "hidden_size": HIDDEN,
        "direction": "bidirectional" if case.directions == 2 else one_way,
        "activations": [f.name for f in functions],
        "activation_alpha": alphas or None,
        "activation_beta": betas or None,
        "clip": case.gate_clip or None,
        "input_forget": 1 if case.coupled else None,
        "linear_before_reset": int(not case.reset_before) if case.cell == "gru" else None,
    }


def run_operator(case: Case, units: list[Unit], batch: list[Signals]) -> list[Signals]:
    """Run the whole batch at once, with its lengths."""
    operator, order = OPERATORS[case.cell]
    biases = [torch.cat([u.input_bias[order], u.recurrent_bias[order]]).flatten() for u in units]
    inputs: dict[str, Tensor] = {
        "X": pad_sequence([s.steps for s in batch]),
        "W": torch.stack([u.w[order].flatten(0, 1) for u in units]),
        "R": torch.stack([u.r[order].flatten(0, 1) for u in units]),
        "B": torch.stack(biases),
        "lengths": torch.tensor(LENGTHS, dtype=torch.int32),
    }
    for name, states in zip("hc", zip(*(s.states for s in batch))):
        inputs[f"initial_{name}"] = torch.stack(states, dim=1)
    if peepholes := [u.peephole[PEEPHOLE_ORDER] for u in units if u.peephole is not None]:
        inputs["P"] = torch.stack(peepholes).flatten(1)
    constants = [
        numpy_helper.from_array((t.detach().float() if t.is_floating_point() else t).numpy(), name)
        for name, t in inputs.items()
    ]
    names = ["Y", "Y_h", "Y_c"][: 1 + len(case.state_widths)]
    node = helper.make_node(operator, list(inputs), names)
    given = attributes(case).items()
    node.attribute.extend(helper.make_attribute(k, v) for k, v in given if v is not None)
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    graph = helper.make_graph([node], case.name, [], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    session = onnxruntime.InferenceSession(model.SerializeToString(), None, ["CPUExecutionProvider"])
    y, *finals = map(torch.from_numpy, session.run(None, {}))
    return [
        Signals(y[:length, :, b].flatten(1), [state[:, b] for state in finals])
        for b, length in enumerate(LENGTHS)
    ]
