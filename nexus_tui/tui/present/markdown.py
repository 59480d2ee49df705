"""Turns Markdown into paragraphs for a narrow pane, a section at a time, dropping no text."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from nexus_tui.core.openspec.parse.markdown import find_fences, split_lines
from nexus_tui.tui.present.lines import Line, Para, Span, dim, plain, width_of

_LARGEST_SECTION = 200_000
"""In characters. The parser cannot be stopped half-way, so a larger block is shown as plain text."""
_BOX = re.compile(r"\[[ xX]\] ")
_TONES = {"strong": "strong", "em": "em", "s": "struck", "link": "link", "code_inline": "code"}
_HEADINGS = {"h1": "head", "h2": "head", "h3": "strong accent"}


@cache
def _parser() -> MarkdownIt:
    # With HTML on, `<name>` would vanish; so would a reference definition.
    options = {"html": False, "maxNesting": 100}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("reference")


def markdown_paras(text: str, *, keep_breaks: bool = False) -> Iterator[Para]:
    """With `keep_breaks`, a line break within a paragraph is not turned into a space."""
    lines = split_lines(text)
    for start, end in _sections(lines):
        if sum(map(len, lines[start:end])) > _LARGEST_SECTION:
            yield from (Para((Span(each),), source=at) for at, each in enumerate(lines[start:end], start + 1))
            continue
        tree = SyntaxTreeNode(_parser().parse("\n".join(lines[start:end]) + "\n"))
        for node in tree.walk() if keep_breaks else ():
            if node.token and node.type == "softbreak":
                node.token.type = "hardbreak"
        if start and not lines[start - 1].strip():
            yield Para(source=start)
        for para in _blocks(tree.children, (), ()):
            yield para._replace(source=para.source + start)


def _sections(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Cuts where a new top-level block starts, so that the first screen never waits for the last."""
    start, (fenced, _) = 0, find_fences(lines)
    for at, text in enumerate(lines):
        length = 0 if lines[at - 2 : at - 1] and lines[at - 2].startswith("#") else at - start
        if (
            length > 40
            and at not in fenced
            and text[:1].strip()
            and (not lines[at - 1].strip() or length > 1000)
        ):
            yield start, at
            start = at
    yield start, len(lines)


def _blocks(nodes: list[SyntaxTreeNode], lead: Line, hang: Line) -> Iterator[Para]:
    for at, node in enumerate(nodes):
        source = node.map[0] + 1 if node.map else 0
        after_heading = at and nodes[at - 1].type == "heading" and node.type != "heading"
        if at and node.level == 0 and not after_heading:
            yield Para(lead=hang, source=source - 1)
        yield from _block(node, lead if at == 0 else hang, hang, source)


def _block(node: SyntaxTreeNode, lead: Line, hang: Line, source: int) -> Iterator[Para]:
    if node.type in ("paragraph", "heading"):
        tone = _HEADINGS.get(node.tag, "strong") if node.type == "heading" else ""
        yield Para(tuple(_inline(node, tone)), lead, hang, source)
    elif node.type in ("bullet_list", "ordered_list"):
        for at, item in enumerate(node.children):
            yield from _item(item, lead if at == 0 else hang, hang)
    elif node.type == "blockquote":
        edge = Span("│ ", "rule")
        yield from _blocks(node.children, (*lead, edge), (*hang, edge))
    elif node.type == "table":
        yield from _table(node, lead, hang)
    elif node.type == "hr":
        yield Para((Span("─" * 12, "rule"),), lead, hang, source)
    else:
        first = source + 1 if node.type == "fence" else source
        for at, text in enumerate(node.content.rstrip("\n").split("\n")):
            start = (*(hang if at else lead), Span("  "))
            yield Para((Span(text, "code"),), start, (*hang, Span("    ")), first + at)


def _item(item: SyntaxTreeNode, lead: Line, hang: Line) -> Iterator[Para]:
    marker = dim(f"{item.info}{item.markup} " if item.info else "• ")
    first = item.children[0] if item.children else None
    words = first.children[0].children if first and first.type == "paragraph" else []
    if words and (token := words[0].token) and token.type == "text" and (box := _BOX.match(token.content)):
        token.content = token.content[box.end() :]
        marker = Span((marker.text if item.info else "") + box[0], "dim" if box[0] == "[ ] " else "good")
    if first is None:
        yield Para(lead=(*lead, marker), source=item.map[0] + 1 if item.map else 0)
    yield from _blocks(item.children, (*lead, marker), (*hang, Span(" " * width_of([marker]))))


def _table(table: SyntaxTreeNode, lead: Line, hang: Line) -> Iterator[Para]:
    """Each row as a small record: columns would be too thin to read."""
    head, *rows = (row for part in table.children for row in part.children)
    names = [plain(_inline(cell, "")) for cell in head.children]
    for row in rows or [head]:
        source = row.map[0] + 1 if row.map else 0
        for at, (name, cell) in enumerate(zip(names, row.children, strict=False)):
            label = (dim(f"{name}: "),) if name and rows else ()
            start = (*lead, dim("  " if at else "• "))
            yield Para((*label, *_inline(cell, "" if at else "strong")), start, (*hang, Span("    ")), source)
            lead = hang


def _inline(parent: SyntaxTreeNode, outer: str) -> Iterator[Span]:
    for node in parent.children:
        tone = f"{outer} {_TONES.get(node.type, '')}".strip()
        if node.type in ("softbreak", "hardbreak"):
            yield Span(" " if node.type == "softbreak" else "\n", tone)
        elif node.type in ("text", "text_special", "code_inline"):
            yield Span(node.content, tone)
        else:
            inner = list(_inline(node, tone))
            yield from inner
            address = node.attrs.get("href") or node.attrs.get("src")
            if address and (shown := _parser().normalizeLinkText(str(address))) != plain(inner):
                yield dim(f" ({shown})")
