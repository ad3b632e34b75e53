"""PyTorch's LSTM, GRU and RNN, computed by rnnshim on the CPU.

model = rnnshim.torch.accelerate(model)
"""

from ._modules import GRU, LSTM, RNN
from ._swap import accelerate, restore

__all__ = ["GRU", "LSTM", "RNN", "accelerate", "restore"]
