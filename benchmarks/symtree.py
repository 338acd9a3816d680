"""Every SymTree figure, as Markdown tables: ``python -m benchmarks.symtree [section ...]``.

With no section named, all are run. ``real`` sets Operon and gplearn beside SymTree if the ``rivals`` extra is
installed, and ``plain`` times the plain implementation. Those two take most of the time.
"""

import resource
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from time import perf_counter

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.symtree_feynman import is_recovered, sampled, true_formula
from benchmarks.symtree_laws import LAWS, recovers
from benchmarks.symtree_plain import PlainSymTree
from itgam import SymTreeRegressor, datasets
from itgam.errors import unknown_name
from itgam.replicate import franca
from itgam.symtree.problems import table3_cells

TABLE_2 = franca.TABLE_2["SymTree"]


def show(title, header, rows):
    """Print one Markdown table."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    sys.stdout.flush()


def symtree(**settings):
    """The estimator without a progress bar."""
    return SymTreeRegressor(verbose=False, **settings)


def timed(model, X, y):
    """Fit a model, and return the seconds that it took."""
    start = perf_counter()
    model.fit(X, y)
    return perf_counter() - start


def table1_results(model):
    """The test MAE, test R² and seconds of a model on each of F1 to F17."""
    results = {}
    for number in range(1, 18):
        data = datasets.load_symtree(number)
        seconds = timed(model, data.X_train, data.y_train)
        predicted = model.predict(data.X_test)
        results[number] = (
            mean_absolute_error(data.y_test, predicted),
            r2_score(data.y_test, predicted),
            seconds,
        )
    return results


def paper():
    """search="paper" against Table 2."""
    results, rows = table1_results(symtree(search="paper")), []
    for number, (mae, _, seconds) in results.items():
        limit = franca.table2_limit(number)
        rows.append([f"F{number}", TABLE_2[number], limit, mae, "yes" if mae <= limit else "no", seconds])
    rows.append(["All", "", "", "", sum(row[4] == "yes" for row in rows), sum(row[5] for row in rows)])
    show(
        'search="paper" on F1 to F17', ["Function", "Table 2", "Limit", "Test MAE", "Within", "Seconds"], rows
    )


def plain():
    """search="paper" against the plain implementation of the same search."""
    ours, theirs = table1_results(symtree(search="paper")), table1_results(PlainSymTree())
    rows = [[f"F{k}", ours[k][0], theirs[k][0], ours[k][2], theirs[k][2]] for k in ours]
    rows.append(["All", "", "", sum(row[3] for row in rows), sum(row[4] for row in rows)])
    header = ["Function", "Test MAE", "Plain test MAE", "Seconds", "Plain seconds", "Times faster"]
    show("Against refitting scikit-learn for every candidate", header, [[*r, r[4] / r[3]] for r in rows])


def default():
    """The default search on F1 to F17."""
    results = table1_results(symtree())
    errors, r2, seconds = np.transpose(list(results.values()))
    rows = [[f"F{number}", *result] for number, result in results.items()]
    rows.append(["All", f"{sum(errors < 1e-8)} below 1e-8", f"{sum(r2 > 0.999)} above 0.999", seconds.sum()])
    show("The default search on F1 to F17", ["Function", "Test MAE", "Test R²", "Seconds"], rows)


def table3():
    """Table 3's random polynomials. One is found when the terms are the true ones and the test MAE is nil."""
    rows = []
    for search in ("beam", "paper"):
        found, start = [0, 0, 0], perf_counter()
        for cell in table3_cells():
            found[cell[0] - 1] += franca.polynomials_found(search, cell, range(franca.POLYNOMIALS_IN_A_CELL))
        seconds = perf_counter() - start
        rows.append([search, *found, sum(found), seconds])
    show(
        "Table 3's polynomials",
        ["Search", "1-D of 300", "2-D of 300", "3-D of 300", "Of 900", "Seconds"],
        rows,
    )


def feynman():
    """The 100 Feynman formulas. The search was developed on them."""
    rows, model = [], symtree()
    for noise in (0, 0.01):
        found, seconds = [], []
        for seed, row in enumerate(datasets.load_feynman().itertuples()):
            X, y = sampled(row, noise, seed)
            seconds.append(timed(model, X, y))
            found.append(is_recovered(model.sympy(), true_formula(row), X))
        rows.append([f"{noise:.0%}", sum(found), np.median(seconds), sum(seconds)])
    show("Feynman formulas recovered", ["Noise", "Of 100", "Median seconds", "Seconds"], rows)


def laws():
    """Sixty textbook laws, with relative noise. The search was developed on the odd rows alone."""
    rows = []
    for noise in (0, 0.01):
        start = perf_counter()
        found = [recovers(symtree(), law, noise) for law in LAWS.itertuples()]
        rows.append([f"{noise:.0%}", sum(found[::2]), sum(found[1::2]), perf_counter() - start])
    show(
        "Textbook laws recovered", ["Noise", "Odd rows, of 30", "Held-out even rows, of 30", "Seconds"], rows
    )


def rivals(seed, operon_seconds=10):
    """Operon and gplearn on one core, if they are installed.

    They are untuned, but for being given functions like SymTree's, and for Operon fitting its constants.
    """
    if find_spec("pyoperon"):
        from pyoperon.sklearn import SymbolicRegressor as Operon

        settings = {
            "allowed_symbols": "add,sub,mul,div,constant,variable,sin,cos,exp,log,sqrt,tanh",
            "optimizer_iterations": 5,
            "generations": 10**6,
            "max_evaluations": 10**9,
        }
        yield "Operon", Operon(max_time=operon_seconds, n_threads=1, random_state=seed, **settings)
    if find_spec("gplearn"):
        from gplearn.genetic import SymbolicRegressor as Gplearn

        yield (
            "gplearn",
            Gplearn(
                function_set=("add", "sub", "mul", "div", "sin", "cos", "log", "sqrt"), random_state=seed
            ),
        )


def real():
    """Median test R² of five 70/30 splits."""
    tables = {
        "Concrete": datasets.load_concrete()[:2],
        "Diabetes": load_diabetes(return_X_y=True),
        "Friedman 1": make_friedman1(1000, noise=1, random_state=0),
    }
    results = {}
    for name, table in tables.items():
        for seed in range(5):
            X, X_test, y, y_test = train_test_split(*map(np.array, table), test_size=0.3, random_state=seed)
            for method, model in [("SymTree", symtree()), *rivals(seed)]:
                seconds = timed(model, X, y)
                r2 = r2_score(y_test, np.nan_to_num(model.predict(X_test)))
                results.setdefault((name, method), []).append((r2, seconds, getattr(model, "n_terms_", 0)))
    rows = []
    for key, runs in results.items():
        r2, seconds, terms = np.transpose(runs)
        rows.append([*key, np.median(r2), r2.min(), np.median(seconds), int(terms.max()) or ""])
    show("Real data", ["Data", "Method", "Median test R²", "Worst", "Median seconds", "Most terms"], rows)


def noise():
    """How often pure noise gives a constant."""
    rows = []
    for shape in ((30, 3), (300, 5)):
        rngs = map(np.random.default_rng, range(100))
        sizes = [symtree().fit(rng.uniform(1, 5, shape), rng.normal(size=shape[0])).n_terms_ for rng in rngs]
        rows.append([*shape, sizes.count(0)])
    show("Pure noise", ["Rows", "Columns", "Constant, of 100"], rows)


def measure_size(rows, columns):
    """One fit of Friedman 1 with noise, and the peak memory of the whole process."""
    X, y = make_friedman1(rows + 1000, columns, noise=1, random_state=0)
    seconds = timed(model := symtree(), X[:rows], y[:rows])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return [f"{rows:,}", columns, seconds, round(peak), model.score(X[rows:], y[rows:]), model.n_terms_]


def size():
    """Long and wide tables, each in a fresh process so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure_size, (100_000, 1000), (10, 50)))
    show("Large tables", ["Rows", "Columns", "Seconds", "Peak MB", "Test R²", "Terms"], rows)


SECTIONS = {f.__name__: f for f in (paper, plain, default, table3, feynman, laws, real, noise, size)}

if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(str(unknown_name("section", name, SECTIONS)))
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.filterwarnings("ignore", "These lie far outside")
    with threadpool_limits(1):
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name]()
