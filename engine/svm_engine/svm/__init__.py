"""SVM formulations over the solver, multiclass strategies and fitted models."""
