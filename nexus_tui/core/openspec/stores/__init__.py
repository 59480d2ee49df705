"""Stores: OpenSpec roots that are registered by name and shared between projects."""
