"""Write fixtures.jsonl: small RNNs of each variant, with their outputs and gradients.

Run it as `python generate.py`. Each line is one variants.Fixture, in the field names of the Go
types. The committed file came from PyTorch 2.10.0 and ONNX Runtime 1.24.2.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from cases import CASES, GATES, HIDDEN, INPUT, LENGTHS, USUAL, Case, Function, Signals, Unit
from loop import run_loop
from masks import RECURRENT_SEED, SEED, draw_masks
from operators import is_operator, run_operator
from torch import Tensor

Json = dict[str, object]
Pick = Callable[[Tensor], Tensor]


def draw(*shape: int) -> Tensor:
    """Draw multiples of 1/32 in (-1, 1): short as text, and exact in every data type."""
    return (torch.randint(-31, 32, shape).double() / 32).requires_grad_()


def draw_unit(case: Case, layer: int) -> Unit:
    """Draw the weights of one direction."""
    gates = GATES[case.cell]
    return Unit(
        draw(gates, HIDDEN, case.directions * case.width if layer else INPUT),
        draw(gates, HIDDEN, case.width),
        draw(gates, HIDDEN),
        draw(gates, HIDDEN),
        draw(3, HIDDEN) if case.peepholes else None,
        draw(case.projection, HIDDEN) if case.projection else None,
    )


def gradient(tensor: Tensor) -> Tensor:
    """Give the gradient that backward left."""
    assert tensor.grad is not None
    return tensor.grad


def rows(tensor: Tensor) -> list[list[float]]:
    """Give a matrix, or a vector as one row, to 6 decimals."""
    matrix = tensor.reshape(-1, tensor.shape[-1]).tolist()
    return [[round(value, 6) for value in row] for row in matrix]


def signals(batch: list[Signals], pick: Pick = torch.detach) -> list[Json]:
    """Give a reference.Signals for each sequence."""
    keys = ("Steps", "H", "C", "CSteps")
    return [{key: rows(pick(t)) for key, t in zip(keys, s.tensors())} for s in batch]


def weights(unit: Unit, pick: Pick = torch.detach) -> Json:
    """Give a reference.Unit."""
    by_gate = {
        "W": unit.w,
        "R": unit.r,
        "InputBias": unit.input_bias,
        "RecurrentBias": unit.recurrent_bias,
    }
    parts: Json = {key: [rows(gate) for gate in pick(t)] for key, t in by_gate.items()}
    if unit.peephole is not None:
        i, f, o = map(rows, pick(unit.peephole))
        parts["Peephole"] = [i, f, None, o]
    if unit.projection is not None:
        parts["Projection"] = rows(pick(unit.projection))
    return parts


def network(case: Case) -> Json:
    """Give a reference.Network, without the fields that are zero."""

    def activations(functions: tuple[Function, ...]) -> Json:
        return {
            place: {"Function": f.name.lower(), "Alpha": f.alpha or 0, "Beta": f.beta or 0}
            for place, f in zip(USUAL[case.cell], functions)
        }

    fields: Json = {
        "Cell": case.cell,
        "Input": INPUT,
        "Hidden": HIDDEN,
        "Projection": case.projection,
        "Layers": case.layers,
        "Directions": case.directions,
        "InputBias": True,
        "RecurrentBias": True,
        "Clip": case.cell_clip and {"Low": -case.cell_clip, "High": case.cell_clip},
        "Reverse": case.reverse,
        "ResetBefore": case.reset_before,
        "Peepholes": case.peepholes,
        "CoupledGates": case.coupled,
        "GateClip": case.gate_clip,
        "Activations": activations(case.functions),
        "ReverseActivations": activations(case.reverse_functions),
        "Zoneout": case.zoneout,
        "HoldMasks": case.hold_masks,
        "CSteps": case.c_steps,
    }
    return {key: value for key, value in fields.items() if value}


def fixture(case: Case) -> Json:
    """Run one case forward and backward."""
    units = [draw_unit(case, layer) for layer in range(case.layers) for _ in range(case.directions)]
    given = [
        Signals(draw(length, INPUT), [draw(len(units), width) for width in case.state_widths])
        for length in LENGTHS
    ]
    if case.at_zero:
        for tensor in (units[0].input_bias, units[0].recurrent_bias, *given[0].tensors()):
            tensor.detach().zero_()
    out = [run_loop(case, units, *each) for each in zip(given, draw_masks(case))]
    dout = [
        Signals(
            draw(*s.steps.shape),
            [draw(*state.shape) for state in s.states],
            None if s.c_steps is None else draw(*s.c_steps.shape),
        )
        for s in out
    ]
    torch.autograd.backward(
        [t for s in out for t in s.tensors()], [t for s in dout for t in s.tensors()]
    )
    return {
        "Name": f"{case.cell}-{case.name}",
        "Network": network(case),
        "Between": {"Rate": case.rate, "Seed": SEED},
        "Recurrent": {"Rate": case.recurrent_rate, "Seed": RECURRENT_SEED},
        "Shared": case.shared,
        "NoDropout": case.no_dropout,
        "Weights": [weights(unit) for unit in units],
        "In": signals(given),
        "DOut": signals(dout),
        "Out": signals(out),
        "DIn": signals(given, gradient),
        "DWeights": [weights(unit, gradient) for unit in units],
        "ONNXRuntime": signals(run_operator(case, units, given)) if is_operator(case) else None,
    }


def main() -> None:
    """Write the file beside this script."""
    torch.manual_seed(0)
    lines = [json.dumps(fixture(case), separators=(",", ":")) + "\n" for case in CASES]
    Path(__file__).with_name("fixtures.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
