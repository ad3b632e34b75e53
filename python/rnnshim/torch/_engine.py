"""The library's calls, on dense tensors. Modules hold nothing of the library's, and threads do."""

import atexit
import contextlib
import ctypes
import functools
import math
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from .. import declarations as c
from ..library import Owner, library
from . import _buffers, _openmp
from ._problem import DATA_TYPES, Batch, Dropout, Network, Problem, parameters_of

PARTS_IN_PASS = len(c.WeightPart)
MAX_THREADS = 1024


class Engine:
    """A handle and descriptors, which are set again whenever a call differs from the last."""

    def __init__(self) -> None:
        with _openmp.on_all_places():
            lib = self._lib = library()
            self._handle = Owner(lib.Create, lib.Destroy)
        self._dropout, self._recurrent_dropout = (
            Owner(lib.CreateDropoutDescriptor, lib.DestroyDropoutDescriptor) for _ in range(2)
        )
        # Once its slot for recurrent dropout is filled, an RNN cannot be rid of it.
        self._plain_rnn, self._masked_rnn = (
            Owner(lib.CreateRNNDescriptor, lib.DestroyRNNDescriptor) for _ in range(2)
        )
        lib.SetRNNRecurrentDropout(self._masked_rnn.handle, self._recurrent_dropout.handle)
        self._x, self._y = (
            Owner(lib.CreateSequenceDescriptor, lib.DestroySequenceDescriptor) for _ in range(2)
        )
        self._owners = [owner for owner in vars(self).values() if isinstance(owner, Owner)]
        for owner in self._owners:  # a daemon thread may be using them at exit
            owner._finalizer.atexit = False  # type: ignore[misc, unused-ignore]
        self._rnn = self._plain_rnn.handle
        self._problem: Problem | None = None
        self._threads = 0
        self._multiplications = 0

    def close(self) -> None:
        for owner in reversed(self._owners):
            owner.close()

    def forward(
        self,
        problem: Problem,
        x: Tensor,
        states: Sequence[Tensor],
        weights: Sequence[Tensor],
        for_backward: bool,
    ) -> tuple[Tensor, list[Tensor], Tensor | None]:
        """Gives y, the final states, and the reserve space if there is one."""
        network, drops = problem.network, bool(problem.dropout or problem.recurrent_dropout)
        self._describe(problem)
        y = x.new_empty((*x.shape[:-1], network.output_size))
        finals = [x.new_empty(shape) for shape in network.state_shapes(problem.batch.size)]
        parts, args = _addresses_of_parts(network, weights), c.RNNForwardArgs()
        args.xDesc, args.yDesc = self._x.handle, self._y.handle
        args.x, args.y = x.data_ptr(), y.data_ptr()
        args.hx, args.cx = _addresses_of_states(states)
        args.hy, args.cy = _addresses_of_states(finals)
        args.weightParts, args.weightPartCount = ctypes.addressof(parts), len(parts)
        mode, reserve = c.Mode.INFERENCE, None
        if drops or for_backward:
            mode = c.Mode.TRAINING if drops else c.Mode.TRAINING_WITHOUT_DROPOUT
            size = ctypes.c_size_t()
            self._lib.GetRNNTempSizes(self._rnn, mode, self._x.handle, None, size)
            reserve = _buffers.empty(size.value, torch.uint8)
            args.reserve, args.reserveBytes = reserve.data_ptr(), size.value
        if drops:
            self._seed(self._dropout, problem.dropout)
            self._seed(self._recurrent_dropout, problem.recurrent_dropout)
        self._run(self._bound("RNNForward", self._rnn, mode, args))
        return y, finals, reserve

    def backward(
        self,
        problem: Problem,
        reserve: Tensor,
        x: Tensor,
        weights: Sequence[Tensor],
        doutputs: Sequence[Tensor | None],
        ddata: Sequence[Tensor | None],
        wants_weights: bool,
    ) -> Sequence[Tensor | None]:
        """Fills those of ddata, the gradients of x and the states, that are not None.

        Gives the weights' gradients, which lie in one buffer.
        """
        network = problem.network
        self._describe(problem)
        parts, data = _addresses_of_parts(network, weights), c.RNNBackwardDataArgs()
        data.xDesc, data.yDesc = self._x.handle, self._y.handle
        data.dx, data.dy = _address(ddata[0]), _address(doutputs[0])
        data.dhx, data.dcx = _addresses_of_states(ddata[1:])
        data.dhy, data.dcy = _addresses_of_states(doutputs[1:])
        data.weightParts, data.weightPartCount = ctypes.addressof(parts), len(parts)
        data.reserve, data.reserveBytes = reserve.data_ptr(), reserve.nbytes
        flat, sums = (
            _buffers.empty(_elements_of(network) * wants_weights, x.dtype),
            c.RNNBackwardWeightsArgs(),
        )
        sums.xDesc, sums.x = self._x.handle, x.data_ptr()
        sums.dweights, sums.weightBytes = flat.data_ptr(), flat.nbytes
        sums.reserve, sums.reserveBytes = data.reserve, data.reserveBytes
        calls = [self._bound("RNNBackwardData", self._rnn, data)]
        if wants_weights:
            calls.append(self._bound("RNNBackwardWeights", self._rnn, sums))
        self._run(*calls)
        # Views would share one count of changes, and refuse detach_.
        return [
            flat.new_empty(0).set_(flat, *place) if wants_weights else None
            for place in _places_of(network)
        ]

    def dropout_factors(self, problem: Problem) -> list[Tensor]:
        """Draws again what forward multiplied each layer's output by, as [row][width]."""
        lib, network = self._lib, problem.network
        dtype = torch.promote_types(network.dtype, torch.float32)
        shape = (problem.batch.rows, network.output_size)
        factors = [torch.ones(shape, dtype=dtype, device="cpu") for _ in range(network.layers - 1)]
        self._seed(self._dropout, problem.dropout)
        with Owner(lib.CreateTensorDescriptor, lib.DestroyTensorDescriptor) as tensor:
            dims = (ctypes.c_int64 * 2)(*shape)
            lib.SetTensorDescriptor(tensor.handle, DATA_TYPES[dtype], 2, dims, None)
            args = c.DropoutArgs(inputDesc=tensor.handle, outputDesc=tensor.handle)
            for ones in factors:
                args.input = args.output = ones.data_ptr()
                lib.DropoutForward(self._handle.handle, self._dropout.handle, args)
        return factors

    def _describe(self, problem: Problem) -> None:
        if problem == self._problem:
            return
        self._problem = None  # in case a call fails half way
        network, batch = problem.network, problem.batch
        self._rnn = (self._masked_rnn if problem.recurrent_dropout else self._plain_rnn).handle
        self._lib.SetRNNDescriptor(self._rnn, _config_of(network), self._dropout.handle)
        config, lengths = c.SequenceConfig(), _lengths_of(batch)
        config.dataType = DATA_TYPES[network.dtype]
        config.steps, config.batch = batch.steps, batch.size
        config.layout = c.Layout.PACKED if batch.sizes else c.Layout.TIME_MAJOR
        for sequences, width in ((self._x, network.input_size), (self._y, network.output_size)):
            config.width = width
            self._lib.SetSequenceDescriptor(sequences.handle, config, lengths)
        self._multiplications = batch.rows * _elements_of(network)
        self._problem = problem

    def _seed(self, descriptor: Owner, dropout: Dropout | None) -> None:
        rate, seed = dropout or (0, 0)
        config = c.DropoutConfig(rate=rate, seed=seed)
        self._lib.SetDropoutDescriptor(descriptor.handle, None, config)

    def _bound(self, function: str, *arguments: object) -> Callable[[], int]:
        """Gives a call on the handle that runs no Python code, and so gives its status."""
        return functools.partial(self._lib._unchecked[function], self._handle.handle, *arguments)

    def _run(self, *calls: Callable[[], int]) -> None:
        threads = min(torch.get_num_threads(), MAX_THREADS)
        if threads != self._threads:
            self._lib.SetThreads(self._handle.handle, threads)
            self._threads = threads
        calls += (self._bound("YieldProcessors"),)  # PyTorch's threads are next
        self._lib._raise_failure(_openmp.run_alone(calls, self._multiplications, threads))


_of_thread = threading.local()
_idle: weakref.WeakKeyDictionary[Engine, bool] = weakref.WeakKeyDictionary()
_is_exiting = False


@contextlib.contextmanager
def engine() -> Iterator[Engine]:
    """Lends the calling thread's engine, which ends with it.

    A signal handler may make a call in the middle of another, and so may any code after the exit
    handler. Those get an engine of their own.
    """
    lent: Engine | None = getattr(_of_thread, "engine", None)
    if lent is None or not _idle.pop(lent, False):
        lent = _of_thread.engine = Engine()
    try:
        yield lent
    finally:
        _idle[lent] = True
        if _is_exiting:
            _close_idle()


@atexit.register
def _close_idle() -> None:
    global _is_exiting
    _is_exiting = True
    with contextlib.suppress(KeyError):
        while True:
            _idle.popitem()[0].close()


def _address(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def _addresses_of_states(states: Sequence[Tensor | None]) -> tuple[int | None, int | None]:
    h, cell, *_ = *states, None, None
    return _address(h), _address(cell)


def _addresses_of_parts(
    network: Network, weights: Sequence[Tensor]
) -> ctypes.Array[ctypes.c_void_p]:
    parts = (ctypes.c_void_p * (network.layers * network.directions * PARTS_IN_PASS))()
    for (layer, direction, part, _), weight in zip(parameters_of(network), weights, strict=True):
        parts[(layer * network.directions + direction) * PARTS_IN_PASS + part] = weight.data_ptr()
    return parts


def _lengths_of(batch: Batch) -> ctypes.Array[ctypes.c_int64] | None:
    if not batch.sizes:
        return None
    lengths: list[int] = []
    for step in reversed(range(batch.steps)):  # the longest come first
        lengths += [step + 1] * (batch.sizes[step] - len(lengths))
    return (ctypes.c_int64 * batch.size)(*lengths)


_config_of = functools.lru_cache(maxsize=256)(Network.config)


@functools.lru_cache(maxsize=256)
def _elements_of(network: Network) -> int:
    return sum(math.prod(parameter.shape) for parameter in parameters_of(network))


@functools.lru_cache(maxsize=256)
def _places_of(network: Network) -> list[tuple[int, tuple[int, ...], tuple[int, ...]]]:
    """Gives each parameter's offset, shape and strides in a weight buffer."""
    lib, at, places = library(), c.WeightLocation(), []
    with Owner(lib.CreateRNNDescriptor, lib.DestroyRNNDescriptor) as rnn:
        lib.SetRNNDescriptor(rnn.handle, network.config(), None)
        for layer, direction, part, shape in parameters_of(network):
            # The layout has PyTorch's order of gates, so a parameter begins with gate 0.
            lib.GetRNNWeightLocation(rnn.handle, layer, direction, part, 0, at)
            places.append((at.offset, shape, (*shape[1:], 1)))
    return places
