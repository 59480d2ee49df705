"""The mode `settings`."""

from typing import Any

from nexus_tui.core.base.config.settings import SECTIONS
from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Record, Text
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Verb


class Section(Record):
    section: Text = "overview"
    title: Text | None = None
    summary: Text | None = None


def _open(work: Work, args: Section) -> Result:
    if args.section not in SECTIONS:
        raise NotFound(f"The settings have no section {args.section[:60]}. They have {', '.join(SECTIONS)}")
    title = args.title or ("Settings" if args.section == "overview" else f"Settings: {args.section}")
    target = {"section": args.section, "title": title, "summary": args.summary or SECTIONS[args.section]}
    return {"settings": target, "open": f"nexus-tui open settings:{args.section}"}


VERBS: dict[str, Verb[Any]] = {"open": Verb(Section, _open)}
