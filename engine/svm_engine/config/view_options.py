"""Display options of the decision boundary plot."""

from dataclasses import dataclass

type Extent = tuple[float, float, float, float]  # Left, right, bottom, top.


@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    """Options of the boundary plot. None selects an option automatically."""

    is_sliced: bool | None = None  # With many inputs: plot a 2-D slice, or the decision value.
    x_column: str | None = None
    y_column: str | None = None
    anchor_row_index: int | None = None  # The table row that fixes the other inputs of a slice.
    submodel_index: int = -1  # The binary classifier to display.
    extent: Extent | None = None
    show_slack: bool = False
