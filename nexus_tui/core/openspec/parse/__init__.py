"""Parsers for the Markdown files of OpenSpec."""
