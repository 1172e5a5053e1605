"""Dialogs: file options, signal import, preferences and the manual."""
