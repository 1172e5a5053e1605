"""The `svm-workbench` command-line interface."""
