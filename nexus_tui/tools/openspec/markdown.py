"""What `show` prints for a person or a skill: the item's own Markdown."""

from collections.abc import Iterator

from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.tools.openspec.answer import Document
from nexus_tui.tools.openspec.parts import difference, numbered, read_spec


def spec_markdown(library: Library, spec_id: str, scenarios: bool, number: str | None) -> Document:
    spec = read_spec(library, spec_id)
    shown = range(len(spec.lines))
    if number is not None:
        [heading] = numbered(spec, number)
        shown = range(heading.at, spec.end_of(heading))
    hidden = {
        at
        for heading in (() if scenarios else spec.outline)
        for scenario in spec.children(heading)
        for at in range(scenario.at, spec.end_of(scenario))
    }
    return {"markdown": "\n".join(spec.lines[at] for at in shown if at not in hidden)}


def change_markdown(change: ChangeFolder, diff: bool, deltas_only: bool) -> Document:
    """The proposal. The deltas follow it under `diff`, and take its place if it is not written yet."""
    parts = []
    if "proposal.md" in change.stamps and not deltas_only:
        proposal, problem = change.library.parse(change.path / "proposal.md", Text)
        if problem:
            raise problem
        parts.append("\n".join(proposal.lines))
        if not diff:
            hint = (
                {"hint": "Add --deltas-only or --diff to see its requirements."} if change.delta_ids else {}
            )
            return {"markdown": parts[0], **hint}
    parts += (part for spec_id in change.delta_ids for part in _delta(change, spec_id, diff))
    empty = f"{change.name} has no {'delta' if deltas_only else 'proposal or delta'} yet."
    return {"markdown": "\n".join(parts) or empty}


def _delta(change: ChangeFolder, spec_id: str, diff: bool) -> Iterator[str]:
    delta, problem = change.delta(spec_id)
    if problem:
        raise problem
    yield f"# specs/{spec_id}/spec.md\n"
    at = 0
    for block in delta.modified if diff else ():
        found = difference(change.library, spec_id, delta, block)
        yield from delta.lines[at : block.start + 1]
        at = block.start + 1
        if "warning" in found:
            yield f"warning: {found['warning']}"
        if "diff" in found:
            yield f"{found['diff'] or '(the same as in the spec)'}\n"
            at = block.end
    yield from delta.lines[at:]
