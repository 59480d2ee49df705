"""Agents' live sessions: what each is doing, what it asks, and the user's answers.

Every event of an agent starts `nexus-tui hook`, so the modules that it loads (this folder's, apart from
`reader`, `service` and `setup`) do without pathlib, dataclasses and every third-party library.
"""
