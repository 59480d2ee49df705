"""Plays the demo from an idea to its pull request, with its real agents, checks and landings."""

import asyncio

from nexus_tui.demo.session import demo_workspace
from tests.screenshots.svg import Frame
from tests.support.dashboard import dashboard


async def record():
    """The frames of the animation, and the stills of the graph run by name."""
    frames, stills = [], {}

    def keep(caption, seconds=2.5, still=None):
        frames.append(Frame(ui.strips, caption, seconds))
        if still:
            stills[still] = Frame(ui.strips)

    async def reaches(text):
        await ui.until(lambda: text in ui.prose)
        await ui.settle()

    async def on_row(text, *keys):
        await reaches(text)
        await ui.click(text)
        # A key that writes is refused on a row that has only just come under the cursor.
        await asyncio.sleep(0.5)
        await ui.press(*keys)

    with demo_workspace() as workspace:
        async with dashboard(workspace, demo=True, theme="dark") as ui:
            await reaches("Answer 11")
            keep("Evening: start from an idea")
            await on_row("Sell gift cards", "P")
            keep("P: say what you want")
            await ui.press("enter")
            await reaches("longest chain")
            keep("Your agent drafts a graph of tasks; y accepts it", 3)
            await ui.press("y", "d", "1")
            await on_row("Decide Keep", "d", *"Cookie for the web, header for the CLI")
            keep("d decides what only you can", 2)
            await ui.press("enter")
            await on_row("Decide How", "d", *"An hour", "enter")
            await on_row("Answer 11", "a", *"Say that they may have to", "enter")
            await on_row("Review 11", "a", "y")
            await ui.until(lambda: _nobody_is_working(workspace))
            await ui.press("3", "S")
            await reaches("IN THIS ORDER")
            keep("S runs the whole plan, and you can leave", 3)
            await ui.press("y")
            await reaches("Graph run")
            await ui.press("z", "g")
            await _watch_the_night(ui, keep)
            await ui.press("1")
            await on_row("Answer 10", "a", *"Off", "enter")
            await reaches("✓ Report")
            await ui.press("4")
            stills["night-timeline"] = Frame(ui.strips)
            await ui.press("1")
            await on_row("✓ Report", "a")
            await reaches("mark as seen")
            keep("Morning: what landed, with the riskiest first", 4, still="night-report")
            await ui.press("O")
            await reaches("Open this pull request?")
            keep("O shows the pull request, and y sends it", 3)
            await ui.press("y")
            await on_row("✗ CI", "a")
            await reaches("Fix #1?")
            keep("Failed CI and comments go back to the agents", 4)
    return frames, stills


def _nobody_is_working(workspace):
    return all(task.status != "in_progress" for task in workspace.tasks.current().tasks)


async def _watch_the_night(ui, keep):
    """Keeps a frame whenever a task's row changes, until the graph run stops to ask."""

    def rows():
        return [row for row in ui.screen.splitlines() if "←" in row]

    while "asks you" not in ui.screen:
        seen = rows()
        await ui.until(lambda seen=seen: rows() != seen)
        await asyncio.sleep(0.5)
        still = "night-graph" if sum("working ←" in row for row in rows()) > 1 else None
        keep("Night: each task is built, checked, judged and merged", 0.6, still)
