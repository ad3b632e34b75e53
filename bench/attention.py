"""Times rnnshim's self-attention beside torch.nn.MultiheadAttention, and prints a Markdown table.

The method is compare.py's. PyTorch returns no attention weights, and infers in inference mode.
It runs twice: batch-first, which has its fast path, and time-major, which always takes
scaled_dot_product_attention. The speed-up is over the faster. Training is forward and the
gradients of the input and the weights. All engines get the same data, and must agree.
"""

import argparse
import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from engines import median_seconds
from numpy.typing import ArrayLike, NDArray
from rnnshim import declarations as c
from rnnshim.library import library
from rounds import best_times, new_parser, numbers_from, print_headings, print_row, print_summary

PEERS = {"batch-first": "PyTorch, batch-first", "time-major": "PyTorch, time-major"}
TOLERANCE = 1e-4

# Makes one pass, and gives the output, then in training the gradients of x and of the weights.
Pass = Callable[[], Sequence[ArrayLike]]


class Shape(NamedTuple):
    name: str
    model: int
    heads: int
    batch: int
    steps: int
    causal: bool = False
    trains: bool = False

    def data(self) -> list[NDArray[np.float32]]:
        """Gives x, dy, and the weights as PyTorch lays them out: matrices, then biases."""
        random, dims = np.random.default_rng(1), (self.batch, self.steps, self.model)
        x, dy = random.uniform(-1, 1, (2, *dims))
        weights = random.uniform(-3, 3, (4 * self.model + 4, self.model)) / math.sqrt(self.model)
        return [array.astype(np.float32) for array in (x, dy, weights)]


SHAPES = [
    shape._replace(trains=trains)
    for trains in (False, True)
    for shape in (
        Shape("short", 512, 16, 15, 10),
        Shape("small", 64, 4, 1, 16),
        Shape("encoder", 768, 12, 4, 128),
        Shape("decoder", 256, 4, 4, 256, causal=True),
        Shape("long", 256, 4, 1, 2048),
    )
]


def pytorch(s: Shape, batch_first: bool, threads: int) -> Pass:
    import torch

    torch.set_num_threads(threads)
    x, dy, weights = map(torch.from_numpy, s.data())
    if not batch_first:
        x, dy = (batch.transpose(0, 1).contiguous() for batch in (x, dy))
    net = torch.nn.MultiheadAttention(s.model, s.heads, batch_first=batch_first).train(s.trains)
    parameters = [net.in_proj_weight, net.out_proj.weight, net.in_proj_bias, net.out_proj.bias]
    for parameter, rows in zip(parameters, weights.split([3 * s.model, s.model, 3, 1])):
        parameter.data.copy_(rows.view_as(parameter))
    options = {"need_weights": False}
    if s.causal:
        # The fast path takes only a boolean mask, which the other path would convert each time.
        mask = torch.nn.Transformer.generate_square_subsequent_mask(s.steps)
        options["attn_mask"] = mask.bool() if batch_first and not s.trains else mask
        options["is_causal"] = True
    x.requires_grad_(s.trains)

    def infer() -> Sequence[ArrayLike]:
        with torch.inference_mode():
            return [net(x, x, x, **options)[0]]

    def train() -> Sequence[ArrayLike]:
        y = net(x, x, x, **options)[0]
        return [y.detach(), *torch.autograd.grad(y, [x, *parameters], dy)]

    return train if s.trains else infer


def rnnshim(s: Shape) -> Pass:
    lib, handle, net, shape, reserve = library(), *(ctypes.c_void_p() for _ in range(4))
    lib.Create(handle)
    lib.CreateAttentionDescriptor(net)
    lib.CreateSequenceDescriptor(shape)
    config = c.AttentionConfig(weightLayout=c.AttentionWeightLayout.PYTORCH, heads=s.heads, bias=1)
    config.querySize = config.keySize = config.valueSize = config.outputProjection = s.model
    config.queryProjection = config.keyProjection = config.valueProjection = s.model // s.heads
    lib.SetAttentionDescriptor(net, config, None, None)
    dims = {"steps": s.steps, "batch": s.batch, "width": s.model}
    lib.SetSequenceDescriptor(shape, c.SequenceConfig(layout=c.Layout.BATCH_MAJOR, **dims), None)
    mode, reserve_size = c.Mode.TRAINING if s.trains else c.Mode.INFERENCE, ctypes.c_size_t()
    lib.GetAttentionTempSizes(net, mode, shape, shape, None, reserve_size)
    lib.Malloc(handle, reserve, reserve_size.value, None)

    inputs = s.data()
    outputs = [np.empty_like(array) for array in inputs]
    causal = np.array([(0, step + 1) for step in range(s.steps)], np.int64)
    arrays: list[NDArray[np.generic]] = [*inputs, *outputs, causal]
    x, dy, w, y, dx, dw, pairs = (array.ctypes.data for array in arrays)
    shared: dict[str, object] = {"qDesc": shape, "kDesc": shape, "vDesc": shape}
    shared |= {"weightBytes": inputs[2].nbytes, "reserve": reserve, "reserveBytes": reserve_size}
    windows = {"windows": pairs, "windowCount": s.steps} if s.causal else {}
    passes = {"outDesc": shape, "weights": w, **windows, **shared}
    forward = c.AttentionForwardArgs(q=x, k=x, v=x, out=y, **passes)
    data = c.AttentionBackwardDataArgs(dq=dx, dk=dx, dv=dx, dout=dy, **passes)
    weights = c.AttentionBackwardWeightsArgs(q=x, k=x, v=x, dweights=dw, **shared)

    def run() -> Sequence[ArrayLike]:
        lib.AttentionForward(handle, net, mode, forward)
        if s.trains:
            lib.AttentionBackwardData(handle, net, data)
            lib.AttentionBackwardWeights(handle, net, weights)
        return arrays[3 : 6 if s.trains else 4]  # naming them all keeps them alive

    return run


def time_engine(args: argparse.Namespace) -> None:
    """Prints each shape's seconds, and the norms of y, dx and dw, which no layout changes."""
    for s in SHAPES:
        if args.engine in PEERS:
            run = pytorch(s, args.engine == "batch-first", args.threads)
        else:
            run = rnnshim(s)
        seconds = median_seconds(run, args.seconds)
        squares = [np.square(np.asarray(result, np.float64)).sum() for result in run()]
        print(seconds, *np.sqrt([squares[0], sum(squares[1:2]), sum(squares[2:])]))


def compare(args: argparse.Namespace) -> None:
    expected: dict[Shape, NDArray[np.float64]] = {}

    def measure(engine: str) -> list[float]:
        command = (sys.executable, __file__, *sys.argv[1:], "--engine", engine)
        rows = np.reshape(numbers_from(args.threads, *command), (len(SHAPES), -1))
        for s, norms in zip(SHAPES, rows[:, 1:]):
            if not np.isfinite(norms).all():  # allclose takes two infinities as equal
                sys.exit(f"{engine} gives the norms {norms} for {s}")
            if not np.allclose(norms, expected.setdefault(s, norms), rtol=TOLERANCE, atol=0):
                sys.exit(f"{engine} gives the norms {norms} for {s}, want {expected[s]}")
        return list(rows[:, 0])

    best = best_times([*PEERS, "rnnshim"], args.rounds, measure)
    headings = ["Shape", "Width/heads, batch×steps", *PEERS.values(), "rnnshim", "Speed-up"]
    print_headings("Attention", args.threads, headings)
    ratios = [min(times[:-1]) / times[-1] for times in best]
    for s, times, ratio in zip(SHAPES, best, ratios):
        name = f"{s.name}, {'training' if s.trains else 'inference'}"
        size = f"{s.model}/{s.heads}, {s.batch}×{s.steps}{', causal' * s.causal}"
        print_row([name, size, *(f"{t * 1e3:.4g}" for t in times), f"{ratio:.2f}"])
    print_summary(ratios)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--engine", choices=[*PEERS, "rnnshim"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    (time_engine if args.engine else compare)(args)


if __name__ == "__main__":
    main()
