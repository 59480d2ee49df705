"""Makes a project's root, and installs or refreshes its agents' skills."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.disk.yamlfile import dump_yaml
from nexus_tui.core.openspec.authoring import scaffold
from nexus_tui.core.openspec.roots import KEPT_FOLDERS, Root, has_planning
from nexus_tui.core.openspec.schemas import DEFAULT_SCHEMA
from nexus_tui.core.openspec.settings import config_file, read_project_config
from nexus_tui.core.openspec.setup.skill_files import SkillFile, install


class SetUp(NamedTuple):
    root: Root
    created: list[str]
    """The root's new folders and files."""
    skills: list[SkillFile]
    warnings: list[str]


def set_up(root: Root, agents: Sequence[str], *, force: bool = False, language: str | None = None) -> SetUp:
    """Adds what is missing. Running it again changes nothing."""
    config = read_project_config(root.folder)
    warnings = []
    if language and config.path:
        warnings.append(f"{config.path.name} exists already, so name the language in its context yourself")
    if (config.store or config.bad_pointer or config.problem) and not has_planning(root):
        # With specs/ or changes/ here, every command would stop following the config to the store.
        warnings.append("No folders were made, because the config points to a store or cannot be read")
        created = []
    else:
        created = _make_root(root, language)
    return SetUp(root, created, install(root.path, agents, force=force), warnings)


def _make_root(root: Root, language: str | None) -> list[str]:
    is_new = config_file(root.folder) is None
    writes.make_folder(root.path)
    created = scaffold(root)
    if language and is_new:
        context = f"Write the documents in {language}. Keep the headings, SHALL and MUST in English."
        config = dump_yaml({"schema": DEFAULT_SCHEMA, "context": context})
        writes.write_atomic(root.folder / "config.yaml", config.encode(errors="replace"))
    for name in KEPT_FOLDERS:
        # Git keeps no empty folder, so a clone would lack it.
        if os.path.isdir(root.path / name) and not files.entries(root.path / name):
            writes.write_atomic(writes.confine(root.path, root.path / name / ".gitkeep"), b"")
            created.append(f"{name}/.gitkeep")
    return created
