"""Write the fixtures of the model loader and of `rnnshim run`.

Run it as `python generate.py`. The committed files came from PyTorch 2.10.0.

zoo.safetensors       RNNs of every form, among other tensors
lstm.safetensors      the zoo's "encoder.lstm" alone, with no prefix
lstm.pt, legacy.pt    a small cell from torch.save, in its two formats
expected.safetensors  for each RNN, what PyTorch computes in float64
npy/                  one input and its lengths, in each form that NumPy saves
"""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

HERE = Path(__file__).parent
STEPS, BATCH, INPUT, HIDDEN = 5, 3, 4, 6
LENGTHS = [2, 4, 1]

Module: TypeAlias = nn.RNNBase | nn.RNNCellBase
States: TypeAlias = tuple[Tensor, ...]  # h, and an LSTM's c


def make_zoo() -> dict[str, Module]:
    """Build the RNNs, by their path in the state dict."""
    return {
        "encoder.lstm": nn.LSTM(INPUT, HIDDEN, 2),
        "encoder.gru": nn.GRU(INPUT, HIDDEN, 2, bidirectional=True),
        "tanh": nn.RNN(INPUT, HIDDEN),
        "deep": nn.RNN(INPUT, 2, 11),
        "relu": nn.RNN(INPUT, HIDDEN, 2, nonlinearity="relu", bidirectional=True),
        "projected": nn.LSTM(INPUT, HIDDEN, 2, proj_size=2),
        "projected_both_ways": nn.LSTM(INPUT, HIDDEN, 2, bidirectional=True, proj_size=3),
        "no_bias": nn.GRU(INPUT, HIDDEN, 2, bias=False),
        "lstm_cell": nn.LSTMCell(INPUT, HIDDEN),
        "gru_cell": nn.GRUCell(INPUT, HIDDEN, bias=False),
        "relu_cell": nn.RNNCell(INPUT, HIDDEN, nonlinearity="relu"),
        "float16": nn.LSTM(INPUT, HIDDEN).half(),
        "bfloat16": nn.GRU(INPUT, HIDDEN).bfloat16(),
        "float64": nn.LSTM(INPUT, HIDDEN, dtype=torch.float64),
    }


def random_states(module: Module) -> States:
    """Draw initial states."""
    passes, width = 1, module.hidden_size
    if isinstance(module, nn.RNNBase):
        passes = module.num_layers * (2 if module.bidirectional else 1)
        width = module.proj_size or width
    widths = [width, module.hidden_size] if isinstance(module, nn.LSTM | nn.LSTMCell) else [width]
    return tuple(torch.randn(passes, BATCH, w).double() for w in widths)


def as_tuple(states: Tensor | States) -> States:
    """Wrap a lone h."""
    return states if isinstance(states, tuple) else (states,)


def as_argument(states: States) -> Tensor | States:
    """Unwrap a lone h."""
    return states if len(states) > 1 else states[0]


def run(module: Module, x: Tensor, states: States, lengths: list[int]) -> tuple[Tensor, States]:
    """Give y and the final states."""
    if isinstance(module, nn.RNNBase):
        packed = pack_padded_sequence(x, lengths, enforce_sorted=False)
        y, final = module(packed, as_argument(states))
        padded, _ = pad_packed_sequence(y, total_length=STEPS)
        return padded, as_tuple(final)
    outputs = []
    for step in range(STEPS):
        running = (step < torch.tensor(lengths)).unsqueeze(1)
        new = as_tuple(module(x[step], as_argument(tuple(state[0] for state in states))))
        states = tuple(torch.where(running, a, b) for a, b in zip(new, states, strict=True))
        outputs.append(new[0] * running)
    return torch.stack(outputs), states


def expectations(module: Module, x: Tensor) -> dict[str, Tensor]:
    """Run a module twice: from zeros, and from given states with unequal lengths."""
    initial = random_states(module)
    y, _ = run(module, x, tuple(torch.zeros_like(state) for state in initial), [STEPS] * BATCH)
    ragged_y, final = run(module, x, initial, LENGTHS)
    return {
        "y": y,
        "ragged_y": ragged_y,
        **dict(zip(("h0", "c0"), initial, strict=False)),
        **dict(zip(("hn", "cn"), final, strict=False)),
    }


def save_npy_forms(x: Tensor) -> None:
    """Save x, whose values every type holds exactly, and the lengths."""
    folder = HERE / "npy"
    folder.mkdir(exist_ok=True)
    array = x.numpy()
    forms = {
        "x": array.astype("<f4"),
        "x_float16": array.astype("<f2"),
        "x_float64": array.astype("<f8"),
        "x_bfloat16": x.bfloat16().view(torch.int16).numpy().view("V2"),
        "x_big_endian": array.astype(">f4"),
        "x_fortran": np.asfortranarray(array.astype("<f4")),
        "x_big_endian_fortran_float16": np.asfortranarray(array.astype(">f2")),
        "lengths": np.array(LENGTHS, "<i8"),
        "lengths_big_endian_int16": np.array(LENGTHS, ">i2"),
        "lengths_uint8": np.array(LENGTHS, "u1"),
    }
    for name, form in forms.items():
        np.save(folder / name, form)
    for version in (2, 3):
        with (folder / f"x_version{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, forms["x"], version=(version, 0))


def main() -> None:
    """Write every file."""
    torch.manual_seed(1)
    zoo = make_zoo()
    tensors = {
        "embedding.weight": torch.randn(3, INPUT).to(torch.float8_e4m3fn),
        "norm.num_batches_tracked": torch.tensor(7),
        "unused": torch.empty(0, 3),
    }
    for name, module in zoo.items():
        tensors |= module.state_dict(prefix=name + ".")
    save_file(tensors, HERE / "zoo.safetensors", metadata={"format": "pt"})
    save_file(zoo["encoder.lstm"].state_dict(), HERE / "lstm.safetensors")
    small = nn.LSTMCell(1, 1).state_dict()
    torch.save(small, HERE / "lstm.pt")
    torch.save(small, HERE / "legacy.pt", _use_new_zipfile_serialization=False)

    x = torch.randint(-32, 33, (STEPS, BATCH, INPUT)).double() / 16
    save_npy_forms(x)
    expected = {"x": x}
    with torch.no_grad():
        for name, module in zoo.items():
            for key, value in expectations(module.double(), x).items():
                expected[f"{name}/{key}"] = value.contiguous()
    save_file(expected, HERE / "expected.safetensors")


if __name__ == "__main__":
    main()
