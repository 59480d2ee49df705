"""Tokens and money, as far as an agent or a judge reports them. What is not known is None, never 0."""

from collections.abc import Iterable

from nexus_tui.core.work.store.records import Record


class Usage(Record):
    input_tokens: int | None = None
    """Cached tokens are included."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    at_least: bool | None = None
    """True if this is a sum, and the cost of some part of it is not known."""

    @property
    def tokens(self) -> int | None:
        known = [each for each in (self.input_tokens, self.output_tokens) if each is not None]
        return sum(known) if known else None

    @property
    def price(self) -> str:
        """Such as `$4.10`, or `$4.10+` if a part is not known. Empty if none is."""
        if self.cost_usd is None:
            return ""
        digits = 4 if 0 < self.cost_usd < 0.005 else 2
        return f"${self.cost_usd:,.{digits}f}{'+' if self.at_least else ''}"

    @property
    def in_words(self) -> str:
        tokens = "" if self.tokens is None else f", {self.tokens:,} tokens"
        return (self.price or "cost unknown") + tokens

    def plus(self, others: Iterable["Usage"]) -> "Usage":
        given = [self, *others]
        inputs = [each.input_tokens for each in given if each.input_tokens is not None]
        outputs = [each.output_tokens for each in given if each.output_tokens is not None]
        costs = [each.cost_usd for each in given if each.cost_usd is not None]
        incomplete = 0 < len(costs) < len(given) or any(each.at_least for each in given)
        return Usage(
            input_tokens=sum(inputs) if inputs else None,
            output_tokens=sum(outputs) if outputs else None,
            cost_usd=round(sum(costs), 8) if costs else None,
            at_least=incomplete or None,
        )


def total(parts: Iterable[Usage | None]) -> Usage | None:
    """The sum of what is known. None if there are no parts."""
    given = [each for each in parts if each is not None]
    return given[0].plus(given[1:]) if given else None
