"""Exceptions for expected job failures: invalid input and cancellation."""

OUT_OF_MEMORY_MESSAGE = "There is not enough memory for this. Use fewer rows or predictors."


class InputError(ValueError):
    """The data or the options are invalid. The message states the cause and the remedy."""


class JobCancelledError(Exception):
    """The job's progress monitor was cancelled."""
