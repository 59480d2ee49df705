"""One preview and one step of undo for a key that acts on several rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.base.written import Written
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui


class Job(NamedTuple):
    title: str
    service: Callable[[], Written[Any]]
    """It must refuse by itself if its row has changed since the preview."""
    effect: str = ""
    """A few words that the preview shows after the title."""


class Wording(NamedTuple):
    verb: str
    """Such as `archive`."""
    past: str
    """Such as `archived`."""
    noun: str
    """Such as `change`."""


async def confirm_each(
    ui: Ui,
    target: Target,
    words: Wording,
    jobs: Sequence[Job],
    about: str = "*",
    left_out: Sequence[tuple[str, str]] = (),
) -> None:
    """Previews the jobs and then runs them in order. `left_out` adds titles and reasons to the target's own."""
    skipped = (*target.left_out, *left_out)
    if not jobs:
        raise Error(f"There is nothing to {words.verb}. {_listed(skipped)}")
    paras = (
        *(_bullet(job.title, dim(job.effect)) for job in jobs),
        *section(f"{len(skipped)} left out", (_bullet(title, Span(why, "warn")) for title, why in skipped)),
    )
    page = Page(f"{words.verb.capitalize()} {count(len(jobs), words.noun)}?", paras=paras)

    def label(done: int) -> str:
        return f"{words.past} {count(done, words.noun)}"

    async def act(_: Scene) -> None:
        results = await ui.write_each(target, label, [job.service for job in jobs], about)
        pairs = zip(jobs, results, strict=True)
        if refused := [(job.title, str(result)) for job, result in pairs if isinstance(result, Error)]:
            done = len(jobs) - len(refused)
            ui.say(f"{words.past.capitalize()} {done} of {len(jobs)}. {_listed(refused)}", "bad")

    await ui.open(Confirm(target, words.verb, page, act))


def _bullet(title: str, remark: Span) -> Para:
    return Para(line(title, "  " if remark.text else "", remark), (dim("• "),))


def _listed(reasons: Sequence[tuple[str, str]]) -> str:
    return " ".join(f"{title}: {why.rstrip('.')}." for title, why in reasons)
