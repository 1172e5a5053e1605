"""Scoring metrics, performance metrics, curves and confidence intervals."""
