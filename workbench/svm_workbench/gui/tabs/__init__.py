"""The main window's tabs and their cards."""
