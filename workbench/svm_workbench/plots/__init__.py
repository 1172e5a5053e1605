"""Plot widgets for the window and the report. They draw the arrays that the engine computes."""
