"""The colours behind the tones, and the filter that draws with ASCII."""

import os
from dataclasses import replace
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

_COLOURS = {
    "dark": {
        "background": "#15181e",
        "text": "#d7dce4",
        "dim": "#8b95a5",
        "rule": "#475163",
        "rail": "#76839a",
        "accent": "#6cb6ff",
        "good": "#6fcf8a",
        "warn": "#e8b84f",
        "bad": "#ff7b72",
        "code": "#c8a9f5",
        "selected": "#29344a",
        "box": "#1f252f",
        "added": "#182b22",
        "added_word": "#1f5133",
        "removed": "#321d21",
        "removed_word": "#692a2e",
    },
    "light": {
        "background": "#fcfcfa",
        "text": "#22272e",
        "dim": "#5f6875",
        "rule": "#b4bbc5",
        "rail": "#77808d",
        "accent": "#0a5fc2",
        "good": "#17733a",
        "warn": "#8f5c00",
        "bad": "#c2212d",
        "code": "#7039c4",
        "selected": "#dbe7f7",
        "box": "#eef0f2",
        "added": "#e4f7e8",
        "added_word": "#aee8bb",
        "removed": "#fdebea",
        "removed_word": "#fac2c0",
    },
}

# A tone's attributes, and the name of its colour.
_TONES = {
    "strong": ("bold", None),
    "em": ("italic", None),
    "struck": ("strike", None),
    "link": ("underline", None),
    "head": ("bold", "accent"),
    "key": ("bold", "accent"),
    "flag": ("bold reverse", "warn"),
    "match": ("reverse", "warn"),
}
# The tones that colour the background, and what stands for each where there is no colour.
_BACKGROUNDS = {
    "selected": "reverse",
    "box": "none",
    "added": "none",
    "removed": "none",
    "added_word": "bold underline",
    "removed_word": "bold underline",
}

NO_COLOUR = "plain"
THEMES = [
    Theme(
        name,
        primary=colours["accent"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["box"],
        dark=name == "dark",
        variables={"border-blurred": colours["rule"]},
    )
    for name, colours in _COLOURS.items()
]
_ANSI = BUILTIN_THEMES["ansi-dark"]
_UNCOLOURED = {name: "ansi_default" for name, value in _ANSI.variables.items() if value.startswith("ansi_")}
THEMES.append(replace(_ANSI, name=NO_COLOUR, variables={**_UNCOLOURED, "input-cursor-text-style": "reverse"}))


def choose_theme(wanted: str) -> str:
    if os.environ.get("NO_COLOR"):
        return NO_COLOUR
    if wanted != "auto":
        return wanted
    return "light" if os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else "dark"


@lru_cache(maxsize=512)
def style_of(theme: str, tone: str) -> Style:
    colours = _COLOURS.get(theme, {})
    style = Style(color=colours.get("text", "default"), bgcolor=colours.get("background", "default"))
    for name in tone.split():
        if name in _BACKGROUNDS:
            style += Style(bgcolor=colours[name]) if colours else Style.parse(_BACKGROUNDS[name])
        else:
            attributes, colour = _TONES.get(name, ("none", name))
            style += Style.parse(attributes) + Style(color=colours.get(colour or ""))
    return style


class AsciiFilter(LineFilter):
    """Swaps each of our glyphs for an ASCII one of the same width. Letters of any script stay."""

    _TABLE = str.maketrans("●○◇✓✗■↻←→↑↓…·•×━─│├┤┼┴╯╰“”–▏\ufffd", '@o~vx#&<>^v~.*x=-|++++\'`""-_?')
    _TABLE |= str.maketrans("−┃⋯█▒»", "-|~#%>")

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(self._TABLE), style, control) for text, style, control in segments]
