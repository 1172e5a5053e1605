"""The termination status of a fit."""

from collections.abc import Iterable
from enum import Enum


class SolverStatus(Enum):
    """Termination status. Each value completes the message "The fit did not converge: ..."."""

    CONVERGED = ""
    ITERATION_LIMIT = "it reached its limit of steps"
    PRECISION_LOSS = "its numbers grew too large to be computed accurately"
    NO_MARGIN = "ν is too small for classes that overlap this much, so no margin is left"
    INSEPARABLE = "no boundary of this kernel separates the classes"

    @classmethod
    def combine_statuses(cls, statuses: Iterable[SolverStatus]) -> SolverStatus:
        """Return the first failure in `statuses`, or `CONVERGED` if there is none."""
        converged = cls.CONVERGED  # Enum lookup is slow, and there may be thousands of statuses.
        return next((status for status in statuses if status is not converged), converged)
