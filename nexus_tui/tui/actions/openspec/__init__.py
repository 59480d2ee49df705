"""Commands on OpenSpec changes and specs."""
