"""What the tests share."""

import copy
import os
import subprocess
import sys
import textwrap

import pytest
import rnnshim.torch
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

each_kind = pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN], ids=lambda k: k.__name__)


def pair(theirs):
    """Gives a module of PyTorch's, and an accelerated copy."""
    return theirs, rnnshim.torch.accelerate(copy.deepcopy(theirs))


def tensors(output):
    """Flattens what an RNN returns."""
    if isinstance(output, PackedSequence):
        return [output.data]
    if isinstance(output, torch.Tensor):
        return [output]
    return [tensor for part in output for tensor in tensors(part)]


def loss_of(output):
    """Weighs every element differently, and alike for any layout or type."""
    return sum((t * torch.arange(t.numel()).sin().view(t.shape)).sum() for t in tensors(output))


def gradients(module):
    return {name: parameter.grad for name, parameter in module.named_parameters()}


def close(got, want, tolerance=1e-4):
    torch.testing.assert_close(got, want, atol=tolerance, rtol=0)


def train_alike(theirs, ours, *inputs):
    """Compares the outputs and the parameters' gradients."""
    outputs = [module(*inputs) for module in (theirs, ours)]
    for output in outputs:
        loss_of(output).backward()
    close(tensors(outputs[1]), tensors(outputs[0]))
    close(gradients(ours), gradients(theirs))


def run_script(folder, source, *arguments, under=(), code=0, **variables):
    script = folder / "script.py"
    script.write_text(textwrap.dedent(source))
    done = subprocess.run(
        [*under, sys.executable, script, *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done
