"""Change notification from the document to its views, without Qt."""

from collections.abc import Callable
from typing import Literal

type ChangeTopic = Literal[
    "data",  # The training table was replaced.
    "rows",  # Its rows were edited, or the validation or test table changed.
    "selection",
    "config",
    "params",
    "search",
    "result",
    "history",
    "opened",
    "edits",
]


class DocumentSignals:
    """A registry of listeners by topic."""

    def __init__(self) -> None:
        self._listeners: dict[ChangeTopic, list[Callable[[], None]]] = {}

    def add_listener(self, listener: Callable[[], None], *topics: ChangeTopic) -> None:
        """Call `listener` whenever any of `topics` is emitted."""
        for topic in topics:
            self._listeners.setdefault(topic, []).append(listener)

    def emit_changed(self, *topics: ChangeTopic) -> None:
        """Call each listener of `topics` once, even if it listens to several of them."""
        listeners = (listener for topic in topics for listener in self._listeners.get(topic, ()))
        for listener in dict.fromkeys(listeners):
            listener()
