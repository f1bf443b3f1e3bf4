"""Trying a provider out, for `doctor` and for the console, and switching to it."""
