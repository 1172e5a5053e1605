"""Transformers from raw inputs to features, fitted on training rows and stored as arrays."""

from svm_engine.preprocessing.preprocessor import Preprocessor, fit_preprocessor, has_common_unit

__all__ = ["Preprocessor", "fit_preprocessor", "has_common_unit"]
