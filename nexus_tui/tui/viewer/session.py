"""One reading of a diff: it loads the content, keeps the place when that changes, and searches it."""

from nexus_tui.core.base import log
from nexus_tui.core.base.diffs.patches import Side
from nexus_tui.core.base.errors import Error
from nexus_tui.tui.viewer.frame import Counts
from nexus_tui.tui.viewer.sheet import NotRead, Position, Sheet
from nexus_tui.tui.viewer.spec import ViewerSpec


class Session:
    """Making one, and each of its methods, is slow and belongs in a worker."""

    def __init__(self, spec: ViewerSpec, since: str | None = None) -> None:
        self.content, self.since = spec.load(since), since
        progress, version = spec.comments.progress(), self.content.version
        self.earlier = since or (progress.before(version) if version else None)
        """The version that the user last reviewed."""
        self.sheet = Sheet(self.content.diff, spec.comments.all(), progress.read)
        self.counts: Counts | None = None
        self._holding: tuple[str, set[str]] = ("", set())

    def start_on(self, path: str, width: int, height: int, line: tuple[Side, int] | None = None) -> None:
        """On that file, else on the first that has not been read."""
        sheet = self.sheet
        ranked = sorted(
            enumerate(sheet.files), key=lambda pair: (pair[1].path != path, sheet.is_read(pair[1]))
        )
        if ranked:
            sheet.cursor = sheet.top = Position(ranked[0][0])
        sheet.lay_out(width, height, "")
        if line and ranked and ranked[0][1].path == path:
            sheet.go(ranked[0][0], sheet.load(ranked[0][0]).lines.index(*line))
        while True:
            try:
                sheet.lines()
                return
            except NotRead as missing:
                sheet.load_opening(missing.file)

    def shows_the_same_as(self, other: "Session") -> bool:
        return (self.content[1:], self.sheet.files) == (other.content[1:], other.sheet.files)

    def count(self) -> None:
        self.counts = {}
        with log.surviving(Error):
            self.counts = self.content.diff.counts()

    def find(self, text: str, direction: int) -> tuple[int, int] | None:
        """The next file and line that hold `text`, going round from the cursor."""
        if self._holding[0] != text:
            self._holding = (text, self.content.diff.paths_holding(text))
        sheet, wanted = self.sheet, text.lower()
        start, line = sheet.cursor[:2]
        for step in range(len(sheet.files) + 1):
            index = (start + step * direction) % len(sheet.files)
            if sheet.files[index].path in self._holding[1]:
                lines = sheet.load(index).lines
                places = range(len(lines))
                if step == 0:
                    places = places[line + 1 :] if direction > 0 else places[: max(0, line)]
                for at in places[::direction]:
                    if wanted in lines.text(at).lower():
                        return index, at
        return None
