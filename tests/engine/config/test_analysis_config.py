"""Validation, kernel resolution and serialization of `AnalysisConfig`."""

import pytest

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.errors import InputError
from tests.support import round_trip_config


def test_config_round_trips_through_json():
    config = AnalysisConfig(
        ColumnRoles("y", positive_class="yes", ignored_columns=("a", "b"), included_columns=("c",)),
        kernel="poly",
        fixed_params=(("C", 2.0),),
        search_ranges=(("gamma", 0.1, 1.0),),
        validation_folds="loo",
    )
    assert round_trip_config(config) == config


def test_preprocessing_config_round_trips_through_json():
    preprocessing = PreprocessingConfig(
        drop_missing=True,
        min_category_count=3,
        bins=(("a", 4), ("b", (1.5,))),
        category_merges=(("c", ("u", "v")),),
        ranking_method="gain",
        always_included=("a",),
    )
    config = AnalysisConfig(
        ColumnRoles("y", group="g"), preprocessing=preprocessing, feature_selection="search"
    )
    assert round_trip_config(config) == config


@pytest.mark.parametrize(
    ("parameter_name", "expected_kernels"),
    [("C", ("linear", "rbf")), ("gamma", ("rbf",)), ("degree", ("poly",))],
)
def test_fixed_parameter_implies_candidate_kernels(parameter_name, expected_kernels):
    config = AnalysisConfig(ColumnRoles("y"), fixed_params=((parameter_name, 2),))
    assert config.candidate_kernels == expected_kernels


def test_resolved_params_is_none_while_a_parameter_is_searched():
    config = AnalysisConfig(ColumnRoles("y"), model="c-svc", kernel="rbf", fixed_params=(("C", 2),))
    assert config.resolved_params is None


def test_resolved_params_adds_defaults_for_unsearched_parameters():
    config = AnalysisConfig(
        ColumnRoles("y"), model="c-svc", fixed_params=(("C", 2), ("gamma", 1), ("degree", 2))
    )
    assert config.resolved_params.values_by_name == {"C": 2, "gamma": 1, "degree": 2, "coef0": 1}


@pytest.mark.parametrize(
    ("options", "message_pattern"),
    [
        ({"fixed_params": (("nu", 0.5),)}, "--nu does not apply.*got 0.5"),
        ({"fixed_params": (("C", float("nan")),)}, "C must be a number.*not nan"),
        ({"fixed_params": (("degree", 2.5),)}, "Degree must be an integer, not 2.5"),
        ({"kernel": "linear", "fixed_params": (("gamma", 1),)}, "--gamma does not apply.*got 1"),
        ({"search_ranges": (("C", 8, 2),)}, "range of C.*got 8 to 2"),
        ({"scale": "log"}, "--scale.*got 'log'"),
        ({"validation_folds": 1}, "--folds.*got 1"),
        ({"search_folds": 0}, "--search-folds.*got 0"),
        ({"holdout_fraction": 0.95}, "--hold-out.*got 0.95"),
        ({"repeat_count": 0}, "--repeats.*got 0"),
        ({"feature_selection": 0}, "--select.*got 0"),
        ({"seed": -1}, "--seed.*got -1"),
    ],
)
def test_invalid_option_raises_error_naming_option_and_value(options, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        AnalysisConfig(ColumnRoles("y"), model="c-svc", **options)
