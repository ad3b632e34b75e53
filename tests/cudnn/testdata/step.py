"""Loads the library at the given path through ctypes, and runs a one-unit tanh RNN on host memory."""

import ctypes as c
import math
import sys

library = c.CDLL(sys.argv[1])


def call(name: str, *arguments: object) -> None:
    status = getattr(library, "cudnn" + name)(*arguments)
    assert status == 0, f"cudnn{name} gave {status}"


def create(kind: str) -> c.c_void_p:
    made = c.c_void_p()
    call("Create" + kind, c.byref(made))
    return made


TANH, NO_BIAS = 1, 0
handle, rnn, data = create(""), create("RNNDescriptor"), create("RNNDataDescriptor")
call("SetRNNDescriptor_v8", rnn, 0, TANH, NO_BIAS, 0, 0, 0, 0, 0, 1, 1, 1, 1, None, 0)
call("SetRNNDataDescriptor", data, 0, 0, 2, 1, 1, (c.c_int * 1)(2), None)
work_size = c.c_size_t()
call("GetRNNTempSpaceSizes", handle, rnn, 0, data, c.byref(work_size), None)

Pair = c.c_float * 2
x, y, weights = Pair(1, -2), Pair(), Pair(0.5, 0.25)
no_states = [None] * 6
spaces = (
    c.c_size_t(8),
    weights,
    work_size,
    c.create_string_buffer(work_size.value),
    c.c_size_t(0),
    None,
)
call("RNNForward", handle, rnn, 0, None, data, x, data, y, *no_states, *spaces)
assert math.isclose(y[1], math.tanh(-1 + 0.25 * math.tanh(0.5)), abs_tol=1e-6), list(y)
