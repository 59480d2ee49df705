"""`make reference`: writes the key and tool references from the code. A test checks that they are current."""

from itertools import groupby
from pathlib import Path

from nexus_tui.tools.table import ToolTable
from nexus_tui.tui.commands.legend import SYMBOLS, TEXT_BOX_KEYS
from nexus_tui.tui.commands.remapping import REMAPPABLE

DOCS = Path(__file__).parents[1] / "docs"
MADE = "`make reference` writes this page from the code."


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def keys():
    parts = ["# Keys", f"{MADE} To change a key, name its command under [`[keys]`](settings.md#keys)."]
    for where, commands in groupby(REMAPPABLE.values(), lambda command: command.group):
        rows = [[" ".join(f"`{key}`" for key in each.keys), each.help, f"`{each.id}`"] for each in commands]
        parts += [f"## {where}", table(["Key", "Does", "Command"], rows)]
    for title, heads, rows in (
        ("In a text box", ["Key", "Does"], TEXT_BOX_KEYS),
        ("Symbols", ["Symbol", "Means"], SYMBOLS),
    ):
        parts += [f"## {title}", table(heads, [[f"`{key}`", meaning] for key, meaning in rows])]
    return parts


def kind(field):
    if "enum" in field:
        return ", ".join(f"`{each}`" for each in field["enum"])
    return f"list of {kind(field['items'])}" if field.get("type") == "array" else field.get("type", "any")


def tools():
    parts = [
        "# Tool reference",
        f"{MADE} It holds what an agent is told; [Tools for agents](tools.md) has the rest.",
    ]
    return [
        *parts,
        *described(ToolTable.of(), "##"),
        "## The profile `nexus-0.21`",
        "These tools replace the Nexus tools above. Unknown parameters are dropped.",
        *described(ToolTable.of("nexus-0.21"), "###"),
    ]


def parameters(schema, within=""):
    for name, field in schema.get("properties", {}).items():
        required = " (required)" * (name in schema.get("required", ()))
        yield [f"`{within}{name}`{required}", kind(field), field.get("description", "")]
        yield from parameters(field, f"{within}{name}.")


def described(chosen, level):
    parts = []
    for tool in chosen.tools.values():
        rows = list(parameters(tool.schema()))
        parts += [
            f"{level} `{tool.name}`",
            tool.description,
            *([table(["Parameter", "Type", "Meaning"], rows)] if rows else []),
        ]
    return parts


def pages():
    return {
        DOCS / "keys.md": "\n\n".join(keys()) + "\n",
        DOCS / "tool-reference.md": "\n\n".join(tools()) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
