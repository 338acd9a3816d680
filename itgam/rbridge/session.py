"""The R session inside a worker process: arrays go in, arrays come out."""

import os
import shutil
import sys
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from itgam.errors import FitError, SetupError

_HOW_TO_INSTALL = (
    "Fitting a GAM needs R, its package mgcv, and rpy2. "
    "Install them with `conda install -c conda-forge r-base r-mgcv rpy2`. "
    "Without conda, install R, which comes with mgcv, and then run `pip install rpy2`, "
    'or with R before 4.5 `pip install "rpy2<3.6"`.'
)
# By mgcv's change log, 1.9-0 corrects multinom's variances and a memory error in cox.ph.
_LEAST_MGCV = "1.9-0"
# The fitters and families of mgcv that need a later version, and what itgam fits with each.
_LATER_MGCV = {
    "scasm": ("1.9-4", "A monotone curve"),  # it is new in that version
    # Until then bam keeps its first estimate of the scale, and the p-values can be far too small.
    "tw": ("1.9-4", "The Tweedie family"),
}

# R is not thread-safe, and a worker that someone else started may have several threads.
_r_thread = ThreadPoolExecutor(1, thread_name_prefix="R")


def find_r() -> str | None:
    """Check, without starting it, that R is there. Returns its home, or None where the path has it."""
    if find_spec("rpy2") is None:
        raise SetupError(f"rpy2 is not installed. {_HOW_TO_INSTALL}")
    # A conda environment that is not activated has neither R_HOME nor R on the path.
    home = os.environ.get("R_HOME") or os.path.join(sys.prefix, "lib", "R")
    if Path(home, "bin").is_dir():
        return home
    if os.environ.get("R_HOME"):
        raise SetupError(f"R_HOME is {home!r}, but R is not there. Correct or unset it. {_HOW_TO_INSTALL}")
    if shutil.which("R") is None:
        raise SetupError(f"R was not found. {_HOW_TO_INSTALL}")
    return None


def start() -> Future[Any]:
    """Begin to load R and mgcv, without waiting."""
    return _r_thread.submit(_rinterface)


def call(function: str, **arguments: Any) -> dict[str, Any]:
    """Call a function of ``r_scripts``. Its numbers come back as arrays and its text as lists."""
    return _r_thread.submit(_call, function, arguments).result()


@cache
def _rinterface() -> Any:
    if home := find_r():
        os.environ["R_HOME"] = home
    # R would run the working folder's .Rprofile and obey its .Renviron, and so would the Rscript that rpy2
    # calls, which takes no options. The user's own .Renviron stays, since it may say where mgcv is.
    os.environ["R_PROFILE_USER"] = os.devnull
    os.environ["R_ENVIRON_USER"] = os.environ.get("R_ENVIRON_USER") or os.path.expanduser("~/.Renviron")
    # Loading only what mgcv needs, and not compiling our few calls, halves the start.
    os.environ.update(R_DEFAULT_PACKAGES="utils", R_ENABLE_JIT="0")
    try:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import callbacks, embedded

        # Errors and warnings are returned as values, so R's console has nothing to add.
        callbacks.consolewrite_print = callbacks.consolewrite_warnerror = lambda s: None
        if not embedded.isinitialized():
            # With R's small first heap, a third of a fit's time goes to collecting garbage.
            options = "--quiet --no-save --no-restore --no-init-file --min-vsize=128M --min-nsize=3M"
            embedded.set_initoptions(("itgam", *options.split()))  # type: ignore[arg-type]
        with warnings.catch_warnings(action="ignore"):  # that this is not the main thread
            rinterface.initr(interactive=False)
        rinterface.evalr("library(stats); library(mgcv)")
    except Exception as error:
        raise SetupError(f"R or mgcv did not start: {str(error).strip()}. {_HOW_TO_INSTALL}") from None
    _require_mgcv(rinterface, _LEAST_MGCV, "itgam")
    for script in files("itgam.r_scripts").iterdir():
        if script.name.endswith(".R"):
            rinterface.evalr(script.read_text("utf-8"))
    return rinterface


@cache
def _require_mgcv(r: Any, least: str, user: str) -> None:
    if r.evalr(f'packageVersion("mgcv") < "{least}"')[0]:
        found, folder = r.evalr('c(packageDescription("mgcv")$Version, find.package("mgcv"))')
        raise SetupError(
            f"{user} needs mgcv {least} or later, and R found mgcv {found} in {folder}. Update it with "
            '`conda update -c conda-forge r-mgcv`, or in R with `install.packages("mgcv")`, and restart '
            "Python."
        )


def _call(function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    r = _rinterface()
    for name in (arguments.get("fitter"), arguments.get("family", "").partition("(")[0]):
        if name in _LATER_MGCV:
            _require_mgcv(r, *_LATER_MGCV[name])
    try:
        result = r.globalenv[function](**{name: _to_r(r, value) for name, value in arguments.items()})
    except r.embedded.RRuntimeError as error:
        raise FitError(" ".join(str(error).split())) from None
    return {name: _from_r(r, value) for name, value in zip(result.names, result, strict=True)}


def _to_r(r: Any, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        flat = np.asarray(value, dtype=float).ravel(order="F")
        vector = r.FloatSexpVector.from_memoryview(memoryview(flat))
        if value.ndim == 2:
            vector.do_slot_assign("dim", r.IntSexpVector(value.shape))
        return vector
    if isinstance(value, dict):
        return r.baseenv["list"](**{name: _to_r(r, item) for name, item in value.items()})
    if isinstance(value, list):
        return r.baseenv["list"](*(_to_r(r, item) for item in value))
    return value.item() if isinstance(value, np.generic) else value


def _from_r(r: Any, value: Any) -> Any:
    if isinstance(value, r.StrSexpVector):
        return list(value)
    return np.array(value.memoryview(), dtype=float) if len(value) else np.empty(0)
