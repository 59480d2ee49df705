"""The pages of a draft plan: the whole, a task and a question."""

from collections.abc import Iterable, Iterator, Sequence

from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.plan_drafts import review
from nexus_tui.core.plan_drafts.draft import DraftQuestion, DraftTask, PlanDraft
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene

_WARNING = line(Span("! ", "warn"))


def concerns_of(draft: PlanDraft, scene: Scene) -> list[review.Concern]:
    known = _concerns(scene.snapshot)
    if draft.id not in known or known[draft.id][0] is not draft:
        known[draft.id] = (draft, review.concerns(draft, scene.snapshot.board.tasks))
    return known[draft.id][1]


@per_snapshot
def _concerns(_: Snapshot) -> dict[str, tuple[PlanDraft, list[review.Concern]]]:
    return {}


def spending(draft: PlanDraft, scene: Scene) -> str:
    """What it has cost and, while an agent drafts, for how long."""
    usage, parts = draft.usage, []
    if draft.drafting and draft.is_drafting(scene.now):
        minutes, seconds = divmod(int(draft.drafting.alive_at - draft.drafting.began_at), 60)
        parts.append(f"{minutes}:{seconds:02}")
    if usage and (usage.price or usage.tokens):
        parts.append(usage.price or f"{usage.tokens:,} tokens")
    return " · ".join(parts)


def runs_at_once(scene: Scene) -> bool:
    """A graph run of every open task is going, and so starts whatever is accepted."""
    work = scene.snapshot.work
    graph = work.graph if work and not work.graph_interrupted else None
    return graph is not None and graph.state == "running" and not (graph.refs or graph.stop_reason)


def draft_page(draft: PlanDraft, scene: Scene) -> Page:
    if draft.drafting and draft.is_drafting(scene.now):
        steps = draft.drafting.steps or ("Starting the agent",)
        paras = (*(text(dim(each)) for each in steps[:-1]), text(steps[-1]))
        return Page(f"The agent {draft.drafting.agent} is reading", (), paras, follow=True)
    trouble = draft.trouble(scene.now)
    again = scene.offer("{} has your agent draft it.", "plan.retry")
    paras = (
        *([text(Span(f"{trouble.rstrip('.')}.", "bad"))] if trouble else []),
        *(_summary(draft, scene) if draft.tasks else [text(again)]),
        *section("Your remarks", bullets(draft.remarks)),
        *section(
            "The task" if draft.replaces else "You asked for", draft.idea if draft.source != "list" else ""
        ),
    )
    return Page("The whole draft" if draft.tasks else "An idea", (), paras)


def _summary(draft: PlanDraft, scene: Scene) -> Iterator[Para]:
    names, concerns, changes = draft.names(), concerns_of(draft, scene), review.changes(draft)
    if draft.earlier:
        counts = (
            (len(changes.new), "new"),
            (len(changes.changed), "changed"),
            (len(changes.dropped), "dropped"),
        )
        said = ", ".join(f"{number} {what}" for number, what in counts if number) or "no task changed"
        yield text(Span(f"Redrafted: {said}.", "accent"), scene.offer(" {} takes that back.", "undo"))
    if draft.replaces:
        yield text(f"These take the place of {draft.replaces.ref}. What needed it will need them.")
    for kind, label in (("no_criteria", "No criteria"), ("twin", "Already in the plan")):
        if found := [names[each.key] for each in concerns if each.kind == kind]:
            yield Para(line(f"{label}: {some_of(found, 8)}"), _WARNING)
    if found := [names[each.key] for each in concerns if each.kind == "same_file"]:
        yield Para(line(f"Share a file, and may run at once: {some_of(found, 8)}"), line(Span("& ", "warn")))
    yield from (text(dim(each)) for each in draft.notes)
    graph, asked = draft.graph(), {at for at, task in enumerate(draft.tasks) if task.question}
    held = len(asked.union(*map(graph.downstream, asked)))
    waits = f" {count(held, 'waits', 'wait')} for your answers." if held else ""
    yield text(f"{count(len(draft.tasks) - held, 'task')} can run without you.{waits}")
    if runs_at_once(scene):
        yield Para(line("A graph run is going. It starts these once you accept."), _WARNING)
    yield text(dim("Nothing is written to the project until you accept."))


def task_page(draft: PlanDraft, task: DraftTask, scene: Scene) -> Page:
    changes = review.changes(draft)
    old = changes.changed.get(task.key, task)
    concerns = (each for each in concerns_of(draft, scene) if each.key == task.key)
    needs = [*task.needs, *([task.question] if task.question else [])]
    needed = [*old.needs, *([old.question] if old.question else [])]
    paras = (
        *([text(dim("Was: "), dim(old.title))] if old.title != task.title else []),
        text(Span(task.title, "strong")),
        *(Para(line(Span(each.message, "warn")), _WARNING) for each in concerns),
        *_compared(task.criteria, old.criteria, line(dim("• "))),
        *section("Waits for", _compared(_titled(draft, needs), _titled(draft, needed), ())),
        *section("Context" if old.context == task.context else "Context, reworded", task.context),
        *section("Files", _compared(task.files, old.files, ())),
    )
    return Page(f"Task {draft.names()[task.key]}", change_mark(task, changes), paras)


def change_mark(task: DraftTask, changes: review.Changes) -> Line:
    if task.key in changes.new:
        return line(Span("new", "good"))
    return line(Span("changed", "accent")) if task.key in changes.changed else ()


def dropped_page(task: DraftTask) -> Page:
    paras = (text(Span(task.title, "strong")), *bullets(task.criteria), *section("Context", task.context))
    return Page("No longer in the draft", (), paras)


def question_page(draft: PlanDraft, question: DraftQuestion) -> Page:
    waiting = _titled(draft, [task.key for task in draft.tasks if task.question == question.key])
    paras = (
        text(Span(question.title, "strong")),
        *bullets(question.options),
        *field("Holds up", ", ".join(waiting)),
        text(dim("You decide it in Now, once you have accepted the draft.")),
    )
    return Page(f"Question {draft.question_names()[question.key]}", (), paras)


def issue_paras(draft: PlanDraft) -> Iterator[Para]:
    """All that came from GitHub, whole."""
    for task in draft.tasks:
        if task.github_issue:
            yield from (Para(), text(Span(task.title, "strong")), text(task.context), *bullets(task.criteria))


def _titled(draft: PlanDraft, keys: Iterable[str]) -> list[str]:
    names = draft.question_names() | draft.names()
    titles = {ref: each.title for ref, each in draft.existing.items()}
    for outline in filter(None, (draft.earlier, draft)):
        titles |= {each.key: each.title for each in outline.questions}
        titles |= {each.key: each.title for each in outline.tasks}
    return [
        f"{names.get(key, key if key in draft.existing else '')} {titles[key]}".strip()
        for key in keys
        if key in titles
    ]


def _compared(now: Sequence[str], before: Sequence[str], lead: Line) -> list[Para]:
    """What is new has a plus, and what has gone a minus."""
    return [
        *(Para(line(each), lead if each in before else line(Span("+ ", "good"))) for each in now),
        *(
            Para(line(Span(each, "dim struck")), line(Span("- ", "bad")))
            for each in before
            if each not in now
        ),
    ]
