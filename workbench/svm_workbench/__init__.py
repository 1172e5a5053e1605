"""SVM Workbench: the graphical application and the command-line interface."""
