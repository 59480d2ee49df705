"""The user's own folders, where everything that is not the project's is kept."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Home:
    config: Path
    data: Path

    @classmethod
    def find(cls) -> "Home":
        if chosen := os.environ.get("NEXUS_TUI_HOME"):
            return cls.at(Path(chosen).expanduser().absolute())
        import platformdirs

        return cls(platformdirs.user_config_path("nexus-tui"), platformdirs.user_data_path("nexus-tui"))

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder, folder)

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    def folder_for(self, root: Path) -> Path:
        """Where one project's drafts, undo journal and activity are kept."""
        return self.data / "workspaces" / f"{root.name[:40]}-{digest(str(root))}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
