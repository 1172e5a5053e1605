"""The main window, its menus and theme, and the application's entry point."""
