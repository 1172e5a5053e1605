"""Helpers for the tests of plot data."""

import numpy as np

from svm_engine.config.view_options import ViewOptions
from svm_engine.core.progress import ProgressMonitor
from svm_engine.plot_data.boundary import build_boundary_plot


def build_plot(result, **view_options):
    view = ViewOptions(**view_options)
    return build_boundary_plot(result.context, result.final_fit, view, ProgressMonitor())


def get_pixel_centers(surface):
    image = surface.color_values if surface.class_regions is None else surface.class_regions
    left, right, bottom, top = surface.extent
    height, width = image.shape
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return np.column_stack((left + x.ravel() * (right - left), bottom + y.ravel() * (top - bottom)))
