"""Reference kernels and matching fit parameters, shared by the formulations' tests."""

from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

REFERENCE_KERNELS = {
    "linear": lambda left, right: left @ right.T,
    "rbf": lambda left, right: rbf_kernel(left, right, gamma=0.7),
    "poly": lambda left, right: polynomial_kernel(left, right, degree=2, gamma=0.7, coef0=1),
}
FIT_PARAMS = {"gamma": 0.7, "degree": 2, "tol": 1e-5}
