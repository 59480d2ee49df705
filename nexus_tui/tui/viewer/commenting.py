"""The text box for a comment, under the lines that it is about."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from nexus_tui.core.user.comments import Comment, Comments
from nexus_tui.tui.dialogs.form import Field, FormSpec
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.viewer.file_rows import HEADING, FileRows

_AROUND, _MOST_SHOWN = 3, 60


def blank_comment(file: FileRows, first: int, last: int) -> Comment:
    """On the lines from `first` to `last`; where removed and added ones are mixed, on those of the new file."""
    lines, chosen = file.lines, range(max(0, first), last + 1)
    if last == HEADING:
        return Comment(file.file.path, "")
    kept = [at for at in chosen if lines.is_on(at, "new")] or list(chosen)
    quote = tuple(map(lines.text, kept))
    return Comment(file.file.path, "", lines.number(kept[0]), quote, lines.side(kept[0]))


def comment_form(
    comment: Comment, file: FileRows, chosen: range, comments: Comments, saved: Callable[[], None]
) -> FormSpec:
    async def submit(values: dict[str, str]) -> None:
        await asyncio.to_thread(comments.save, replace(comment, text=values["comment"], sent=False))
        saved()

    near = range(max(0, chosen.start - _AROUND), min(len(file.lines), chosen.stop + _AROUND))
    paras = (_quoted(file, at, at in chosen) for at in near[:_MOST_SHOWN] if chosen.stop > 0)
    page = Page(comment.place, paras=tuple(paras))
    key = f"comment:{comments.topic}:{comment.id if comment.text else f'{comment.side}:{comment.place}'}"
    field = Field("comment", comment.text, required=True, hint="what should be different here")
    return FormSpec(
        "Your comment", "keep", key, (field,), lambda _: page, submit, f"A comment on {comment.place}"
    )


def _quoted(file: FileRows, at: int, chosen: bool) -> Para:
    lead = line(
        Span("┃" if chosen else " ", "warn"), dim(f"{file.lines.number(at):>4} {file.lines.sign(at)} ")
    )
    return Para(file.code.spans(at) if chosen else (dim(file.lines.text(at)[:200]),), lead)
