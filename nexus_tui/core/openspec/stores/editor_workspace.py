"""Writes a VS Code workspace file that opens a root together with its referenced stores."""

import os
from pathlib import Path

from nexus_tui.core.base.disk.jsonfile import encode_json
from nexus_tui.core.base.disk.writes import write_atomic
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.stores.references import Referenced


def write_code_workspace(path: Path, root: Root, stores: list[Referenced], *, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise Refusal("context_file_exists", f"{path} exists", "context.output", "Add --force to replace it.")
    if not os.path.isdir(path.parent):
        raise Refusal(
            "context_output_dir_missing", f"{path.parent} does not exist", "context.output", "Make it first."
        )
    folders = [{"name": root.store_id or root.path.name, "path": str(root.path)}]
    folders += [{"name": f"ref:{store.id}", "path": str(store.root.path)} for store in stores if store.root]
    write_atomic(path, encode_json({"folders": folders}))
