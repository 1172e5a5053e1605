"""Support vector machines with scikit-learn's estimator API.

The estimators are imported on first access, so importing the package loads no numerical library.
"""

from importlib import import_module
from typing import Any

_MODULE_BY_NAME = {
    "SVC": "estimators.classifiers",
    "NuSVC": "estimators.classifiers",
    "SVR": "estimators.regressors",
    "NuSVR": "estimators.regressors",
    "OneClassSVM": "estimators.one_class",
    "GridSearchCV": "estimators.grid_search_cv",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_MODULE_BY_NAME[name]}")
    return getattr(module, name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULE_BY_NAME]
