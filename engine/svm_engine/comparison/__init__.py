"""Baseline methods, and their comparison with the SVM on the same splits."""
