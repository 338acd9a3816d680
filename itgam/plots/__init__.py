"""matplotlib figures, each drawn from a tidy table."""

from itgam.plots.checks import plot_calibration, plot_predictions, plot_residuals, plot_roc
from itgam.plots.comparison import plot_comparison
from itgam.plots.effects import plot_concurvity, plot_effects
from itgam.plots.equations import plot_equations
from itgam.plots.groups import plot_by_feature, plot_deciles, plot_lift
from itgam.plots.search import plot_search, plot_stability, plot_tradeoff

__all__ = [
    "plot_by_feature",
    "plot_calibration",
    "plot_comparison",
    "plot_concurvity",
    "plot_deciles",
    "plot_effects",
    "plot_equations",
    "plot_lift",
    "plot_predictions",
    "plot_residuals",
    "plot_roc",
    "plot_search",
    "plot_stability",
    "plot_tradeoff",
]
