"""Draws a case's masks as the documentation numbers them, from a Philox of its own."""

from dataclasses import dataclass, field

import torch
from cases import LENGTHS, Case
from torch import Tensor

SEED, RECURRENT_SEED = 0x1234_0000_0005, 77
WORD = 1 << 32
BY_POSITION = sorted(range(len(LENGTHS)), key=lambda b: -LENGTHS[b])
PACKED_ROWS = [(t, b) for t in range(max(LENGTHS)) for b in BY_POSITION if t < LENGTHS[b]]


@dataclass
class Philox:
    """A dropout descriptor."""

    rate: float
    seed: int
    counter: int = 0

    def next_block(self) -> list[int]:
        """Run Philox4x32-10 on the counter."""
        words, (key1, key0) = [self.counter, 0, 0, 0], divmod(self.seed, WORD)
        self.counter += 1
        for _ in range(10):
            high0, low0 = divmod(0xD2511F53 * words[0], WORD)
            high1, low1 = divmod(0xCD9E8D57 * words[2], WORD)
            words = [high1 ^ words[1] ^ key0, low1, high0 ^ words[3] ^ key1, low0]
            key0, key1 = (key0 + 0x9E3779B9) % WORD, (key1 + 0xBB67AE85) % WORD
        return words

    def kept(self, *shape: int) -> Tensor:
        """Make one use of the descriptor: 1 for each element that it keeps."""
        count = torch.Size(shape).numel()
        groups = [[self.next_block() for _ in range(8)] for _ in range(0, count, 32)]
        words = torch.tensor(groups).transpose(1, 2).flatten()[:count]
        return (words >= round(self.rate * WORD)).double().view(shape)


@dataclass
class Masks:
    """The factors of one sequence. A list is empty where nothing is dropped."""

    between: list[Tensor] = field(default_factory=list)  # by boundary: [step or 1][width]
    held: list[Tensor] = field(default_factory=list)  # by unit: [width]
    zoneout: list[Tensor] = field(default_factory=list)  # by unit: [step][h, then c]


def rows_of(b: int, packed: Tensor) -> Tensor:
    """Pick one sequence's rows."""
    return packed[[PACKED_ROWS.index((t, b)) for t in range(LENGTHS[b])]]


def draw_masks(case: Case) -> list[Masks]:
    """Give the masks of each sequence."""
    between = Philox(case.rate, SEED)
    recurrent = between if case.shared else Philox(case.recurrent_rate, RECURRENT_SEED)
    batch, units = [Masks() for _ in LENGTHS], case.layers * case.directions
    if recurrent.rate and case.zoneout:
        for _ in range(units):
            shares = recurrent.kept(len(PACKED_ROWS), sum(case.state_widths))
            if case.no_dropout:
                shares.fill_(1 - recurrent.rate)
            for b, masks in enumerate(batch):
                masks.zoneout.append(rows_of(b, shares))
    if case.no_dropout:
        return batch
    if recurrent.rate and not case.zoneout:
        factors = recurrent.kept(units, len(LENGTHS), case.width) / (1 - recurrent.rate)
        for b, masks in enumerate(batch):
            masks.held = list(factors[:, BY_POSITION.index(b)])
    for _ in range(case.layers - 1 if between.rate else 0):
        rows = len(LENGTHS if case.hold_masks else PACKED_ROWS)
        factors = between.kept(rows, case.directions * case.width) / (1 - between.rate)
        for b, masks in enumerate(batch):
            own = factors[[BY_POSITION.index(b)]] if case.hold_masks else rows_of(b, factors)
            masks.between.append(own)
    return batch
