"""Closing the cycle and starting a plan."""

from functools import partial

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.needs.attention import linked_task
from nexus_tui.core.nexus.cycles import SeenCycle
from nexus_tui.tui.commands.areas.cycles import CLOSE_CYCLE, START_PLAN
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.results import cycle_price
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import short_id
from nexus_tui.tui.subjects.plans import issue_glyph
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_PLAN_FIELDS = (
    Field("topic", required=True),
    Field("issues", hint="one a line; ^J adds a line"),
    Field("research", hint="what is known so far"),
)


@handles(CLOSE_CYCLE)
async def close(ui: Ui, target: Target) -> None:
    opened_on = _seen(target.scene)

    def preview(scene: Scene) -> Page:
        snapshot = scene.snapshot
        for source in (snapshot.state.plan, snapshot.state.tasks, snapshot.history):
            if source and source.problem:
                raise Error(f"Cannot close: {source.problem.message}")
        opened_on.check_same_cycle(_seen(scene))
        return Page("Close this plan?", paras=_effects(scene))

    async def act(scene: Scene) -> None:
        plan = scene.snapshot.plan
        label = f"closed the plan “{plan.topic}”" if plan else "closed the plan"
        await ui.write(target, label, partial(target.workspace.cycles.close, seen=_seen(scene)))

    await ui.open(Confirm(target, "close the plan", preview, act))


def _effects(scene: Scene) -> tuple[Para, ...]:
    plan, board = scene.snapshot.plan, scene.snapshot.board
    done = len(board.by_state["done"])
    unfinished = [
        *(
            Para(line(i.title), line(issue_glyph(i), dim(f" issue {i.id} ")))
            for i in (plan.pending if plan else ())
        ),
        *(
            Para(
                line(task.title),
                line(TaskSubject(task, board).glyph(scene), dim(f" task {short_id(task.id)} ")),
            )
            for task in board.tasks
            if not task.done
        ),
    ]
    warning = text(
        Span(
            f"! {count(len(unfinished), 'item is', 'items are')} unfinished and will be kept as such.",
            "warn",
        )
    )
    nodes = [node for task in board.tasks if (node := linked_task(scene.snapshot, task))]
    running = bullets(f"{node.name} {node.title}" for node in nodes if node.working)
    unlanded = bullets(
        f"{node.name} {node.title}" for node in nodes if node.state.unfinished and not node.working
    )
    return (
        *field("Plan", plan.topic if plan else None),
        *field("Issues", f"{len(plan.decided)} of {len(plan.issues)} decided" if plan else None),
        *field("Tasks", f"{done} of {len(board.tasks)} done" if board.tasks else None),
        *field("Cost", cycle_price(scene.snapshot)),
        Para(),
        text("These move to History, in .nexus/history.json. Artifacts stay. It can be undone."),
        *section("Runs that go on", running),
        *section("Work that has not landed, and is kept", unlanded),
        *section("Unfinished", [warning, *unfinished] if unfinished else None),
    )


@handles(START_PLAN)
async def start_plan(ui: Ui, target: Target) -> None:
    seen = _seen(target.scene)

    def context(scene: Scene) -> Page:
        plan = scene.snapshot.plan
        seen.check_plan(plan)
        if plan is None:
            return Page(
                "Start a plan",
                paras=(text("A plan is a topic with the issues to decide before work begins."),),
            )
        state = f"{len(plan.decided)} of {count(len(plan.issues), 'issue')} decided"
        warning = Span(f"! This moves {plan.name}, “{plan.topic}” ({state}), to History.", "warn")
        return Page("Start a plan", paras=(text(warning), text("The tasks stay. It can be undone.")))

    async def submit(values: dict[str, str]) -> None:
        topic = values["topic"]
        issues = [each.strip() for each in values["issues"].split("\n") if each.strip()]
        service = partial(target.workspace.cycles.start_plan, topic, issues, values["research"], seen=seen)
        await ui.write(target, f"started the plan “{topic}”", service)

    await ui.open(Form(target, FormSpec("New plan", "start", "plan.start", _PLAN_FIELDS, context, submit)))


def _seen(scene: Scene) -> SeenCycle:
    return SeenCycle(scene.snapshot.plan, scene.snapshot.task_list)
