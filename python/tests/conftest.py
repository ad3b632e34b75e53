import collections

import pytest
import torch
from rnnshim.torch._engine import Engine


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def calls(monkeypatch):
    """Counts the library's passes, so that a test cannot pass on PyTorch's own code unseen."""
    counts = collections.Counter()

    def count(name):
        original = getattr(Engine, name)

        def counted(*args, **kwargs):
            counts[name] += 1
            return original(*args, **kwargs)

        monkeypatch.setattr(Engine, name, counted)

    count("forward")
    count("backward")
    return counts
