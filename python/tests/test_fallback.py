"""What the library cannot serve goes as it does in PyTorch."""

import io

import pytest
import rnnshim
import rnnshim.torch
import torch
from kit import close, each_kind, loss_of, pair, tensors, train_alike
from torch import nn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils.rnn import PackedSequence, pack_sequence
from torch.utils.flop_counter import FlopCounterMode

pytestmark = pytest.mark.filterwarnings("ignore")  # PyTorch's, about tracing and deprecations


class Net(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.rnn, self.head = kind(3, 4, 2), nn.Linear(4, 2)

    def forward(self, x):
        return self.head(self.rnn(x)[0])


class Tagged(torch.Tensor):
    pass


def reloaded(script):
    torch.jit.save(script, saved := io.BytesIO())
    return torch.jit.load(io.BytesIO(saved.getvalue()))


def tangent(net, x):
    with torch.backends.mkldnn.flags(enabled=False), forward_ad.dual_level():
        return forward_ad.unpack_dual(net(forward_ad.make_dual(x, x.cos()))).tangent


def autocast(net, x):
    with torch.backends.mkldnn.flags(enabled=False), torch.autocast("cpu"):
        return net(x)


def flops(net, x):
    with FlopCounterMode(display=False) as counter:
        net(x)
    return counter.get_total_flops()


def onnx_export(net, x):
    torch.onnx.export(net, (x,), saved := io.BytesIO(), dynamo=False)
    with rnnshim.load(saved.getvalue()) as model:
        return model.run(x.cos()).y


def double_backward(net, x):
    return torch.autograd.grad(loss_of(net(x.requires_grad_())), x, create_graph=True)


# What is captured runs on other values, so that a recorded constant would show.
USES = {
    "meta": lambda net, x: list(net.to("meta")(x.to("meta")).shape),
    "trace": lambda net, x: reloaded(torch.jit.trace(net, x))(x.cos()),
    "script": lambda net, x: reloaded(torch.jit.script(net))(x.cos()),
    "export": lambda net, x: torch.export.export(net, (x,), strict=False).module()(x.cos()),
    "strict export": lambda net, x: torch.export.export(net, (x,), strict=True).module()(x.cos()),
    "onnx": onnx_export,
    "make_fx": lambda net, x: make_fx(net)(x)(x.cos()),
    "func.grad": lambda net, x: torch.func.grad(lambda x: loss_of(net(x)))(x),
    "forward mode": tangent,
    "autocast": autocast,
    "flop counter": flops,
    "subclass": lambda net, x: type(net(x.as_subclass(Tagged))) is Tagged,
    "empty batch": lambda net, x: net(x[:, :0]),
    "negated": lambda net, x: net(torch.complex(x, x).conj().imag),
    "double backward": double_backward,
}


@each_kind
@pytest.mark.parametrize("use", USES)
def test_pytorch_s_own_code_runs(kind, use):
    x = torch.randn(5, 2, 3)
    want, got = (USES[use](net, x.clone()) for net in pair(Net(kind)))
    close(got, want)


@pytest.mark.parametrize("use", USES)
def test_with_recurrent_dropout_it_raises(use):
    net = rnnshim.torch.accelerate(Net(nn.GRU), recurrent_dropout=0.5)
    with pytest.raises(Exception, match="no recurrent dropout") as raised:
        USES[use](net, torch.randn(5, 2, 3))
    assert raised.type is rnnshim.NotSupportedError or use == "strict export"  # which wraps it


def test_complex_numbers():
    theirs, ours = pair(nn.RNN(3, 4, dtype=torch.complex64))
    x = torch.randn(5, 2, 3, dtype=torch.complex64)
    close(ours(x), theirs(x), 0)


def test_a_scripted_module_takes_packed_sequences():
    theirs, ours = pair(nn.LSTM(3, 4))
    overloaded, x = torch.jit.script(ours).forward__1, pack_sequence([torch.randn(5, 3)])
    close(overloaded(x)[1], theirs(x)[1])
    assert type(ours) is rnnshim.torch.LSTM


@each_kind
def test_fx_keeps_the_module_whole(kind, calls):
    theirs, ours = pair(Net(kind))
    made = Net(getattr(rnnshim.torch, kind.__name__))
    made.load_state_dict(theirs.state_dict())
    for net in (theirs, ours, made):
        net.rnn.register_forward_pre_hook(lambda _, inputs: 2 * inputs[0])
    x = torch.randn(5, 2, 3)
    close([torch.fx.symbolic_trace(net)(x) for net in (ours, made)], [theirs(x)] * 2)
    assert calls["forward"] == 2


def test_a_model_can_be_accelerated_again_after_scripting():
    torch.jit.script(net := Net(rnnshim.torch.GRU))
    assert type(rnnshim.torch.accelerate(net).rnn) is rnnshim.torch.GRU


@each_kind
def test_compiled_models_still_use_the_library(kind, calls):
    torch.compiler.reset()
    theirs, ours = pair(Net(kind))
    ours.compile(backend="aot_eager")
    train_alike(theirs, ours, torch.randn(5, 2, 3))
    assert calls == {"forward": 1, "backward": 1}


def states(module, *shape, **options):
    h = torch.zeros(shape, **options)
    return (h, h) if module.mode == "LSTM" else h


def with_weight(module, weight):
    module.weight_hh_l0 = nn.Parameter(weight)
    return module


def with_dropout(module, rate):
    module.dropout = rate
    return module


X = torch.ones(5, 2, 3)
PACKED = pack_sequence([X[:2, 0], X[:, 1]], enforce_sorted=False)
BAD_CALLS = {
    "1 axis": lambda m: m(X[0, 0]),
    "4 axes": lambda m: m(X[None]),
    "width": lambda m: m(X[..., :2]),
    "no steps": lambda m: m(X[:0]),
    "float64": lambda m: m(X.double()),
    "integers": lambda m: m(X.long()),
    "a list": lambda m: m(X.tolist()),
    "sparse": lambda m: m(X.to_sparse()),
    "state's layers": lambda m: m(X, states(m, 1, 2, 4)),
    "state's batch": lambda m: m(X, states(m, 2, 1, 4)),
    "state's width": lambda m: m(X, states(m, 2, 2, 5)),
    "state's type": lambda m: m(X, states(m, 2, 2, 4, dtype=torch.float64)),
    "unbatched state": lambda m: m(X, states(m, 2, 4)),
    "batched state": lambda m: m(X[:, 0], states(m, 2, 1, 4)),
    "three states": lambda m: m(X, (torch.zeros(2, 2, 4),) * 3),
    "packed width": lambda m: m(PACKED._replace(data=PACKED.data[:, :2])),
    "packed rows": lambda m: m(PACKED._replace(data=PACKED.data[1:])),
    "packed state": lambda m: m(PACKED, states(m, 2, 1, 4)),
    "growing batch": lambda m: m(PackedSequence(X[:3, 0], torch.tensor([1, 2]))),
    "weight's shape": lambda m: with_weight(m, torch.ones(2, 2)).double()(X.double()),
    "weight's type": lambda m: with_weight(m, m.weight_hh_l0.double())(PACKED),
    "rate": lambda m: with_dropout(m, 2.0)(X),
}


@each_kind
@pytest.mark.parametrize("fault", BAD_CALLS)
@pytest.mark.parametrize("recurrent_dropout", [0, 0.5])
def test_a_bad_call_raises_what_pytorch_raises(kind, fault, recurrent_dropout):
    theirs, ours = pair(kind(3, 4, 2))
    ours.recurrent_dropout = recurrent_dropout
    with pytest.raises(Exception) as want:
        BAD_CALLS[fault](theirs)
    with pytest.raises(want.type) as got:
        BAD_CALLS[fault](ours)
    assert str(got.value) == str(want.value)


@each_kind
def test_a_packed_state_with_spare_sequences_is_taken_as_pytorch_takes_it(kind):
    theirs, ours = pair(kind(3, 4))
    hx = states(theirs, 1, 3, 4)
    close(tensors(ours(PACKED, hx)), tensors(theirs(PACKED, hx)))


@pytest.mark.parametrize("kind", [nn.GRU, nn.RNN])
def test_training_a_lone_step_is_left_to_pytorch_unless_it_needs_the_library(kind, calls):
    theirs, ours = pair(kind(3, 4, batch_first=True))
    step = torch.randn(5, 1, 3)
    train_alike(theirs, ours, step)
    assert not calls
    ours(torch.randn(1, 2, 3))
    with torch.no_grad():
        ours(step)
    ours.requires_grad_(False)(step)
    ours.requires_grad_().recurrent_dropout = 0.5
    ours(step)
    assert calls["forward"] == 4
