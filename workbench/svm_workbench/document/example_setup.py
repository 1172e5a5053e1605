"""The initial config and parameters of a bundled example, read from examples.toml."""

from dataclasses import replace
from typing import Any

import svm_resources
from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import InitialParams


def build_example_config(
    example_name: str, default_roles: ColumnRoles
) -> tuple[AnalysisConfig, InitialParams]:
    """Return the config and initial parameters of an example, or the defaults for an empty name."""
    metadata = svm_resources.load_example_metadata().get(example_name, {})
    config_fields: dict[str, Any] = {
        name: tuple(value.items()) if isinstance(value, dict) else value
        for name, value in metadata.get("config", {}).items()
    }
    roles = replace(default_roles, **metadata.get("roles", {}))
    initial_values = tuple(metadata.get("initial_params", {}).items())
    return AnalysisConfig(roles=roles, **config_fields), InitialParams(values=initial_values)
