"""The dissertation's figures on its search. Those on the other methods are in `itgam.comparison.published`.

They are from the summary of the thesis (Kovács 2021), and the result sheets of its author's repository.
"""

from itgam.replicate.verdicts import Share
from itgam.selection.search.harmony import Harmony

CONCRETE_SEARCH = Harmony(population=20, generations=20, patience=5)
CONCRETE_RUNS = 30
FOUND_OPTIMUM = Share(13, CONCRETE_RUNS)
#: The runs that met the best or the second-best subset before their fifth iteration.
FOUND_EARLY = Share(12, CONCRETE_RUNS)
CONCRETE_TEST_RMSE = 6.799805

#: The share of 30 runs on concrete that found the optimum, with one setting changed at a time.
SENSITIVITY: dict[str, dict[float, float]] = {
    "population": {5: 0.17, 10: 0.27, 15: 0.37, 20: 0.43},
    "first HMCR": {0.05: 0.37, 0.1: 0.37, 0.2: 0.33, 0.3: 0.33, 0.4: 0.30, 0.5: 0.17, 0.6: 0.13, 0.7: 0.07},
    "last HMCR": {0.2: 0.30, 0.35: 0.43, 0.4: 0.40, 0.5: 0.37, 0.6: 0.30, 0.7: 0.33, 0.8: 0.37, 0.9: 0.37},
    "first bw": {0.3: 0.13, 0.4: 0.23, 0.5: 0.30, 0.6: 0.30, 0.7: 0.33, 0.8: 0.40, 0.9: 0.43},
    "last bw": {0.1: 0.43, 0.2: 0.43, 0.3: 0.40, 0.4: 0.40, 0.6: 0.40, 0.7: 0.33},
}

CREDIT_SEARCH = Harmony(population=60, generations=6, restarts=5)
CREDIT_RUNS = 20
CREDIT_ROWS = 5000

#: For each number of cores, the speed-up measured on credit and the author's Amdahl limit.
SPEED_UP = {4: (2.88, 3.03), 8: (3.30, 4.57), 12: (3.71, 5.51), 16: (4.66, 6.14)}

#: The methods whose features were free of concurvity.
FREE_OF_CONCURVITY = {"concrete": ("hghs", "mrmr"), "credit": ("hghs", "tree")}
