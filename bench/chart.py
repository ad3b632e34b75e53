"""Draws speed-ups as bars on a logarithmic scale, on which a loss is as long as an equal win."""

import math
from html import escape

WIDTH, ROW, TOP, LABELS = 720, 20, 52, 130
WIN, LOSS = "#2f6f9f", "#c2452d"


def draw_chart(ratios: dict[str, float], threads: int) -> str:
    first = min(-1, math.floor(math.log2(min(ratios.values()))))
    last = max(1, math.ceil(math.log2(max(ratios.values()))))
    bottom = TOP + ROW * len(ratios)

    def place(ratio: float) -> float:
        return LABELS + (WIDTH - LABELS - 50) * (math.log2(ratio) - first) / (last - first)

    def text(x: float, y: float, words: str, anchor: str) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 10}"',
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 18, f"Speed-up over the fastest peer, threads: {threads}", "middle"),
    ]
    for tick in (2.0**power for power in range(first, last + 1)):
        x, colour = place(tick), "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, TOP - 10, f"{tick:g}×", "middle"))
    for row, (name, ratio) in enumerate(ratios.items()):
        y, left, right = TOP + row * ROW, place(min(ratio, 1)), place(max(ratio, 1))
        box = f'x="{left:.0f}" y="{y + 3}" width="{right - left:.0f}" height="{ROW - 6}"'
        parts.append(f'<rect {box} fill="{WIN if ratio >= 1 else LOSS}"/>')
        parts.append(text(LABELS - 8, y + 14, name, "end"))
        parts.append(text(right + 5, y + 14, f"{ratio:.2f}", "start"))
    return "\n".join([*parts, "</svg>\n"])
