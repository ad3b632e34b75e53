"""The ways in which programs use a graph."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import rnnshim.torch
import torch
from kit import close, each_kind, gradients, loss_of, pair, train_alike
from torch import nn
from torch.utils.checkpoint import checkpoint


@each_kind
def test_retain_graph_with_other_calls_in_between(kind, calls):
    theirs, ours = pair(kind(3, 4, 2))
    x, other = torch.randn(5, 2, 3), torch.randn(2, 6, 3)
    for module in (theirs, ours):
        y, states = module(x)
        loss_of(y).backward(retain_graph=True)
        loss_of(module(other)).backward()
        loss_of(states).backward()
        with pytest.raises(RuntimeError, match="a second time"):
            loss_of(y).backward()
    close(gradients(ours), gradients(theirs))
    assert calls == {"forward": 2, "backward": 3}


@each_kind
def test_outputs_can_be_changed_and_detached_in_place(kind):
    theirs, ours = pair(kind(3, 4).double())
    x = torch.randn(5, 2, 3).double()
    for module in (theirs, ours):
        y, states = module(x)
        (states[0] if kind is nn.LSTM else states).detach_()
        loss_of(y.mul_(2).relu_()).backward()
    close(gradients(ours), gradients(theirs))


@pytest.mark.parametrize(("batch_first", "frozen"), [(True, False), (False, True)])
def test_an_input_may_be_overwritten_where_pytorch_allows_it(batch_first, frozen):
    results, given = [], torch.randn(5, 2, 3)
    for module in pair(nn.GRU(3, 3, batch_first=batch_first).requires_grad_(not frozen)):
        x = (leaf := given.clone().requires_grad_()) * 1
        x += module(x)[0]
        loss_of(x).backward()
        results.append([leaf.grad, gradients(module)])
    close(*results)


def test_weights_that_change_before_backward_are_an_error():
    module = rnnshim.torch.LSTM(3, 4)
    y, _ = module(torch.randn(5, 2, 3))
    with torch.no_grad():
        module.weight_hh_l0.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_replays_the_masks(reentrant, calls):
    module = rnnshim.torch.GRU(3, 8, 2, dropout=0.5, recurrent_dropout=0.5)
    x, results = torch.randn(5, 2, 3, requires_grad=True), []
    for run in (module, lambda x: checkpoint(module, x, use_reentrant=reentrant)):
        torch.manual_seed(1)
        module.zero_grad()
        loss_of(run(x)).backward()
        results.append(gradients(module))
    close(*results, 0)
    assert calls == {"forward": 3, "backward": 2}


def test_saved_tensors_may_come_back_with_other_strides(calls):
    theirs, ours = pair(nn.GRU(3, 4))

    def spread(tensor):
        return torch.stack([tensor.detach()] * 2, -1)[..., 0]

    with torch.autograd.graph.saved_tensors_hooks(spread, lambda tensor: tensor):
        train_alike(theirs, ours, torch.randn(5, 2, 3))
    assert calls["backward"] == 1


def test_a_sparse_gradient(calls):
    theirs, ours = pair(nn.GRU(3, 4))
    x, index = torch.randn(5, 2, 3), torch.tensor([[[1], [2]]])
    theirs(x)[0].gather(2, index).sum().backward()
    y = ours(x)[0]
    y.backward(torch.zeros(5, 2, 4).scatter(2, index, 1.0).to_sparse())
    close(gradients(ours), gradients(theirs))


@each_kind
def test_a_vectorised_jacobian(kind):
    x = torch.randn(3, 2, 3).double()
    want, got = (
        torch.autograd.functional.jacobian(lambda x, m=module: m(x)[0], x, vectorize=True)
        for module in pair(kind(3, 4).double())
    )
    close(got, want, 1e-12)


def test_threads_share_a_module_and_a_retained_graph():
    theirs, ours = pair(nn.LSTM(8, 32, 2))
    inputs = [torch.randn(steps, 3, 8) for steps in range(1, 25)]
    shared = [module(inputs[-1])[0] for module in (theirs, ours)]

    def work(module, y, x):
        return torch.autograd.grad(
            loss_of(module(x)) + y[len(x) - 1].sum(), module.weight_hh_l0, retain_graph=True
        )

    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda x: work(ours, shared[1], x), inputs))
    close(got, [work(theirs, shared[0], x) for x in inputs])


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=["served", "fallen back"])
def test_a_call_leaves_no_cycle_that_holds_its_tensors(dtype):
    module = rnnshim.torch.RNN(3, 4, dtype=dtype)
    gc.disable()
    try:
        x = torch.randn(5, 2, 3, dtype=dtype)
        y = module(x)[0]
        references = weakref.ref(x), weakref.ref(y)
        del x, y
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_the_default_device_and_type_play_no_part(calls):
    module, x = rnnshim.torch.GRU(3, 4, 2, dropout=0.5), torch.randn(5, 2, 3)
    with torch.device("meta"):
        module(x)[0].sum().backward()
    assert module.weight_ih_l0.grad.is_cpu
    assert calls == {"forward": 1, "backward": 1}
