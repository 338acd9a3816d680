"""Every comparison method on the dissertation's splits: score, features, time and memory.

python -m benchmarks.comparison [concrete] [credit]
"""

import sys

import pandas as pd

from benchmarks.measure import measured
from itgam.cluster import local
from itgam.comparison import compare
from itgam.comparison.published import PUBLISHED
from itgam.datasets import load_concrete, load_credit
from itgam.errors import unknown_name
from itgam.summary import as_markdown

LOADERS = {"concrete": load_concrete, "credit": load_credit}
TARGETS = {"concrete": (60, None), "credit": (900, 4.0)}  # seconds and GB


def run(name: str) -> None:
    split, published = LOADERS[name](), PUBLISHED[name]
    local.close()  # each run pays for starting its workers
    with measured() as m:
        comparison = compare(*split, methods=published.methods(), basis="dissertation", time_limit=None)
    print(f"## {name}: {published.metric} on {len(comparison.observed):,} test rows\n")
    print(as_markdown(published.beside(comparison)))
    columns = ["n_features", "n_concurve", "max_concurvity", "lower", "upper", "features", "failure"]
    print(as_markdown(comparison.table[columns]))
    seconds, gigabytes = TARGETS[name]
    totals = {"seconds": m.seconds, "target_seconds": seconds, "peak_gb": m.peak_gb, "target_gb": gigabytes}
    print(as_markdown(pd.DataFrame([{"training_rows": len(split.y_train), **totals}])))


if __name__ == "__main__":
    for name in sys.argv[1:] or LOADERS:
        if name not in LOADERS:
            sys.exit(str(unknown_name("data set", name, LOADERS)))
        run(name)
