"""Notices that a server has dropped part of a prompt without an error, as Ollama does with one that is too long."""

import re

# Tokenizers seldom join two of these: a word of an alphabet, a few East Asian characters, digits, signs, spaces.
_PIECE = re.compile(
    r"[^\w\n]?[A-Za-z\x80-\u1fff]{1,10}| ?[^\x00-\u1fff]{1,3}|[0-9]{1,3}| ?[!-/:-@\[-`{-~]{1,16}\n*|\s+"
)
_RULE = re.compile(r"(\W)\1{2,}")
_WINDOWS = [2**power for power in range(10, 18)]


def was_cut(sent: str, tokens_read: int | None, known_window: int | None = None) -> bool:
    """`tokens_read` is the size of the prompt as the server reports it. Without it nothing can be told."""
    if not tokens_read:
        return False
    plain = _RULE.sub(r"\1", sent)
    fewest = 0.8 * min(len(_PIECE.findall(plain)), len(plain.encode()) / 4)
    # A slight cut hides in the error of that estimate, but leaves just as many tokens as the window holds.
    windows = [known_window, *_WINDOWS] if known_window else _WINDOWS
    fills_a_window = any(abs(tokens_read - window) <= 8 for window in windows)
    return tokens_read < fewest or (fills_a_window and tokens_read < len(sent.encode()))
