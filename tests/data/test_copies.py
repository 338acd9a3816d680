"""Copied rows are joined, and equal observations of discrete inputs are not."""

import numpy as np

from itgam.data.copies import without_copies


def test_copies_join_the_weight_of_their_first_row():
    rows = np.array([9, 0, 9, *range(1, 9), 0, 9])
    x, gappy = np.arange(10.0)[rows], np.where(rows % 3, 1.0, np.nan)
    kept, weights = without_copies([gappy, x], [x**2], np.full(13, 0.5))
    assert kept.tolist() == [0, 1, *range(3, 11)]
    assert weights.tolist() == [1.5, 1.0, *[0.5] * 8]
    assert len(without_copies([gappy, x], [x**2], np.ones(13), least_share=0.25)[0]) == 13


def test_replicates_and_discrete_inputs_are_separate_observations():
    dose, ones = np.repeat(np.arange(10.0), 4), np.ones(40)
    assert len(without_copies([dose], [np.arange(40) % 2], ones)[0]) == 40
    assert len(without_copies([dose % 5, dose // 5], [dose], ones)[0]) == 40
