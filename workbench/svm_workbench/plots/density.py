"""The image item that draws a density map."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from svm_workbench.plots.style import get_class_style, get_color_ramp, to_rgb

if TYPE_CHECKING:
    from svm_engine.plot_data.density import DensityMap

# Alpha is interpolated between these intensities, and clipped at 255.
_INTENSITY_STOPS = (0, 0.1, 1)
_CLASS_ALPHA_STOPS = (0, 35, 225)  # Never opaque, so that lines stay distinct on it.
_CONTINUOUS_ALPHA_STOPS = (0, 90, 400)


class DensityImageItem(pg.ImageItem):
    """An RGBA image whose opacity increases with the density of rows."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")

    def show_density(self, density: DensityMap | None, class_count: int) -> None:
        """Draw `density`, or hide the item if it is None."""
        self.setVisible(density is not None)
        if density is None:
            return
        if density.mean_color_values is None:
            palette = [
                to_rgb(get_class_style(index, class_count)[0])
                for index in density.class_indices.tolist()
            ]
            channels = np.einsum(
                "kyx,kc->cyx", density.class_fractions, np.array(palette, np.float32)
            )
            colors = channels.transpose(1, 2, 0)
            alpha_stops = _CLASS_ALPHA_STOPS
        else:
            color_indices = np.rint(255 * density.mean_color_values.clip(0, 1)).astype(int)
            colors = get_color_ramp(256)[color_indices]
            alpha_stops = _CONTINUOUS_ALPHA_STOPS
        image = np.dstack((colors, np.interp(density.intensity, _INTENSITY_STOPS, alpha_stops)))
        self.setImage(image.clip(0, 255).round().astype(np.uint8), autoLevels=False)
        left, right, bottom, top = density.extent
        self.setRect(QRectF(left, bottom, right - left, top - bottom))

    def paint(self, painter: QPainter, *args: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *args)
