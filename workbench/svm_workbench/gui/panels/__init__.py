"""The welcome page, banners and status bar widgets around the tabs."""
