"""The whole schema of the model file.

Each class declares its own keys, with `itgam.schema.stored`. Importing the models imports all of those.
"""

from itgam.estimators.gam import GAMClassifier, GAMRegressor, GAMSurvival
from itgam.estimators.hghs import HGHSClassifier, HGHSRegressor, HGHSSurvival
from itgam.estimators.symtree import SymTreeClassifier, SymTreeRegressor
from itgam.hybrid.gam_formula import GAMFormula
from itgam.schema import RECORDS

MODELS = (
    GAMRegressor,
    GAMClassifier,
    HGHSRegressor,
    HGHSClassifier,
    GAMSurvival,
    HGHSSurvival,
    SymTreeRegressor,
    SymTreeClassifier,
    GAMFormula,
)


def schema() -> dict[str, list[str]]:
    """The keys of each of itgam's types, by its name in the file."""
    own = (record for record in RECORDS.values() if record.cls.__module__.startswith("itgam."))
    return dict(sorted((record.name, list(record.attributes)) for record in own))
