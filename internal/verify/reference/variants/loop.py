"""The variants as a plain loop of PyTorch's operations, for autograd to differentiate."""

from collections.abc import Callable

import torch
from cases import Case, Function, Signals, Unit
from masks import Masks
from torch import Tensor
from torch.nn import functional


def activate(function: Function, x: Tensor, clip: float = 0) -> Tensor:
    """Apply a function, after the clip if there is one."""
    alpha, beta = function.alpha or 0, function.beta or 0
    table: dict[str, Callable[[Tensor], Tensor]] = {
        "Sigmoid": torch.sigmoid,
        "Tanh": torch.tanh,
        "Relu": torch.relu,
        "HardSigmoid": lambda x: functional.hardtanh(alpha * x + beta, 0.0, 1.0),
        "Affine": lambda x: alpha * x + beta,
        "LeakyRelu": lambda x: functional.leaky_relu(x, alpha),
        "ThresholdedRelu": lambda x: functional.threshold(x, alpha, 0.0),
        "ScaledTanh": lambda x: alpha * torch.tanh(beta * x),
        "Elu": lambda x: functional.elu(x, alpha),
        "Softsign": functional.softsign,
        "Softplus": functional.softplus,
    }
    return table[function.name](x.clamp(-clip, clip) if clip else x)


def step(
    case: Case, direction: int, unit: Unit, x: Tensor, states: list[Tensor], seen: Tensor
) -> list[Tensor]:
    """Give the new states. Seen is the h that R multiplies."""
    functions, clip = case.functions_of(direction), case.gate_clip
    a, u = unit.w @ x + unit.input_bias, unit.r @ seen + unit.recurrent_bias
    if case.cell == "tanh":
        return [activate(functions[0], a[0] + u[0], clip)]
    if case.cell == "gru":
        r, z = activate(functions[0], a[:2] + u[:2], clip)
        reset = unit.r[2] @ (r * seen) + unit.recurrent_bias[2] if case.reset_before else r * u[2]
        return [torch.lerp(activate(functions[1], a[2] + reset, clip), states[0], z)]

    sums, c = a + u, states[1]
    peephole = torch.zeros_like(sums[:3]) if unit.peephole is None else unit.peephole
    i, forget = activate(functions[0], sums[:2] + peephole[:2] * c, clip)
    c = (1 - i if case.coupled else forget) * c + i * activate(functions[1], sums[2], clip)
    if case.cell_clip:
        c = c.clamp(-case.cell_clip, case.cell_clip)
    h = activate(functions[0], sums[3] + peephole[2] * c, clip) * activate(functions[2], c)
    return [h if unit.projection is None else unit.projection @ h, c]


def run_loop(case: Case, units: list[Unit], given: Signals, masks: Masks) -> Signals:
    """Run one sequence."""
    x, finals = given.steps, []
    for layer in range(case.layers):
        if layer and masks.between:
            x = x * masks.between[layer - 1]
        histories = []
        for direction in range(case.directions):
            index = layer * case.directions + direction
            states, history = [state[index] for state in given.states], {}
            for t in sorted(range(len(x)), reverse=case.reverse or direction == 1):
                seen = states[0] * masks.held[index] if masks.held else states[0]
                fresh = step(case, direction, units[index], x[t], states, seen)
                if masks.zoneout:
                    shares = masks.zoneout[index][t].split_with_sizes(case.state_widths)
                    fresh = [torch.lerp(*each) for each in zip(states, fresh, shares)]
                states = history[t] = fresh
            histories.append(history)
            finals.append(states)
        every_step = [
            torch.stack([torch.cat([h[t][state] for h in histories]) for t in range(len(x))])
            for state in range(len(given.states))
        ]
        x = every_step[0]
    last = [torch.stack(state) for state in zip(*finals)]
    return Signals(x, last, every_step[1] if case.c_steps else None)
