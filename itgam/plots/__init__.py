"""matplotlib figures, each drawn from a tidy table."""

from itgam.plots.checks import plot_calibration, plot_predictions, plot_residuals, plot_roc
from itgam.plots.comparison import plot_comparison
from itgam.plots.effects import plot_concurvity, plot_effects
from itgam.plots.equations import plot_equations
from itgam.plots.search import plot_search, plot_stability, plot_tradeoff

__all__ = [
    "plot_calibration",
    "plot_comparison",
    "plot_concurvity",
    "plot_effects",
    "plot_equations",
    "plot_predictions",
    "plot_residuals",
    "plot_roc",
    "plot_search",
    "plot_stability",
    "plot_tradeoff",
]
