"""Write weights.jsonl: a weight buffer of each layout, with PyTorch's output for it in float64.

The buffers are put together as docs/rnn.md and docs/attention.md say, without the library. They
stand for what users have saved, so add cases and never change one. They came from PyTorch 2.10.0.
"""

import json
from pathlib import Path

import torch
from torch import Tensor, nn

# tests/api/fixtures_test.go has the same sizes.
STEPS, BATCH, INPUT, HIDDEN, LAYERS = 3, 2, 4, 2, 2
HEADS = 2
MIOPEN_GATES = {"lstm": [0, 1, 3, 2], "gru": [1, 0, 2]}


def exact(*shape: int) -> Tensor:
    """Give random values that have few digits."""
    return torch.randint(-63, 64, shape, dtype=torch.float64) / 64


def randomise(module: nn.Module) -> dict[str, Tensor]:
    """Set the module's parameters, and give them by name."""
    state = {name: exact(*value.shape) for name, value in module.double().state_dict().items()}
    module.load_state_dict(state)
    return state


def line(name: str, blocks: list[Tensor], x: Tensor, y: Tensor) -> str:
    """Give one case."""
    weights = torch.cat([block.flatten() for block in blocks])
    arrays = {"Weights": weights, "X": x, "Y": y}
    return json.dumps({"Name": name} | {key: a.flatten().tolist() for key, a in arrays.items()})


def rnn_lines(cell: str) -> list[str]:
    """Give a bidirectional network in both layouts."""
    module = (nn.LSTM if cell == "lstm" else nn.GRU)(INPUT, HIDDEN, LAYERS, bidirectional=True)
    state, x = randomise(module), exact(STEPS, BATCH, INPUT)
    sides, directions = ("ih", "hh"), ("", "_reverse")
    cudnn, miopen = [], []
    for kind in ("weight", "bias"):
        for layer in range(LAYERS):
            cudnn += [state[f"{kind}_{s}_l{layer}{d}"] for d in directions for s in sides]
            miopen += [state[f"{kind}_{s}_l{layer}{d}"] for s in sides for d in directions]
    miopen = [block.split(HIDDEN)[gate] for block in miopen for gate in MIOPEN_GATES[cell]]
    y = module(x)[0]
    return [line(f"{cell}-cudnn", cudnn, x, y), line(f"{cell}-miopen", miopen, x, y)]


def attention_lines() -> list[str]:
    """Give self-attention in both layouts."""
    module = nn.MultiheadAttention(INPUT, HEADS)
    state, x = randomise(module), exact(STEPS, BATCH, INPUT)
    matrices = [*state["in_proj_weight"].split(INPUT), state["out_proj.weight"]]
    biases = [state["in_proj_bias"], state["out_proj.bias"]]
    y = module(x, x, x)[0]
    return [
        line("attention-cudnn", [matrix.T for matrix in matrices] + biases, x, y),
        line("attention-pytorch", matrices + biases, x, y),
    ]


if __name__ == "__main__":
    torch.manual_seed(0)
    lines = rnn_lines("lstm") + rnn_lines("gru") + attention_lines()
    Path(__file__).with_name("weights.jsonl").write_text("\n".join(lines) + "\n")
