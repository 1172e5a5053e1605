"""The input of a report. It is built on the GUI thread, so this imports nothing slow."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.errors import InputError
from svm_workbench.document.document import Document
from svm_workbench.document.selection_bias import format_bias_warning

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison
    from svm_engine.data.table import DataSplits
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.search.search_result import SearchResult


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportInput:
    """The parts of the document that a report describes, as they were when it was requested."""

    tables: DataSplits
    config: AnalysisConfig
    result: AnalysisResult
    search: SearchResult | None = None
    comparison: ModelComparison | None = None
    is_unbiased: bool = True
    bias_warning: str = ""
    notes: str = ""  # Written by the user.

    @classmethod
    def from_document(cls, document: Document) -> Self:
        """Capture the document's state. Raise InputError if it has no validated model."""
        result = document.result
        if document.tables is None or result is None or result.validation is None:
            raise InputError("There is no validated model to report on. Find the best model first.")
        return cls(
            tables=document.tables,
            config=document.config,
            result=result,
            search=result.search or document.search,
            comparison=document.comparison,
            is_unbiased=document.is_unbiased,
            bias_warning=format_bias_warning(document),
            notes=document.notes,
        )

    @property
    def is_chosen_by_search(self) -> bool:
        return (
            self.search is not None
            and self.search.best_params == self.result.final_fit.model.params
        )
