"""Changing the class of a model's RNNs, which leaves their parameters, hooks and identity alone."""

from collections.abc import Callable
from typing import TypeVar

from torch import nn
from torch.nn.utils import parametrize

from ._modules import GRU, LSTM, RNN, Accelerated, check_rate

Model = TypeVar("Model", bound=nn.Module)
Class = type[nn.Module]

OURS: dict[Class, Class] = {nn.LSTM: LSTM, nn.GRU: GRU, nn.RNN: RNN}
_replacements = dict(OURS)  # and those of the subclasses that have been met
_originals: dict[Class, Class] = {ours: theirs for theirs, ours in OURS.items()}


def accelerate(module: Model, *, recurrent_dropout: float | None = None) -> Model:
    """Has rnnshim compute every LSTM, GRU and RNN in a module, or the module itself. Returns it.

    The parameters stay the same objects, so an optimiser that was made earlier goes on working.
    If `recurrent_dropout` is given, all those RNNs get that rate.
    """
    rate = None if recurrent_dropout is None else check_rate(recurrent_dropout)
    rnns = [part for part in module.modules() if isinstance(part, tuple(OURS))]
    classes = [_mapped_class(rnn, _accelerated) for rnn in rnns]  # all, before any is changed
    for rnn, accelerated in zip(rnns, classes, strict=True):
        rnn.__class__ = accelerated
        if rate is not None:
            rnn.__dict__["recurrent_dropout"] = rate
    return module


def restore(module: Model) -> Model:
    """Makes every rnnshim RNN in a module PyTorch's own, with no recurrent dropout. Returns it.

    This is for code that goes by a module's exact class, as quantization does, and for pickles that
    are to be loaded without rnnshim.
    """
    rnns: list[nn.Module] = [part for part in module.modules() if isinstance(part, Accelerated)]
    for rnn in rnns:
        rnn.__class__ = original_class(rnn)
        rnn.__dict__.pop("recurrent_dropout", None)
    return module


def original_class(module: nn.Module) -> Class:
    return _mapped_class(module, lambda cls: _originals.get(cls, cls))


def _mapped_class(module: nn.Module, mapping: Callable[[Class], Class]) -> Class:
    cls = type(module)
    if not parametrize.is_parametrized(module):
        return mapping(cls)
    # Such a module has a class made for it, whose first base comes back when the last one is removed.
    return type(cls.__name__, (mapping(cls.__bases__[0]),), dict(vars(cls)))


def _accelerated(cls: Class) -> Class:
    if issubclass(cls, Accelerated):
        return cls
    if cls in _replacements:
        return _replacements[cls]

    # Pickle could not find the new class by its name.
    def reduce(module: object, _protocol: int) -> tuple[object, ...]:
        return _blank_accelerated, (cls,), module.__getstate__()

    # A subclass keeps its own methods, and its super().forward reaches ours.
    ours = next(ours for theirs, ours in OURS.items() if issubclass(cls, theirs))
    joined = type(cls.__name__, (cls, ours), {"__reduce_ex__": reduce})
    _replacements[cls], _originals[joined] = joined, cls
    return joined


def _blank_accelerated(cls: Class) -> nn.Module:
    return object.__new__(_accelerated(cls))
