"""Typed tables, column roles, samples and train-test splits."""
