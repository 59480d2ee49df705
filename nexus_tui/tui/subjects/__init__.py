"""The things that rows stand for. Each knows its page, its place on disk and its commands."""
