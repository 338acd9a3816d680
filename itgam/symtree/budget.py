"""The limits on a search's work."""

from collections.abc import Callable
from time import monotonic


class OutOfBudgetError(Exception):
    """A limit was reached. The message names the parameter that set it."""


class Budget:
    """Counts the nodes that a search expands, and ends it at a limit.

    Parameters
    ----------
    max_nodes : int, optional
    max_time : float, optional
        In seconds.
    on_node : callable, optional
        Called for each node, to show progress.
    """

    def __init__(
        self,
        max_nodes: int | None = None,
        max_time: float | None = None,
        on_node: Callable[[], object] | None = None,
    ) -> None:
        self.max_nodes, self.max_time, self._on_node = max_nodes, max_time, on_node
        self.nodes = 0
        self._start = monotonic()

    def spend(self) -> None:
        """Count one node, or raise `OutOfBudgetError`."""
        if self.max_nodes is not None and self.nodes >= self.max_nodes:
            raise OutOfBudgetError(f"max_nodes={self.max_nodes}")
        self.check_time()
        self.nodes += 1
        if self._on_node:
            self._on_node()

    def check_time(self) -> None:
        """Raise `OutOfBudgetError` if the time is up."""
        if self.max_time is not None and monotonic() - self._start > self.max_time:
            raise OutOfBudgetError(f"max_time={self.max_time}")
