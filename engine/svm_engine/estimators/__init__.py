"""The public estimators, with scikit-learn's parameter names, fitted attributes and signs."""
