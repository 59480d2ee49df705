"""Gives every error the shape `{ok: false, error, reason}`."""

from nexus_tui.core.base.errors import Conflict, Error, InvalidInput, LockBusy, NotFound
from nexus_tui.core.work.store.errors import Loop, Refused, Taken
from nexus_tui.tools.tool import Result

_REASONS = {NotFound: "not_found", Conflict: "conflict", LockBusy: "conflict", InvalidInput: "invalid_input"}


def refusal(error: Error) -> Result:
    """A database that cannot be used is `unsupported`: trying again will not help."""
    general = next((reason for kind, reason in _REASONS.items() if isinstance(error, kind)), "unsupported")
    result: Result = {
        "ok": False,
        "error": str(error),
        "reason": error.reason if isinstance(error, Refused) else general,
    }
    if isinstance(error, Taken):
        result[error.current.noun] = error.current.document()
    if isinstance(error, Loop):
        result["path"] = error.path
    return result
