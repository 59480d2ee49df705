"""The parts of an item that `show` prints, whether as JSON or as Markdown."""

from nexus_tui.core.base.diffs.diff import unified
from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.markdown import Heading
from nexus_tui.core.openspec.parse.requirements import Requirement, folded
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.validate.delta_rules import current_version
from nexus_tui.tools.openspec.answer import Document


def read_spec(library: Library, spec_id: str) -> SpecText:
    found = library.spec(spec_id)
    if found is None:
        raise NotFound(f"{library.spec_path(spec_id)} does not exist")
    if found.problem:
        raise found.problem
    return found.value


def numbered(spec: SpecText, number: str | None) -> list[Heading]:
    """The heading of the requirement with that number, or with no number all of them."""
    if number is None:
        return spec.outline
    chosen = [heading for at, heading in enumerate(spec.outline, 1) if str(at) == number.strip().lstrip("0")]
    if not chosen:
        raise NotFound(f"There is no requirement {number}; the spec has {len(spec.outline)}")
    return chosen


def difference(library: Library, spec_id: str, delta: Delta, block: Requirement) -> Document:
    spec = library.spec(spec_id)
    if spec is None:
        return {"warning": f"There is no spec {spec_id} to compare “{block.name}” with"}
    renamed = (rename.new for rename in delta.renamed if folded(rename.new) == folded(block.name))
    if old := current_version(delta, spec.value, next(renamed, block.name)):
        return {"diff": unified(old.raw, block.raw)}
    if twin := next(
        (each for each in spec.value.requirements if folded(each.name) == folded(block.name)), None
    ):
        return {
            "diff": unified(twin.raw, block.raw),
            "warning": "The name differs in case or spacing; archive needs the exact spelling",
        }
    return {"warning": f"The spec {spec_id} has no requirement “{block.name}”"}
