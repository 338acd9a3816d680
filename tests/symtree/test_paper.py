"""search="paper" against the plain implementation, the paper's examples and Table 2."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from benchmarks.symtree import TABLE_2
from benchmarks.symtree_plain import PlainSymTree
from itgam import SymTreeRegressor, datasets
from itgam.symtree import PaperSettings
from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import LOG, SIN
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.operators import (
    interaction,
    interaction_of,
    inverse_interaction,
    transformation,
)
from itgam.symtree.expression.terms import monomial, variable
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.paper.search import PaperSearch
from itgam.symtree.problems import EXPRESSIBLE, table1_problem


def in_papers_notation(term, dimension):
    exponents = dict(interaction_of(term).powers)
    name = term.factors[0].function.name if term.factors else "id"
    return tuple(exponents.get(j, 0) for j in range(dimension)), name


def test_operators_give_the_papers_worked_example():
    root = [variable(j) for j in range(3)]

    def exponents(terms):
        return {in_papers_notation(term, 3)[0] for term in terms}

    assert exponents(interaction(root)) == {(2, 0, 0), (1, 1, 0), (1, 0, 1), (0, 2, 0), (0, 1, 1), (0, 0, 2)}
    ratios = {(1, -1, 0), (1, 0, -1), (0, 1, -1), (-1, 1, 0), (-1, 0, 1), (0, -1, 1)}
    assert exponents(inverse_interaction(root)) == ratios
    transformed = [in_papers_notation(term, 3) for term in transformation(root, [SIN, LOG])]
    assert transformed == [(tuple(row), name) for row in np.eye(3) for name in ("sin", "log")]


def test_exponents_of_mixed_sign_add():
    assert monomial([(0, 2), (1, -1)]).times(monomial([(0, -3), (1, 1)])) == variable(0, -1)


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        (6, {"tau": 1e-2}),
        (9, {"tau": 1e-2, "min_inverse": 1, "min_transform": 2, "levels": 3}),
        (12, {"tau": 1e-3, "folds": 3, "min_inverse": 1, "min_transform": 1, "levels": 2}),
        (15, {"tau": 1e-2, "folds": 1, "min_inverse": 1, "min_transform": 2, "levels": 3}),
    ],
)
def test_every_node_and_error_equals_the_plain_implementations(number, settings):
    X, y, *_ = table1_problem(number, rows=120)
    plain = PlainSymTree(**settings, max_nodes=25).fit(X, y).nodes_
    grammar = Grammar(Box(X), exponents=(-np.inf, np.inf), max_terms=100, wide=False, poles="always")
    with np.errstate(all="ignore"):
        nodes = PaperSearch(Sample(X, y), grammar, PaperSettings(**settings), Budget()).nodes()
        ours = [pair for _, pair in zip(range(26), nodes, strict=False)]
    assert len(plain) > 3
    assert [tuple(in_papers_notation(t, X.shape[1]) for t in node) for node, _ in ours] == [
        n for n, _ in plain
    ]
    np.testing.assert_allclose([error for _, error in ours], [e for _, e in plain], rtol=1e-6, atol=1e-10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("number", range(1, 18))
def test_table_2(papers_data, number):
    data = datasets.load_symtree(number)
    model = SymTreeRegressor("paper").fit(data.X_train, data.y_train)
    limit = 1e-8 if number in EXPRESSIBLE else 1.1 * (TABLE_2[number] + 0.005)
    assert np.abs(model.predict(data.X_test) - data.y_test).mean() < limit


def test_a_target_so_small_that_tau_removes_every_term_gives_its_mean():
    X, y, *_ = table1_problem(1)
    model = SymTreeRegressor("paper").fit(X, 1e-12 * y)
    np.testing.assert_allclose(model.predict(X), 1e-12 * y.mean())


def test_the_node_budget_ends_a_runaway_tree_with_the_best_so_far():
    X, y, X_test, y_test = table1_problem(10)
    settings = PaperSettings(tau=1e-6, folds=1)
    with pytest.warns(ConvergenceWarning, match="max_nodes=20"):
        model = SymTreeRegressor("paper", paper_settings=settings, max_nodes=20).fit(X, y)
    assert model.n_nodes_ == 20
    assert model.score(X_test, y_test) > 0.1
    chosen = model.equations_.query("chosen")
    assert chosen.score.item() == pytest.approx(1 / (1 + np.abs(model.predict(X) - y).mean()))
