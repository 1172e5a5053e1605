"""Fitting many hyperparameter candidates on many folds, with shared kernel matrices."""
