"""Write checkpoints/, with the writers that people use.

Run it as `python checkpoints.py`, after generate.py. The committed files came from PyTorch 2.10.0.

Most hold the LSTM of lstm.safetensors, so expected.safetensors has their result. The RNNs in
derived.safetensors, tied.safetensors and relu_*.pt have theirs in results.safetensors.
"""

import argparse
import collections
import json
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file, save_model
from torch import Tensor, nn
from torch.nn.utils import parametrizations, prune

HERE = Path(__file__).parent
OUT = HERE / "checkpoints"
INPUT, HIDDEN = 4, 6
X = load_file(HERE / "expected.safetensors")["x"].float()


def save_views(state: dict[str, Tensor]) -> None:
    """Save the weights as views of several kinds."""
    flat = torch.cat([torch.ones(3), state["weight_ih_l0"].flatten(), state["bias_ih_l0"]])
    wide = torch.zeros(4 * HIDDEN, 2 * HIDDEN + 1)
    wide[:, 1::2] = state["weight_hh_l1"]
    views = state | {
        "weight_ih_l0": flat[3 : -4 * HIDDEN].view(4 * HIDDEN, INPUT),
        "bias_ih_l0": flat[-4 * HIDDEN :],
        "weight_hh_l0": nn.Parameter(state["weight_hh_l0"].t().contiguous().t()),
        "weight_hh_l1": wide[:, 1::2],
        "weight_ih_l1": np.asfortranarray(state["weight_ih_l1"].numpy()),
    }
    torch.save(views, OUT / "views.pt")
    torch.save(views, OUT / "views_legacy.pt", pickle_protocol=5, _use_new_zipfile_serialization=False)


def save_training(net: nn.Module) -> None:
    """Save a state dict among foreign classes, a cycle and tensors of other types."""
    cycle: list[object] = []
    cycle.append(cycle)
    numbers = torch.tensor([0, 1, 100])
    checkpoint = {
        "state_dict": net.state_dict(),
        "arguments": argparse.Namespace(folder=Path("data"), counts=collections.Counter("ab"), kinds={b"a", 2**200}),
        "cycle": cycle,
        "types": {name: numbers.to(getattr(torch, name)) for name in ("float16", "bfloat16", "int8", "uint16", "int64", "bool")},
        "others": [numbers.expand(2, 3), numbers.unfold(0, 2, 1), numbers.to_sparse(), numbers.to(torch.complex64), numbers[2]],
    }
    torch.save(checkpoint, OUT / "training.pt", pickle_protocol=4)


def save_script(module: torch.jit.ScriptModule, path: Path) -> None:
    """Save it without its debug members, which hold the paths of the Python that made it."""
    torch.jit.save(module, path)
    with zipfile.ZipFile(path) as archive:
        members = [(info, archive.read(info)) for info in archive.infolist() if not info.filename.endswith("debug_pkl")]
    with zipfile.ZipFile(path, "w") as archive:
        for info, content in members:
            archive.writestr(info, content)


class Mixed(nn.Module):  # type: ignore[misc, unused-ignore]
    """RNNs whose names say how they were made."""

    def __init__(self) -> None:
        super().__init__()
        self.relu_first = nn.RNN(INPUT, 1, nonlinearity="relu", batch_first=True)
        self.relu_inlined = nn.RNN(INPUT, 1, nonlinearity="relu")
        self.tanh_both = nn.RNN(INPUT, 1, bidirectional=True)
        self.relu_cell = nn.RNNCell(INPUT, 1, nonlinearity="relu")
        self.tanh_cell = nn.RNNCell(INPUT, 1)
        self.gru_first = nn.GRU(INPUT, 1, batch_first=True)

    def forward(self, x: Tensor) -> list[Tensor]:
        """Call each."""
        packed = nn.utils.rnn.pack_padded_sequence(x, torch.ones(x.size(1), dtype=torch.int64))
        ys = [self.relu_first(x)[0], self.tanh_both(packed)[1], self.gru_first(x)[0], self.relu_cell(x[0]), self.tanh_cell(x[0])]
        if not torch.jit.is_scripting():
            ys.append(self.relu_inlined.forward(x)[0])
        return ys


def save_mixed() -> None:
    """Save modules whose settings are only in TorchScript's source, or only among hyperparameters."""
    mixed = Mixed()
    save_script(torch.jit.trace(mixed, X, strict=False), OUT / "mixed_traced.pt")
    save_script(torch.jit.script(mixed), OUT / "mixed_scripted.pt")
    torch.save({"state_dict": mixed.relu_inlined.state_dict(), "hparams": {"nonlinearity": "relu"}}, OUT / "relu_aside.pt")


def save_shards(state: dict[str, Tensor]) -> None:
    """Cut a checkpoint between two layers, so that the first shard is an RNN too."""
    folder = OUT / "shards"
    folder.mkdir(exist_ok=True)
    places = {key: f"model-0000{1 + key.endswith('l1')}-of-00002.safetensors" for key in state}
    for shard in set(places.values()):
        save_file({key: value for key, value in state.items() if places[key] == shard}, folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {"total_size": 0}, "weight_map": places}))


def save_derived() -> dict[str, Tensor]:
    """Save RNNs whose parameters are computed from others, and give their results."""
    name = "weight_hh_l1"

    def norm_then_prune(rnn: nn.Module) -> None:
        nn.utils.weight_norm(rnn, name)
        prune.l1_unstructured(rnn, name + "_v", 0.2)

    changes: dict[str, Callable[[nn.Module], object]] = {
        "pruned": lambda rnn: [prune.l1_unstructured(rnn, key, 0.4) for key in (name, "bias_ih_l0")],
        "norm_rows": lambda rnn: nn.utils.weight_norm(rnn, "weight_ih_l0"),
        "norm_columns": lambda rnn: parametrizations.weight_norm(rnn, name, 1),
        "norm_whole": lambda rnn: nn.utils.weight_norm(rnn, name, -1),
        "norm_pruned": norm_then_prune,
        "spectral": lambda rnn: nn.utils.spectral_norm(rnn, name),
        "spectral_parametrized": lambda rnn: parametrizations.spectral_norm(rnn, name),
    }
    tensors: dict[str, Tensor] = {}
    results = {}
    for prefix, change in changes.items():
        rnn = nn.GRU(INPUT, 3, 2)
        change(rnn)
        rnn(X)
        for parameter in rnn.parameters():  # as training would, so that the source is not the weight
            parameter.mul_(1 + torch.rand_like(parameter) / 2)
        rnn.eval()(X)  # weight_norm's hook comes before pruning's, so it sees the new v only in the next call
        results[prefix] = rnn(X)[0]
        tensors |= rnn.state_dict(prefix=prefix + ".")
    save_file(tensors, OUT / "derived.safetensors")
    return results


def save_tied() -> dict[str, Tensor]:
    """Save RNNs whose later layers and second direction share the first's weights."""
    rnns = {"layers": nn.LSTM(INPUT, INPUT, 3), "directions": nn.GRU(INPUT, 2, bidirectional=True)}
    for rnn in rnns.values():
        for key, _ in list(rnn.named_parameters()):
            setattr(rnn, key, getattr(rnn, key[: key.index("_l")] + "_l0"))
    save_model(nn.ModuleDict(rnns), str(OUT / "tied.safetensors"))
    return {name: rnn(X)[0] for name, rnn in rnns.items()}


def main() -> None:
    """Write every file."""
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    OUT.mkdir(exist_ok=True)
    state = load_file(HERE / "lstm.safetensors")
    net = nn.ModuleDict({"rnn": nn.LSTM(INPUT, HIDDEN, 2), "fc": nn.Linear(HIDDEN, 1, bias=False)})
    net.fc.weight.copy_(torch.arange(HIDDEN))
    net.rnn.load_state_dict(state)
    save_views(state)
    save_training(net)
    save_shards(state)
    torch.save(net, OUT / "module.pt")
    np.savez(OUT / "plain.npz", **{key: value.numpy() for key, value in net.state_dict().items()})
    turned = {key: np.asfortranarray(value.numpy(), ">f4") for key, value in state.items()}
    np.savez_compressed(OUT / "compressed.npz", allow_pickle=False, **turned)

    relu = nn.RNN(INPUT, 2, nonlinearity="relu", batch_first=True)
    torch.save(relu, OUT / "relu_module.pt")
    save_script(torch.jit.trace(relu, X), OUT / "relu_traced.pt")
    results = {"relu": relu(X.transpose(0, 1))[0].transpose(0, 1)} | save_derived() | save_tied()
    save_file({name: y.double().contiguous() for name, y in results.items()}, OUT / "results.safetensors")
    save_mixed()


if __name__ == "__main__":
    main()
