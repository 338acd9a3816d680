"""The report of a formula."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from itgam.estimators import symtree_summary
from itgam.estimators.holdout import HeldOut
from itgam.report.page import Code, Element, Picture, render
from itgam.report.performance import performance, residual_checks
from itgam.report.settings import settings_table
from itgam.symtree import tuning

_SUMS = {"identity": "the prediction", "log": "the logarithm of the rate", "logit": "the log odds"}


def formula_report(model: Any, held_out: HeldOut | None, notes: list[str], run: Mapping[str, object]) -> str:
    """The page for a fitted `SymTreeRegressor` or `SymTreeClassifier`."""
    tried = performance(held_out)
    if held_out is not None and held_out.is_twin:
        tried += [
            "Without the held-out rows, the search found:",
            *(Code(repr(t.model.formula_)) for t in held_out.trials),
        ]
    checks = [*dict.fromkeys(symtree_summary.notes(model) + notes), *residual_checks(held_out)]
    terms = _terms(model)
    if model.constants_ is not None:
        terms += ["The constants and their units:", model.constants_]
    terms += [
        "The formula in full precision:",
        Code(model.text()),
        "As LaTeX:",
        Code(model.latex(digits=model.formula_.digits)),
    ]
    guesses: list[Element] = []
    if model.guesses_ is not None:
        found = model.equations_.query("chosen")["score"].item()
        guesses = [
            f"A lower score is better. The formula above has {found:.1f}.",
            _with_headings(model.guesses_),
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
                [Picture.of(model.plot(), "Error against the number of terms")],
                _with_headings(_marked(model.equations_)),
            ],
            "Performance on held-out rows": tried,
            "Checks": checks,
            "Settings and versions": [settings_table(model, run)],
        },
    )


def _terms(model: Any) -> list[Element]:
    """The table of terms, less an intercept that was dropped, and how to read it."""
    table = symtree_summary.terms_as_shown(model)
    if model.n_terms_ and not model.terms_["weight"].iloc[0]:
        table = table.iloc[1:]
    lines = [f"The terms, each times its weight, add up to {_SUMS[model.formula_.link]}."]
    if "stability" in table:
        lines.append(
            "Stability is the share of resamples in which a term beats its nearest rivals. "
            f"Below {tuning.STABLE}, do not interpret the term."
        )
    return [" ".join(lines), table] if model.n_terms_ else [table]


def _marked(equations: pd.DataFrame) -> pd.DataFrame:
    """`equations_` with a word at the chosen row, and blanks at the others."""
    marks = equations["chosen"].map({True: "chosen", False: ""})
    return equations.assign(chosen=marks).drop(columns="score").rename(columns={"chosen": ""})


def _with_headings(table: pd.DataFrame) -> pd.DataFrame:
    # A constant's R² is zero but for rounding. Adding zero takes away its sign.
    table = table.assign(r2=table["r2"].round(6) + 0.0)
    return table.rename(columns={"n_terms": "terms", "rmse": "RMSE", "r2": "R²"})


def _headline_score(held_out: HeldOut | None) -> list[Element]:
    return [held_out.headline] if held_out else []
