"""Every setting of an estimator can be given to its command."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import pytest
import typer

import itgam
from itgam.cli import app, settings
from itgam.gam.families import FAMILIES
from itgam.symtree.paper.search import PaperSettings
from tests.tables import mixed

pytestmark = pytest.mark.filterwarnings("always::UserWarning")

COMMANDS = typer.main.get_command(app).commands
COMMAND_OF = {"HGHS": "select", "GAM": "fit"}
ESTIMATORS = [
    (name, command)
    for prefix, command in COMMAND_OF.items()
    for name in itgam.__all__
    if name.startswith(prefix) and hasattr(getattr(itgam, name), "get_params")
]


@pytest.mark.parametrize(("name", "command"), ESTIMATORS)
def test_every_parameter_has_an_option_with_its_default(name, command):
    """A new parameter needs a field of its name in itgam/cli/settings.py."""
    parameters = getattr(itgam, name)().get_params()
    parameters.pop("family", None)  # the command infers it
    defaults = {option.name: option.default for option in COMMANDS[command].params}
    assert {key: defaults.get(key, "no option") for key in parameters} == parameters


@pytest.mark.parametrize("name", ["SymTreeRegressor", "SymTreeClassifier"])
def test_every_parameter_of_symtree_has_an_option(name):
    """An option that is repeated has its name in the singular."""
    options = {option.name for option in COMMANDS["formula"].params}
    renamed = {"keep": "numeric", "n_jobs": "jobs", "guesses": "guess"}
    spellings = {
        key: {key, key.removesuffix("s"), renamed.get(key)} for key in getattr(itgam, name)().get_params()
    }
    assert [key for key, names in spellings.items() if not names & options] == []


def test_the_papers_settings_reach_its_search(run):
    command = "formula table.csv --target y --search paper --max-nodes 5 --out result --test table.csv"
    assert run(command, "--paper-setting levels=2 --paper-setting tau=0.5,0.1")[0] == 0
    assert itgam.load("result/model.itgam").paper_settings == PaperSettings(tau=(0.5, 0.1), levels=2)
    assert "Did you mean 'levels'" in run(command, "--force --paper-setting level=2")[0]


def test_the_help_names_every_family():
    (option,) = (option for option in COMMANDS["fit"].params if option.name == "family")
    assert option.help.split(", ")[:-1] == sorted(FAMILIES)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("age=linear", ("age", "linear")),
        ("hour=cyclic:0:24", ("hour", ("cyclic", 0, 24))),
        ("a=b:c=cyclic:-3.5:3.5", ("a=b:c", ("cyclic", -3.5, 3.5))),
    ],
)
def test_kinds_are_parsed(text, parsed):
    assert settings.parse_kind(text) == parsed


def test_options_reach_the_estimator():
    X, _ = mixed()
    search = settings.Search(correction="none", keep_out=["WAVE"])
    assert search.parameters(X) == asdict(search) | {"correction": None, "keep_out": ["wave"]}


def test_fit_gives_the_estimators_model(run, tmp_path):
    status, out, _ = run(
        "fit table.csv --target y --kind BEND=linear --max-k 5 --json --test table.csv --out result"
    )
    X, y = mixed()
    expected = itgam.GAMRegressor(kinds={"bend": "linear"}, max_k=5).fit(X, y)
    terms = {term["feature"]: term for term in json.loads(out)["terms"]}
    assert (status, terms["bend"]["kind"], terms["wave"]["k"]) == (0, "linear", 5)
    assert itgam.load("result/model.itgam").predict(X) == pytest.approx(expected.predict(X), abs=1e-6)
    assert "<h2>Effects</h2>" in (tmp_path / "result/report.html").read_text()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--kind wave", "a column and its kind"),
        ("--kind waev=linear", "Did you mean 'wave'"),
        ("--kind wave=lineal", "Did you mean 'linear'"),
        ("--kind wave=cyclic:a:b", "needs numbers"),
    ],
)
def test_a_bad_kind_is_one_message(run, option, message):
    assert re.match(f"Error: .*{message}", run("fit table.csv --target y --family gaussian", option)[0])


def test_the_recipes_use_options_that_exist():
    page = (Path(__file__).parents[2] / "docs/recipes.md").read_text("utf-8").replace("\\\n", "")
    lines = re.findall("^itgam (.*)", page, re.MULTILINE)
    for name, *arguments in map(str.split, lines):
        COMMANDS[name].make_context(name, arguments)  # it raises at one that it cannot parse
    assert len(lines) == 8
