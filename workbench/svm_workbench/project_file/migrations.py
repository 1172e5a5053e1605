"""Pure functions that convert the parsed `project.json` of one format version to the next.

Versions 1 to 3 stored each object under the class and field names that it had then. Those names
are fixed data of this module, as are the names of version 4: neither follows a rename.
"""

from collections.abc import Callable, Mapping
from typing import Any

type JsonObject = dict[str, Any]


def migrate_body(body: JsonObject, version: int) -> JsonObject:
    """Convert the body of a project file to the current format version.

    Parameters
    ----------
    body : dict
        The parsed `project.json`. It is not modified.
    version : int
        The format version of `body`, from 1 to the current one.

    Returns
    -------
    dict
        The equivalent body in the current format version.
    """
    for migrate in MIGRATIONS[version - 1 :]:
        body = migrate(body)
    return body


def migrate_1_to_2(body: JsonObject) -> JsonObject:
    """Return `body` with the fields for successive halving, Bayes boundaries and percentages."""
    defaults: dict[str, JsonObject] = {
        "Search": {"rounds": []},
        "Cell": {"round": 0},
        "FileOptions": {"percents": []},
    }
    return _add_bayes_defaults(_add_defaults(body, defaults))


def migrate_2_to_3(body: JsonObject) -> JsonObject:
    """Return `body` with the fields for row edits, signals, slack and density plots."""
    defaults: dict[str, JsonObject] = {
        "Table": {"signals": None, "edits": None},
        "View": {"slack": False},
        "Picture": {"density": None, "crowd": None},
    }
    # Some files of version 2 lack the fields for Bayes boundaries.
    return _add_bayes_defaults(_add_defaults(body, defaults))


def migrate_3_to_4(body: JsonObject) -> JsonObject:
    """Return `body` with explicit record types and field names in place of the classes' own."""
    body = _add_defaults(body, {"Table": {"signals": None}})  # some files of version 3 lack it
    converter = _Version3Converter(body["records"])
    root = converter.convert_value(body["root"])
    return {"root": root, "records": converter.new_records}


MIGRATIONS: tuple[Callable[[JsonObject], JsonObject], ...] = (
    migrate_1_to_2,
    migrate_2_to_3,
    migrate_3_to_4,
)


def _add_defaults(body: JsonObject, defaults: Mapping[str, JsonObject]) -> JsonObject:
    records = [
        defaults[record["is"]] | record if record["is"] in defaults else record
        for record in body["records"]
    ]
    return body | {"records": records}


def _add_bayes_defaults(body: JsonObject) -> JsonObject:
    empty_line = {"is": "array", "dtype": "float64", "start": 0, "shape": [0, 2]}
    defaults: dict[str, JsonObject] = {
        "Table": {"truth": None},
        "Field": {"bayes": {"record": len(body["records"])}},
    }
    return _add_defaults(body | {"records": [*body["records"], empty_line]}, defaults)


# The version 4 tag of each class that stays a record. The others are stored inside their owners.
_RECORD_TAGS = {
    "array": "array",
    "csr": "sparse_matrix",
    "csc": "sparse_matrix",
    "Column": "column",
    "SparseColumn": "sparse_column",
    "Pasted": "pasted_text",
    "Origin": "source_info",
    "Mixture": "gaussian_mixture",
    "Edits": "table_edits",
    "Table": "table",
    "Sources": "data_splits",
    "Recipe": "config",
    "Setting": "hyperparameters",
    "Preparation": "preprocessor",
    "Fitted": "fitted_model",
    "Remembered": "fitted_model",
    "Calibration": "calibration",
    "Model": "pipeline",
    "Estimate": "error_estimate",
    "Projection": "prediction_set",
    "Check": "validation_result",
    "Search": "search_result",
    "Roc": "roc_curve",
    "Marks": "scatter",
    "Field": "decision_surface",
    "Picture": "boundary_plot",
    "Contender": "comparison_entry",
    "Comparison": "comparison",
    "State": "state",
    "Entry": "history_entry",
    "Project": "project",
}

_TRANSFORMER_RENAMES = {
    "start": "first_input_index",
    "fill": "impute_values",
    "source": "input_indices",
    "level": "levels",
    "spread": "scale",
}
_SVM_RENAMES = {
    "scheme": "multiclass_strategy",
    "centre": "center",
    "support": "support_indices",
    "vectors": "support_vectors",
    "counts": "support_counts",
    "coefficients": "dual_coefficients",
    "biases": "intercepts",
    "squared_norms": "squared_weight_norms",
    "tubes": "epsilons",
    "steps": "iteration_counts",
    "outcomes": "solver_statuses",
    "play": "kernel_tolerance",
}
# By class, the version 4 name of each field whose name differs.
_FIELD_RENAMES = {
    "Column": {"kind": "column_type", "strays": "unparsed_cells"},
    "SparseColumn": {
        "position": "index",
        "distinct": "distinct_count",
        "whole": "is_integer",
        "zeros": "zero_count",
        "missing": "missing_count",
    },
    "FileOptions": {
        "heading_row": "header_row",
        "decimal": "decimal_mark",
        "dates": "date_order",
        "missing": "missing_codes",
        "kinds": "column_types",
        "percents": "percent_columns",
    },
    "Suspect": {"note": "message"},
    "Origin": {
        "asked": "requested_options",
        "found": "detected_options",
        "sheets": "sheet_names",
        "doubts": "ambiguities",
        "suspects": "missing_code_candidates",
        "stamp": "file_signature",
    },
    "Mixture": {"centres": "centers", "spread": "standard_deviation"},
    "SignalSettings": {
        "window": "window_seconds",
        "overlap": "overlap_percent",
        "rate": "sampling_rate",
        "form": "power_scale",
        "labelling": "label_source",
        "intervals": "intervals_path",
        "event": "event_label",
        "warn": "predict_onset",
        "ahead": "horizon_minutes",
        "distance": "min_event_distance_minutes",
    },
    "Edits": {
        "original": "original_table",
        "painted": "added_rows",
        "moved": "changed_rows",
        "excluded": "excluded_row_indices",
    },
    "Table": {
        "target": "target_column",
        "group": "group_column",
        "weight": "weight_column",
        "unused": "unused_columns",
        "origin": "source_info",
        "lines": "line_numbers",
        "truth": "generating_mixture",
        "signals": "signal_settings",
    },
    "Cases": {
        "raw": "X",
        "targets": "y",
        "weights": "sample_weight",
        "rows": "row_indices",
        "times": "time_ranks",
        "advice": "rule_predictions",
        "gap": "time_gap",
    },
    "Target": {"sizes": "class_sizes"},
    "Roles": {
        "target": "target_column",
        "positive": "positive_class",
        "ignored": "ignored_columns",
        "included": "included_columns",
        "normal": "normal_class",
        "weight": "weight_column",
        "group": "group_column",
        "rule": "rule_column",
        "time": "time_column",
    },
    "Steps": {
        "drop_gaps": "drop_missing",
        "rare": "min_category_count",
        "merges": "category_merges",
        "pinned": "forced_columns",
    },
    "Recipe": {
        "roles": "column_roles",
        "scale": "scaler",
        "measure": "metric",
        "given": "fixed_params",
        "ranges": "search_ranges",
        "search_folds": "search_fold_count",
        "folds": "validation_folds",
        "scheme": "multiclass_strategy",
        "costs": "class_costs",
        "priors": "class_priors",
        "probability": "calibrate_probabilities",
        "analytic": "use_analytic_params",
        "steps": "preprocessing",
        "select": "feature_selection",
        "hold_out": "holdout_fraction",
        "repeats": "repeat_count",
    },
    "Setting": {"keep": "selected_feature_count"},
    "WeightedError": {"costs": "class_costs", "priors": "class_priors"},
    "RootMeanSquare": {"limits": "prediction_limits"},
    "DenseFeatures": _TRANSFORMER_RENAMES | {"cuts": "bin_edges", "pools": "rare_category_maps"},
    "SparseFeatures": _TRANSFORMER_RENAMES,
    "WordFeatures": _TRANSFORMER_RENAMES | {"rarity": "idf"},
    "Preparation": {"parts": "transformers"},
    "Fitted": _SVM_RENAMES,
    "Remembered": _SVM_RENAMES | {"costs": "sample_costs"},
    "Calibration": {
        "scheme": "multiclass_strategy",
        "offsets": "intercepts",
        "tilts": "prior_ratios",
        "stakes": "class_costs",
    },
    "Model": {
        "setting": "hyperparameters",
        "preparation": "preprocessor",
        "fitted": "fitted_model",
    },
    "Predictor": {
        "model": "pipeline",
        "like": "reference_table",
        "merges": "category_merges",
        "measure": "metric",
        "trivial": "dummy_prediction",
        "sample": "training_sample",
        "known": "training_row_hashes",
    },
    "Estimate": {
        "method": "method_description",
        "interval": "confidence_interval",
        "baseline": "baseline_error",
        "trivial": "dummy_prediction",
        "one_answer": "has_constant_predictions",
        "plain_error": "unweighted_error",
    },
    "Projection": {
        "targets": "y_true",
        "weights": "sample_weight",
        "decisions": "decision_values",
        "answers": "y_pred",
        "rows": "row_indices",
        "trivial": "dummy_predictions",
        "folded": "is_pooled",
    },
    "Check": {
        "projection": "predictions",
        "folds": "fold_count",
        "outcome": "solver_status",
        "lessons": "folds",
    },
    "Axis": {"may_widen": "is_extendable"},
    "Grid": {"base": "base_hyperparameters"},
    "Cell": {"shortfall": "hinge_loss", "trouble": "failure_reason", "round": "round_index"},
    "Search": {
        "grids": "coarse_grids",
        "fine": "fine_grid",
        "cells": "candidates",
        "tube": "tube_grid",
        "sampled": "is_subsampled",
        "counts": "feature_count_scores",
        "rounds": "round_row_counts",
    },
    "Roc": {
        "scores": "distinct_scores",
        "place": "score_indices",
        "hits": "true_positives",
        "alarms": "false_positives",
    },
    "PictureAxis": {"label": "title", "kind": "value_type"},
    "Marks": {
        "xy": "coordinates",
        "labels": "targets",
        "support": "support_mask",
        "wrong": "error_mask",
        "rows": "row_indices",
    },
    "Field": {
        "regions": "predicted_classes",
        "shades": "predicted_values",
        "span": "value_range",
        "bayes": "bayes_boundary",
    },
    "Picture": {
        "kind": "plot_type",
        "x": "x_axis",
        "y": "y_axis",
        "marks": "points",
        "field": "surface",
        "choices": "axis_choices",
        "crowd": "all_points",
    },
    "Contender": {
        "check": "validation",
        "remark": "note",
        "picture": "boundary_plot",
        "roc": "roc_curve",
        "chance": "p_value",
    },
    "Comparison": {
        "contenders": "entries",
        "method": "method_description",
        "classes": "class_count",
        "finished": "is_finished",
    },
    "State": {
        "sources": "data_splits",
        "recipe": "config",
        "setting": "hyperparameters",
        "check": "validation",
        "tuned": "is_tuned",
        "informed": "params_chosen_after_search",
        "steered": "ranges_chosen_after_search",
    },
    "Trained": {
        "model": "pipeline",
        "training": "training_predictions",
        "validation": "validation_predictions",
        "folded": "cross_validation",
    },
    "Entry": {"remark": "note", "trusted": "is_unbiased"},
    "History": {"count": "added_count"},
    "View": {
        "sliced": "show_slice",
        "x": "x_column",
        "y": "y_column",
        "anchor": "anchor_row_index",
        "machine": "submodel_index",
        "slack": "show_slack",
    },
    "Project": {"trained": "fit", "tab": "selected_tab", "saved_as": "original_path"},
}

_STRATEGY_TYPES = {
    "OneVsOne": "one-vs-one",
    "OneVsAll": "one-vs-all",
    "Knockout": "dag",
    "OneClass": "one-class",
    "Regression": "regression",
}
_METRIC_TYPES = {
    "Error": "error",
    "BalancedError": "balanced-error",
    "WeightedError": "weighted-error",
    "NoveltyError": "novelty-error",
    "RootMeanSquare": "rmse",
}
_TRANSFORMER_TYPES = {
    "DenseFeatures": "dense",
    "SparseFeatures": "sparse",
    "WordFeatures": "tf-idf",
}
_SOLVER_STATUSES = {
    "CONVERGED": "converged",
    "STEP_LIMIT": "iteration-limit",
    "PRECISION": "precision-loss",
    "NO_MARGIN": "no-margin",
    "INSEPARABLE": "inseparable",
}
_CONTAINER_TYPES = {list, dict}
_KERNEL_PARAMETERS = ("gamma", "degree", "coef0")
_TAB_KEYS = {
    "Ideas": "demonstrations",
    "Shifts": "dataset-shift",
}  # others: the title in lower case


class _Version3Converter:
    """Converts each record when it is first referred to."""

    def __init__(self, old_records: list[JsonObject]) -> None:
        self.new_records: list[JsonObject] = []
        self._old_records = old_records
        self._converted: dict[int, Any] = {}  # by old index: a new reference, or an inline value

    def convert_value(self, value: Any) -> Any:
        if type(value) is list:
            return [item if type(item) is str else self.convert_value(item) for item in value]
        if type(value) is not dict:
            return value
        if "record" not in value:  # {"list": …}, {"pairs": …} or {"path": …}
            (content,) = value.values()
            return self.convert_value(content)
        index = value["record"]
        if index not in self._converted:
            self._converted[index] = self._convert_record(self._old_records[index])
        return self._converted[index]

    def _convert_record(self, old_record: JsonObject) -> Any:
        class_name = old_record["is"]
        renames = _FIELD_RENAMES.get(class_name, {})
        fields = {
            renames.get(name, name): self.convert_value(value)
            if type(value) in _CONTAINER_TYPES
            else value
            for name, value in old_record.items()
        }
        del fields["is"]
        if class_name == "Model":  # a `Fitted` did not record which model it was
            model_type = self.new_records[fields["hyperparameters"]]["model"]["type"]
            self.new_records[fields["fitted_model"]]["model"].setdefault("type", model_type)
        converted = _restructure_fields(class_name, fields)
        if class_name not in _RECORD_TAGS:
            return converted
        self.new_records.append({"record": _RECORD_TAGS[class_name], **converted})
        return len(self.new_records) - 1


def _restructure_fields(class_name: str, fields: JsonObject) -> Any:
    """Return the version 4 value of an object, given its converted and renamed `fields`."""
    if class_name in _STRATEGY_TYPES:
        return _build_component(_STRATEGY_TYPES[class_name], {"class_count": fields["groups"]})
    if class_name in _METRIC_TYPES:
        return _build_component(_METRIC_TYPES[class_name], fields)
    if class_name in _TRANSFORMER_TYPES:
        return {"type": _TRANSFORMER_TYPES[class_name], "state": fields}
    match class_name:
        case "array" | "Column" | "SparseColumn":
            pass  # the most numerous records skip the comparisons below
        case "csr" | "csc":
            data, indices, indptr = fields.pop("parts")
            fields |= {"format": class_name, "data": data, "indices": indices, "indptr": indptr}
        case "Outcome":
            return _SOLVER_STATUSES[fields["name"]]
        case "Parameter":
            return fields["name"]
        case "Kernel":
            return _build_component(fields.pop("name"), fields)
        case "Fitted":
            return {"model": {"state": fields}}
        case "Remembered":
            return {"model": {"type": fields.pop("model"), "state": fields}}
        case "Steps":
            fields["ranking"] = {"type": fields["ranking"]}
        case "Recipe":
            for name in ("scaler", "metric", "model", "kernel", "multiclass_strategy"):
                fields[name] = None if fields[name] is None else {"type": fields[name]}
        case "Setting":
            values = fields.pop("values")
            model_params = {name: v for name, v in values if name not in _KERNEL_PARAMETERS}
            kernel_params = {name: v for name, v in values if name in _KERNEL_PARAMETERS}
            fields["model"] = _build_component(fields["model"], model_params)
            fields["kernel"] = _build_component(fields["kernel"], kernel_params)
        case "Estimate" | "Comparison":
            fields["metric"] = {"type": fields["metric"]}
            fields["method_description"] = fields["method_description"].replace(
                "double resampling", "nested cross-validation"
            )
        case "Check":
            fields["folds"] = [
                {"train_indices": train, "test_indices": test, "hyperparameters": params}
                for (train, test), params in fields["folds"]
            ]
        case "Picture":
            del fields["density"]  # always null: no version could store a density
        case "Project":
            title = fields["selected_tab"]
            fields["selected_tab"] = _TAB_KEYS.get(title, title.lower())
    return fields


def _build_component(type_key: str, params: JsonObject) -> JsonObject:
    return {"type": type_key, "params": params} if params else {"type": type_key}
