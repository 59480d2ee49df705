"""What an agent is asked to do for an OpenSpec change: write it, revise it, implement it or a part, or verify it."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.text import BULLET, as_bullets
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.drafting import still_to_write
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.openspec.schemas import Artifact, Schema
from nexus_tui.core.sources import keys
from nexus_tui.core.work.tasks.requests import NewTask

_TICK = "Tick a task's box as soon as that task is done, and leave the others unticked."
_ONLY_DOCUMENTS = "Change no code, and no file outside the change's folder."
_MOST_SPECS_NAMED = 200


class Brief(NamedTuple):
    new: NewTask
    kind: Literal["change", "section", "checkbox", "document", "verification"]
    box: keys.BoxIdentity | None = None
    section: str | None = None
    purpose: str = ""
    """These three tell its task from the change's other tasks. See `keys.change_origin`."""
    number: str = ""
    """What follows the `#` in its reference."""
    boxes: tuple[keys.BoxIdentity, ...] = ()
    """Those that it is asked to do."""
    after: tuple[str, ...] = ()
    """The sections that come before it."""


def implement(change: ChangeFolder) -> Brief:
    _refuse_draft(change)
    left = [box for box in change.tasks if not box.done]
    texts = tuple(box.text for box in left if box.text)
    new = NewTask(
        title=f"Implement {change.name}",
        objective=_paragraphs(
            f"Implement the OpenSpec change {change.name}. Read its documents in {change.path} first. {_TICK}",
            *_guidance(change),
        ),
        acceptance_criteria=tuple(_scenarios(change)) or texts,
        expected_outputs=texts,
    )
    return Brief(new, "change", boxes=_identities(change, left))


def implement_section(change: ChangeFolder, number: str) -> Brief:
    every = sections_of(change.tasks)
    section = next((each for each in every if each.number == number), None)
    if section is None:
        raise Conflict(f"{change.name} no longer has a section {number}")
    title = section.title or "the first tasks"
    new = NewTask(
        title=f"{change.name}: {title}",
        objective=_paragraphs(
            f"Do only the open tasks of the section “{title}” of the OpenSpec change in {change.path}. "
            f"Read its documents first. {_TICK}",
            *_guidance(change),
        ),
        acceptance_criteria=tuple(dict.fromkeys(box.text for box in section.left if box.text)),
    )
    boxes = _identities(change, section.left)
    after = tuple(each.title for each in every[: every.index(section)])
    return Brief(new, "section", section=section.title, number=number, boxes=boxes, after=after)


def implement_checkbox(change: ChangeFolder, box: Checkbox) -> Brief:
    if box not in change.tasks:
        raise Conflict(f"Line {box.line} of {box.file.name} is no longer the task that was on screen")
    identity, title = keys.box_identity(change.tasks, box), box.text or f"A task of {change.name}"
    objective = (
        f"{title}\n\nDo only this task of the OpenSpec change in {change.path}. Read its documents first."
    )
    new = NewTask(
        title=title, objective=_paragraphs(objective, *_guidance(change)), acceptance_criteria=(title,)
    )
    return Brief(new, "checkbox", box=identity, number=box.number, boxes=(identity,))


def write(change: ChangeFolder, artifact_id: str = "") -> Brief:
    """One artifact, with the unwritten ones that it needs. With none named, all that the draft lacks."""
    schema = change.schema()
    states, missing = change.artifacts(schema), _missing(change)
    if artifact_id:
        if artifact_id not in states:
            raise NotFound(f"The schema {schema.name} has no artifact {artifact_id}")
        missing = [
            states[each].artifact
            for each in schema.upstream_of([artifact_id])
            if each == artifact_id or not states[each].complete or states[each].artifact in missing
        ]
    if not missing:
        raise Conflict(f"{change.name} has been written meanwhile")
    names = ", ".join(each.id for each in missing)
    new = NewTask(
        title=f"Write {artifact_id or 'the documents'} for {change.name}",
        objective=_paragraphs(
            f"Write these documents of the OpenSpec change in {change.path}, in this order: {names}. "
            "Read what is already in that folder, and the code and specs that the change touches. "
            "If a document exists, improve it and keep what its author decided.",
            *_about(change),
            *(_instructions(change, schema, each) for each in missing),
            _check_it(change),
        ),
        acceptance_criteria=tuple(
            f"{each.generates} is written as its instructions ask, with nothing left of the template's comments"
            for each in missing
        ),
        constraints=(_ONLY_DOCUMENTS,),
    )
    return Brief(new, "document", purpose=f"{keys.WRITING}:{artifact_id}" if artifact_id else keys.WRITING)


def revise(change: ChangeFolder, note: str, asked: Sequence[str]) -> Brief:
    """`note` has the user's comments with the lines that they are about, and `asked` each of them in short."""
    schema = change.schema()
    written = [state.artifact for state in change.artifacts(schema).values() if state.files]
    new = NewTask(
        title=f"Revise {change.name}",
        objective=_paragraphs(
            f"Revise the documents of the OpenSpec change in {change.path} as these comments ask. "
            "Keep its documents consistent with each other, and leave the rest as it is.",
            note,
            *_about(change),
            *(_instructions(change, schema, each, template=False) for each in written),
            _check_it(change),
        ),
        acceptance_criteria=tuple(dict.fromkeys(f"This comment is dealt with: {each}" for each in asked)),
        constraints=(_ONLY_DOCUMENTS,),
    )
    return Brief(new, "document", purpose=keys.REVISING)


def verify(change: ChangeFolder) -> Brief:
    """The agent only gathers the evidence. The judge, which cannot read the project itself, then weighs it."""
    removed = (
        f"The behaviour “{block.name}” of {spec_id} is gone"
        for spec_id in change.delta_ids
        for block in change.delta(spec_id).value.plain.removed
    )
    criteria = (*_scenarios(change), *removed) or tuple(box.text for box in change.tasks if box.text)
    if not criteria:
        raise InvalidInput(f"{change.name} has no scenario and no task to verify")
    new = NewTask(
        title=f"Verify {change.name}",
        objective=f"Find out whether the code as it is now does what the OpenSpec change in {change.path} says. "
        "For each criterion, show the code that makes it true, and run a test or a command that proves it. "
        "A ticked box is no evidence. Where it is not true, or you cannot tell, say so and do not mend it.",
        acceptance_criteria=tuple(dict.fromkeys(criteria)),
        constraints=("Change no file.",),
    )
    return Brief(new, "verification", purpose=keys.VERIFYING)


def _refuse_draft(change: ChangeFolder) -> None:
    missing = []
    # A change whose schema cannot be read can still be implemented from its tasks.
    with surviving(BadFile, NotFound):
        missing = _missing(change)
    if missing:
        raise InvalidInput(
            f"{change.name} is still a draft: it needs {', '.join(each.id for each in missing)}. "
            "Press s on it in the dashboard to have that written"
        )


def _missing(change: ChangeFolder) -> list[Artifact]:
    return still_to_write(change, change.schema())


def _identities(change: ChangeFolder, boxes: Sequence[Checkbox]) -> tuple[keys.BoxIdentity, ...]:
    tasks = change.tasks
    return tuple(keys.box_identity(tasks, box) for box in boxes)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _titled(title: str, text: str | None) -> str:
    return f"## {title}\n{text}" if text and text.strip() else ""


def _guidance(change: ChangeFolder) -> Iterator[str]:
    config = change.library.config
    yield _titled("The project's context", config.context)
    yield _titled("The project's guidance", as_bullets(config.guidance.get("apply", ())))


def _about(change: ChangeFolder) -> Iterator[str]:
    library = change.library
    description = read_document(change.path / "README.md") if "README.md" in change.stamps else None
    unknown = "None was given. If its name and its files do not make it clear, ask the user before you write."
    yield _titled("The change's goal", _paragraphs(change.metadata.goal or "", description or "") or unknown)
    yield _titled("The project's context", library.config.context)
    yield _titled(f"The specs in {library.root.specs}", ", ".join(library.spec_ids[:_MOST_SPECS_NAMED]))


def _instructions(change: ChangeFolder, schema: Schema, artifact: Artifact, template: bool = True) -> str:
    rules = as_bullets(change.library.config.rules.get(artifact.id, ()))
    return _paragraphs(
        f"## {artifact.id}: {artifact.generates}",
        artifact.instruction or artifact.description,
        rules and f"The project's rules for it:\n{rules}",
        f"Its template:\n````markdown\n{schema.template(artifact).strip()}\n````" if template else "",
    )


def _check_it(change: ChangeFolder) -> str:
    root = change.library.root
    where = f"--store {root.store_id}" if root.store_id else f"--root {shlex.quote(str(root.path))}"
    command = f"nexus-tui openspec validate {shlex.quote(change.name)} --type change --strict {where}"
    return f"If you can run commands and the change has its deltas, finish with `{command}`."


def _scenarios(change: ChangeFolder) -> Iterator[str]:
    for spec_id in change.delta_ids:
        delta = change.delta(spec_id).value
        for requirement in (*delta.added, *delta.modified):
            for scenario in requirement.scenarios:
                steps = " ".join(
                    BULLET.sub("", line, 1) if BULLET.match(line) else line
                    for line in scenario.text.splitlines()
                )
                yield " ".join(f"{scenario.name}: {steps.replace('**', '')}".split())
