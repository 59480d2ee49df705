"""Reads what the user wants from a file or from standard input."""

import sys
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import InvalidInput, NotFound


def read_input(file: Path | None) -> str:
    if file:
        if (text := files.read_document(file)) is None:
            raise NotFound(f"{file} does not exist")
    else:
        data = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise InvalidInput(
                f"The input is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB"
            )
        text = files.decode(Path("The input"), data)
    if "\0" in text:
        raise InvalidInput(f"{file or 'The input'} is not text. Save it as UTF-8")
    return text
