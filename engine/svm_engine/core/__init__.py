"""Errors, progress, cancellation, array types and text formatting. Imports no numerical library."""
