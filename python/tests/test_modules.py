"""Making modules, swapping them in, and all that PyTorch does to them."""

import copy
import io
import pickle

import pytest
import rnnshim.torch
import safetensors.torch
import torch
from kit import close, each_kind, loss_of, pair, tensors, train_alike
from rnnshim.torch import accelerate, restore
from torch import nn
from torch.nn.utils import parametrizations, parametrize, prune

X = torch.arange(30.0).sin().view(5, 2, 3)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("LSTM", (3, 4, 2, False, True, 0.5, True, 2), {"dtype": torch.float64}),
        ("GRU", (), {"input_size": 3, "hidden_size": 4, "device": "cpu"}),
        ("RNN", (3, 4, 2, "relu", False), {}),
    ],
)
def test_constructors_are_pytorch_s(name, arguments, options):
    made = []
    for package in (nn, rnnshim.torch):
        torch.manual_seed(1)
        made.append(getattr(package, name)(*arguments, **options))
    theirs, ours = made
    assert isinstance(ours, type(theirs))
    assert (repr(ours), ours.mode) == (repr(theirs), theirs.mode)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    close(ours.state_dict(), theirs.state_dict(), 0)


def test_bad_arguments_are_refused_by_pytorch():
    with pytest.raises(ValueError, match="only supported for LSTM"):
        rnnshim.torch.GRU(3, 4, proj_size=2)


def test_the_recurrent_rate_is_shown():
    assert (
        repr(rnnshim.torch.GRU(3, 4, recurrent_dropout=0.25)) == "GRU(3, 4, recurrent_dropout=0.25)"
    )


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnns = nn.ModuleList([nn.LSTM(3, 3), nn.GRU(3, 3), nn.RNN(3, 3)])
        self.again = self.rnns[1]

    def forward(self, x):
        for rnn in (*self.rnns, self.again):
            rnn.flatten_parameters()
            x = rnn(x)[0]
        return x


def test_an_earlier_optimiser_and_hooks_go_on_working(calls):
    theirs = Stack()
    ours, seen = copy.deepcopy(theirs), []
    ours.again.register_forward_hook(lambda *_: seen.append(True))
    optimisers = [torch.optim.SGD(m.parameters(), 0.1, momentum=0.9) for m in (theirs, ours)]
    for step in range(4):
        if step == 1:
            assert accelerate(accelerate(ours)) is ours
        for model, optimiser in zip((theirs, ours), optimisers):
            optimiser.zero_grad(set_to_none=step < 2)
            loss_of(model(X)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
    close(ours.state_dict(), theirs.state_dict())
    assert (len(seen), calls["backward"]) == (8, 12)


def test_restore_leaves_nothing_of_rnnshim():
    model = restore(accelerate(Stack(), recurrent_dropout=0.5))
    assert b"rnnshim" not in pickle.dumps(model)
    quantized = torch.ao.quantization.quantize_dynamic(model, {nn.LSTM})
    assert isinstance(quantized.rnns[0], torch.ao.nn.quantized.dynamic.LSTM)


def saved_and_loaded(module):
    torch.save(module, saved := io.BytesIO())
    return torch.load(io.BytesIO(saved.getvalue()), weights_only=False)


class Doubled(nn.GRU):
    def __init__(self, width):
        super().__init__(3, width)
        self.factor = nn.Parameter(torch.tensor(2.0))

    def forward(self, x):
        return self.factor * super().forward(x)[0]


@pytest.mark.parametrize("copier", [copy.deepcopy, saved_and_loaded])
@pytest.mark.parametrize(
    "make", [lambda: nn.LSTM(3, 4), lambda: Doubled(4)], ids=["LSTM", "subclass"]
)
def test_copies_are_accelerated_and_independent(copier, make, calls):
    theirs, ours = pair(make())
    ours.recurrent_dropout = 0.5
    ours(X)
    twin = copier(ours.eval())
    assert (type(twin), twin.recurrent_dropout) == (type(ours), 0.5)
    nn.init.zeros_(ours.weight_hh_l0)
    train_alike(theirs, twin, X)
    assert calls == {"forward": 2, "backward": 1}
    assert type(restore(twin)) is type(theirs)


def test_a_whole_model_loads_with_the_list_of_classes_that_it_had():
    torch.save(accelerate(nn.Sequential(nn.LSTM(3, 4))), saved := io.BytesIO())
    with torch.serialization.safe_globals([nn.Sequential, nn.LSTM]):
        assert type(torch.load(io.BytesIO(saved.getvalue()))[0]) is rnnshim.torch.LSTM


def test_safetensors_saves_a_trained_model(tmp_path):
    model = accelerate(Stack())
    loss_of(model(X)).backward()
    safetensors.torch.save_model(model, tmp_path / "net")
    safetensors.torch.load_model(other := Stack(), tmp_path / "net")
    close(other(X), model(X))


def tie(module):
    module.weight_hh_l1 = module.weight_ih_l1 = module.weight_hh_l0


def drop_weights(module):
    """Puts a plain tensor in a parameter's place before each call, as weight dropout does."""
    module.raw = module._parameters.pop("weight_hh_l0")
    module.register_forward_pre_hook(lambda m, _: setattr(m, "weight_hh_l0", m.raw.triu()))


REWIRINGS = {
    "tying": tie,
    "weight dropout": drop_weights,
    "weight_norm hook": lambda m: nn.utils.weight_norm(m, "weight_hh_l0"),
    "spectral_norm hook": lambda m: nn.utils.spectral_norm(m, "weight_ih_l1"),
    "parametrization": lambda m: parametrizations.weight_norm(m, "weight_hh_l0"),
    "pruning": lambda m: prune.l1_unstructured(m, "weight_hh_l1", 0.5),
    "shared memory": lambda m: m.share_memory(),
    "one vector": lambda m: nn.utils.vector_to_parameters(torch.rand(500), m.parameters()),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@each_kind
@pytest.mark.parametrize("rewiring", REWIRINGS)
@pytest.mark.parametrize("swapped_first", [False, True])
def test_rewired_weights(kind, rewiring, swapped_first, calls):
    theirs = kind(3, 4, 2)
    ours = copy.deepcopy(theirs)
    if swapped_first:
        accelerate(ours)
    for module in (theirs, ours):
        torch.manual_seed(1)
        REWIRINGS[rewiring](module)
    accelerate(ours)
    optimiser = torch.optim.SGD([*theirs.parameters(), *ours.parameters()], 0.1)
    for _ in range(2):
        train_alike(theirs, ours, X)
        optimiser.step()
        optimiser.zero_grad()
    assert calls["backward"] == 2


def test_a_parametrization_can_be_removed_afterwards():
    module = parametrizations.weight_norm(nn.GRU(3, 4), "weight_hh_l0")
    twin, want = copy.deepcopy(module), module(X)
    parametrize.remove_parametrizations(accelerate(module), "weight_hh_l0")
    assert type(module) is rnnshim.torch.GRU
    close(module(X), want)
    assert not isinstance(twin, rnnshim.torch.GRU)
    close(tensors(restore(accelerate(twin))(X)), tensors(want))
