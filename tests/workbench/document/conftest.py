import pytest

from svm_workbench.document.document import Document
from tests.workbench.document.support import open_document, run_fit, run_search


@pytest.fixture
def document() -> Document:
    return open_document()


@pytest.fixture
def fitted_document() -> Document:
    document = open_document()
    run_fit(document)
    return document


@pytest.fixture
def tuned_document() -> Document:
    document = open_document()
    run_search(document)
    return document
