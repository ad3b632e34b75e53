"""rnnshim.load, against PyTorch and the driver."""

import copy
import ctypes
import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rnnshim
import torch
from kit import close, each_kind, tensors
from rnnshim.declarations import Kind, Status
from rnnshim.library import library
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


@pytest.fixture
def save(tmp_path):
    def saved(module):
        torch.save(module.state_dict(), path := tmp_path / "net.pt")
        return path

    return saved


@pytest.fixture
def lstm(save):
    with rnnshim.load(save(nn.LSTM(3, 4))) as model:
        yield model


def same(arrays, output, tolerance=1e-5):
    close([torch.from_numpy(a) for a in arrays if a is not None], tensors(output), tolerance)


@each_kind
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_run_with_lengths_and_states(kind, batch_first, dtype, save):
    module = kind(3, 4, 2, batch_first=batch_first, bidirectional=True, dtype=dtype)
    x, lengths = torch.randn(5, 3, 3, dtype=dtype), [2, 5, 1]
    x = x.transpose(0, 1) if batch_first else x
    states = list(torch.randn(1 + (kind is nn.LSTM), 4, 3, 4, dtype=dtype))
    packed = pack_padded_sequence(x, lengths, batch_first, enforce_sorted=False)
    y, finals = module(packed, states if kind is nn.LSTM else states[0])
    got = rnnshim.load(save(module)).run(x, *states, lengths=lengths, batch_first=batch_first)
    same(got, (pad_packed_sequence(y, batch_first)[0], finals))


def test_the_shapes_of_x(save):
    module = nn.LSTM(1, 4, proj_size=2).double()
    model, x = rnnshim.load(save(module)), torch.randn(5, 1).double()
    same(model.run(x, batch_first=True), module(x))
    same(model.run(x[:, 0].tolist()), module(x))
    y, states = module(x[:1])
    same(model.run(x[0]), (y[0], states))
    same(
        model.run(np.arange(5, dtype=">i2")[::-1]),
        module(torch.arange(4.0, -1, -1)[:, None].double()),
    )
    assert [a.shape for a in model.run(np.ones((5, 0, 1)))] == [(5, 0, 2), (1, 0, 2), (1, 0, 4)]


def test_a_cell_s_states_have_no_axis_of_layers(save):
    cell, x, h = nn.GRUCell(3, 4), torch.randn(2, 3), torch.randn(2, 4)
    same([rnnshim.load(save(cell)).run(x[None], h).h], cell(x, h))


@pytest.mark.parametrize(
    ("precision", "tolerance"),
    [("float32", 1e-5), ("float16", 2e-3), ("bfloat16", 2e-2), ("int8", 5e-2)],
)
def test_precisions_are_those_of_the_driver(precision, tolerance, save, tmp_path):
    module, x = nn.GRU(40, 96), torch.randn(6, 2, 40)
    model = rnnshim.load(path := save(module), precision=precision, threads=1, device="cpu")
    same(got := model.run(x), module(x), tolerance)
    assert model.precision == precision
    assert np.array_equal(got.y, rnnshim.load(path).run(x).y) == (precision == "float32")
    np.save(tmp_path / "x.npy", x)
    command = ["run", path, "x.npy", "-o", "y.npy", "--precision", precision]
    subprocess.run([sys.executable, "-m", "rnnshim", *command], cwd=tmp_path, check=True)
    assert np.array_equal(got.y, np.load(tmp_path / "y.npy"))


def test_a_file_with_several_rnns_and_other_tensors(save):
    parts = {"a": nn.GRU(3, 4), "b": nn.RNN(3, 5, nonlinearity="relu"), "norm": nn.BatchNorm1d(2)}
    path, x = save(nn.ModuleDict(parts)), torch.randn(5, 3)
    with pytest.raises(rnnshim.BadParameterError, match="a, b"):
        rnnshim.load(path)
    with rnnshim.ModelFile(path.read_bytes()) as file:
        assert file.rnns == ("a", "b")
        assert "norm.weight" in file.tensors
        for name in ("norm.num_batches_tracked", "norm.weight", "a.weight_hh_l0"):
            close(torch.from_numpy(file.read(name)), nn.ModuleDict(parts).state_dict()[name], 0)
        model = file.load(rnn="b", relu=True, dtype=np.float64)
    assert (model.name, model.cell, model.input_size, model.output_size) == ("b", "relu", 3, 5)
    assert "norm.weight" in model.unapplied
    same(model.run(x), parts["b"].double()(x.double()), 1e-12)


def test_what_may_differ_from_the_author_s_model_is_a_warning(save, tmp_path):
    module = nn.GRU(3, 4, batch_first=True)
    torch.save(module, tmp_path / "whole.pt")
    with pytest.warns(rnnshim.ModelWarning, match="batch first"):
        rnnshim.load(tmp_path / "whole.pt").run(np.ones((2, 5, 3)))
    module.norm = nn.LayerNorm(4)
    with pytest.warns(rnnshim.ModelWarning, match="rnn.norm") as seen:
        rnnshim.load(save(nn.ModuleDict({"rnn": module})))
    assert seen[0].filename == __file__


@each_kind
@pytest.mark.parametrize("batch", [(), (2,)])
def test_a_stream_in_pieces_is_the_whole(kind, batch, save):
    module, x = kind(3, 4, 2), torch.randn(6, *batch, 3)
    stream = rnnshim.load(save(module)).stream(*batch)  # which alone keeps its model
    first = [stream.step(x[0])[None], stream.step(x[1:1]), stream.step(x[1:4])]
    saved = stream.state()
    same([np.concatenate([*first, last := stream.step(x[4:])]), *stream.state()], module(x))
    stream.reset(*saved)
    assert np.array_equal(stream.step(x[4:]), last)
    stream.reset()
    same([stream.step(x), *stream.state()], module(x))


def test_a_reset_with_one_state_starts_the_other_afresh(lstm):
    with lstm.stream() as stream:
        stream.step([1, 2, 3])
        before = stream.state()
        with pytest.raises(ValueError, match="c has the shape"):
            stream.reset(c=np.ones(5))
        assert np.array_equal(stream.state(), before)
        stream.reset(h=np.ones(4))
        assert np.array_equal(stream.state(), [np.ones((1, 4)), np.zeros((1, 4))])


def test_threads_share_a_model(lstm):
    inputs = [np.full((steps, 2, 3), steps / 10) for steps in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        close([r.y for r in pool.map(lstm.run, inputs)], [lstm.run(x).y for x in inputs], 0)


X = np.ones((5, 2, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.run(X[..., :2]), r"x has the shape \(5, 2, 2\)"),
        (lambda m: m.run(X[None]), "x has the shape"),
        (lambda m: m.run(np.float32(1)), "x has the shape"),
        (lambda m: m.run(X[:0]), "at least one step"),
        (lambda m: m.run(X * 1j), "want real numbers"),
        (lambda m: m.run(X.astype(str)), "want real numbers"),
        (lambda m: m.run(X, np.ones((4, 2))), r"h0 has the shape \(4, 2\), want \(1, 2, 4\)"),
        (lambda m: m.run(X, lengths=[1]), "lengths has the shape"),
        (lambda m: m.run(X, lengths=[1.5, 2]), "want integers"),
        (lambda m: m.run(X, lengths=[1, 6]), "rnnshimRunModel.*6"),
        (lambda m: m.stream(0), "batch size is 0"),
        (lambda m: m.stream(2**64 + 1), "batch is"),
        (lambda m: m.stream(2).step(X[0, 0]), "x has the shape"),
        (lambda m: m.stream().step(X), "x has the shape"),
    ],
)
def test_bad_arrays(call, message, lstm):
    with pytest.raises(rnnshim.BadParameterError, match=message):
        call(lstm)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": "int4"}, "want float32, float16, bfloat16, int8"),
        ({"precision": "int8", "dtype": "float64"}, "float64"),
        ({"dtype": "float16"}, "want float32 or float64"),
        ({"threads": 2**32 + 1}, "threads is"),
        ({"threads": 2000}, "1024"),
        ({"rnn": ".\0x"}, "null character"),
        ({"rnn": "other"}, "other"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_options(options, message, save):
    with pytest.raises(rnnshim.BadParameterError, match=message):
        rnnshim.load(save(nn.GRU(3, 4)), **options)


def test_statuses_become_exceptions_with_the_library_s_message(save, tmp_path):
    with pytest.raises(ValueError, match="rnnshimOpenModelFile.*absent.*no such file") as raised:
        rnnshim.load(tmp_path / "absent")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (str(error), error.status) == (str(raised.value), Status.BAD_PARAMETER)
    model = rnnshim.load(path := save(nn.GRU(3, 4, bidirectional=True)))
    with pytest.raises(NotImplementedError, match="bidirectional"):
        model.stream()
    with pytest.raises(ValueError, match="only an LSTM"):
        model.run(X, c0=np.ones((2, 2, 4)))
    library().FailAllocation(None, 1)
    with pytest.raises(MemoryError):
        rnnshim.load(path)


def live():
    counts = [ctypes.c_int64() for _ in range(3)]
    for kind, count in zip((Kind.MODEL, Kind.STEPPER, Kind.FILE), counts):
        library().GetLiveCount(kind, count)
    return np.array([count.value for count in counts])


def test_objects_end_by_with_by_close_and_when_collected(save):
    gc.collect()
    path, before = save(nn.GRU(3, 4)), live()
    with rnnshim.load(path) as model:
        stream = model.stream()
        assert list(live() - before) == [1, 1, 0]
    assert model.closed and not stream.closed
    for use in (lambda: model.run(X), model.stream, lambda: stream.step(X[0, 0])):  # noqa: F821
        with pytest.raises(rnnshim.ClosedError, match="destroyed|freed"):
            use()
    model.close()
    del stream
    gc.collect()
    assert list(live() - before) == [0, 0, 0]


def test_a_handle_cannot_be_copied(lstm):
    for copier in (copy.copy, copy.deepcopy, pickle.dumps):
        with pytest.raises(TypeError, match="cannot be copied"):
            copier(lstm)
