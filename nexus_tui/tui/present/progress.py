"""A progress bar that is full only when the work is, and empty only when none is done."""

from nexus_tui.tui.present.lines import Line, Span


def bar(done: int, total: int, width: int = 8) -> Line:
    if not total:
        return (Span(" " * width),)
    filled = width if done >= total else min(width - 1, max(done > 0, done * width // total))
    return (Span("■" * filled, "good" if done >= total else "accent"), Span("·" * (width - filled), "rail"))
