"""The verdicts, the replay and the counts, against cases worked out elsewhere."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import sympy

from itgam.replicate import franca, kovacs
from itgam.replicate.regressors import METHODS, count_nodes
from itgam.replicate.replay import amdahl, makespan, replay
from itgam.replicate.searches import Landscape
from itgam.replicate.sensitivity import changed
from itgam.replicate.verdicts import Share
from itgam.selection.search.harmony import Harmony


def test_intervals_are_those_of_newcombes_examples():
    assert Share(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Share(56, 70).difference(Share(48, 80)) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_each_verdict_can_be_reached():
    assert Share(190, 500).matches(Share(13, 30)) == "agrees"
    assert Share(190, 500).matches(Share(2, 30)) == "differs"
    assert Share(300, 500).exceeds(Share(200, 500)) == "agrees"
    assert Share(200, 500).exceeds(Share(300, 500)) == "differs"
    assert Share(200, 500).exceeds(Share(200, 500)) == "unclear"
    assert Share(200, 500).exceeds(Share(200, 500), published_gain=0.3) == "differs"
    assert Share(4, 10).exceeds(Share(4, 10), published_gain=0.3) == "unclear"


def test_replay_of_a_schedule_worked_by_hand():
    record = pd.DataFrame(
        [(0, 0, 1), (0, 0, 1), (0, 0, 4), (1, 0, 1), (0, 1, 2), (1, 1, 1)],
        columns=["restart", "generation", "seconds"],
    ).assign(forecast=lambda table: table["seconds"])
    assert makespan([1, 1, 4], 2) == 5
    assert replay(record, 2, "in_turn") == 5 + 1 + 2 + 1
    assert replay(record, 2, "side_by_side") == 4 + 2
    assert replay(record, 2, "no_wait") == 5
    assert replay(record, 1, "side_by_side") == 10
    # The scheduler knows the forecasts, and not the times.
    assert replay(record.assign(forecast=-record["seconds"]), 2, "side_by_side") == 5 + 2


def test_one_serial_share_gives_every_published_limit():
    for cores, (_, limit) in kovacs.SPEED_UP.items():
        assert amdahl(0.107, cores) == pytest.approx(limit, abs=0.01)


def test_a_blind_search_finds_the_optimum_as_often_as_chance():
    subsets = [subset for size in range(1, 7) for subset in combinations(range(6), size)]
    table = pd.DataFrame(
        {"subset": subsets, "score": np.random.default_rng(0).random(63), "admissible": True}
    )
    table.loc[table["score"].idxmax(), "admissible"] = False
    landscape = Landscape.of(table)
    assert landscape.ranking[0] == table["subset"][table["score"].nlargest(2).index[1]]
    runs = landscape.searches(Harmony(10, patience=20, hmcr=(1e-12, 1e-12)), range(600), budget=21)
    assert (runs["subsets"] == 21).all()
    assert runs["found"].mean() == pytest.approx(21 / 63, abs=0.06)


def test_one_setting_changes_at_a_time():
    assert changed("population", 5) == Harmony(population=5)
    assert changed("first HMCR", 0.7) == Harmony(hmcr=(0.7, 0.35))
    assert changed("last HMCR", 0.7) == Harmony(hmcr=(0.05, 0.7))
    assert changed("first bw", 0.3) == Harmony(bandwidth=(0.3, 0.1))
    assert changed("last bw", 0.3) == Harmony(bandwidth=(0.9, 0.3))


def test_polynomials_and_formulas_are_measured_alike():
    x, y = sympy.symbols("x y")
    assert count_nodes(2 + 3 * sympy.sin(x * y)) == 8
    X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
    assert METHODS["LR"](X, X[:, 0])[1] == count_nodes(2 + 3 * x + 4 * y)
    model, nodes = METHODS["PF"](X, X[:, 0] ** 2 + np.random.default_rng(1).normal(0, 0.1, 60))
    assert model.best_estimator_[0].degree == 2
    assert nodes == count_nodes(2 + 3 * x + 4 * y + 5 * x**2 + 6 * x * y + 7 * y**2)


def test_table_3_is_read_by_dimension_order_and_terms():
    assert franca.TABLE_3.loc[3, 4, 3].tolist() == [28, 12]
    assert franca.TABLE_3.loc[1, 3, 2].tolist() == [29, 27]
