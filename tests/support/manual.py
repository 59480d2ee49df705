"""The manual's pages, and the code and pictures that they show."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
SCREENSHOTS = ROOT / "screenshots"
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md")), *GUIDES]


def pictures_shown():
    return {
        name for page in PAGES for name in re.findall(r"screenshots/([\w-]+)\.svg", page.read_text("utf-8"))
    }


def code_in(page):
    """Each piece of code in order, as its language and its text. Code within a sentence has the language `inline`."""
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "fence":
            yield token.info, token.content
        yield from (("inline", each.content) for each in token.children or () if each.type == "code_inline")
