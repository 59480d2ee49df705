"""The one confirmation before a graph run, and the form that changes its options."""

import asyncio
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

from nexus_tui.core.base.clock import read_moment
from nexus_tui.core.base.config.settings import Deliver
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.base.text import count
from nexus_tui.core.base.written import Final, Written
from nexus_tui.core.graphs.branches import Destination
from nexus_tui.core.graphs.plan import GraphPlan, GraphRequest
from nexus_tui.core.work.sandbox.permissions import ABOUT
from nexus_tui.core.work.store.graphs import Accept
from nexus_tui.tui.actions.setup import can_offer_sandbox, check_form
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.rehearsal import RehearsalDialog
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui

_REHEARSES = "These settings are new, so it first rehearses them."
_PLACES: dict[Deliver, str] = {"branch": "own branch", "pr": "pull request", "here": "land here"}


async def confirm_start(ui: Ui, target: Target, request: GraphRequest) -> None:
    graphs = target.workspace.graphs
    if not request.destination.deliver:
        first = await asyncio.to_thread(graphs.offered_first)
        request = replace(request, destination=request.destination._replace(deliver=first))
    plan = await asyncio.to_thread(graphs.plan, request)
    if not plan.graph.entries:
        raise Error("There is no open task to run.")
    make = partial(target.workspace.rehearsal, plan.agents, plan.start, parts=plan.parts)
    remaining = await asyncio.to_thread(make, afresh=False)
    is_due = remaining.is_due and not plan.graph.id
    offers_sandbox = is_due and await asyncio.to_thread(can_offer_sandbox, target.workspace)
    page, shown_on = _preview(plan, is_due, offers_sandbox), target.scene.snapshot.branch

    async def start(scene: Scene) -> None:
        if plan.graph.branch and scene.snapshot.branch not in (None, shown_on):
            raise Error(f"You have switched to {scene.snapshot.branch}. Press Esc and look again.")
        label = f"started a graph run of {count(len(plan.graph.entries), 'task')}"
        await ui.write(target, label, lambda: Written(graphs.start(plan), Final()), "work")

    async def rehearse(_: Scene) -> None:
        again = partial(make, afresh=False)
        edit = partial(check_form, ui, target, partial(confirm_start, ui, target, request))
        await ui.open(RehearsalDialog(target, remaining, again, lambda: start(target.scene), edit))

    async def use_judge(agent: str, _: Scene) -> None:
        judge = {"provider": "agent", "agent": agent}
        await asyncio.to_thread(target.workspace.save_settings, ("judge",), judge, new=True)
        await confirm_start(ui, target, replace(request, accept="judge"))

    async def use_sandbox(_: Scene) -> None:
        await asyncio.to_thread(target.workspace.save_settings, ("runs",), {"sandbox": True})
        await confirm_start(ui, target, request)

    offer = [Option("J", "judge", partial(use_judge, plan.judge_offer))] if plan.judge_offer else []
    options = (
        *([Option("s", "sandbox", use_sandbox)] if offers_sandbox else []),
        *offer,
        *_next_place(ui, target, plan),
        Option("o", "options", lambda _: _change_options(ui, target, plan)),
    )
    await ui.open(
        Confirm(target, "start", page, rehearse if is_due else start, options=options, leaves=is_due)
    )


def _next_place(ui: Ui, target: Target, plan: GraphPlan) -> list[Option]:
    """`b` goes round the places where the work can land."""
    now = plan.request.destination.deliver
    if now is None or plan.graph.id:
        return []
    places = [each for each in _PLACES if each != "pr" or plan.has_remote or now == "pr"]
    following = places[(places.index(now) + 1) % len(places)]
    request = replace(plan.request, destination=Destination(deliver=following))
    return [Option("b", _PLACES[following], lambda _: confirm_start(ui, target, request))]


def _preview(plan: GraphPlan, rehearses: bool = False, offers_sandbox: bool = False) -> Page:
    offer = f"J makes your agent {plan.judge_offer} the judge, so good work lands without you. It needs no API key."
    paras = (
        *(para for label, value in plan.facts() for para in field(label, value)),
        *(Para(line(Span(each, "warn")), line(Span("! ", "warn"))) for each in plan.warnings),
        *([Para(), text(offer)] if plan.judge_offer else []),
        *([Para(), text(f"s turns on the sandbox. {ABOUT}")] if offers_sandbox else []),
        *([Para(), text(_REHEARSES)] if rehearses else []),
        *section("In this order", _entries(plan)),
    )
    return Page(f"Run {count(len(plan.graph.entries), 'task')}?", paras=paras)


def _entries(plan: GraphPlan) -> Iterator[Para]:
    entries = plan.graph.entries
    names = {each.key: each.name for each in entries}
    several = len({each.agent for each in entries}) > 1
    held = {each.key for each in entries if each.state not in ("pending", "landed")}
    for entry in entries:
        needs = " ".join(names[key] for key in entry.needs if key in names)
        # The reason is given once, on the task that holds the others up.
        why = "  blocked" if held.intersection(entry.needs) else f"\n{entry.reason or entry.state}"
        state = why if entry.key in held else ""
        spans = line(
            entry.title,
            dim(needs and f"  ← {needs}"),
            dim(f"  {entry.agent}" if several else ""),
            Span(state, "warn"),
        )
        yield Para(spans, line(dim(f"{entry.name:>2} ")))


async def _change_options(ui: Ui, target: Target, plan: GraphPlan) -> None:
    graph, request, page = plan.graph, plan.request, _preview(plan)
    fields = (
        Field("budget", f"{request.budget_usd:g}" if request.budget_usd else "", hint="in dollars, or none"),
        Field(
            "until",
            f"{math.ceil(request.seconds / 60)}m" if request.seconds else "",
            hint="8h or 07:00, or none",
        ),
        Field("at once", str(graph.slots)),
        Field("attempts", str(graph.most_attempts)),
        Field("accepts", graph.accept, hint=", ".join(get_args(Accept))),
        Field("agent", request.agent or "", hint="for every task; else each task's own"),
        Field("branch", request.destination.onto or "", hint="to land on; made if it is missing"),
        Field("from", request.destination.start or "", hint="what a new branch starts from"),
    )
    chosen = request

    async def submit(values: dict[str, str]) -> None:
        nonlocal chosen
        where = request.destination._replace(onto=values["branch"] or None, start=values["from"] or None)
        chosen = replace(_request(request.refs, values, target.scene.now), destination=where)
        await asyncio.to_thread(target.workspace.graphs.plan, chosen)

    spec = FormSpec(
        "Options", "go on", "graph.options", fields, lambda _: page, submit, "Options of a graph run"
    )
    await ui.open(Form(target, replace(spec, then=lambda: confirm_start(ui, target, chosen))))


def _request(refs: tuple[str, ...], values: dict[str, str], now: float) -> GraphRequest:
    accept: Accept | None = next(
        (each for each in get_args(Accept) if each == values["accepts"].lower()), None
    )
    if values["accepts"] and accept is None:
        raise InvalidInput(f"Accepts must be one of {', '.join(get_args(Accept))}.")
    seconds = read_moment(values["until"], now) - now if values["until"] else None
    if seconds is not None and seconds <= 0:
        raise InvalidInput("That time has already passed.")
    jobs, attempts = (_whole(name, values[name]) for name in ("at once", "attempts"))
    return GraphRequest(
        refs, jobs, values["agent"] or None, accept, attempts, _dollars(values["budget"]), seconds
    )


def _whole(name: str, typed: str) -> int | None:
    if typed and not (typed.isdecimal() and len(typed) < 5 and int(typed) > 0):
        raise InvalidInput(f"{name.capitalize()} must be a whole number above 0.")
    return int(typed) if typed else None


def _dollars(typed: str) -> float | None:
    if typed and not (re.fullmatch(r"\$?(\d{1,9}\.?\d*|\.\d+)", typed) and float(typed.lstrip("$")) > 0):
        raise InvalidInput("The budget must be a number of dollars above 0, such as 12.50.")
    return float(typed.lstrip("$")) if typed else None
