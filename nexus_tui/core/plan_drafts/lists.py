"""Reads tasks from a list, as people type and paste them. A Markdown parser would refuse or misread too many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from nexus_tui.core.base.text import clean, count
from nexus_tui.core.plan_drafts.draft import DraftTask

_TITLE_CHARS, _WRAPPED_CHARS, _LABEL_WORDS = 120, 60, 3
_HIDDEN = re.compile(
    r"\A\s*---\n\s*+[\w-]+:.*?\n---\n|^[ \t]*<!--.*?-->| <!--[^\n<>]*--> *$", re.DOTALL | re.MULTILINE
)
_WHOLLY_FENCED = re.compile(r"(`{3,}+|~{3,}+)\w*+ *+\n(.*)\1", re.DOTALL)
_UNDERLINED = re.compile(r"^(\w[^\n]*)\n={3,}[ \t]*$", re.MULTILINE)
_NOISE = re.compile(r"[\ufeff\u200b\x1a]|\x1b\[[\d;]*m")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)[\s#]*$")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*$")
_RULE = re.compile(r"\s*([-=*_])(\s*\1){2,}\s*$")
_ITEM = re.compile(
    r"""\s*(?:
        (?P<bullet>[-*+–—](?=\s|\[|$)|-(?=[A-Z][a-z]+\s|[^\W\x00-\x7f])|[•◦▪‣·●○・\uf0b7])
      | (?P<number>
            \(?\d{1,4}(?:\.\d{1,3})*(?:[)）、．]|\.(?!\d))|\d{1,3}(?:\.\d{1,3})+(?=\s)|\d{1,3}(?::|\s[-–])(?=\s\D)
          | (?:[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)](?=\s)|[①-⑳]|[一二三四五六七八九十]{1,3}、
        )
    )?\s*(?P<box>\[\s?[xX✓✔~/>?!-]?\s?\](?![(\[])|[☐☑☒✅⬜]\ufe0f?)?\s*(?P<text>.*)""",
    re.VERBOSE,
)
_TICK = re.compile("[xX✓✔☑☒✅-]")
_STRUCK = re.compile(r"~~[^~]+~~\W*(?:\(.*\))?")
_BOLD_NUMBER = re.compile(r"^(\s*)\*\*(\d+[.)]\s[^*]+)\*\*")
_DECIMAL = re.compile(r"\s*\d+\.\d")
_PHASE = re.compile(r"\W*phase\b", re.IGNORECASE)
_STEP = re.compile(r"\W*T\d{2,}")
_NUMBERED = re.compile(r"(?:[^\W\d]+\s*)?\d+\s*[:：]")
"""A phase's heading in any language."""
_PATH = re.compile(r"(?<![\w/:.@-])(?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,9}(?![\w/(])")


class TaskList(NamedTuple):
    topic: str
    """Its title. Empty if it has none."""
    tasks: list[DraftTask]
    notes: list[str]
    """What was left out."""


@dataclass(eq=False)
class _Line:
    raw: str
    indent: int = 0
    text: str = ""
    marker: str = ""
    """`bullet`, `number` or `box`. Other lines have none."""
    has_box: bool = False
    done: bool = False
    level: int = 0
    """Of a heading."""
    below: list["_Line"] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)

    def descendants(self) -> Iterator["_Line"]:
        pending = self.below[::-1]
        while pending:
            yield (each := pending.pop())
            pending += each.below[::-1]


def read_list(text: str) -> TaskList:
    """Each open item is a task, and the items under it are its criteria. With no items, each line is one."""
    lines = list(_lines(text))
    if len(marked := [each for each in lines if each.marker]) == 1 and _DECIMAL.match(marked[0].raw):
        marked[0].marker, marked[0].text = "", marked[0].raw.strip()
    title = next((each.text for each in lines if each.level == 1), "")
    if any(map(_is_phase, lines)) and any(map(_is_step, lines)):
        return _phases(title.removeprefix("Tasks:").strip(), lines)
    bare = _has_bare_items(lines)
    sections, prose = _sections(lines, bare)
    if any(item.has_box for section in sections for item in section):
        # Beside a checklist, a list without a single box holds notes.
        kept = [each for each in sections if any(i.has_box for item in each for i in (item, *item.below))]
    else:
        kept = sections
    items = [item for section in kept for item in section]
    tasks = [_task(number, item) for number, item in enumerate(_open(items), 1)]
    first = next((each for each in lines if each.text), None)
    if first and not title and (first.level or not (first.marker or bare)):
        title = first.text.rstrip(":：")
        prose -= 0 if first.level else 1
    left_out = (
        (sum(map(_is_finished, items)), "finished item"),
        (sum(map(len, sections)) - len(items) + prose, "other line"),
    )
    notes = [f"Left out: {count(number, what)}." for number, what in left_out if number > 0]
    return TaskList(_short(title), tasks, notes)


def starts_as_list(text: str) -> bool:
    """Whether it is plainly a list, and not prose that has several lines."""
    lines = [each for each in _lines(text) if each.text and not each.level]
    return bool(lines and lines[0].marker) or any(map(_is_step, lines))


def paths_in(text: str) -> list[str]:
    """The words that may be names of files."""
    return list(dict.fromkeys(_PATH.findall(text)))


def _lines(text: str) -> Iterator[_Line]:
    fence = ""
    text = clean(_NOISE.sub("", text))
    if (fenced := _WHOLLY_FENCED.fullmatch(text.strip())) and fenced[1] not in fenced[2]:
        text = fenced[2]
    raws = _UNDERLINED.sub(r"# \1", _HIDDEN.sub("", text)).split("\n")
    quoted = _is_quoted(raws)
    for raw in raws:
        raw = (raw.lstrip(">") if quoted else raw).expandtabs(4).rstrip()
        indent, opening = len(raw) - len(raw.lstrip()), _FENCE.match(raw)
        if fence or opening:
            fence = (
                "" if fence and raw.lstrip().startswith(fence) else fence or (opening[1] if opening else "")
            )
            yield _Line(raw, indent)
        elif heading := _HEADING.match(raw):
            yield _Line(raw, text=heading[2], level=len(heading[1]))
        elif not _RULE.match(raw) and (item := _ITEM.match(_BOLD_NUMBER.sub(r"\1\2", raw))):
            box, words = item["box"] or "", item["text"]
            marker = next((name for name in ("number", "bullet", "box") if item[name]), "")
            struck = bool(_STRUCK.fullmatch(words))
            yield _Line(raw, indent, words, marker, bool(box), struck or bool(_TICK.search(box)))


def _is_quoted(raws: Sequence[str]) -> bool:
    """All of it stands in a quotation, or all its items do."""
    listed = [raw for raw in raws if (item := _ITEM.match(raw.lstrip(">"))) and any(item.groups()[:3])]
    return all(raw.startswith(">") for raw in listed or filter(str.strip, raws))


def _has_bare_items(lines: Sequence[_Line]) -> bool:
    """True if there are no markers, or only on lines that are indented below others."""
    marked = [each for each in lines if each.marker]
    bare = [each for each in lines if each.text and not (each.marker or each.level)]
    margin = min((each.indent for each in marked), default=None)
    if margin is None:
        return True
    heads = dict.fromkeys(each for each in bare if each.indent < margin)
    if not heads or next(iter(heads)).text[-1] in ":：" or any(each.has_box for each in marked):
        return False
    return any(each in heads and following.marker for each, following in pairwise(lines))


def _sections(lines: Sequence[_Line], bare: bool) -> tuple[list[list[_Line]], int]:
    """The outermost items under each heading, with the others nested in them, and the count of all other lines."""
    sections: list[list[_Line]] = [[]]
    path: list[_Line] = []
    after_blank, prose = False, 0
    for each in lines:
        if each.level:
            sections.append([])
            path = []
        elif each.text and (each.marker or bare):
            while path and not _is_below(each, path[-1]):
                path.pop()
            (path[-1].below if path else sections[-1]).append(each)
            path.append(each)
        elif each.raw.strip() and not each.marker:
            is_label = each.text.endswith((":", "：", ":**")) and len(each.text.split()) <= _LABEL_WORDS
            is_close = bool(path and each.text and not after_blank)
            if is_close and not (is_label or path[0].prose) and _is_wrapped(path[-1], each):
                path[-1].text += f" {each.text}"
            elif path and (each.indent > path[0].indent or not each.text or (is_close and is_label)):
                path[0].prose.append(each.raw[path[0].indent :].removeprefix("  "))
            else:
                path, prose = [], prose + 1
        after_blank = not each.raw.strip()
    return sections, prose


def _is_wrapped(item: _Line, following: _Line) -> bool:
    """A line at the margin may also be the heading of the next items."""
    is_long = len(item.raw) + len(following.text.split()[0]) >= _WRAPPED_CHARS
    starts_anew = following.text[0].isupper() or following.text[0] in "*_"
    return following.indent > item.indent or is_long or not starts_anew


def _is_below(item: _Line, other: _Line) -> bool:
    """One blank more or less is a slip, or aligns `9.` with `10.`. Bullets after a numbered item belong to it."""
    if abs(item.indent - other.indent) > 1 or (
        other.has_box and not item.has_box and item.indent > other.indent
    ):
        return item.indent > other.indent
    if item.marker == other.marker == "number":
        return _depth(item) > _depth(other)
    return (item.marker, other.marker) == ("bullet", "number") or (
        item.indent > other.indent and not other.marker
    )


def _depth(numbered: _Line) -> int:
    """`1.2` and `a.` lie below `1.`."""
    label = numbered.raw.split()[0]
    return 9 if label[0].isascii() and label[0].islower() else len(re.findall(r"\d\.\d", label[:8]))


def _open(items: Sequence[_Line]) -> Iterator[_Line]:
    """What is still open under a finished item is a task of its own."""
    pending = list(items)[::-1]
    while pending:
        item = pending.pop()
        if item.done:
            pending += _outermost_boxes(item)[::-1]
        elif not _is_finished(item):
            yield item


def _is_finished(item: _Line) -> bool:
    """One with no box of its own goes by the boxes below it."""
    return item.done or bool(not item.has_box and item.below and all(each.done for each in item.below))


def _outermost_boxes(item: _Line) -> list[_Line]:
    found, pending = [], item.below[::-1]
    while pending:
        if (each := pending.pop()).has_box:
            found.append(each)
        else:
            pending += each.below[::-1]
    return found


def _task(number: int, item: _Line) -> DraftTask:
    whole = item.text.removeprefix("**").replace("**", "", 1) if item.text.startswith("**") else item.text
    title = _short(whole.rstrip(":：") or item.text)
    return DraftTask(
        key=f"item-{number}",
        title=title,
        context="\n".join([*([whole] if title.endswith("…") else []), *item.prose]),
        criteria=tuple(each.text for each in item.descendants() if not each.done),
    )


def _short(title: str) -> str:
    title = " ".join(title.split())
    return title if len(title) <= _TITLE_CHARS else title[: _TITLE_CHARS - 1].rstrip() + "…"


def _is_step(line: _Line) -> bool:
    return line.has_box and bool(_STEP.match(line.text))


def _is_phase(line: _Line) -> bool:
    return bool((line.level and _PHASE.match(line.text)) or (line.level > 1 and _NUMBERED.match(line.text)))


def _phases(topic: str, lines: Sequence[_Line]) -> TaskList:
    """spec-kit gives the order of its steps only in prose, so a phase is one task, and needs the phase before."""
    headings = list(filter(_is_phase, lines))
    levels = [each.level for each in [h for h in headings if _PHASE.match(h.text)] or headings]
    # The document's title may name a phase of the whole project.
    depth = min(levels[1:] if len(levels) > 1 and levels[0] == 1 else levels)
    groups: list[list[_Line]] = [[_Line("", text="First steps", level=depth)]]
    for each in lines:
        if 0 < each.level <= depth:
            groups.append([])
        groups[-1].append(each)
    tasks: list[DraftTask] = []
    finished = 0
    for heading, *body in groups:
        text = "\n".join(each.raw for each in body)
        items = [item for section in _sections(body, bare=False)[0] for item in section if item.has_box]
        if not (_is_phase(heading) or any(map(_is_step, items))):
            continue
        if steps := tuple(item.text for item in _open(items)):
            needs = (tasks[-1].key,) if tasks else ()
            key, title = f"phase-{len(tasks) + 1}", _short(heading.text) or "Further steps"
            tasks.append(DraftTask(key=key, title=title, context=text, criteria=steps, needs=needs))
        elif items:
            finished += 1
    return TaskList(
        _short(topic), tasks, [f"Left out: {count(finished, 'finished phase')}."] if finished else []
    )
