"""The SymTree paper: Table 2, size against error, and Table 3."""

import pandas as pd

from itgam.replicate import franca, plots
from itgam.replicate.franca import EXACT, TABLE_2, TABLE_3, table2_limit
from itgam.replicate.regressors import METHODS, error_and_size
from itgam.replicate.result import Exhibit, Result
from itgam.replicate.study import Study
from itgam.replicate.verdicts import Claim, Share, verdict
from itgam.report.page import Picture
from itgam.symtree.problems import EXPRESSIBLE

FUNCTIONS = tuple(TABLE_2.index)
_BASELINES, _QUOTED = ["LR", "PF", "GB"], ["neat-GP", "SSGP", "sGP", "EFS"]


def run(study: Study) -> Result:
    """Section 5 of the paper."""
    numbers = study.size(FUNCTIONS, (1, 6, 8, 9, 10, 17))
    calls = [(number, method, study.seed, study.quick) for number in numbers for method in METHODS]
    fits = study.part("symtree functions", lambda: pd.DataFrame(study.map(error_and_size, calls)))
    # Below EXACT an error is rounding, and must not rank the methods.
    fits["mae"] = fits["mae"].where(fits["mae"] >= EXACT, 0.0)
    errors, sizes = (fits.pivot(index="function", columns="method", values=v) for v in ("mae", "nodes"))
    published, each = TABLE_2.loc[errors.index], study.size(franca.POLYNOMIALS_IN_A_CELL, 1)
    polynomials = study.part("symtree polynomials", lambda: _polynomials(study, each))

    reached = pd.DataFrame(
        {m: [errors[m][k] <= table2_limit(k, m) for k in numbers] for m in ["SymTree", *_BASELINES]},
        errors.index,
    )
    accuracy = published[_QUOTED].assign(
        published=published["SymTree"],
        ours=errors["SymTree"],
        verdict=reached["SymTree"].map(verdict),
        default_search=errors["default"],
    )
    baselines = pd.DataFrame(
        {
            f"{method} {name}": column[method]
            for method in _BASELINES
            for name, column in {
                "published": published,
                "ours": errors,
                "verdict": reached.map(verdict),
            }.items()
        }
    )
    expressible = [k for k in numbers if k in EXPRESSIBLE]
    as_good = errors[_BASELINES].le(errors["SymTree"], axis=0) & sizes[_BASELINES].lt(
        sizes["SymTree"], axis=0
    )
    lead = (errors["SymTree"].round(2) < published[_QUOTED].min(axis=1)).sum()
    their_lead = (published["SymTree"] < published[_QUOTED].min(axis=1)).sum()
    found = Share(polynomials["ours"].sum(), each * len(polynomials))
    theirs = Share(TABLE_3["SymTree"].sum(), franca.POLYNOMIALS_IN_A_CELL * len(TABLE_3))
    claims = [
        _on_each(
            "Table 2: every function that IT terms can express is fitted exactly",
            reached["SymTree"][expressible],
        ),
        _on_each("Table 2: the others reach the published error", reached["SymTree"].drop(expressible)),
        Claim(
            "Table 2: functions on which SymTree beats every quoted symbolic method",
            f"{their_lead} of {len(numbers)}",
            f"{lead} of {len(numbers)}",
            verdict(lead >= their_lead),
        ),
        *(
            _on_each(f"Table 2: {method} reaches its published error", reached[method])
            for method in _BASELINES
        ),
        _on_each(
            "Figures 5 to 7: on expressible functions, no rerun baseline is smaller and as accurate",
            ~as_good.any(axis=1)[expressible],
        ),
        Claim(
            "Table 3: no fewer polynomials are found",
            f"{theirs.hits} of {theirs.runs}",
            f"{found.hits} of {found.runs}",
            "agrees" if found.value >= theirs.value else found.matches(theirs),
        ),
    ]
    low, high = franca.BOOSTING_NODES
    exhibits = {
        "symtree-table2": Exhibit(
            f"Table 2: test MAE on the author's samples. {', '.join(_QUOTED)} are quoted from the paper. "
            f'"ours" is search="paper". An error below {EXACT:g} is shown as 0. The default search was '
            "developed on these functions, so they are no fair test of it.",
            _labelled(accuracy),
        ),
        "symtree-baselines": Exhibit(
            "Table 2's baselines, rerun on the paper's grids: linear regression, polynomial features and "
            "gradient boosting. Boosting is run once, where the paper averages 30 runs.",
            _labelled(baselines),
        ),
        "symtree-sizes": Exhibit(
            "Figures 5 to 7: the nodes of each expression tree, against its test MAE. The paper prints no "
            f"table of sizes, and gives {low:,} to {high:,} for boosting.",
            _labelled(sizes[list(METHODS)]),
            Picture.of(plots.plot_size_and_error(fits), "Size against error on each function"),
        ),
        "symtree-table3": Exhibit(
            f"Table 3: random polynomials found, of {each} a cell here and {franca.POLYNOMIALS_IN_A_CELL} in "
            "the paper. It does not say how it drew them, so these are not the same polynomials.",
            polynomials,
        ),
    }
    return Result("SymTree (Tables 2 and 3, Figures 5 to 7)", claims, exhibits)


def _polynomials(study: Study, each: int) -> pd.DataFrame:
    table = TABLE_3[["FFX/GP"]].assign(published=TABLE_3["SymTree"])
    for column, search in {"ours": "paper", "default_search": "beam"}.items():
        table[column] = study.map(
            franca.polynomials_found, [(search, c, study.seeds(each)) for c in table.index]
        )
    return table.reset_index()


def _on_each(claim: str, holds: pd.Series) -> Claim:
    missed = ", ".join(f"F{number}" for number in holds.index[~holds])
    ours = f"{holds.sum()} of {len(holds)}" + f"; not {missed}" * bool(missed)
    return Claim(claim, f"{len(holds)} of {len(holds)}", ours, verdict(not missed))


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(index="F{}".format).rename_axis(index="function", columns=None)
