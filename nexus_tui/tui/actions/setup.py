"""Setting up an agent, the judge and the check without an editor, and trying each."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import PurePath

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import AgentConfig, JudgeConfig, PresetName, Provider
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.work.agents import permissions, presets
from nexus_tui.core.work.rehearsal.proposals import Proposal, propose
from nexus_tui.core.work.sandbox import bubblewrap
from nexus_tui.core.work.sandbox.permissions import ABOUT
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.actions.navigation import to_ref
from nexus_tui.tui.commands.areas import setup
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.dialogs.rehearsal import RehearsalDialog
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.setup import AgentSetup, CheckSetup, JudgeSetup, SetupSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row, advice_rows

_Saved = Callable[[str], Awaitable[object]]
"""What follows once an agent is saved. It gets the agent's name."""

_AGENT_HELP = (
    "A command gets the prompt on its standard input, and works in the current folder.",
    f"A preset knows how to start and resume one of: {', '.join(presets.PRESETS)}. It needs no command.",
)
_JUDGE_HELP = (
    "For a server of your own, such as Ollama, give its address. It may then need no key.",
    "Name the environment variable that holds the key. Never type the key itself.",
)
_CHECK_HELP = (
    CheckSetup.about,
    "The setup is a command that installs what a clean checkout needs. Leave it empty if there is none.",
)


@handles(setup.SET_UP_AGENT, setup.ADD_AGENT)
async def set_up_agent(ui: Ui, target: Target) -> None:
    async def saved(name: str) -> None:
        await _show_saved(ui, target, AgentSetup(name))

    agents, subject = target.workspace.config.agents, target.subject
    if target.command is setup.SET_UP_AGENT and isinstance(subject, AgentSetup) and subject.name in agents:
        await _agent_form(ui, target, subject.name, saved)
    else:
        await _add_agent(ui, target, saved)


async def with_agent(
    ui: Ui, target: Target, then: Callable[[], Awaitable[object]], *, unattended: bool = False
) -> None:
    """With no agent configured, first has the user choose one. A new project is then offered a check."""
    config = target.workspace.config

    async def with_check(_: str = "") -> None:
        root = target.workspace.root
        is_new = not (config.mistake_in("workspaces") or config.table_of(root) in config.workspaces)
        if is_new and ((unattended and not config.agents) or (await asyncio.to_thread(propose, root)).check):
            await check_form(ui, target, then)
        else:
            await then()

    if config.agents:
        await (with_check() if unattended else then())
    elif mistake := config.mistake_in("agents"):
        raise Error(f"No agent can be started. {mistake}")
    else:
        await _add_agent(ui, target, with_check, unattended=unattended)


async def _add_agent(ui: Ui, target: Target, saved: _Saved, *, unattended: bool = False) -> None:
    workspace = target.workspace

    async def add(preset: PresetName, *, trusted: bool, sandbox: bool = False) -> None:
        name = f"{preset}-2" if preset in workspace.config.agents else preset
        live = not unattended and presets.PRESETS[preset].live_protocol != "one-way"
        own = workspace.config.for_workspace(workspace.root)
        allowed = permissions.widened(AgentConfig(), own) if trusted else {}
        settings = {"preset": preset, "live": live or None, **allowed}
        await asyncio.to_thread(workspace.save_settings, ("agents", name), settings, new=True)
        if sandbox:
            await asyncio.to_thread(workspace.save_settings, ("runs",), {"sandbox": True})
        await saved(name)

    installed, found = presets.installed(), []
    confined = bool(installed) and unattended and await asyncio.to_thread(can_offer_sandbox, workspace)
    for name in installed if confined else ():
        choice = Choice(f"{name} sandbox", partial(add, name, trusted=True, sandbox=True))
        found.append(Row(line(f"{presets.PRESETS[name].title}, in the sandbox"), line(dim(name)), choice))
    for name in installed:
        preset = presets.PRESETS[name]
        found.append(Row(line(preset.title), line(dim(name)), Choice(name, partial(add, name, trusted=True))))
        if not unattended and preset.asks_to_edit:
            asking = Choice(f"{name} asking", partial(add, name, trusted=False))
            found.append(Row(line(f"{preset.title}, asking before it edits"), line(dim(name)), asking))
    other = Row(line("Another program…"), (), Choice("other", partial(_agent_form, ui, target, None, saved)))
    rest = "is refused, so that it never waits for you" if unattended else "shows in Now"
    advice = (
        *([f"The sandbox is safest. {ABOUT}"] if confined else []),
        f"{'Outside it, an agent' if confined else 'It'} may edit files and run the project's check. "
        f"Whatever else it asks for {rest}."
        if found
        else f"None of {', '.join(presets.PRESETS)} is on PATH.",
        "The choice is saved in config.toml.",
    )

    def listed(scene: Scene) -> list[Row]:
        return [*found, other, *advice_rows(advice, scene.width)]

    await ui.open(Picker(target, "Which agent should do the work?", "found on PATH" if found else "", listed))


def can_offer_sandbox(workspace: Workspace) -> bool:
    """It works here, would protect the user's folder, and they have not yet decided for or against it."""
    config = workspace.config
    in_place = config.runs.isolation == "none" or git.top_level(workspace.root) is None
    return ("runs", "sandbox") not in config.lines and not in_place and bubblewrap.is_available()


async def _agent_form(ui: Ui, target: Target, name: str | None, saved: _Saved) -> None:
    agents = target.workspace.config.agents
    agent = agents[name] if name else AgentConfig()
    fields = (
        *([Field("name", required=True)] if agents and not name else []),
        Field("command", as_typed(agent.command), hint="such as: my-agent --yes"),
        Field("preset", agent.preset or ""),
        Field("arguments", shlex.join(agent.args), hint="such as: --model NAME"),
    )

    chosen = name or ""

    async def submit(values: dict[str, str]) -> None:
        nonlocal chosen
        if not (values["command"] or values["preset"]):
            raise InvalidInput("Give it a command or a preset.")
        settings = {
            "preset": values["preset"].lower() or None,
            "command": values["command"] or None,
            "args": values["arguments"] or None,
        }
        chosen = values.get("name", name) or settings["preset"] or _named_after(values["command"])
        await asyncio.to_thread(target.workspace.save_settings, ("agents", chosen), settings, new=not name)

    caption = f"The agent {name}" if name else "New agent"
    await _open_form(ui, target, caption, fields, _AGENT_HELP, submit, lambda: saved(chosen))


def _named_after(command: str) -> str:
    return PurePath(command.split()[0].strip("'\"")).stem or "custom"


@handles(setup.SET_UP_JUDGE)
async def set_up_judge(ui: Ui, target: Target) -> None:
    def agent_row(name: str) -> Row:
        settings = {"provider": "agent", "agent": name, "model": None, "base_url": None, "api_key_env": None}
        save = partial(_save, ui, target, JudgeSetup(), ("judge",), settings)
        return Row(line(f"Your agent {name}"), line(dim("needs no key")), Choice(("agent", name), save))

    def model_row(provider: Provider, title: str) -> Row:
        return Row(
            line(title), line(dim(provider)), Choice(provider, partial(_judge_form, ui, target, provider))
        )

    rows = [
        *map(agent_row, target.workspace.config.agents),
        model_row("openai", "A server with OpenAI's API, local or not"),
        model_row("anthropic", "A server with Anthropic's API"),
    ]
    await ui.open(Picker(target, "Who should judge the results?", "an agent or a server", lambda _: rows))


async def _judge_form(ui: Ui, target: Target, provider: Provider) -> None:
    judge = target.workspace.config.judge
    # One provider's address and key must never be carried over to another.
    shown = judge if judge and judge.provider == provider else JudgeConfig(provider)
    usual = JudgeConfig(provider)
    fields = (
        Field("model", shown.model, required=True),
        Field("address", shown.base_url or "", hint=usual.address),
        Field("variable", shown.api_key_env or "", hint=usual.key_variable),
    )

    async def submit(values: dict[str, str]) -> None:
        settings = {
            "provider": provider,
            "model": values["model"],
            "base_url": values["address"] or None,
            "api_key_env": values["variable"].removeprefix("$") or None,
            "agent": None,
        }
        await _save(ui, target, JudgeSetup(), ("judge",), settings)

    await _open_form(ui, target, f"The judge ({provider})", fields, _JUDGE_HELP, submit)


@handles(setup.SET_UP_CHECK)
async def set_up_check(ui: Ui, target: Target) -> None:
    await check_form(ui, target, partial(_show_saved, ui, target, CheckSetup()))


async def check_form(ui: Ui, target: Target, then: Callable[[], Awaitable[object]]) -> None:
    workspace = target.workspace
    config, root = workspace.config, workspace.root
    settings = config.for_workspace(root)
    proposal = Proposal() if settings.check else await asyncio.to_thread(propose, root)
    fields = (
        Field(
            "check",
            as_typed(settings.check) or proposal.check,
            hint="such as: make test",
            selected=not settings.check,
        ),
        Field(
            "setup",
            as_typed(settings.setup) or proposal.setup,
            hint="such as: npm ci",
            selected=not settings.setup,
        ),
    )
    trusted = [name for name, agent in config.agents.items() if agent.may_edit]

    async def submit(values: dict[str, str]) -> None:
        await asyncio.to_thread(
            workspace.save_commands, {name: typed or None for name, typed in values.items()}
        )

    advice = (
        *_CHECK_HELP,
        *(["What is filled in below comes from the project's files."] if any(proposal) else []),
        *([f"Your agent {', '.join(trusted)} may run both without asking."] if trusted else []),
    )
    await _open_form(ui, target, "The check", fields, advice, submit, then)


@handles(setup.TRY_SETUP)
async def try_it(ui: Ui, target: Target[SetupSubject]) -> None:
    subject = target.subject
    agents = [subject.name] if isinstance(subject, AgentSetup) and subject.name else []
    make = partial(target.workspace.rehearsal, agents, parts=subject.parts)
    await ui.open(RehearsalDialog(target, await asyncio.to_thread(make), make))


async def _open_form(
    ui: Ui,
    target: Target,
    caption: str,
    fields: tuple[Field, ...],
    advice: Sequence[str],
    submit: Callable[[dict[str, str]], Awaitable[None]],
    then: Callable[[], Awaitable[object]] | None = None,
) -> None:
    page = Page(
        "This goes in config.toml", paras=tuple(para for each in advice for para in (text(each), Para()))
    )
    spec = FormSpec(caption, "save", f"setup:{caption}", fields, lambda _: page, submit, then=then)
    await ui.open(Form(target, spec))


async def _save(
    ui: Ui, target: Target, subject: SetupSubject, table: tuple[str, ...], settings: Mapping[str, object]
) -> None:
    await asyncio.to_thread(target.workspace.save_settings, table, settings)
    await _show_saved(ui, target, subject)


async def _show_saved(ui: Ui, target: Target, subject: SetupSubject) -> None:
    with ui.own_write():
        await asyncio.to_thread(target.workspace.observer.refresh, "state")
    await to_ref(ui, "settings:overview")
    ui.browser.view.reveal(subject.key, ui.browser.scene)
    ui.say(
        "Saved."
        + (target.scene.offer(" {} tries it.", "setup.try") if subject.summary(target.scene) else ""),
        "good",
    )
