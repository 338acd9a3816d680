"""Concrete: the effect of each setting (K3), and restarts against one large population (K4)."""

from dataclasses import replace
from typing import Any

import pandas as pd

from itgam.replicate import kovacs, plots
from itgam.replicate.concrete import all_subsets
from itgam.replicate.result import Exhibit, Result
from itgam.replicate.searches import Landscape
from itgam.replicate.study import Study
from itgam.replicate.verdicts import AGREES, Claim, Share
from itgam.report.page import Picture
from itgam.selection.search.harmony import Harmony

# The distinct subsets that a run may score: 40% of all, the share on which the dissertation answers K4.
_BUDGET = 100
_INDIVIDUALS = 40  # in all of a run's populations together
_RESTARTS = (1, 2, 4, 8)
_NEVER = 1e-12  # stands for an HMCR of 0, which the geometric schedule cannot take


def run(study: Study) -> Result:
    """Table 4 of the dissertation, and the experiment that K4 asks for."""
    landscape, seeds = Landscape.of(all_subsets(study)), study.seeds(study.size(500, 30))
    cases = [(setting, value) for setting, values in kovacs.SENSITIVITY.items() for value in values]
    settings = [changed(*case) for case in cases] + [replace(kovacs.CONCRETE_SEARCH, hmcr=(_NEVER, _NEVER))]
    sweep = study.part("sensitivity sweep", lambda: _shares(study, landscape, settings, seeds, None))
    # Patience is lifted, so that the budget ends every run.
    divisions = [Harmony(_INDIVIDUALS // n, patience=Harmony.generations, restarts=n) for n in _RESTARTS]
    restarts = study.part(
        "sensitivity restarts", lambda: _shares(study, landscape, divisions, seeds, _BUDGET)
    )

    *swept, random_only = (Share(hits, len(seeds)) for hits in sweep["hits"])
    ours = dict(zip(cases, swept, strict=True))
    theirs = {case: _published(*case) for case in cases}
    table = pd.DataFrame(
        {"setting": setting, "value": f"{value:g}", "published": theirs[setting, value].value}
        | _columns(share, subsets, landscape)
        | {"verdict": share.matches(theirs[setting, value])}
        for ((setting, value), share), subsets in zip(ours.items(), sweep["subsets"], strict=False)
    )
    splits = [Share(hits, len(seeds)) for hits in restarts["hits"]]
    split_table = pd.DataFrame(
        {"restarts": harmony.restarts, "population": harmony.population} | _columns(share, subsets, landscape)
        for harmony, share, subsets in zip(divisions, splits, restarts["subsets"], strict=True)
    )

    def contrast(claim: str, setting: str, better: float, worse: float) -> Claim:
        a, b = (setting, better), (setting, worse)
        return Claim(
            f"K3: {claim} ({setting} {better:g} against {worse:g})",
            f"{theirs[a].value:.2f} against {theirs[b].value:.2f}",
            f"{ours[a]} against {ours[b]}",
            ours[a].exceeds(ours[b], theirs[a].value - theirs[b].value),
        )

    as_published = ours["population", kovacs.CONCRETE_SEARCH.population]
    claims = [
        contrast("a larger population finds the optimum more often", "population", 20, 5),
        contrast("early individuals should be random", "first HMCR", 0.05, 0.7),
        contrast("early mutation should be strong", "first bw", 0.9, 0.3),
        Claim(
            "K3: inheritance helps (the published HMCR against none)",
            "stated, with no figure",
            f"{as_published} against {random_only}",
            as_published.exceeds(random_only),
        ),
        Claim(
            f"K4: {_RESTARTS[-1]} small populations beat one large one at equal cost",
            "inferred, not measured",
            f"{splits[-1]} against {splits[0]}",
            splits[-1].exceeds(splits[0]),
        ),
    ]
    exhibits = {
        "sensitivity-settings": Exhibit(
            f"The share of {len(seeds)} runs that found the optimum, with its 95% interval, beside the "
            f"published share. {(table['verdict'] == AGREES).sum()} of {len(table)} agree. "
            '"blind" is the chance of meeting the optimum among as many distinct subsets drawn at random.',
            table,
            Picture.of(plots.plot_sensitivity(table), "The share of runs that find the optimum, by setting"),
        ),
        "sensitivity-restarts": Exhibit(
            f"{_INDIVIDUALS} individuals divided among restarts. Each of {len(seeds)} runs stops when it "
            f"has scored {_BUDGET} distinct subsets.",
            split_table,
        ),
    }
    note = (
        "The other settings stay at the published optimum. The published shares rest on 30 runs each, and so "
        "are uncertain by about 0.17 either way."
    )
    return Result("Settings and restarts (K3, K4)", claims, exhibits, [note])


def changed(setting: str, value: Any) -> Harmony:
    """The published search with one setting of `kovacs.SENSITIVITY` changed."""
    base = kovacs.CONCRETE_SEARCH
    return {
        "population": replace(base, population=value),
        "first HMCR": replace(base, hmcr=(value, base.hmcr[1])),
        "last HMCR": replace(base, hmcr=(base.hmcr[0], value)),
        "first bw": replace(base, bandwidth=(value, base.bandwidth[1])),
        "last bw": replace(base, bandwidth=(base.bandwidth[0], value)),
    }[setting]


def _published(setting: str, value: float) -> Share:
    return Share(round(kovacs.SENSITIVITY[setting][value] * kovacs.CONCRETE_RUNS), kovacs.CONCRETE_RUNS)


def _shares(
    study: Study, landscape: Landscape, settings: list[Harmony], seeds: range, budget: int | None
) -> pd.DataFrame:
    distinct = list(dict.fromkeys(settings))
    results = study.map(landscape.searches, [(one, seeds, budget) for one in distinct])
    runs = [results[distinct.index(one)] for one in settings]
    return pd.DataFrame({"hits": one["found"].sum(), "subsets": one["subsets"].mean()} for one in runs)


def _columns(share: Share, subsets: float, landscape: Landscape) -> dict[str, float]:
    low, high = share.interval
    blind = subsets / (len(landscape.individuals) - 1)
    return {"ours": share.value, "lower": low, "upper": high, "mean_subsets": subsets, "blind": blind}
