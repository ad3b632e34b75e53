"""Write seeded.safetensors: modules as PyTorch initialises them, each straight after torch.manual_seed(7).

Run it as `python generate_seeded.py`. The committed file came from PyTorch 2.10.0.
"""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

MODULES: dict[str, Callable[[], nn.Module]] = {
    "projected": lambda: nn.LSTM(3, 5, 2, bidirectional=True, proj_size=2),
    "gru": lambda: nn.GRU(2, 7, dtype=torch.float64),
    "no_bias": lambda: nn.RNN(4, 3, 2, bias=False),
    "cell": lambda: nn.LSTMCell(2, 3),
}


def main() -> None:
    tensors: dict[str, torch.Tensor] = {}
    for name, make in MODULES.items():
        torch.manual_seed(7)
        tensors |= make().state_dict(prefix=name + ".")
    save_file(tensors, Path(__file__).parent / "seeded.safetensors")


if __name__ == "__main__":
    main()
