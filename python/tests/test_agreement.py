"""The modules' results, against PyTorch's own and against finite differences."""

import collections
import copy
import random

import pytest
import rnnshim.torch
import torch
from kit import close, each_kind, gradients, loss_of, pair, tensors, train_alike
from rnnshim.torch import _admission, _buffers
from torch import nn
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call
from torch.nn.utils.rnn import pack_padded_sequence


def scattered(tensor, draw):
    """Gives the same values, perhaps with gaps between them or with their axes in another order."""
    match draw.randrange(3):
        case 0:
            return tensor.repeat_interleave(2, -1)[..., ::2]
        case 1:
            return tensor.transpose(0, -1).contiguous().transpose(0, -1)
    return tensor


def random_module(draw):
    kind, hidden = draw.choice([nn.LSTM, nn.GRU, nn.RNN]), draw.choice([1, 2, 7, 16, 33, 70])
    options = {name: draw.random() < 0.5 for name in ("bias", "batch_first", "bidirectional")}
    if kind is nn.RNN:
        options["nonlinearity"] = draw.choice(["tanh", "relu"])
    if kind is nn.LSTM and draw.random() < 0.4:
        options["proj_size"] = draw.randrange(hidden)
    module = kind(draw.choice([1, 3, 20]), hidden, draw.randint(1, 3), **options)
    for parameter in module.parameters():
        parameter.data = scattered(parameter.data, draw)
        parameter.requires_grad_(draw.random() < 0.85)
    return module.train(draw.random() < 0.5)


def random_results(module, seed, dtype, rounded_to):
    """Gives the outputs of a random call, and then every gradient."""
    draw, values = random.Random(seed), torch.Generator().manual_seed(seed)
    form, steps = draw.choice(["dense", "alone", "sorted", "unsorted"]), draw.randint(1, 9)
    batch = () if form == "alone" else (draw.randint(1, 7),)

    def leaf(*shape):
        tensor = torch.randn(shape, generator=values).to(rounded_to).to(dtype)
        return scattered(tensor, draw).requires_grad_(draw.random() < 0.8)

    leading = (*batch, steps) if module.batch_first else (steps, *batch)
    x = given = leaf(*leading, module.input_size)
    if form.endswith("sorted"):
        lengths = [draw.randint(1, steps) for _ in range(batch[0])]
        if form == "sorted":
            lengths.sort(reverse=True)
        given = pack_padded_sequence(x, lengths, module.batch_first, form == "sorted")
    states, hx, passes = [], None, module.num_layers * (1 + module.bidirectional)
    if draw.random() < 0.6:
        states = [hx := leaf(passes, *batch, module.proj_size or module.hidden_size)]
        if module.mode == "LSTM":
            states = hx = (hx, leaf(passes, *batch, module.hidden_size))
    output = module(given, hx)
    if given is not x:
        close(tuple(output[0][1:]), tuple(given[1:]), 0)
    outputs = tensors(output)
    loss = loss_of(draw.sample(outputs, draw.randint(1, len(outputs))))
    if loss.requires_grad:
        loss.backward()
    leaves = [leaf for leaf in (x, *states, *module.parameters()) if leaf.requires_grad]
    # PyTorch gives None or zeros to what the loss does not depend on, according to its path.
    return outputs + [torch.zeros_like(t) if t.grad is None else t.grad for t in leaves]


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("seed", range(300))
def test_random_modules_agree_with_pytorch(seed, calls, monkeypatch):
    monkeypatch.setattr(_admission, "_trains_a_lone_step", lambda *_: False)
    torch.manual_seed(seed)
    dtype, tolerance = (torch.float32, 1e-4) if seed % 3 else (torch.float64, 1e-11)
    theirs, ours = pair(random_module(random.Random(f"module {seed}")).to(dtype))
    want, got = (random_results(module, seed, dtype, dtype) for module in (theirs, ours))
    close(got, want, tolerance)
    assert [t.requires_grad for t in got] == [t.requires_grad for t in want]
    assert calls["forward"] == 1
    assert calls["backward"] == got[0].requires_grad


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("seed", range(30))
def test_16_bit_results_are_the_exact_ones_rounded(seed, dtype, calls):
    torch.manual_seed(seed)
    exact, ours = pair(random_module(random.Random(f"module {seed}")).to(dtype))
    want = random_results(exact.double(), seed, torch.float64, dtype)
    got = random_results(ours, seed, dtype, dtype)
    for result, value in zip(got, want, strict=True):
        assert result.dtype == dtype
        # The outputs' gradients are rounded on the way in, and the results on the way out.
        close(result.double(), value, 2 * torch.finfo(dtype).eps * max(1, value.abs().max().item()))
    assert calls["forward"] == 1


@each_kind
def test_a_network_large_enough_for_threads(kind, calls):
    theirs, ours = pair(kind(96, 160, 2, bidirectional=True))
    x = pack_padded_sequence(torch.randn(30, 16, 96), torch.randint(1, 31, (16,)), False, False)
    for module in (theirs, ours):
        module(x)[0].data.square().sum().div(16).backward()
    close(gradients(ours), gradients(theirs))
    assert calls == {"forward": 1, "backward": 1}


def test_a_large_buffer_is_used_again_only_once_no_tensor_has_it(monkeypatch):
    monkeypatch.setattr(_buffers, "_spares", collections.deque())
    size = _buffers.LARGE_BYTES
    first = _buffers.empty(size, torch.uint8)
    address, part = first.data_ptr(), first.new_empty(0).set_(first, 64, (1,), (1,))
    del first
    other = _buffers.empty(size, torch.uint8)
    assert not _buffers._spares and other.data_ptr() != address
    del part
    assert len(_buffers._spares) == 1
    again = _buffers.empty(size // 4 + 1, torch.float32)
    assert not _buffers._spares and again.data_ptr() == address


def test_spare_buffers_keep_within_their_limit(monkeypatch):
    monkeypatch.setattr(_buffers, "_spares", collections.deque())
    limit = _buffers.MOST_SPARE_BYTES
    held = [_buffers.empty(size, torch.uint8) for size in [limit // 4] * 5 + [2 * limit]]
    held.clear()
    assert limit // 2 < sum(map(len, _buffers._spares)) <= limit


def test_no_room_is_larger_than_its_buffer_needs_unless_it_can_be_kept(monkeypatch):
    monkeypatch.setattr(_buffers, "_spares", collections.deque())
    limit = _buffers.MOST_SPARE_BYTES
    assert len(_buffers._take_room(limit - 1)) == limit
    assert len(_buffers._take_room(limit + 1)) == limit + 1


def test_buffers_large_enough_to_come_from_numpy(calls):
    theirs, ours = pair(nn.GRU(1024, 768))
    train_alike(theirs, ours, torch.randn(2, 1, 1024))
    assert calls["backward"] == 1


@each_kind
@pytest.mark.parametrize("batch_first", [False, True])
def test_inference_gives_the_values_and_strides_of_pytorch(kind, batch_first, calls):
    theirs, ours = pair(kind(3, 4, 2, batch_first=batch_first, bidirectional=True))
    x = torch.randn(5, 2, 3)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            got, want = tensors(ours(x)), tensors(theirs(x))
        torch.testing.assert_close(got, want, check_stride=True)
    assert calls["forward"] == 2


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN, lambda *a: nn.RNN(*a, 1, "relu")])
def test_a_nan_spoils_only_its_own_sequence(kind):
    theirs, ours = pair(kind(3, 4))
    x = torch.randn(5, 2, 3)
    x[2, 1, 0] = torch.nan
    torch.testing.assert_close(
        ours.double()(x.double()), theirs.double()(x.double()), equal_nan=True
    )


def as_function(module, packed):
    """Gives a function of x, the states and the parameters, with values for them."""
    names, state_count = dict(module.named_parameters()), 1 + (module.mode == "LSTM")
    widths = [module.proj_size or module.hidden_size, module.hidden_size][:state_count]
    data = [torch.randn(3, 2, 2), *(torch.randn(4, 2, width) for width in widths)]

    def function(x, *rest):
        torch.manual_seed(1)  # the same masks each time
        if packed:
            x = pack_padded_sequence(x, [2, 3], enforce_sorted=False)
        hx = rest[:2] if state_count == 2 else rest[0]
        weights = dict(zip(names, rest[state_count:]))
        return tuple(tensors(functional_call(module, weights, (x, hx))))

    return function, [t.detach().double().requires_grad_() for t in (*data, *names.values())]


MAKERS = {
    "lstm": lambda **options: rnnshim.torch.LSTM(2, 3, 2, proj_size=2, **options),
    "gru": lambda **options: rnnshim.torch.GRU(2, 2, 2, **options),
    "tanh": lambda **options: rnnshim.torch.RNN(2, 2, 2, **options),
    "relu": lambda **options: rnnshim.torch.RNN(2, 2, 2, "relu", **options),
}


@pytest.mark.parametrize("cell", MAKERS)
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("rates", [{}, {"dropout": 0.4, "recurrent_dropout": 0.4}], ids=bool)
def test_gradcheck(cell, packed, rates, calls):
    assert gradcheck(*as_function(MAKERS[cell](bidirectional=True, **rates), packed))
    assert calls["backward"]


@pytest.mark.parametrize("cell", MAKERS)
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("dropout", [0, 0.4])
def test_double_backward_has_the_same_masks_and_right_gradients(cell, packed, dropout, calls):
    function, inputs = as_function(MAKERS[cell](bidirectional=True, dropout=dropout), packed)
    loss = loss_of(function(*inputs))
    first = torch.autograd.grad(loss, inputs, retain_graph=True)
    close(torch.autograd.grad(loss, inputs, create_graph=True), first, 1e-6)
    assert calls == {"forward": 1, "backward": 1}
    assert gradgradcheck(function, inputs, fast_mode=True)


@each_kind
def test_a_gradient_penalty_through_chained_calls(kind):
    theirs, ours = pair(kind(3, 3).double())
    x = torch.randn(4, 2, 3, dtype=torch.float64, requires_grad=True)
    for module in (theirs, ours):
        loss = loss_of(module(*module(x)))  # the second call's inputs depend on its own weights
        slopes = torch.autograd.grad(loss, [x, module.weight_hh_l0], create_graph=True)
        sum(slope.square().sum() for slope in slopes).backward()
    close(gradients(ours), gradients(theirs), 1e-9)


@each_kind
def test_sixteen_bits_keep_their_masks_in_a_double_backward(kind):
    module = rnnshim.torch.accelerate(kind(3, 8, 3, dropout=0.5, dtype=torch.bfloat16))
    x = torch.randn(4, 2, 3, dtype=torch.bfloat16, requires_grad=True)
    loss = loss_of(module(x))
    (first,) = torch.autograd.grad(loss, x, retain_graph=True)
    close(torch.autograd.grad(loss, x, create_graph=True)[0], first, 0.1 * first.abs().max().item())


def test_changes_to_the_weights_are_seen_at_once():
    theirs, ours = pair(nn.GRU(3, 4))
    x = torch.randn(5, 2, 3)
    with torch.no_grad():
        ours(x)
        for module in (theirs, ours):
            module.weight_hh_l0.data.mul_(2)  # which PyTorch's version counter misses
            module.bias_ih_l0 = nn.Parameter(torch.ones(12))
        close(ours(x), theirs(x))
        ours.load_state_dict((other := nn.GRU(3, 4)).state_dict())
        close(copy.copy(ours)(x), other(x))
