"""`init` and `update`."""

import os
from pathlib import Path
from typing import Annotated

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import ReadOnly, Refusal
from nexus_tui.core.openspec.roots import Root, nearest_root
from nexus_tui.core.openspec.setup import skill_files
from nexus_tui.core.openspec.setup.project import SetUp, set_up
from nexus_tui.tools.openspec.answer import Answer, Invocation, root_of
from nexus_tui.tools.openspec.command import Ignored, Option, command

_Folder = Annotated[str | None, Option("The project's folder; this one by default", positional=True)]
_Force = Annotated[bool, Option("Replace our skills even where someone has edited them")]
_Tools = Annotated[
    str | None, Option(f"The agents that get skills: all, none, or some of {','.join(skill_files.AGENTS)}")
]


@command("init", "make the openspec/ folder, and install skills for your agents", rooted=False)
def init(
    request: Invocation,
    path: _Folder = None,
    tools: _Tools = None,
    language: Annotated[str | None, Option("The language in which agents write the documents")] = None,
    force: _Force = False,
    profile: Annotated[str | None, Option()] = None,
    no_animation: Ignored = False,
    no_copilot_cloud: Ignored = False,
) -> Answer:
    request.if_it_fails("init_error", {"root": None})
    root = Root(_project(request, path))
    if tools is not None:
        agents = skill_files.parse_agents(tools)
    else:
        agents = skill_files.agents_in_use(root.path)
        if request.prompt:
            question = f"Install skills for ({', '.join(skill_files.AGENTS)}, all or none)"
            typed = request.prompt(f"{question} [{','.join(agents) or 'none'}]: ").strip()
            agents = skill_files.parse_agents(typed) if typed else agents
    return _answer(set_up(root, agents, force=force, language=language))


@command("update", "bring the installed skills up to date", rooted=False)
def update(request: Invocation, path: _Folder = None, tools: _Tools = None, force: _Force = False) -> Answer:
    request.if_it_fails("update_error", {"root": None})
    start = _project(request, path)
    if (root := nearest_root(start)) is None:
        message = f"There is no openspec/ folder in {start} or above it"
        fix = "Run `nexus-tui openspec init`."
        raise Refusal("no_openspec_root", message, "openspec.root", fix)
    agents = skill_files.agents_with_skills(root.path) if tools is None else skill_files.parse_agents(tools)
    return _answer(SetUp(root, [], skill_files.install(root.path, agents, force=force), []))


def _project(request: Invocation, path: str | None) -> Path:
    if request.readonly:
        raise ReadOnly
    return Path(os.path.realpath(request.start / (path or "")))


def _answer(done: SetUp) -> Answer:
    document = {
        "root": root_of(done.root),
        "created": done.created,
        "skills": [present(**each._asdict()) for each in done.skills],
        "warnings": done.warnings,
    }
    return Answer(document, any(each.state == "failed" for each in done.skills))
