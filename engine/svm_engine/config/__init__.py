"""Immutable options and their declarations. Imports no numerical library."""
