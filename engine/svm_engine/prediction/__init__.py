"""Prediction of new rows with a fitted pipeline."""
