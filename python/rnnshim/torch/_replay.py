"""Gradients by PyTorch's own operators, for a backward pass that the library cannot serve."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..declarations import Cell
from ._engine import engine
from ._problem import Problem

OPERATORS: dict[Cell, Callable[..., Sequence[Tensor]]] = {
    Cell.RELU: torch.rnn_relu,
    Cell.TANH: torch.rnn_tanh,
    Cell.LSTM: torch.lstm,
    Cell.GRU: torch.gru,
}


def replayed_gradients(
    problem: Problem,
    inputs: Sequence[Tensor],
    state_count: int,
    wanted: Sequence[bool],
    doutputs: Sequence[Tensor | None],
) -> list[Tensor | None]:
    """Runs forward again on x, the states and the weights, and differentiates that."""
    keeps_graph = torch.is_grad_enabled()
    with torch.enable_grad(), torch.autocast("cpu", enabled=False):
        # One input may be another, or be made from it. Fresh views keep their gradients apart.
        x, *rest = views = [tensor.view_as(tensor) for tensor in inputs]
        outputs = _forward(problem, x, rest[:state_count], rest[state_count:])
    used = [(y, dy) for y, dy in zip(outputs, doutputs, strict=True) if dy is not None]
    gradients = iter(
        torch.autograd.grad(
            [y for y, _ in used],
            [view for view, is_wanted in zip(views, wanted, strict=True) if is_wanted],
            [dy for _, dy in used],
            create_graph=keeps_graph,
            allow_unused=True,
        )
    )
    return [next(gradients) if is_wanted else None for is_wanted in wanted]


def _forward(
    problem: Problem, x: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> list[Tensor]:
    """Goes layer by layer, to put the library's own masks between them."""
    network, batch = problem.network, problem.batch
    states = states or [x.new_zeros(shape) for shape in network.state_shapes(batch.size)]
    factors = engine().dropout_factors(problem) if problem.dropout else []
    count, finals = len(weights) // network.layers, []
    for layer in range(network.layers):
        if layer and factors:
            x = (x * factors[layer - 1].view_as(x)).to(x.dtype)
        own = [state.narrow(0, layer * network.directions, network.directions) for state in states]
        x, *final = _layer(problem, x, own, weights[layer * count : (layer + 1) * count])
        finals.append(final)
    return [x, *(torch.cat(layers) for layers in zip(*finals))]


def _layer(
    problem: Problem, x: Tensor, states: list[Tensor], weights: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    network, sizes = problem.network, problem.batch.sizes
    operator = OPERATORS[network.cell]
    hx = states if network.cell is Cell.LSTM else states[0]
    layers, dropout, trains, batch_first = 1, 0.0, True, False
    settings = (weights, network.has_bias, layers, dropout, trains, network.directions == 2)
    if sizes:
        return tuple(operator(x, torch.tensor(sizes, device="cpu"), hx, *settings))
    return tuple(operator(x, hx, *settings, batch_first))
