"""The contents of a project file, as domain objects."""

from dataclasses import dataclass

from svm_engine.config.view_options import ViewOptions
from svm_engine.prediction.predictor import Predictor
from svm_workbench.document.history import ModelHistory
from svm_workbench.document.state import DocumentSnapshot, DocumentState, StoredFit


@dataclass(frozen=True, eq=False, kw_only=True)
class Project:
    """Everything that a project file stores."""

    state: DocumentState
    stored_fit: StoredFit | None  # None if it was saved before any model was fitted
    predictor: Predictor | None
    history: ModelHistory
    notes: str
    view: ViewOptions
    selected_tab: str  # the key of the selected tab
    original_path: str  # in an autosaved copy: the path of the document's own project file

    @classmethod
    def from_snapshot(
        cls, snapshot: DocumentSnapshot, selected_tab: str = "", original_path: str = ""
    ) -> Project:
        """Build a project from a snapshot of a document.

        Parameters
        ----------
        snapshot : DocumentSnapshot
            The document's state and results.
        selected_tab : str
            The key of the selected tab.
        original_path : str
            For an autosaved copy, the path of the document's own file.

        Returns
        -------
        Project
            It has no fit and no predictor if `snapshot` has no result.
        """
        stored_fit = None
        predictor = None
        if snapshot.base_result and snapshot.result:
            stored_fit = StoredFit(
                model=snapshot.base_result.final_fit.model,
                training_predictions=snapshot.base_result.final_fit.training_predictions,
                validation_predictions=snapshot.base_result.final_fit.validation_predictions,
                cv_validation=snapshot.base_result.cv_validation,
            )
            predictor = Predictor.from_result(snapshot.result, snapshot.state.tables.training)
        return cls(
            state=snapshot.state,
            stored_fit=stored_fit,
            predictor=predictor,
            history=snapshot.history,
            notes=snapshot.notes,
            view=snapshot.view,
            selected_tab=selected_tab,
            original_path=original_path,
        )
