"""Which table each kind of plot is drawn from."""

from typing import Any

from matplotlib.figure import Figure

from itgam import plots
from itgam.checks import check_choice
from itgam.data.columns import date_names
from itgam.data.frames import prediction_frame
from itgam.errors import InputError
from itgam.estimators.target_figures import own_checks
from itgam.gam.evaluation import prediction_table, with_residuals
from itgam.gam.tables import rug_table


def draw(estimator: Any, kind: str, X: Any, y: Any) -> Figure:
    """See `itgam.GAMRegressor.plot`."""
    model, is_selection = estimator.model_, hasattr(estimator, "selection_")
    is_binary = model.response.family.has_classes
    own = own_checks(model)
    checks = [*own] or ["residuals", "predictions", *(["roc", "calibration"] if is_binary else [])]
    check_choice(
        "kind of plot", kind, ["effects", "concurvity", *(["search"] if is_selection else []), *checks]
    )
    if kind == "effects":
        return plots.plot_effects(
            estimator.effects(), rug_table(model), model.response.scale_name, date_names(model.columns)
        )
    if kind == "concurvity":
        return plots.plot_concurvity(estimator.pairwise_concurvity(), estimator.concurvity()["worst"])
    if kind == "search":
        return plots.plot_search(estimator.history_, estimator.best_score_)
    if X is None:
        raise InputError(f"plot({kind!r}) needs rows to check the model on. Pass X and y.")
    table = prediction_table(model, prediction_frame(estimator, X), y)
    if own:
        return own[kind].draw(model, table)
    if kind == "residuals":
        return plots.plot_residuals(with_residuals(table, model.response, model.shape), is_binary)
    if kind == "roc":
        return plots.plot_roc(table)
    return plots.plot_calibration(table) if is_binary else plots.plot_predictions(table)
