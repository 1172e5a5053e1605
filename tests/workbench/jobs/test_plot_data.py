"""The cache of plot data."""

import pytest

from svm_engine.config.view_options import ViewOptions
from svm_engine.core.errors import JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.jobs.plot_data import PlotDataCache
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


def test_cancelled_request_does_not_leave_the_previous_plot_under_its_key():
    table = make_numeric_table(*make_gaussian_classes(60, 2))
    result = run_analysis(table, kernel="poly", C=1.0, gamma=1.0, degree=2)
    zoomed_view = ViewOptions(extent=(0.0, 1.0, 0.0, 1.0))
    cancelled_monitor = ProgressMonitor()
    cancelled_monitor.cancel()
    cache = PlotDataCache()
    emitted = []
    cache.compute_plot_data(result, ViewOptions(), ProgressMonitor(), emitted.append)
    with pytest.raises(JobCancelledError):
        cache.compute_plot_data(result, zoomed_view, cancelled_monitor, emitted.append)

    cache.compute_plot_data(result, zoomed_view, ProgressMonitor(), emitted.append)

    assert emitted[-1].plot_data.surface.extent == zoomed_view.extent
