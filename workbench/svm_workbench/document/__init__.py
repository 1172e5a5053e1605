"""The open document: its state, edits, history and undo stack. Independent of Qt."""
