"""The experiments of the two papers, each beside its published figures and with computed verdicts."""

from itgam.replicate.result import Result
from itgam.replicate.run import EXPERIMENTS, replicate, write_results
from itgam.replicate.study import Study

__all__ = ["EXPERIMENTS", "Result", "Study", "replicate", "write_results"]
