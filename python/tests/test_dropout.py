import pytest
import rnnshim.torch
import torch
from kit import close, each_kind, gradients, loss_of, pair, tensors, train_alike
from torch import nn


@pytest.mark.parametrize("rate", ["dropout", "recurrent_dropout"])
def test_masks_follow_manual_seed(rate):
    module, x = rnnshim.torch.LSTM(3, 16, 2, **{rate: 0.5}), torch.randn(5, 2, 3)

    def two_calls(seed):
        torch.manual_seed(seed)
        return torch.stack([module(x)[0], module(x)[0]])

    first = two_calls(1)
    assert torch.equal(first, two_calls(1))
    assert not torch.equal(first[0], first[1])
    assert not torch.equal(first, two_calls(2))
    with torch.no_grad():
        assert torch.equal(first, two_calls(1))


def test_the_rate_and_the_scale_between_layers():
    module = rnnshim.torch.RNN(50, 50, 2, "relu", bias=False, dropout=0.3)
    for layer in range(2):
        nn.init.eye_(getattr(module, f"weight_ih_l{layer}"))
        nn.init.zeros_(getattr(module, f"weight_hh_l{layer}"))
    x = torch.ones(20, 20, 50, requires_grad=True)
    y, h = module(x)
    close(y.unique(), torch.tensor([0, 1 / 0.7]))
    assert (y == 0).float().mean().item() == pytest.approx(0.3, abs=0.02)  # six deviations
    assert h[0].eq(1).all()
    close(torch.autograd.grad(y.sum(), x)[0], y)


@each_kind
def test_rate_one_is_as_in_pytorch(kind):
    train_alike(*pair(kind(3, 4, 3, dropout=1)), torch.randn(5, 2, 3))


@each_kind
def test_eval_mode_drops_nothing_and_leaves_the_generator_alone(kind, calls):
    theirs, ours = pair(kind(3, 4, 2, dropout=0.5).eval())
    ours.recurrent_dropout, x = 0.5, torch.randn(5, 2, 3)
    state = torch.get_rng_state()
    train_alike(theirs, ours, x)
    assert torch.equal(state, torch.get_rng_state())
    assert calls["backward"] == 1


def test_backward_keeps_the_masks_when_the_settings_change():
    module = rnnshim.torch.GRU(3, 8, 2, dropout=0.5, recurrent_dropout=0.5)
    x = torch.randn(5, 2, 3, requires_grad=True)
    loss = loss_of(module(x))
    want = torch.autograd.grad(loss, [x, *module.parameters()], retain_graph=True)
    module.dropout, module.recurrent_dropout = 0.1, 0.9
    module(x)
    module.eval()(x)
    close(torch.autograd.grad(loss, [x, *module.parameters()]), want, 0)


@each_kind
def test_recurrent_dropout_is_one_mask_on_the_columns_of_the_recurrent_matrix(kind):
    theirs, ours = pair(kind(3, 200))
    ours.recurrent_dropout, x = 0.25, torch.randn(6, 3)
    loss_of(got := ours(x)).backward()
    kept = ours.weight_hh_l0.grad.any(0)
    assert 115 < kept.sum() < 185
    with torch.no_grad():
        theirs.weight_hh_l0 *= kept / 0.75
    loss_of(want := theirs(x)).backward()
    theirs.weight_hh_l0.grad *= kept / 0.75
    close(tensors(got), tensors(want))
    close(gradients(ours), gradients(theirs))


def test_each_sequence_has_its_own_recurrent_mask():
    y, _ = rnnshim.torch.GRU(3, 32, recurrent_dropout=0.5)(torch.randn(4, 1, 3).expand(4, 2, 3))
    assert torch.equal(y[0, 0], y[0, 1])
    assert not torch.equal(y[1, 0], y[1, 1])


@pytest.mark.parametrize("rate", [-0.1, 1.5, float("nan"), True, "0.5"])
def test_a_bad_recurrent_rate_is_refused(rate):
    with pytest.raises(ValueError, match="recurrent_dropout is"):
        rnnshim.torch.LSTM(3, 4, recurrent_dropout=rate)
    with pytest.raises(ValueError, match="recurrent_dropout is"):
        rnnshim.torch.accelerate(module := nn.LSTM(3, 4), recurrent_dropout=rate)
    assert type(module) is nn.LSTM
    rnnshim.torch.accelerate(module).recurrent_dropout = rate
    with pytest.raises(ValueError, match="recurrent_dropout is"):
        module(torch.randn(1, 3))
