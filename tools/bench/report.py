"""Results as a Markdown table and as an SVG chart."""

from __future__ import annotations

import math
from typing import TypedDict

from cases import Case


class Result(TypedDict):
    case: str
    ns: float
    peer_ns: float | None
    peer: str  # The fastest, where there are several libraries.
    memcpy_ns: float


HEADER = (
    "| Case | tensorwire | Peer | Times the peer (target) | Share of memcpy (target) | Targets |\n"
    "|---|--:|--:|--:|--:|---|"
)


def duration(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if ns >= size * 0.9995:
            return f"{ns / size:.3g} {unit}"
    return f"{ns:.3g} ns"


def table_row(case: Case, result: Result) -> str:
    cells = [
        case.name,
        duration(result["ns"]),
        f"{duration(result['peer_ns'])} {result['peer']}".strip() if result["peer_ns"] else "",
    ]
    met = True
    for other_ns, target in (
        (result["peer_ns"], case.times_peer),
        (result["memcpy_ns"], case.times_memcpy),
    ):
        ratio = (other_ns or 0) / result["ns"]
        met = met and ratio >= (target or 0)
        shown = other_ns and (target or not case.times_peer)
        cells.append((f"{ratio:.2f}" if shown else "") + (f" ({target:g})" if target else ""))
    cells.append("" if not case.times_peer else "met" if met else "**missed**")
    return "| " + " | ".join(cells) + " |"


def chart(cases: list[Case], results: list[Result]) -> str:
    """A bar for each row on a logarithmic axis, with a tick at its target."""
    left, decade, row_height, top = 180, 170, 18, 44
    bottom = top + row_height * len(results)

    def x(ratio: float) -> float:
        return round(left + decade * math.log10(ratio), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="24" font-size="14">'
        "Times as fast as the peer; a tick marks the target</text>",
    ]
    for ratio in (1, 3, 10, 30, 100, 300, 1000):
        parts.append(f'<path d="M{x(ratio)} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(ratio)}" y="{bottom + 16}" text-anchor="middle">{ratio}</text>')
    for row, (case, result) in enumerate(zip(cases, results, strict=True)):
        y = top + row * row_height
        speedup = (result["peer_ns"] or result["ns"]) / result["ns"]
        start, end = sorted((x(1), x(speedup)))
        label_x = max(end, x(case.times_peer or 1)) + 6
        parts.append(f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{case.name}</text>')
        parts.append(
            f'<rect x="{start}" y="{y + 3}" width="{end - start:.1f}" height="12" fill="#6f9fd8"/>'
        )
        parts.append(f'<text x="{label_x:.1f}" y="{y + 13}">{speedup:.1f}</text>')
        if case.times_peer:
            parts.append(
                f'<path d="M{x(case.times_peer)} {y + 1}v16" stroke="black" stroke-width="2"/>'
            )
    return "\n".join([*parts, "</svg>\n"])
