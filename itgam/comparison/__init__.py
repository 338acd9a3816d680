"""The dissertation's comparison methods behind one interface, and `compare`, which runs them."""

from itgam.comparison import methods
from itgam.comparison.catalogue import METHODS
from itgam.comparison.method import Method
from itgam.comparison.methods import *  # noqa: F403 (every rival's class)
from itgam.comparison.result import Comparison
from itgam.comparison.run import compare

__all__ = ["METHODS", "Comparison", "Method", "compare"]
__all__ += methods.__all__
