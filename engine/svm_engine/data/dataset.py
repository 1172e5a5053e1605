"""Construction of a dataset from tables and column roles."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.preprocessing_config import PreprocessingConfig
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.bag_of_words import WordColumn, build_word_columns, get_text_column_name
from svm_engine.data.category_merging import merge_categories
from svm_engine.data.column_matching import build_matched_samples
from svm_engine.data.dataset_shift import DistributionShift, detect_distribution_shifts
from svm_engine.data.duplicates import group_duplicates, overlaps_training
from svm_engine.data.gaussian_mixture import BinaryGaussianMixture
from svm_engine.data.images import ImageLayout, detect_image_layout
from svm_engine.data.labels import normalize_label
from svm_engine.data.role_inference import find_exclusion_reasons
from svm_engine.data.samples import DatasetSchema, Samples, build_raw_matrix, compute_sample_weights
from svm_engine.data.table import Column, DataSplits, SparseColumn, Table
from svm_engine.data.targets import Target, build_target


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Training, validation and test samples that are encoded with one schema.

    Attributes
    ----------
    tables : DataSplits
        The source tables.
    schema : DatasetSchema
        The resolved column roles.
    preprocessing : PreprocessingConfig
        The options that the dataset was built with.
    training : Samples
        The usable training rows.
    validation, test : Samples or None
        The usable rows of the other tables.
    test_overlaps_training : bool
        Whether more test rows duplicate training rows than chance explains.
    warnings, ambiguities : tuple of str
        All warnings, and the subset that questions how the training file was parsed.
    chance_duplicate_fraction : float
        The fraction of training rows that duplicate another row by chance.
    distribution_shifts : dict of str to list of DistributionShift
        The shifted inputs, by the name of the validation or test table.
    generating_mixture : BinaryGaussianMixture or None
        The distribution of generated rows, if the task is to predict their generated class.
    """

    tables: DataSplits
    schema: DatasetSchema
    preprocessing: PreprocessingConfig
    training: Samples
    validation: Samples | None
    test: Samples | None
    test_overlaps_training: bool
    warnings: tuple[str, ...]
    ambiguities: tuple[str, ...]
    chance_duplicate_fraction: float
    distribution_shifts: dict[str, list[DistributionShift]]
    generating_mixture: BinaryGaussianMixture | None

    @property
    def target(self) -> Target:
        return self.schema.target

    @property
    def input_columns(self) -> tuple[Column, ...]:
        return self.schema.input_columns

    @property
    def task(self) -> str:
        return self.target.task

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.target.class_names

    @property
    def is_unlabeled(self) -> bool:
        """Whether the task is outlier detection and no training row is a labeled outlier."""
        return self.task == "novelty" and not self.training.y.any()

    @cached_property
    def X_before_moves(self) -> FeatureMatrix | None:
        """The raw inputs of all table rows before any was moved; None if none was moved."""
        table = self.tables.training
        unmoved_columns = table.edits.build_unmoved_columns() if table.edits else {}
        if not unmoved_columns:
            return None
        columns = [
            column if column.levels else unmoved_columns.get(column.name, column)
            for column in self.input_columns
        ]
        return build_raw_matrix(columns, np.arange(table.row_count), sparse=self.training.is_sparse)

    @cached_property
    def image_layout(self) -> ImageLayout | None:
        return detect_image_layout(self.tables.training, self.target.name)

    @cached_property
    def word_input_mask(self) -> Array:
        """A boolean mask of the inputs that are word counts."""
        return np.array([isinstance(column, WordColumn) for column in self.input_columns])

    @cached_property
    def pinned_input_indices(self) -> Array:
        """The inputs that feature selection always keeps. A text column pins all its words."""
        pinned_keys = set(map(normalize_label, self.preprocessing.always_included))
        if not pinned_keys:
            return np.empty(0, np.intp)
        keys_by_input = (
            {normalize_label(column.name), normalize_label(get_text_column_name(column) or "")}
            for column in self.input_columns
        )
        return np.array(
            [index for index, keys in enumerate(keys_by_input) if keys & pinned_keys], np.intp
        )


def build_dataset(
    tables: DataSplits,
    roles: ColumnRoles,
    preprocessing: PreprocessingConfig | None = None,
    monitor: ProgressMonitor | None = None,
) -> Dataset:
    """Resolve the column roles on the training table, and encode all tables with them.

    Parameters
    ----------
    tables : DataSplits
        The training table, and optionally validation and test tables.
    roles : ColumnRoles
        The requested column roles.
    preprocessing : PreprocessingConfig, optional
        Its category merges and `drop_missing` are applied here; the rest is fitted per fold.
    monitor : ProgressMonitor, optional
        Polled for cancellation.

    Raises
    ------
    InputError
        If the roles conflict, the target or the inputs are unusable, or the validation rows
        duplicate the training or test rows.
    """
    preprocessing = preprocessing or PreprocessingConfig()
    monitor = monitor or ProgressMonitor()
    warnings = list(tables.training.warnings)
    table = merge_categories(tables.training, preprocessing.category_merges, strict=True)
    _check_roles(table, roles, preprocessing)
    weight_column = _resolve_column_name(table, roles.weight)
    columns, exclusion_warnings = _select_input_columns(tables.training, table, roles)
    required_columns = columns if preprocessing.drop_missing else ()
    weights = compute_sample_weights(table, weight_column, required_columns, warnings)
    if table.edits:
        weights[table.edits.excluded_indices] = 0
    target = build_target(table, roles, weights > 0, warnings)
    warnings += exclusion_warnings
    input_columns = _expand_text_columns(columns, monitor)
    if not input_columns:
        purpose = f"predict '{roles.target}' from" if roles.target else "judge the rows by"
        remedy = "Use at least one column of numbers, categories, dates or words."
        raise InputError(
            " ".join([f"There is no predictor to {purpose}.", *exclusion_warnings, remedy])
        )
    schema = DatasetSchema(
        target=target,
        input_columns=input_columns,
        weight_column=weight_column,
        group_column=_resolve_column_name(table, roles.group),
        drop_missing=preprocessing.drop_missing,
        rule_column=_resolve_column_name(table, roles.rule),
        time_column=roles.time,
        time_gap=roles.time_gap,
    )
    training, chance_duplicate_fraction = _build_training_samples(table, schema, weights)

    def match_table(other_table: Table | None) -> Samples | None:
        if other_table is None:
            return None
        merged_table = merge_categories(other_table, preprocessing.category_merges)
        return build_matched_samples(merged_table, table, schema, warnings, monitor)

    validation = match_table(tables.validation)
    test = match_table(tables.test)
    if tables.validation and validation:
        _check_validation_samples(tables.validation.name, validation, training, target)
    if tables.test and test and validation and overlaps_training(test, validation):
        raise InputError(
            f"{tables.test.name} has the rows of the validation file, which chooses the model, so "
            "it cannot also measure it. Use those rows for the test only."
        )
    shifts_by_table = {
        other_table.name: detect_distribution_shifts(input_columns, training, samples)
        for other_table, samples in ((tables.validation, validation), (tables.test, test))
        if other_table and samples
    }
    predicts_declared_class = target.task == "classification" and target.name == table.target
    return Dataset(
        tables=tables,
        schema=schema,
        preprocessing=preprocessing,
        training=training,
        validation=validation,
        test=test,
        test_overlaps_training=test is not None and overlaps_training(test, training),
        warnings=tuple(warnings),
        ambiguities=_collect_ambiguities(table),
        chance_duplicate_fraction=chance_duplicate_fraction,
        distribution_shifts={name: shifts for name, shifts in shifts_by_table.items() if shifts},
        generating_mixture=table.generating_mixture if predicts_declared_class else None,
    )


def _resolve_column_name(table: Table, name: str | None) -> str | None:
    """Return `name` in the table's spelling."""
    return table.get_column(name).name if name else name


def _expand_text_columns(columns: list[Column], monitor: ProgressMonitor) -> tuple[Column, ...]:
    """Return the non-text columns, followed by the word columns of each text column."""
    input_columns = [column for column in columns if column.column_type != "text"]
    for column in columns:
        if column.column_type == "text":
            input_columns += build_word_columns(column, monitor)
    return tuple(input_columns)


def _collect_ambiguities(table: Table) -> tuple[str, ...]:
    if table.source_info is None:
        return ()
    notes = (candidate.note for candidate in table.source_info.missing_code_candidates)
    return (*table.source_info.ambiguities, *notes)


def _build_training_samples(
    table: Table, schema: DatasetSchema, weights: Array
) -> tuple[Samples, float]:
    """Return the usable rows with their copies grouped, and the fraction of chance duplicates."""
    y = schema.target.encode_values(table)
    class_names = schema.target.class_names
    labeled_mask = y < len(class_names) if class_names else ~np.isnan(y)
    row_indices = (labeled_mask & (weights > 0)).nonzero()[0]
    training = schema.build_samples(table, schema.input_columns, y, weights, row_indices)
    duplicate_groups, chance_duplicate_fraction = group_duplicates(training)
    groups = _merge_groups(training.groups, duplicate_groups)
    return replace(training, groups=groups), chance_duplicate_fraction


def _merge_groups(groups: Array | None, duplicate_groups: Array | None) -> Array | None:
    """Merge the groups that contain copies of the same row."""
    if groups is None:
        return duplicate_groups
    if duplicate_groups is None:
        return groups
    edges = (groups, groups[duplicate_groups])
    adjacency = coo_array((np.ones(groups.size), edges), (groups.size, groups.size))
    _, component_ids = connected_components(adjacency, directed=False)
    return np.asarray(component_ids[groups])


def _check_roles(table: Table, roles: ColumnRoles, preprocessing: PreprocessingConfig) -> None:
    name_by_role = {
        "target": roles.target,
        "weights": roles.weight,
        "groups": roles.group,
        "rule": roles.rule,
    }
    role_by_column: dict[str, str] = {}
    for role, name in name_by_role.items():
        if not name:
            continue
        first_role = role_by_column.setdefault(table.get_column(name).name, role)
        if first_role != role:
            raise InputError(
                f"'{name}' cannot be both the {first_role} and the {role}. Choose another."
            )
    for name, _ in preprocessing.bins:
        column = table.get_column(name)
        if column.column_type != "number" or isinstance(column, SparseColumn):
            raise InputError(f"'{name}' cannot be binned: it is not a dense numeric column.")
    for name in preprocessing.always_included:
        is_word_column = name.startswith("“")
        if not is_word_column:
            table.get_column(name)  # Raises InputError for an unknown name.


def _check_validation_samples(
    table_name: str, validation: Samples, training: Samples, target: Target
) -> None:
    if overlaps_training(validation, training):
        raise InputError(
            f"{table_name} repeats rows of the training file, so it cannot validate the "
            "models. Use a file of other cases, or none."
        )
    if target.task == "novelty" and validation.y.all():
        raise InputError(
            f"{table_name} has no normal rows, so it cannot count false positives. "
            f"Add some of '{target.class_names[0]}', or use no validation file."
        )


def _select_input_columns(
    unmerged_table: Table, table: Table, roles: ColumnRoles
) -> tuple[list[Column], list[str]]:
    """Return the input columns, and warnings about the automatically excluded ones."""
    excluded_names = {
        table.get_column(name).name for name in (*roles.ignored_columns, *roles.assigned_columns)
    }
    included_names = {table.get_column(name).name for name in roles.included_columns}
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in find_exclusion_reasons(unmerged_table, roles).items():
        if name not in excluded_names and (reason.is_mandatory or name not in included_names):
            # Metadata columns added by signal windowing need no warning.
            is_window_metadata = (
                table.signal_settings is not None and name in table.ignored_column_names
            )
            if not is_window_metadata:
                names_by_reason.setdefault(reason.description, []).append(name)
            excluded_names.add(name)
    warnings = []
    for description, names in names_by_reason.items():
        subject = "it" if len(names) == 1 else "each"
        warnings.append(f"Left out because {subject} {description}: {format_name_list(names)}.")
    return [column for column in table.columns if column.name not in excluded_names], warnings
