"""A change that has fallen behind its spec, and the steps of rebasing it."""

from tests.support.drift import BASE, KILN, archive, modifying
from tests.support.openspec import ask, change, fill, requirement, spec

DELTA = "openspec/changes/tune/specs/kiln/spec.md"
FAN, CLASH = requirement("Fan"), BASE.replace("80", "70")
HOT = "#### Scenario: Hot\n- **WHEN** the kiln is above its limit\n- **THEN** the lid stays shut\n\n"
JAM = "#### Scenario: Jam\n- **WHEN** a bolt sticks\n- **THEN** an alarm sounds\n\n"
DARK = "#### Scenario: Dark\n- **WHEN** power fails\n- **THEN** nothing opens\n\n"


def lid(*scenarios, text=BASE, name="Lid"):
    return requirement(name, text, []) + "".join(scenarios)


def behind(project, base, theirs, ours):
    """Our delta was begun on `base`, and then their delta was archived."""
    fill(project, {"specs/kiln/spec.md": spec(base, FAN)} | modifying("tune", "") | change("tune", ours))
    assert archive(fill(project, change("other", theirs)), "other")["archive"]
    return project


def rebase(project, *options):
    return ask(project, "rebase", "tune", "--yes", *options)


def resolve(project, side):
    """Takes that side in each conflict, and in any that the answers bring up."""
    before, answer, chosen = project.files(), rebase(project), []
    assert answer["status"][0]["code"] == "rebase_conflict"
    while "conflicts" in answer:
        assert project.files() == before and all(side in each["sides"] for each in answer["conflicts"])
        chosen += (f"{each['id']}={side}" for each in answer["conflicts"])
        answer = rebase(project, "--resolve", ",".join(chosen))
    assert answer["rebase"]["changed"]


def archived(project):
    """The spec after the archive, which must raise no alarm. A second rebase has nothing to do."""
    assert not rebase(project)["rebase"]["changed"]
    result = archive(project, "tune")
    assert result["archive"], result
    return project.bytes(KILN).decode()
