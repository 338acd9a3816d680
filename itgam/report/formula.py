"""The report of a formula."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from itgam import plots
from itgam.estimators import symtree_summary
from itgam.estimators.holdout import HeldOut
from itgam.metrics import LABELS
from itgam.report.page import Code, Element, Picture, render
from itgam.report.settings import settings_table


def formula_report(model: Any, held_out: HeldOut | None, notes: list[str], run: Mapping[str, object]) -> str:
    """The page for a fitted `SymTreeRegressor` or `SymTreeClassifier`."""
    performance = _performance(held_out)
    checks = list[Element](dict.fromkeys(symtree_summary.notes(model) + notes))
    if held_out is not None:
        if held_out.is_twin:
            performance[1:1] = ["That search found:", Code(repr(held_out.model.formula_))]
        table = held_out.table.assign(residual=held_out.table["observed"] - held_out.table["predicted"])
        figure = plots.plot_residuals(table, is_classifier(model))
        checks.append([Picture.of(figure, "Residuals of the held-out rows")])
    terms: list[Element] = [symtree_summary.terms_as_shown(model)]
    if model.constants_ is not None:
        terms += ["The constants and their units:", model.constants_]
    terms += [
        "In full precision, and as LaTeX:",
        Code(model.text()),
        Code(model.latex(digits=model.formula_.digits)),
    ]
    guesses: list[Element] = []
    if model.guesses_ is not None:
        found = model.equations_.query("chosen")["score"].item()
        guesses = [
            f"A lower score is better. The formula above has {found:.1f}.",
            model.guesses_,
            model.guess_constants_,
        ]
    return render(
        f"A formula for {model.target_name_}",
        {
            "Answer": [
                Code(symtree_summary.equation(model)),
                *symtree_summary.judgements(model),
                *_headline_score(held_out),
            ],
            "Terms": terms,
            "Your formulas": guesses,
            "Shorter and longer formulas": [
                "The chosen one has the best balance of error and length.",
                model.equations_.drop(columns="score"),
                [Picture.of(model.plot(), "Error against the number of terms")],
            ],
            "Performance on held-out rows": performance,
            "Checks": checks,
            "Settings and versions": [settings_table(model, run)],
        },
    )


def _headline_score(held_out: HeldOut | None) -> list[Element]:
    return [held_out.headline] if held_out else []


def _performance(held_out: HeldOut | None) -> list[Element]:
    if held_out is None:
        return ["No rows could be held out, so the performance on new rows is unknown."]
    pictures: list[tuple[Any, str]] = [(plots.plot_predictions, "Observed against predicted")]
    if is_classifier(held_out.model):
        pictures = [(plots.plot_roc, "ROC curve"), (plots.plot_calibration, "Calibration")]
    metrics = pd.DataFrame([held_out.metrics])[held_out.main_metrics].rename(columns=LABELS)
    return [
        str(held_out),
        metrics.dropna(axis=1),
        [Picture.of(plot(held_out.table), caption) for plot, caption in pictures],
    ]
