"""The structs of the current format version. This module imports no domain class.

The tags and field names here are the file format. Changing one needs a new `FORMAT_VERSION` and
a migration; adding a `Component` type does not.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT_VERSION = 4

type NonNegativeInt = Annotated[int, Meta(ge=0)]
type Reference = NonNegativeInt  # an index into the file's records
type Number = int | float  # an integer, such as a polynomial's degree, stays an integer
type Interval = tuple[Number, Number]
type Extent = tuple[Number, Number, Number, Number]  # left, right, bottom, top
type Strings = tuple[str, ...]
type Pairs[Key, Value] = tuple[tuple[Key, Value], ...]  # an ordered mapping
type SolverStatus = Literal[
    "converged", "iteration-limit", "precision-loss", "no-margin", "inseparable"
]


class Fields(Struct, forbid_unknown_fields=True, gc=False):
    """A JSON object that is stored inside its owner."""


class Record(Fields, tag_field="record"):
    """A JSON object that is stored once, and to which its owners hold a `Reference`."""


class Component(Fields, omit_defaults=True):
    """A kernel, model, multiclass strategy, metric, scaler, ranking or transformer."""

    type: str  # its registry key
    params: dict[str, Any] = {}
    state: dict[str, Any] = {}


# Arrays


class ArrayRecord(Record, tag="array"):
    """A slice of the archive member `<dtype>.npy`, in row-major order."""

    dtype: str
    start: NonNegativeInt
    shape: tuple[NonNegativeInt, ...]


class SparseMatrixRecord(Record, tag="sparse_matrix"):
    """A SciPy matrix in compressed sparse row or column format."""

    format: Literal["csr", "csc"]
    data: Reference
    indices: Reference
    indptr: Reference
    shape: tuple[int, int]


# Data


class ColumnRecord(Record, tag="column"):
    """A dense table column."""

    name: str
    column_type: Literal["number", "category", "date", "text"]
    values: Reference
    levels: Strings
    unparsed_cells: Pairs[int, str]  # by row index


class SparseColumnRecord(Record, tag="sparse_column"):
    """One column of a shared sparse matrix, with its statistics."""

    name: str
    matrix: Reference
    index: int
    distinct_count: int
    is_integer: bool
    zero_count: int
    missing_count: int


class PastedTextRecord(Record, tag="pasted_text"):
    """Clipboard text that a table was read from."""

    text: str
    name: str


class ReadOptionsFields(Fields):
    """The options for reading a data file."""

    sheet: str | None
    encoding: str | None
    separator: str | None
    quote: str | None
    header_row: int | None
    decimal_mark: str | None
    date_order: str | None
    missing_codes: Pairs[str, str]
    column_types: Pairs[str, str]
    percent_columns: Strings


class MissingCodeCandidateFields(Fields):
    """A number, such as 999, that may be a missing-value code."""

    code: str
    columns: Strings
    message: str


class SourceInfoRecord(Record, tag="source_info"):
    """Where a table was read from, and with which options."""

    source: str | Reference  # a path, or pasted text
    requested_options: ReadOptionsFields
    detected_options: ReadOptionsFields
    sheet_names: Strings
    ambiguities: Strings
    missing_code_candidates: tuple[MissingCodeCandidateFields, ...]
    file_signature: tuple[int, int] | None  # size in bytes, modification time in nanoseconds


class GaussianMixtureRecord(Record, tag="gaussian_mixture"):
    """The distribution that a synthetic table was drawn from."""

    centers: Reference
    standard_deviation: Number


class SignalSettingsFields(Fields):
    """How recordings were converted to rows of band powers."""

    window_seconds: Number
    overlap_percent: Number
    sampling_rate: Number | None
    bands: tuple[Interval, ...]
    power_scale: str
    label_source: str | None
    intervals_path: str | None
    event_label: str | None
    predict_onset: bool
    horizon_minutes: Number
    min_event_distance_minutes: Number


class TableEditsRecord(Record, tag="table_edits"):
    """Rows that the user added, changed or excluded."""

    original_table: Reference
    added_rows: tuple[Pairs[str, Number], ...]
    changed_rows: Pairs[int, Pairs[str, Number]]
    excluded_row_indices: Reference


class TableRecord(Record, tag="table"):
    """A table, with the column roles that its file declares."""

    name: str
    columns: tuple[Reference, ...]
    target_column: str | None
    warnings: Strings
    omits_zeros: bool
    group_column: str | None
    weight_column: str | None
    unused_columns: Strings
    source_info: Reference | None
    line_numbers: Reference | None
    generating_mixture: Reference | None
    signal_settings: SignalSettingsFields | None
    edits: Reference | None


class DataSplitsRecord(Record, tag="data_splits"):
    """The training, validation and test tables."""

    training: Reference
    validation: Reference | None
    test: Reference | None


class SamplesFields(Fields):
    """Raw inputs, targets, weights and groups of some rows."""

    X: Reference
    y: Reference
    sample_weight: Reference
    row_indices: Reference
    groups: Reference | None
    time_ranks: Reference | None
    rule_predictions: Reference | None
    time_gap: int


class TargetFields(Fields):
    """The target column and its classes."""

    task: str
    name: str | None
    classes: Strings
    class_sizes: Pairs[str, int]


# Configuration


class ColumnRolesFields(Fields):
    """The task, and the role that the user gave each column."""

    target_column: str | None
    positive_class: str | None
    ignored_columns: Strings
    included_columns: Strings
    task: str | None
    normal_class: str | None
    weight_column: str | None
    group_column: str | None
    rule_column: str | None
    time_column: str | None
    time_gap: int


class PreprocessingConfigFields(Fields):
    """The preprocessing options other than scaling."""

    drop_missing: bool
    min_category_count: int | None
    bins: Pairs[str, int | tuple[Number, ...]]  # a bin count, or the inner bin edges
    category_merges: Pairs[str, Strings]
    ranking: Component
    forced_columns: Strings


class ConfigRecord(Record, tag="config"):
    """All options of an analysis."""

    column_roles: ColumnRolesFields
    scaler: Component | None
    metric: Component | None
    model: Component | None
    kernel: Component | None
    fixed_params: Pairs[str, Number]
    search_ranges: tuple[tuple[str, Number, Number], ...]
    search_fold_count: int
    validation_folds: int | Literal["loo"] | None
    seed: int
    multiclass_strategy: Component
    class_costs: Pairs[str, Number]
    class_priors: Pairs[str, Number]
    calibrate_probabilities: bool
    use_analytic_params: bool
    preprocessing: PreprocessingConfigFields
    feature_selection: int | Literal["search"] | None
    holdout_fraction: Number | None
    repeat_count: int
    threshold: int | float | Literal["cheapest"] | None


class HyperparametersRecord(Record, tag="hyperparameters"):
    """A model and a kernel, with their parameter values."""

    model: Component
    kernel: Component
    selected_feature_count: int | None


# The `params` and `state` of components


class KernelParams(Fields):
    """The `params` of a fitted model's kernel."""

    gamma: Number
    coef0: Number
    degree: int


class MulticlassStrategyParams(Fields):
    """The `params` of a fitted model's multiclass strategy."""

    class_count: int


class WeightedErrorParams(Fields):
    """The `params` of the cost-weighted error rate, by class index."""

    class_costs: tuple[Number, ...]
    class_priors: tuple[Number | None, ...]


class RootMeanSquaredErrorParams(Fields):
    """The `params` of the root mean squared error."""

    prediction_limits: Interval


class TransformerState(Fields):
    """The fitted `state` that all transformers have."""

    first_input_index: int
    impute_values: Reference
    input_indices: Reference
    levels: Reference
    offset: Reference
    scale: Reference


class DenseTransformerState(TransformerState):
    """The `state` of the transformer of dense columns."""

    bin_edges: Pairs[int, Reference]
    rare_category_maps: Pairs[int, Reference]


class TfidfTransformerState(TransformerState):
    """The `state` of the transformer of a text column."""

    idf: Reference


class SVMState(Fields):
    """The `state` of a fitted SVM, for all its submodels."""

    multiclass_strategy: Component
    kernel: Component
    center: Reference | None
    support_indices: Reference
    support_vectors: Reference
    support_counts: Reference
    dual_coefficients: Reference
    intercepts: Reference
    squared_weight_norms: Reference
    epsilons: Reference
    iteration_counts: Reference
    solver_statuses: tuple[SolverStatus, ...]
    kernel_tolerance: Number


class InstanceBasedState(SVMState):
    """The `state` of a fitted instance-based classifier."""

    sample_costs: Reference
    tol: Number


# Fitted models


class PreprocessorRecord(Record, tag="preprocessor"):
    """The fitted transformers, in the order of their output features."""

    transformers: tuple[Component, ...]


class FittedModelRecord(Record, tag="fitted_model"):
    """A fitted model, which several pipelines can share."""

    model: Component


class CalibrationRecord(Record, tag="calibration"):
    """The Platt sigmoid of each submodel, with class priors and costs."""

    multiclass_strategy: Component
    slopes: Reference
    intercepts: Reference
    prior_ratios: Reference
    class_costs: Reference


class PipelineRecord(Record, tag="pipeline"):
    """A preprocessor, a fitted model and its decision rule."""

    hyperparameters: Reference
    preprocessor: Reference
    fitted_model: Reference
    calibration: Reference | None
    threshold: Number | None


class PredictorFields(Fields):
    """Everything that is needed to read and predict new rows."""

    pipeline: Reference
    target: TargetFields
    reference_table: Reference
    inputs: Pairs[str, str]  # a column's name, and the word that is counted in it, if any
    category_merges: Pairs[str, Strings]
    metric: Component
    dummy_prediction: Number
    training_sample: SamplesFields
    training_row_hashes: Reference


# Validation and search


class ErrorEstimateRecord(Record, tag="error_estimate"):
    """A validated error, with its confidence interval and baseline."""

    method_description: str
    metric: Component
    error: Number
    confidence_interval: Interval
    baseline_error: Number
    dummy_prediction: Number
    has_constant_predictions: bool
    unweighted_error: Number | None
    class_errors: tuple[Number, ...]


class PredictionSetRecord(Record, tag="prediction_set"):
    """True and predicted values of some rows."""

    y_true: Reference
    sample_weight: Reference
    decision_values: Reference
    y_pred: Reference
    scores: Reference
    row_indices: Reference
    groups: Reference | None
    dummy_predictions: Reference | None
    is_pooled: bool


class FoldFields(Fields):
    """One validation split, and the hyperparameters fitted on it."""

    train_indices: Reference
    test_indices: Reference
    hyperparameters: Reference


class ValidationResultRecord(Record, tag="validation_result"):
    """Held-out predictions, and the error estimate from them."""

    estimate: Reference
    predictions: Reference
    fold_count: int
    solver_status: SolverStatus
    folds: tuple[FoldFields, ...]


class GridAxisFields(Fields):
    """The values of one parameter in a search grid."""

    parameter: str
    positions: tuple[Number, ...]  # base-2 logarithms, for a parameter with a logarithmic scale
    step: Number
    is_extendable: bool


class GridFields(Fields):
    """A search grid: fixed hyperparameters, and the axes that vary."""

    base_hyperparameters: Reference
    axes: tuple[GridAxisFields, ...]


class CandidateScoreFields(Fields):
    """The tuning score of one candidate, or why it has none."""

    score: Number | None
    hinge_loss: Number
    failure_reason: str
    round_index: int


class SearchResultRecord(Record, tag="search_result"):
    """The grids and candidate scores of a search."""

    coarse_grids: tuple[GridFields, ...]
    fine_grid: GridFields | None
    candidates: Pairs[Reference, CandidateScoreFields]  # by hyperparameters
    tube_grid: GridFields | None
    is_subsampled: bool
    feature_count_scores: Pairs[int, Number]
    round_row_counts: tuple[int, ...]


# Comparison


class RocCurveRecord(Record, tag="roc_curve"):
    """The counts that a ROC curve is computed from."""

    distinct_scores: Reference
    score_indices: Reference
    true_positives: Reference
    false_positives: Reference


class PlotAxisFields(Fields):
    """One axis of a boundary plot."""

    title: str
    levels: Strings
    value_type: str


class ScatterRecord(Record, tag="scatter"):
    """The rows of a boundary plot."""

    coordinates: Reference
    targets: Reference
    support_mask: Reference
    error_mask: Reference
    row_indices: Reference


class DecisionSurfaceRecord(Record, tag="decision_surface"):
    """The regions and contour lines of a boundary plot."""

    extent: Extent
    predicted_classes: Reference | None
    boundary: Reference
    margins: Reference
    tube: Reference
    curve: Reference
    predicted_values: Reference | None
    value_range: Interval
    bayes_boundary: Reference


class BoundaryPlotRecord(Record, tag="boundary_plot"):
    """The boundary plot of a compared method."""

    plot_type: Literal["curve", "plane", "slice", "projection"]
    caption: str
    x_axis: PlotAxisFields
    y_axis: PlotAxisFields
    points: Reference
    surface: Reference
    axis_choices: Strings
    all_points: Reference | None


class ComparisonEntryRecord(Record, tag="comparison_entry"):
    """The result of one compared method."""

    name: str
    validation: Reference | None
    note: str
    boundary_plot: Reference | None
    roc_curve: Reference | None
    svm: tuple[Reference, Reference, Reference | None] | None  # config, hyperparameters, search
    p_value: Number | None


class ComparisonRecord(Record, tag="comparison"):
    """The results of all compared methods."""

    entries: tuple[Reference, ...]
    method_description: str
    metric: Component
    class_count: int
    is_finished: bool


# Project


class StateRecord(Record, tag="state"):
    """The data, options and validated results of a document."""

    data_splits: Reference
    config: Reference
    hyperparameters: Reference | None
    validation: Reference | None
    search: Reference | None
    is_tuned: bool
    params_chosen_after_search: bool
    ranges_chosen_after_search: bool
    comparison: Reference | None


class StoredFitFields(Fields):
    """The final model, and its predictions for the project's rows."""

    pipeline: Reference
    training_predictions: Reference
    validation_predictions: Reference | None
    cross_validation: Reference | None


class HistoryEntryRecord(Record, tag="history_entry"):
    """A model that was validated earlier."""

    name: str
    state: Reference
    estimate: Reference
    note: str
    is_unbiased: bool


class HistoryFields(Fields):
    """The model history."""

    entries: tuple[Reference, ...]
    added_count: int


class ViewFields(Fields):
    """The view options of the boundary plot."""

    show_slice: bool | None
    x_column: str | None
    y_column: str | None
    anchor_row_index: int | None
    submodel_index: int
    extent: Extent | None
    show_slack: bool


class ProjectRecord(Record, tag="project"):
    """The root record."""

    state: Reference
    fit: StoredFitFields | None
    predictor: PredictorFields | None
    history: HistoryFields
    notes: str
    view: ViewFields
    selected_tab: str
    original_path: str
