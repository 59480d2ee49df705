import re
from dataclasses import is_dataclass

from nexus_tui.core.base.config import settings
from nexus_tui.core.base.config.rules import rules_of
from nexus_tui.core.work.planning.panel_columns import PANEL_COLUMNS
from tests.reference import DOCS, pages


def test_the_references_are_current():
    assert [path.name for path, text in pages().items() if path.read_text("utf-8") != text] == [], (
        "run `make reference`"
    )


def test_every_setting_and_panel_column_is_documented():
    tables = [rules_of(each) for each in vars(settings).values() if is_dataclass(each)]
    assert [
        name
        for table in tables
        for name in table
        if f"`{name}`" not in (DOCS / "settings.md").read_text("utf-8")
    ] == []
    for source, columns in PANEL_COLUMNS.items():
        assert f"| `{source}` | {', '.join(f'`{each}`' for each in columns)} |" in (
            DOCS / "projects.md"
        ).read_text("utf-8")


def test_every_link_leads_somewhere():
    for page in (DOCS.parent / "README.md", *DOCS.rglob("*.md")):
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in titles
            ]
