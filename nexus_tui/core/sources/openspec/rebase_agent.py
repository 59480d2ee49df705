"""Has an agent answer a rebase's questions. It can write nothing: the user previews the result."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.rebase.conflicts import SIDES, Answers, RebaseConflict
from nexus_tui.core.openspec.service import Changes
from nexus_tui.core.work.agents.read_only import ReadOnlyAgent
from nexus_tui.core.work.agents.schemas import TEXT, strict_object

_SECONDS, _ROUNDS, _DOCUMENT_CHARS = 600, 3, 20_000
_CHOICE = {"type": "string", "enum": [*SIDES, "text", "unsure"]}
_ANSWER = strict_object(id=TEXT, choice=_CHOICE, text=TEXT, reason=TEXT)
_SCHEMA = strict_object(answers={"type": "array", "items": _ANSWER})
_TASK = """\
The OpenSpec change {name} has fallen behind the specs. Answer the questions below, so that the specs will say \
both what the change means and what others have written since. Each question has an id in brackets, and each of \
its choices shows the text that would result.

End with one JSON object: {{"answers": [{{"id": "…", "choice": "…", "text": "", "reason": "one short sentence"}}]}}
- choice is one of those that the question offers: change, spec or both.
- If none of them is right, choice is "text", and text is the whole statement or scenario, with its heading.
- If the documents do not tell, choice is "unsure", and the user will be asked. Do not guess."""


class AgentAnswer(NamedTuple):
    conflict: RebaseConflict
    text: str
    reason: str


def ask_agent(
    config: Config, changes: Changes, name: str, given: Answers, stop: Callable[[], bool]
) -> list[AgentAnswer]:
    """Its answers to the questions that `given` leaves open, and to those that they bring up. It may skip some."""
    found: list[AgentAnswer] = []
    asked: set[str] = set()
    with ReadOnlyAgent(config, None, schema=_SCHEMA, seconds=_SECONDS, stop=stop) as agent:
        for _ in range(_ROUNDS):
            plan = changes.plan_rebase(name, {**given, **{each.conflict.id: each.text for each in found}})
            if not (conflicts := [each for each in plan.conflicts if each.id not in asked]):
                break
            opening = ["There are more questions."] if asked else _about(changes.folder(name), conflicts)
            reply = agent.ask("\n\n".join([*opening, *map(_question, conflicts)]))
            if reply.problem and not found:
                raise Error(f"The agent failed: {reply.problem}")
            asked.update(each.id for each in conflicts)
            found += _answers(reply.value or {}, conflicts)
    return found


def _about(change: ChangeFolder, conflicts: Sequence[RebaseConflict]) -> Iterator[str]:
    yield _TASK.format(name=change.name)
    deltas = dict.fromkeys(f"specs/{each.spec}/spec.md" for each in conflicts)
    for name in ("proposal.md", "design.md", *deltas):
        if text := read_document(change.path / name):
            yield f"===== The change's {name}\n{text[:_DOCUMENT_CHARS]}"
    yield "===== The questions"


def _question(conflict: RebaseConflict) -> str:
    return conflict.description + (f"\n\n--- Before either edit\n{conflict.base}" if conflict.base else "")


def _answers(reply: Raw, conflicts: Sequence[RebaseConflict]) -> Iterator[AgentAnswer]:
    listed = reply.get("answers")
    by_id = (
        {str(each.get("id")): each for each in listed if isinstance(each, dict)}
        if isinstance(listed, list)
        else {}
    )
    for conflict in conflicts:
        said = by_id.get(conflict.id, {})
        texts = {str(side): text for side, text in conflict.sides.items()}
        if isinstance(own := said.get("text"), str) and own.strip() and not Text(own).conflict_markers:
            texts["text"] = own
        if (text := texts.get(str(said.get("choice")))) is not None:
            yield AgentAnswer(conflict, text, str(said.get("reason") or "")[:300])
