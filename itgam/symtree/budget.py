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
    on_nodes : callable, optional
        Called with each number of new nodes, to show progress.
    """

    def __init__(
        self,
        max_nodes: int | None = None,
        max_time: float | None = None,
        on_nodes: Callable[[int], object] | None = None,
    ) -> None:
        self.max_nodes, self.max_time, self._on_nodes = max_nodes, max_time, on_nodes
        self.nodes = 0
        self._start = monotonic()

    def spend(self) -> None:
        """Count one node, or raise `OutOfBudgetError`."""
        self.check()
        self.count(1)

    def count(self, nodes: int) -> None:
        """Count nodes that have been expanded."""
        self.nodes += nodes
        if self._on_nodes:
            self._on_nodes(nodes)

    def share(self, parts: int) -> "Budget":
        """The budget of one of `parts` searches in other processes. All end at the same time as this one."""
        part = Budget(
            None if self.max_nodes is None else (self.max_nodes - self.nodes) // parts, self.max_time
        )
        part._start = self._start
        return part

    def check(self) -> None:
        """Raise `OutOfBudgetError` if the nodes or the time are used up."""
        if self.max_nodes is not None and self.nodes >= self.max_nodes:
            raise OutOfBudgetError(f"max_nodes={self.max_nodes}")
        self.check_time()

    def check_time(self) -> None:
        """Raise `OutOfBudgetError` if the time is up."""
        if self.max_time is not None and monotonic() - self._start > self.max_time:
            raise OutOfBudgetError(f"max_time={self.max_time}")
