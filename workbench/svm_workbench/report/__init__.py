"""The HTML and PDF report: computed on a worker thread, then rendered on the GUI thread."""
