"""Setting up an agent, the judge and the check without an editor, and trying each."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial

from nexus_tui.core.base.config.settings import AgentConfig, JudgeConfig, PresetName, Provider
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.work.agents import presets
from nexus_tui.core.work.runner import trials
from nexus_tui.tui.actions.navigation import to_ref
from nexus_tui.tui.commands.areas import setup
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.dialogs.trial import TrialDialog
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.setup import AgentSetup, CheckSetup, JudgeSetup, SetupSubject
from nexus_tui.tui.ui import Ui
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
    "The setup command runs in a run's own worktree before the agent starts, to install what it needs.",
    "Both apply to every worktree of this repository.",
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


async def with_agent(ui: Ui, target: Target, then: Callable[[], Awaitable[object]]) -> None:
    """With no agent configured, first has the user choose one."""
    config = target.workspace.config
    if config.agents:
        await then()
    elif mistake := config.mistake_in("agents"):
        raise Error(f"No agent can be started. {mistake}")
    else:
        await _add_agent(ui, target, lambda _: then())


async def _add_agent(ui: Ui, target: Target, saved: _Saved) -> None:
    async def add(preset: PresetName, args: tuple[str, ...]) -> None:
        name = preset if target.workspace.config.agents else "main"
        live = presets.PRESETS[preset].live_protocol != "one-way"
        await asyncio.to_thread(target.workspace.add_agent, preset, args, live=live, name=name)
        await saved(name)

    found = []
    for name in presets.installed():
        preset = presets.PRESETS[name]
        found.append(Row(line(preset.title), line(dim(name)), Choice(name, partial(add, name, ()))))
        if preset.to_edit:
            editing = Choice(f"{name} editing", partial(add, name, preset.to_edit))
            found.append(Row(line(f"{preset.title}, allowed to edit files"), line(dim(name)), editing))
    other = Row(line("Another program…"), (), Choice("other", partial(_agent_form, ui, target, None, saved)))
    advice = (
        "Its requests for permission will appear in Now. Codex keeps to its sandbox instead."
        if found
        else f"None of {', '.join(presets.PRESETS)} is on PATH.",
        "The choice is saved in config.toml.",
    )

    def listed(scene: Scene) -> list[Row]:
        return [*found, other, *advice_rows(advice, scene.width)]

    await ui.open(Picker(target, "Which agent should do the work?", "found on PATH", listed))


async def _agent_form(ui: Ui, target: Target, name: str | None, saved: _Saved) -> None:
    agents = target.workspace.config.agents
    agent = agents[name] if name else AgentConfig()
    fields = (
        *([Field("name", required=True)] if agents and not name else []),
        Field("command", as_typed(agent.command), hint="such as: my-agent --yes"),
        Field("preset", agent.preset or ""),
        Field("arguments", shlex.join(agent.args), hint="such as: --model NAME"),
    )

    chosen = name or "main"

    async def submit(values: dict[str, str]) -> None:
        nonlocal chosen
        if not (values["command"] or values["preset"]):
            raise InvalidInput("Give it a command or a preset.")
        settings = {
            "preset": values["preset"].lower() or None,
            "command": values["command"] or None,
            "args": values["arguments"] or None,
        }
        chosen = values.get("name", chosen)
        await asyncio.to_thread(target.workspace.save_settings, ("agents", chosen), settings, new=not name)

    caption = f"The agent {name}" if name else "New agent"
    await _open_form(ui, target, caption, fields, _AGENT_HELP, submit, lambda: saved(chosen))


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
    config, root = target.workspace.config, target.workspace.root
    settings = config.for_workspace(root)
    table = next((name for name, each in config.workspaces.items() if each is settings), str(root))
    fields = (
        Field("check", as_typed(settings.check), hint="such as: make test"),
        Field("setup", as_typed(settings.setup), hint="such as: npm ci"),
    )

    async def submit(values: dict[str, str]) -> None:
        commands = {name: typed or None for name, typed in values.items()}
        await _save(ui, target, CheckSetup(), ("workspaces", table), commands)

    await _open_form(ui, target, "The check", fields, _CHECK_HELP, submit)


@handles(setup.TRY_SETUP)
async def try_it(ui: Ui, target: Target[SetupSubject]) -> None:
    subject, config = target.subject, target.workspace.config
    if isinstance(subject, AgentSetup):
        run = partial(trials.try_agent, config, subject.name or "main")
    elif isinstance(subject, JudgeSetup):
        run = partial(trials.try_judge, config)
    else:
        run = partial(trials.try_check, config, target.workspace.root)
    await ui.open(
        TrialDialog(target, f"{subject.title}: {subject.summary(target.scene)}", subject.trial, run)
    )


async def _open_form(
    ui: Ui,
    target: Target,
    caption: str,
    fields: tuple[Field, ...],
    advice: Sequence[str],
    submit: Callable[[dict[str, str]], Awaitable[None]],
    then: Callable[[], Awaitable[object]] | None = None,
) -> None:
    page = Page("Saved in config.toml", paras=tuple(map(text, advice)))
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
