"""The things that rows stand for. Each knows its page and its place on disk."""
