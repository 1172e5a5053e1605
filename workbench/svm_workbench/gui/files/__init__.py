"""File handling of the window: import, project files, autosave, exports and the clipboard."""
