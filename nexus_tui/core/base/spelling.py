"""Suggests the name that a misspelt one stands for."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """The question, or nothing if no name is close."""
    close = get_close_matches(typed[:200], list(known), 1, likeness)
    return f"Did you mean “{close[0]}”?" if close else ""


def with_suggestion(message: str, typed: str, known: Iterable[str]) -> str:
    question = did_you_mean(typed, known)
    return f"{message}. {question}" if question else message
