"""The file in a change's folder that says which text of the specs its deltas were written against.

It travels with the change, so a squash or a shallow clone does not lose it. `openspec` ignores it.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.jsonfile import read_json
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.wording import fingerprint
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.requirements import composed
from nexus_tui.core.openspec.records import BASE_FILE

_NOTE = re.compile(r"<!-- rebased onto ([0-9a-f ]++)-->")


class SeenText(NamedTuple):
    text: str
    stale: str | None = None
    """The entry's fingerprint before a rebase rewrote it. If that entry returns, `text` is not its base."""


class BaseRecord(NamedTuple):
    fingerprints: Mapping[str, str] = {}
    """Of each spec's requirements, taken before it is known which of them the change will edit."""
    texts: Mapping[str, Mapping[str, SeenText]] = {}
    """Of the requirements that it does edit, by spec and name."""
    problem: BadFile | None = None

    def fingerprints_of(self, spec_id: str) -> list[str] | None:
        found = self.fingerprints.get(composed(spec_id))
        return None if found is None else found.split()

    def texts_of(self, spec_id: str) -> Mapping[str, SeenText]:
        return self.texts.get(composed(spec_id), {})

    def with_fingerprints(self, library: Library, spec_ids: Iterable[str]) -> "BaseRecord":
        found = {
            composed(spec_id): " ".join(fingerprint(own_text(each)) for each in spec.value.requirements)
            for spec_id in spec_ids
            if (spec := library.spec(spec_id)) and not spec.problem
        }
        kept = {spec_id: texts for spec_id, texts in self.texts.items() if spec_id not in found}
        return BaseRecord({**self.fingerprints, **found}, kept)

    def with_texts(self, spec_id: str, texts: Mapping[str, SeenText]) -> "BaseRecord":
        return BaseRecord(self.fingerprints, {**self.texts, composed(spec_id): texts})

    def with_seen(self, seen: Iterable[tuple[str, str, str]]) -> "BaseRecord":
        """Each is a spec, the name of a requirement, and its text."""
        record = self
        for spec_id, name, text in seen:
            record = record.with_texts(spec_id, {**record.texts_of(spec_id), name: SeenText(text)})
        return record

    @property
    def written(self) -> str | None:
        """The file's text. None if there is nothing to record."""
        texts = {
            spec_id: {
                name: {"text": text, **({"stale": stale} if stale else {})}
                for name, (text, stale) in each.items()
            }
            for spec_id, each in self.texts.items()
            if each
        }
        document = {"version": 1, "fingerprints": dict(self.fingerprints), "texts": texts}
        text = json.dumps(document, indent=2, ensure_ascii=False).encode(errors="replace").decode()
        return f"{text}\n" if self.fingerprints or texts else None


def base_record(change: ChangeFolder) -> BaseRecord:
    if BASE_FILE not in change.stamps:
        return BaseRecord()
    path = change.path / BASE_FILE
    return change.library.remember_stamped(path, [change.stamps[BASE_FILE]], partial(_read, path))


def stored_text(change: ChangeFolder) -> str | None:
    """The file exactly as it is, so that a write can tell whether it has changed, and can be undone."""
    data = files.read_bytes(path := change.path / BASE_FILE, limits.DOCUMENT_BYTES)
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError as error:
        raise BadFile(path, "damaged", "is not UTF-8; delete it") from error


def noted_fingerprints(delta: Delta) -> list[str]:
    """Release 0.2.0 recorded a base as a comment in the delta."""
    notes = filter(None, map(_NOTE.match, delta.lines if delta.has_comment_sign else ()))
    return [each for note in notes for each in note[1].split()]


def _read(path: Path) -> BaseRecord:
    try:
        if (file := read_json(path)) is None:
            return BaseRecord()
        if file.value["version"] != 1:
            return BaseRecord(problem=BadFile(path, "foreign", "was written by a later release"))
        return BaseRecord(
            {spec_id: each.strip() for spec_id, each in file.value["fingerprints"].items()},
            {
                spec_id: {
                    name: SeenText(seen["text"].rstrip("\n"), seen.get("stale"))
                    for name, seen in each.items()
                }
                for spec_id, each in file.value["texts"].items()
            },
        )
    except BadFile as error:
        return BaseRecord(problem=error)
    except (AttributeError, KeyError, TypeError):
        return BaseRecord(problem=BadFile(path, "damaged", "is not a record of a change's base"))
