"""Draws each ratio against its target, as SVG."""

import math
from dataclasses import dataclass
from html import escape

_WIDTH, _ROW, _TOP, _LEFT, _RIGHT = 860, 22, 56, 400, 50
_TICKS = (0.5, 1, 2, 5, 10, 20, 50)
_MET, _MISSED, _INK, _GRID = "#2b6cb0", "#dd6b20", "#1a202c", "#cbd5e0"


@dataclass(frozen=True)
class Bar:
    title: str
    baseline: str
    ratio: float  # our speed over the baseline's
    target: float


def _x(ratio: float) -> float:
    least, most = _TICKS[0], _TICKS[-1]
    return _LEFT + (_WIDTH - _LEFT - _RIGHT) * math.log(min(max(ratio, least), most) / least, most / least)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x: float, top: float, bottom: float, colour: str, width: int) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def as_svg(bars: list[Bar]) -> str:
    bottom = _TOP + _ROW * len(bars)
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        _text(12, 22, "TensorQL's speed over the baseline's, on a log scale. The black mark is the target, and an orange bar misses it."),
    ]
    for tick in _TICKS:
        parts += [_line(_x(tick), _TOP - 4, bottom, _GRID, 1), _text(_x(tick), _TOP - 10, f"{tick:g}x", "middle")]
    for row, bar in enumerate(bars):
        y, (left, right) = _TOP + _ROW * row, sorted((_x(1), _x(bar.ratio)))
        colour = _MET if bar.ratio >= bar.target else _MISSED
        parts += [
            _text(12, y + 15, bar.title),
            _text(_LEFT - 8, y + 15, bar.baseline, "end"),
            f'<rect x="{left:.1f}" y="{y + 4}" width="{max(1, right - left):.1f}" height="{_ROW - 8}" fill="{colour}"/>',
            _line(_x(bar.target), y + 1, y + _ROW - 1, _INK, 2),
            _text(max(right, _x(bar.target)) + 6, y + 15, f"{bar.ratio:.2f}x"),
        ]
    frame = f'viewBox="0 0 {_WIDTH} {bottom + 10}" font-family="sans-serif" font-size="12" fill="{_INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
