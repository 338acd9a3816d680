"""HGHS beside an additive EBM on a folder of real tables, in one run.

python -m benchmarks.real_tables FOLDER [--no-ebm]

The folder has NAME.csv.gz for each table, and an index.csv with the columns name, target and family. EBM
needs the ``rivals`` extra.
"""

import argparse
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.tables import simulate
from itgam.estimators.hghs import selector_for
from itgam.summary import as_markdown

SEEDS = 5


def additive_ebm(family: str):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    if family == "binomial":
        return ExplainableBoostingClassifier(interactions=0, n_jobs=-1)
    objective = "rmse" if family == "gaussian" else "poisson_deviance"
    return ExplainableBoostingRegressor(interactions=0, objective=objective, n_jobs=-1)


def seconds(model, X: pd.DataFrame, y: pd.Series) -> float:
    start = perf_counter()
    model.fit(X, y)
    return perf_counter() - start


def measure(X: pd.DataFrame, y: pd.Series, family: str, has_ebm: bool) -> dict[str, float]:
    """The times of one table's fits. Without a proof, whether other seeds select the same."""
    model, derived = (selector_for(family, interactions=on, verbose=False) for on in (False, True))
    row = {"rows": len(X), "columns": X.shape[1], "HGHS": seconds(model, X, y)}
    row |= {"with interactions": seconds(derived, X, y)}
    row |= {"EBM": seconds(additive_ebm(family), X, y)} if has_ebm else {}
    certificate, selected = model.certificate_, model.selected_features_
    others = (model.set_params(random_state=seed).fit(X, y).selected_features_ for seed in range(1, SEEDS))
    return row | {
        "certified": certificate.certified,
        "best of its neighbours": certificate.certified or certificate.is_local_best,
        "one answer": certificate.certified or all(names == selected for names in others),
    }


def main(folder: Path, has_ebm: bool) -> None:
    rows, warm_up = {}, simulate(100, 8)
    measure(*warm_up, "gaussian", has_ebm)
    for table in pd.read_csv(folder / "index.csv").itertuples():
        X = pd.read_csv(folder / f"{table.name}.csv.gz").dropna(subset=table.target)
        X, _ = train_test_split(X, random_state=0)
        rows[table.name] = measure(X.drop(columns=table.target), X[table.target], table.family, has_ebm)
    results = pd.DataFrame.from_dict(rows, orient="index")
    print(as_markdown(results.rename_axis("table")))
    print(results.drop(columns=["rows", "columns"]).astype(np.float64).sum().round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-ebm", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    main(args.folder, not args.no_ebm)
