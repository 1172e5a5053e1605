"""Kernels, the kernel cache and the quadratic program (QP) solver. Holds all compiled code.

Conventions of the compiled loops:

- Arithmetic on booleans (`count += condition`, `&` and `|` for `and` and `or`) avoids branches.
- Unsigned indices avoid Numba's check for negative indices.
- Variable t's score is `-gradient[t]`. It is in LIBSVM's set I_up if `beta[t] < upper[t]`, in
  I_low if `beta[t] > lower[t]`, and free if it is in both.
- `newton_backoff` is a one-element array that persists between calls. It holds the ratio of SMO
  work to Newton work, and grows while Newton steps are the slower method.
"""
