"""A small table, and synchronous versions of the jobs that update a `Document`."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from svm_engine.comparison.comparison_result import ModelComparison
from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.row_edits import TableEdits
from svm_engine.data.table import Column, DataSplits, Table
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.result import AnalysisResult
from svm_workbench.document.document import Document
from svm_workbench.document.signals import ChangeTopic
from tests.support import make_gaussian_classes, make_numeric_table

ROW_COUNT = 40
PARAMS = Hyperparameters.from_values("c-svc", "rbf", {"C": 3, "gamma": 0.7})
OTHER_PARAMS = PARAMS.with_values({"C": 5})
RANGES = (("C", 1.0, 4.0),)
COMPARISON = ModelComparison(
    entries=(),
    method_description="by 5-fold cross-validation",
    metric_name="error",
    class_count=2,
    is_finished=True,
)

ANALYSIS_TOPICS = {"config", "params", "search", "result"}
TABLE_TOPICS = {"data", "selection", "history", *ANALYSIS_TOPICS}
ALL_TOPICS = {"rows", "opened", "edits", *TABLE_TOPICS}


def make_table(seed=0) -> Table:
    """Return a table with the numeric columns x1 and x2 and the binary columns z and y."""
    X, y = make_gaussian_classes(ROW_COUNT, 2, seed=seed)
    table = make_numeric_table(X, y)
    *features, target = table.columns
    second_target = Column("z", "number", np.arange(ROW_COUNT) // 2 % 2.0)
    return replace(table, columns=(*features, second_target, target))


TABLE = make_table()
TEST_TABLE = make_table(seed=1)
EDITED_TABLE = TableEdits.from_table(TABLE).exclude_rows(np.array([0])).build_table()


@cache
def compute_result(tables: DataSplits, config: AnalysisConfig) -> AnalysisResult:
    pipeline = AnalysisPipeline()
    return pipeline.run_analysis(
        pipeline.build_context(tables, config), config, ProgressMonitor(), lambda event: None
    )


def open_document(test_table=None) -> Document:
    document = Document()
    document.open_tables(DataSplits(TABLE, test=test_table), ColumnRoles("y"))
    return document


def run_fit(document: Document, params: Hyperparameters = PARAMS) -> AnalysisResult:
    """Choose `params` and deliver its validated result, as a fit job does."""
    document.set_params(params)
    result = compute_result(document.tables, document.config.with_fixed_params(params))
    document.context = result.context
    document.set_result(result)
    return result


def run_search(document: Document) -> AnalysisResult:
    """Start a search and deliver its validated result, as a search job does."""
    result = compute_result(document.tables, document.begin_search())
    document.context = result.context
    document.default_search_ranges = result.context.get_default_search_ranges(document.config)
    document.search = result.search
    document.has_params_after_search = True
    document.set_result(result, is_tuned=True)
    return result


def record_topics(document: Document) -> set[ChangeTopic]:
    """Return a set that collects each topic that `document` emits from here on."""
    topics = set()
    for topic in ALL_TOPICS:
        document.add_listener(partial(topics.add, topic), topic)
    return topics
