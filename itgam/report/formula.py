"""The report of a formula."""

from collections.abc import Mapping
from typing import Any

from itgam.estimators import symtree_summary
from itgam.estimators.holdout import HeldOut
from itgam.report.page import Code, Element, Picture, render
from itgam.report.performance import performance, residual_checks
from itgam.report.settings import settings_table


def formula_report(model: Any, held_out: HeldOut | None, notes: list[str], run: Mapping[str, object]) -> str:
    """The page for a fitted `SymTreeRegressor` or `SymTreeClassifier`."""
    tried = performance(held_out)
    if held_out is not None and held_out.is_twin:
        tried[1:1] = [
            "Without those rows it found:",
            *(Code(repr(t.model.formula_)) for t in held_out.trials),
        ]
    checks = [*dict.fromkeys(symtree_summary.notes(model) + notes), *residual_checks(held_out)]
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
            "Performance on held-out rows": tried,
            "Checks": checks,
            "Settings and versions": [settings_table(model, run)],
        },
    )


def _headline_score(held_out: HeldOut | None) -> list[Element]:
    return [held_out.headline] if held_out else []
