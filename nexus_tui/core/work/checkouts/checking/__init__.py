"""Checks the commit that would land, in a clean checkout, and guards the tests."""
