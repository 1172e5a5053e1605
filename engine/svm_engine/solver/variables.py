"""Row indices of the solver's `variables` array, of shape (4, variable_count).

Before a problem is solved from β = 0, the `GRADIENT` row equals the linear term p.
"""

BETA, GRADIENT, LOWER, UPPER = range(4)
