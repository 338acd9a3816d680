"""The local cluster, as a user's script meets it."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, sys
from itgam import *
from tests.tables import TRUE_FEATURES, mixed
X, y = mixed()
"""


def start(tmp_path, code, **environment):
    """Run a script that has no __main__ guard, in an environment that is not activated."""
    (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(code))
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("R_", "CONDA"))}
    return subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=bare | {"PATH": os.defpath, "PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )


def assert_gone(processes):
    _, alive = psutil.wait_procs(processes, timeout=20)
    assert [p.cmdline() for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []


def test_a_plain_script(tmp_path):
    (tmp_path / ".Rprofile").write_text('file.create("profile-ran"); library(absent)\n')
    (tmp_path / ".Renviron").write_text("R_PROFILE=.Rprofile\n")
    script = start(
        tmp_path,
        """
        import json, urllib.request, psutil
        from itgam.cluster.local import local_client
        before = dict(os.environ)
        one = HGHSRegressor(n_jobs=1).fit(X, y)
        two = HGHSRegressor(n_jobs=2).fit(X, y)
        assert one.selected_features_ == TRUE_FEATURES
        assert one.candidates_.equals(two.candidates_) and (one.predict(X) == two.predict(X)).all()
        assert GAMRegressor(n_jobs=2).fit(X, y).dashboard_link_ == two.dashboard_link_  # the same cluster
        assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())
        assert "rpy2.rinterface" not in sys.modules

        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = [c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"]
        assert len(listening) >= 4 and set(listening) == {"127.0.0.1"}, listening
        assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(two.dashboard_link_).status == 200
        keys = [str(entry[0]) for entry in local_client(2).cluster.scheduler.transition_log]
        assert any("fit: " in key and "wave" in key for key in keys)

        import concurrent.futures, multiprocessing, warnings
        warnings.simplefilter("ignore")  # that this process has threads
        def in_a_fork():
            return HGHSRegressor(verbose=False).fit(X, y).selected_features_
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
            assert fork.submit(in_a_fork).result() == TRUE_FEATURES
        print(*(p.pid for p in family[1:]))
        """,
    )
    out, err = script.communicate(timeout=300)
    assert script.returncode == 0, err
    assert [line.split(": ")[0] for line in err.splitlines()] == ["Dask dashboard"] * 2
    assert_gone([psutil.Process(pid) for pid in map(int, out.split()) if psutil.pid_exists(pid)])
    assert {path.name for path in tmp_path.iterdir()} == {"script.py", ".Rprofile", ".Renviron"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_behind(tmp_path, stop):
    script = start(
        tmp_path,
        """
        from itgam.selection.fitter import Fitter
        fit = Fitter.fit
        Fitter.fit = lambda self, subsets: (len(self.fits) > 3 and print("busy", flush=True), fit(self, subsets))[1]
        while True:
            HGHSRegressor(search="dissertation").fit(X, y)
        """,
    )
    assert script.stdout.readline() == "busy\n"
    children = psutil.Process(script.pid).children(recursive=True)
    # Ctrl-C goes to the whole process group, and kill -9 to the one process.
    (os.killpg if stop == signal.SIGINT else os.kill)(script.pid, stop)
    _, err = script.communicate(timeout=60)
    assert stop == signal.SIGKILL or err.rstrip().endswith("KeyboardInterrupt"), err
    assert len(children) >= 1
    assert_gone(children)


def test_workers_do_not_multiply_inside_a_parallel_grid_search(tmp_path):
    script = start(
        tmp_path,
        """
        from sklearn.model_selection import GridSearchCV

        def workers(model, X, y):
            from itgam.cluster import local
            return len(local._client.nthreads())

        search = GridSearchCV(HGHSRegressor(), {"max_features": [2, 4]}, cv=2, n_jobs=2, scoring=workers, refit=False)
        print(*search.fit(X, y).cv_results_["mean_test_score"])
        """,
    )
    out, err = script.communicate(timeout=300)
    assert out.split() == ["1.0", "1.0"], err
    assert "Traceback" not in err


def test_a_secured_adaptive_cluster_serves_a_parallel_grid_search_and_no_file_gets_its_key(tmp_path):
    script = start(
        tmp_path,
        """
        import pickle, zipfile
        from distributed import Client, LocalCluster
        from sklearn.model_selection import GridSearchCV

        if __name__ == "__main__":
            options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "security": True}
            with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
                cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
                search = GridSearchCV(
                    HGHSRegressor(client=client), {"max_features": [1, 4]}, cv=2, n_jobs=2, error_score="raise"
                )
                model = search.fit(X, y).best_estimator_
                assert model.selected_features_ == TRUE_FEATURES
                model.save("model.itgam")
                with zipfile.ZipFile("model.itgam") as file:
                    saved = b"".join(map(file.read, file.namelist()))
                pickled = pickle.dumps(search)
                assert client.security.tls_client_key.splitlines()[2].encode() not in saved + pickled
                path = pickle.loads(pickled).estimator.client.credentials_path
                print(path, oct(os.stat(path).st_mode))
        """,
    )
    out, err = script.communicate(timeout=300)
    assert script.returncode == 0, err
    path, mode = out.split()
    assert mode.endswith("600") and not Path(path).exists()


def test_a_missing_r_is_reported_before_anything_starts(tmp_path):
    script = start(
        tmp_path,
        """
        import psutil
        for hide_rpy2 in (False, True):
            sys.modules.update({"rpy2": None} if hide_rpy2 else {})
            try:
                HGHSRegressor().fit(X, y)
            except RuntimeError as error:
                print(error)
        assert not psutil.Process().children()
        """,
        R_HOME=str(tmp_path / "nowhere"),
    )
    out, err = script.communicate(timeout=60)
    assert script.returncode == 0, err
    first, second = out.splitlines()
    assert "R is not there" in first and "rpy2 is not installed" in second
    assert "conda install" in first and "conda install" in second


def test_an_old_mgcv_is_refused_with_the_version_needed(tmp_path):
    script = start(
        tmp_path,
        """
        from itgam.errors import SetupError
        from itgam.rbridge import session

        def refuse(**arguments):
            try:
                session.call("fit_gam", **arguments)
            except SetupError as error:
                print(error)

        session._LEAST_MGCV = "99.0-0"
        refuse()
        session._LEAST_MGCV = "1.9-0"
        print(*session.call("versions")["mgcv"])
        for name, (_, user) in session._LATER_MGCV.items():
            session._LATER_MGCV[name] = "1.100-0", user  # later as a version, though not as text
        refuse(fitter="scasm", family="gaussian()")
        refuse(fitter="bam", family="tw(1.5)")
        """,
    )
    out, err = script.communicate(timeout=60)
    assert script.returncode == 0, err
    at_start, version, monotone, tweedie = out.splitlines()
    assert at_start.startswith("itgam needs mgcv 99.0-0 or later") and "install.packages" in at_start
    assert monotone.startswith("A monotone curve needs mgcv 1.100-0 or later")
    assert f"found mgcv {version} in" in monotone
    assert tweedie.startswith("The Tweedie family needs mgcv 1.100-0 or later")
