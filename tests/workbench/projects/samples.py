"""The sample projects, and the values that are recorded for each in `expected/`.

The keys of a summary are part of those recorded files, so they never follow a rename.
"""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from svm_engine.config.file_options import FileOptions, PastedText
from svm_engine.core.progress import ProgressMonitor
from svm_engine.prediction.batch_prediction import PredictionStream

SAMPLE_DIRECTORY = Path(__file__).parent
SAMPLE_PATHS = sorted(SAMPLE_DIRECTORY.glob("*.svmproj"))


def get_expected_path(sample_path):
    return SAMPLE_DIRECTORY / "expected" / f"{sample_path.stem}.json"


def read_expected(sample_path):
    return json.loads(get_expected_path(sample_path).read_text("utf-8"))


def read_json_member(path, member_name):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(member_name))


def get_sample_paths(version):
    return [p for p in SAMPLE_PATHS if read_json_member(p, "format.json")["version"] == version]


def predict_rows(project, text):
    predictions = PredictionStream.from_source(
        project.predictor, PastedText(text), FileOptions(), ProgressMonitor()
    )
    return [list(row) for row in predictions.iter_output_rows()]


def summarize_project(project):
    """Return the project's stored values as JSON types, with a checksum for each array."""
    summary = {
        "state": summarize_state(project.state),
        "fit": project.stored_fit and summarize_fit(project.stored_fit),
        "history": [
            {
                "name": entry.name,
                "note": entry.note,
                "is_unbiased": entry.is_unbiased,
                "estimate": summarize_estimate(entry.estimate),
                "state": summarize_state(entry.state),
            }
            for entry in project.history.entries
        ],
        "history_count": project.history.added_count,
        "notes": project.notes,
        "view": [
            project.view.x_column,
            project.view.y_column,
            project.view.extent,
            project.view.show_slack,
        ],
        "original_path": project.original_path,
    }
    # As text, NaN equals itself.
    return json.loads(json.dumps(summary), parse_constant=str)


def compute_checksum(array):
    return zlib.crc32(np.ascontiguousarray(array, "<f8").tobytes())


def summarize_state(state):
    tables = (state.tables.training, state.tables.validation, state.tables.test)
    return {
        "tables": [table and summarize_table(table) for table in tables],
        "config": summarize_config(state.config),
        "hyperparameters": state.params and summarize_hyperparameters(state.params),
        "validation": state.validation and summarize_validation(state.validation),
        "search": state.search and summarize_search(state.search),
        "comparison": state.comparison and summarize_comparison(state.comparison),
        "flags": [state.is_tuned, state.has_params_after_search, state.has_ranges_after_search],
    }


def summarize_table(table):
    return {
        "name": table.name,
        "columns": [
            [c.name, c.column_type, len(c.levels), c.distinct_count] for c in table.columns
        ],
        "values": compute_checksum([column.values for column in table.columns]),
        "excluded_rows": table.edits and table.edits.excluded_indices.tolist(),
        "mixture": table.generating_mixture and compute_checksum(table.generating_mixture.centers),
        "missing_codes": table.source_info
        and [code.code for code in table.source_info.missing_code_candidates],
    }


def summarize_config(config):
    return {
        "target": config.roles.target,
        "types": [config.model, config.kernel, config.scale, config.metric, config.strategy],
        "ranking": config.preprocessing.ranking_method,
        "bins": config.preprocessing.bins,
        "params": [config.fixed_params, config.search_ranges],
        "validation": [
            config.validation_folds,
            config.search_folds,
            config.holdout_fraction,
            config.repeat_count,
        ],
        "class_costs": config.class_costs,
        "class_priors": config.class_priors,
        "threshold": config.threshold,
    }


def summarize_hyperparameters(params):
    return [params.model, params.kernel, params.values, params.selected_feature_count]


def summarize_estimate(estimate):
    return {
        "metric": estimate.metric_name,
        "error": estimate.error,
        "interval": estimate.interval,
        "baseline_error": estimate.baseline_error,
        "class_errors": estimate.class_errors,
    }


def summarize_predictions(predictions):
    return {
        "y_true": compute_checksum(predictions.y_true),
        "y_pred": compute_checksum(predictions.y_pred),
        "decision_values": compute_checksum(predictions.decision_values),
        "scores": compute_checksum(predictions.scores),
    }


def summarize_validation(validation):
    return {
        "estimate": summarize_estimate(validation.estimate),
        "predictions": summarize_predictions(validation.predictions),
        "fold_count": validation.fold_count,
        "folds": [
            [compute_checksum(train), compute_checksum(test), summarize_hyperparameters(params)]
            for (train, test), params in validation.fold_params
        ],
    }


def summarize_search(search):
    return {
        "best": summarize_hyperparameters(search.best_params),
        "candidate_count": len(search.candidate_scores),
        "scores": compute_checksum(
            [c.score for c in search.candidate_scores.values() if c.score is not None]
        ),
        "grids": [
            grid and [[axis.parameter.name, axis.positions] for axis in grid.axes]
            for grid in (*search.coarse_grids, search.fine_grid, search.tube_grid)
        ],
        "round_row_counts": search.round_row_counts,
    }


def summarize_comparison(comparison):
    return [
        {
            "name": entry.name,
            "estimate": entry.validation and summarize_estimate(entry.validation.estimate),
            "p_value": entry.p_value,
            "roc": entry.roc and compute_checksum(entry.roc.true_positives),
            "plot": entry.plot_data and compute_checksum(entry.plot_data.points.xy),
            "hyperparameters": entry.svm_selection
            and summarize_hyperparameters(entry.svm_selection[1]),
        }
        for entry in comparison.entries
    ]


def summarize_fit(fit):
    return {
        "hyperparameters": summarize_hyperparameters(fit.model.params),
        "support": fit.model.svm.support_indices.tolist(),
        "dual_coefficients": compute_checksum(fit.model.svm.dual_coefficients),
        "training": summarize_predictions(fit.training_predictions),
        "validation": fit.validation_predictions
        and summarize_predictions(fit.validation_predictions),
    }
