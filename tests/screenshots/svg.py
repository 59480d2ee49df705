"""Draws screens as one SVG that needs no script and no outside font. Several screens play in a loop."""

import re
from collections import Counter
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

_CELL, _LINE, _MARGIN, _CAPTION = 10, 20, 12, 44
_FONT = "16.6px Menlo,'DejaVu Sans Mono',Consolas,monospace"


class Frame(NamedTuple):
    strips: list
    caption: str = ""
    seconds: float = 0


def draw(*frames):
    """The frames lie below one another and are moved into view in turn. A viewer that cannot play shows the first."""
    strips = frames[0].strips
    width, bottom = strips[0].cell_length * _CELL + 2 * _MARGIN, len(strips) * _LINE + 2 * _MARGIN
    height = bottom + (_CAPTION if frames[0].caption else 0)
    ground = Counter(_colours(segment.style)[1] for strip in strips for segment in strip).most_common(1)[0][0]
    # A line that several frames share is stored once, and so is each style.
    lines, styles, reel = {}, {}, []
    for number, frame in enumerate(frames):
        reel.append(f'<g transform="translate({_MARGIN} {number * height + _MARGIN})">')
        for row, strip in enumerate(frame.strips):
            if line := "".join(_shapes(strip, ground, styles)):
                reel.append(f'<use href="#l{lines.setdefault(line, len(lines))}" y="{row * _LINE}"/>')
        if frame.caption:
            reel.append(f'<text class="caption" x="{width // 2 - _MARGIN}" y="{bottom + 16}">')
            reel.append(f"{escape(frame.caption)}</text>")
        reel.append("</g>\n")
    css = [f"text{{font:{_FONT}}}", *(f".s{number}{{{style}}}" for style, number in styles.items())]
    bar = ""
    if len(frames) > 1:
        css += [".caption{font:18px sans-serif;fill:#fff;text-anchor:middle}", *_playing(frames, height)]
        bar = f'<rect y="{bottom}" width="{width}" height="{_CAPTION}" fill="#2b4a75"/>'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}">',
            "<style>",
            *css,
            "</style><defs>",
            *(f'<g id="l{number}">{line}</g>' for line, number in lines.items()),
            f'</defs><rect width="{width}" height="{height}" fill="{ground}"/>{bar}',
            f'<g id="reel">{"".join(reel)}</g></svg>\n',
        ]
    )


def _playing(frames, height):
    total, elapsed, stops = sum(frame.seconds for frame in frames), 0, []
    for number, frame in enumerate(frames):
        stops.append(f"{100 * elapsed / total:.2f}%{{transform:translateY({-number * height}px)}}")
        elapsed += frame.seconds
    yield f"@keyframes play{{{''.join(stops)}}}"
    yield f"#reel{{animation:play {total:g}s step-end infinite}}"
    yield "@media (prefers-reduced-motion){#reel{animation:none}}"


def _colours(style):
    ink, paper = (each.get_truecolor().hex for each in (style.color or style.bgcolor, style.bgcolor))
    return (paper, ink) if style.reverse else (ink, paper)


def _shapes(strip, ground, styles):
    """Each run of words is pinned to its cells, since the reader's font has other widths than ours."""
    x = 0
    for text, style, _ in strip.simplify():
        ink, paper = _colours(style)
        if paper != ground:
            yield f'<rect x="{x}" width="{cell_len(text) * _CELL}.5" height="{_LINE}.5" fill="{paper}"/>'
        effects = (
            (style.bold, "font-weight:bold"),
            (style.italic, "font-style:italic"),
            (style.underline, "text-decoration:underline"),
            (style.strike, "text-decoration:line-through"),
        )
        css = ";".join([f"fill:{ink}", *(effect for is_on, effect in effects if is_on)])
        for run in re.finditer(r"\S+(?: \S+)*", text):
            left, length = x + cell_len(text[: run.start()]) * _CELL, cell_len(run[0]) * _CELL
            name = f"s{styles.setdefault(css, len(styles))}"
            yield f'<text class="{name}" x="{left}" y="15" textLength="{length}">{escape(run[0])}</text>'
        x += cell_len(text) * _CELL
