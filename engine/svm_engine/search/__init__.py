"""Hyperparameter search: coarse-to-fine grids and successive halving."""
