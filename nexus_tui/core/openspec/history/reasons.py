"""What an archived change was for, in a few lines."""

import re
from functools import partial
from pathlib import Path

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.text import shortened
from nexus_tui.core.openspec.library import Library

# The first paragraph under "Why", or else the first of all. Hundreds are read at once, so no more is parsed.
_WHY = re.compile(r"^#++ ++Why\b.*+", re.IGNORECASE | re.MULTILINE)
_PARAGRAPH = re.compile(r"^[^#\s<].*+(?:\n[^#\s].*+)*+", re.MULTILINE)
_LONGEST = 600


def reason_for(library: Library, name: str) -> str:
    """An archived change is not edited, so it is read only once."""
    return library.remember_stamped(("summary", name), (), partial(_read, library.root.archive, name))


def _read(archive: Path, name: str) -> str:
    text = ""
    with surviving(BadFile):
        text = files.read_document(archive / name / "proposal.md") or ""
    heading = _WHY.search(text)
    paragraph = _PARAGRAPH.search(text, heading.end() if heading else 0)
    return shortened(" ".join(paragraph[0].split()), _LONGEST) if paragraph else ""
