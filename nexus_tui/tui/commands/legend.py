"""What the help lists besides the commands: the keys of a text box, and the symbols."""

TEXT_BOX_KEYS = (
    ("enter", "Submit"),
    ("ctrl+j", "Add a line"),
    ("ctrl+e", "Write it in $EDITOR"),
    ("ctrl+z", "Undo your typing"),
    ("tab", "Next field"),
    ("PgUp PgDn", "Scroll the text above"),
    ("esc", "Leave, keeping the text"),
)
SYMBOLS = (
    ("●", "Working"),
    ("○", "Ready: all that it needs is done"),
    ("◇", "Waiting for another task, or for a decision"),
    ("✓", "Done, or decided"),
    ("■", "Blocked, or some other status"),
    ("·", "A task in the backlog"),
    ("?", "Needs your decision, answer or review"),
    ("*", "On the longest chain of open tasks"),
    ("← 3 5", "Needs tasks 3 and 5"),
    ("← 9?", "Needs a task that does not exist"),
    ("↻", "In a dependency loop"),
    ("✗", "An invalid change or spec"),
    ("!", "A change that archive would refuse"),
    ("&", "Another open change touches the same requirement"),
    ("& 3 files", "Its code conflicts with other work that has not landed"),
    ("✓ 3 files", "Its code has passed the check"),
    ("✓○◇-", "A change's documents, in order: written, can be written now, waiting, not needed"),
    ("quiet", "Working, but unchanged for a long time"),
    ("5m+", "At least that long; its start was not seen"),
)
